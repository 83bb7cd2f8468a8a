// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads the input as each of the two files of `tussah roce`, and uses what was accepted. */
#include "userspace/cmd/roce/store.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct roce_requests saved = { 0 }, merged = { 0 };
	struct roce_history history = { 0 };
	struct text text;

	if (!text_from_memory(&text, "fuzz", bytes, length) && !saved_parse(&text, &saved))
		array_for_each(request, saved.items, saved.count)
			requests_add(&merged, request);
	text_close(&text);
	array_for_each(request, merged.items, merged.count)
		if (request_invalid_key(request))
			abort();

	if (!text_from_memory(&text, "fuzz", bytes, length) && !history_parse(&text, &history))
		array_for_each(earlier, history.items, history.count) {
			struct roce_setting setting = earlier_setting(earlier);

			roce_setting_value(&setting);
		}
	text_close(&text);
	free(merged.items);
	fields_free(roce_saved_fields, &saved);
	fields_free(roce_history_fields, &history);
	return 0;
}
