// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* ibv_alloc_buf() and ibv_reg_mr_ex(), which the programs of current rdma-core releases need. */
#include "userspace/verbs/device/objects.h"
#include "userspace/verbs/device/verbs.h"

#include <stdlib.h>
#include <unistd.h>

/* struct ibv_mr_init_attr, as far as we read it. It is newer than our oldest headers. */
struct region_request {
	size_t length;
	int access;
	u64 comp_mask;
	u64 iova;
	void *address;
};

enum region_field {
	REGION_IOVA = 1 << 0,
	REGION_ADDRESS = 1 << 1,
	REGION_BUFFER = 1 << 5,
};

/* A buffer's handle is its own address. */
static struct key_map buffers;

void *soft_alloc_buf(size_t size, void **handle)
{
	ENGINE_LOCKED;
	void *bytes = NULL;

	if (!size)
		return refuse_null(EINVAL, "ibv_alloc_buf: size is 0");
	if (posix_memalign(&bytes, getpagesize(), size) ||
	    key_map_try_put(&buffers, (uintptr_t)bytes, bytes)) {
		free(bytes);
		return refuse_null(ENOMEM, "ibv_alloc_buf: out of memory");
	}
	return *handle = memset(bytes, 0, size);
}

bool soft_owns_buf(const void *handle)
{
	ENGINE_LOCKED;

	return key_map_get(&buffers, (uintptr_t)handle);
}

void soft_free_buf(void *handle)
{
	ENGINE_LOCKED;

	key_map_remove(&buffers, (uintptr_t)handle);
	free(handle);
}

struct ibv_mr *soft_reg_mr_ex(struct ibv_pd *pd, const void *attr)
{
	const struct region_request *request = attr;

	if ((request->comp_mask & ~(u64)(REGION_IOVA | REGION_BUFFER)) != REGION_ADDRESS)
		return refuse_null(EOPNOTSUPP,
				   "ibv_reg_mr_ex: comp_mask must name addr, and no fd or dmah");
	return soft_reg_mr(pd, request->address, request->length,
			   request->comp_mask & REGION_IOVA ? request->iova :
							      (uintptr_t)request->address,
			   request->access);
}
