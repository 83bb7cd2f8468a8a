// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Prints where a device's ibv_post_send and ibv_poll_cq lead. */
#include <dlfcn.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <string.h>

static void print_place(const void *function, char end)
{
	Dl_info place;

	if (!dladdr(function, &place))
		errx(1, "a function is in no library");
	printf("%s+%#tx%c", strrchr(place.dli_fname, '/') + 1,
	       (const char *)function - (const char *)place.dli_fbase, end);
}

int main(int argc, char **argv)
{
	for (struct ibv_device **device = ibv_get_device_list(NULL); device && *device; device++) {
		struct ibv_context *context;

		if (argc != 2 || strcmp(ibv_get_device_name(*device), argv[1]) != 0)
			continue;
		context = ibv_open_device(*device);
		if (!context)
			err(1, "%s", argv[1]);
		print_place(context->ops.post_send, ' ');
		print_place(context->ops.poll_cq, '\n');
		return 0;
	}
	errx(1, "no such device");
}
