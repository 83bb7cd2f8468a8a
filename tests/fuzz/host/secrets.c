// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdbool.h>
#include <string.h>

#include "userspace/cmd/snapshot/secrets.h"
#include "userspace/lib/util/memory.h"

#define PLANTED "c0ffee01"

/* Whatever stands before a key, on its line or on others, the key is removed. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	static const char setting[] = " m_key 0x" PLANTED;
	char *text = memcpy(memory_alloc(length + sizeof(setting), 1), bytes, length), *clean;
	bool is_planted_already = strstr(text, PLANTED);
	struct secrets secrets = { 0 };
	size_t size;
	FILE *out = open_memstream(&clean, &size);

	secrets_learn_settings(&secrets, text);
	secrets_learn_values(&secrets, text);
	memcpy(text + strlen(text), setting, sizeof(setting));
	secrets_remove(&secrets, text, out);
	fclose(out);
	if (!is_planted_already && strstr(clean, PLANTED))
		abort();
	secrets_free(&secrets);
	free(clean);
	free(text);
	return 0;
}
