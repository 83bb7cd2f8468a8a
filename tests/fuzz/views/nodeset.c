// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/util/nodeset.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Whatever expands must fold into a set of the same names. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	char *text = strndup((const char *)bytes, length);
	struct nodeset set, again;

	if (!nodeset_expand(&set, text) && set.count < 5000) {
		char *folded = nodeset_fold((const char *const *)set.names, set.count);

		if (nodeset_expand(&again, folded) || again.count != set.count)
			abort();
		for (size_t i = 0; i < set.count; i++)
			if (nodeset_find(&again, set.names[i]) != (long)i)
				abort();
		nodeset_free(&again);
		free(folded);
	}
	nodeset_free(&set);
	free(text);
	return 0;
}
