// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <ctype.h>
#include <stdlib.h>

#include "userspace/ofed/vpd.h"

static void require_printable(const char *text)
{
	for (; *text; text++)
		if (!isprint((unsigned char)*text))
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct vpd vpd = vpd_parse(bytes, length);

	require_printable(vpd.product);
	require_printable(vpd.part_number);
	return 0;
}
