// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds the first device as NCCL does, with dlopen() and dlvsym(). Then opens a plug-in, if named.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdio.h>

#define VERB(name) ((__typeof__(name) *)dlvsym(verbs, #name, "IBVERBS_1.1"))

int main(int argc, char **argv)
{
	void *verbs = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
	struct ibv_context *context;
	struct ibv_device **list;

	if (!verbs || (argc > 2 && !dlopen(argv[2], RTLD_NOW))) {
		fprintf(stderr, "%s\n", dlerror());
		return 1;
	}
	list = VERB(ibv_get_device_list)(NULL);
	context = list && list[0] ? VERB(ibv_open_device)(list[0]) : NULL;
	if (!context)
		return 1;
	puts(VERB(ibv_get_device_name)(list[0]));
	VERB(ibv_free_device_list)(list);
	return VERB(ibv_close_device)(context);
}
