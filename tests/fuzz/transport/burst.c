// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A burst or a short packet as another process left it in a ring. */
#include "userspace/softdev/link/forms.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct incoming in;

	if (burst_decode(data, size, &in) && in.payload + in.packet.payload_length != data + size)
		abort();
	if (short_decode(data, size, &in) && in.payload + in.packet.payload_length != data + size)
		abort();
	return 0;
}
