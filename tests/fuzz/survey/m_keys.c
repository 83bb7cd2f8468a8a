// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A file of M_Keys gives one to four keys, or an error. */
#include <stdlib.h>

#include "userspace/lib/survey/m_keys.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct survey_options options = { 0 };
	struct text text;

	if (!text_from_memory(&text, "f", bytes, size) && !m_keys_parse(&options, &text) &&
	    (!options.m_key_count || options.m_key_count > MAD_MAX_M_KEYS))
		abort();
	text_close(&text);
	return 0;
}
