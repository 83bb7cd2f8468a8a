// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory regions and windows. No page is pinned; stale.h explains what is done instead. */
#include "userspace/softdev/verbs/guard.h"
#include "userspace/softdev/verbs/stale.h"
#include "userspace/softdev/verbs/userfault.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

#define CORE_ACCESS (ACCESS_LOCAL_WRITE | ACCESS_REMOTE | ACCESS_MW_BIND | ACCESS_ZERO_BASED)
#define KNOWN_ACCESS \
	(CORE_ACCESS | IBV_ACCESS_ON_DEMAND | IBV_ACCESS_HUGETLB | IBV_ACCESS_OPTIONAL_RANGE)

/* Every bit of a key is random, so that a peer cannot guess one rkey from another. */
static int add_key(struct memory_key *key, enum key_kind kind, struct ibv_pd *pd)
{
	do
		key->key = softdev_random();
	while (!KEY_INDEX(key->key) || key_map_get(&soft_keys, KEY_INDEX(key->key)));
	key->kind = kind;
	key->pd = TO(pd, pd)->protection;
	if (key_map_try_put(&soft_keys, KEY_INDEX(key->key), key))
		return errno = ENOMEM;
	TO(pd, pd)->object.users++;
	return 0;
}

static void remove_key(struct memory_key *key, struct ibv_pd *pd)
{
	key_map_remove(&soft_keys, KEY_INDEX(key->key));
	TO(pd, pd)->object.users--;
}

static int check_region(const char *call, void *address, size_t length, u64 iova, u32 access,
			struct mappings *mappings)
{
	bool on_demand = access & IBV_ACCESS_ON_DEMAND;

	if (access & ~KNOWN_ACCESS)
		return refuse(EINVAL, "%s: access has unknown bits %#x", call,
			      access & ~KNOWN_ACCESS);
	if (access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC) && !(access & ACCESS_LOCAL_WRITE))
		return refuse(EINVAL,
			      "%s: access has REMOTE_WRITE or REMOTE_ATOMIC without LOCAL_WRITE",
			      call);
	if (access & IBV_ACCESS_HUGETLB && (!on_demand || length == SIZE_MAX))
		return refuse(EINVAL,
			      "%s: access has HUGETLB, which is for explicit ON_DEMAND regions",
			      call);
	if ((uintptr_t)address + length < length || iova + length < length)
		return refuse(EINVAL, "%s: length %zu passes the end of the address space", call,
			      length);
	if (!length)
		return 0;
	if (!on_demand && !mappings_cover(address, length, access & ACCESS_LOCAL_WRITE, mappings))
		return refuse(EFAULT, "%s: addr %p, length %zu is not all mapped%s", call, address,
			      length, access & ACCESS_LOCAL_WRITE ? " writable" : "");
	if (!on_demand)
		userfault_wait_for_events();
	return 0;
}

static void place_region(struct soft_mr *mr, void *address, size_t length, u32 access,
			 const struct mappings *mappings)
{
	mr->mr.addr = address;
	mr->mr.length = length;
	mr->on_demand = access & IBV_ACCESS_ON_DEMAND;
	mr->mappings = *mappings;
	stale_watch(mr);
}

static void describe_region(struct soft_mr *mr, size_t length, u64 iova, u32 access)
{
	mr->key.access = access & CORE_ACCESS;
	mr->key.address = access & ACCESS_ZERO_BASED ? 0 : iova;
	mr->key.length = length;
	mr->key.valid = true;
}

static void release_region(struct object *object)
{
	struct soft_mr *mr = container_of(object, struct soft_mr, object);

	remove_key(&mr->key, mr->mr.pd);
	stale_unwatch(mr);
	free(mr);
}

static struct ibv_mr *add_region(struct ibv_pd *pd, void *address, size_t length, u64 iova,
				 u32 access, const struct mappings *mappings)
{
	ENGINE_LOCKED;
	static struct softdev_hooks hooks = { .in_child = mappings_close,
					      .at_last_close = mappings_close };
	struct soft_mr *mr = OBJECT_NEW(pd->context, OBJECT_REGION, struct soft_mr, release_region);

	if (!mr)
		return NULL;
	if (add_key(&mr->key, KEY_MR, pd)) {
		object_remove(&mr->object);
		free(mr);
		return NULL;
	}
	guard_install();
	mr->mr = (struct ibv_mr){ .context = pd->context, .pd = pd };
	mr->mr.lkey = mr->mr.rkey = mr->key.key;
	place_region(mr, address, length, access, mappings);
	describe_region(mr, length, iova, access);
	softdev_add_hooks(&hooks);
	mappings_keep_open();
	return &mr->mr;
}

struct ibv_mr *soft_reg_mr(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
			   unsigned int access)
{
	struct mappings mappings = { 0 };

	if (check_region("ibv_reg_mr", address, length, iova, access, &mappings))
		return NULL;
	return add_region(pd, address, length, iova, access, &mappings);
}

int soft_rereg_mr(struct ibv_mr *public, int flags, struct ibv_pd *pd, void *address, size_t length,
		  int access)
{
	ENGINE_LOCKED;
	struct soft_mr *mr = TO(mr, public);
	u64 iova = (uintptr_t)address;
	struct mappings mappings = { 0 };

	if (flags & ~IBV_REREG_MR_FLAGS_SUPPORTED ||
	    (flags & IBV_REREG_MR_CHANGE_TRANSLATION && (!address || !length)) ||
	    (access && !(flags & IBV_REREG_MR_CHANGE_ACCESS)) ||
	    (flags & IBV_REREG_MR_CHANGE_PD && (!pd || pd->context != public->context))) {
		refuse(EINVAL, "ibv_rereg_mr: flags %#x do not match pd, addr, length and access",
		       flags);
		return IBV_REREG_MR_ERR_INPUT;
	}
	if (!(flags & IBV_REREG_MR_CHANGE_TRANSLATION)) {
		address = public->addr;
		length = public->length;
		iova = mr->key.address;
	}
	if (!(flags & IBV_REREG_MR_CHANGE_ACCESS))
		access = (int)mr->key.access | (mr->on_demand ? IBV_ACCESS_ON_DEMAND : 0);
	if ((mr->key.bound_windows && refuse(EBUSY, "ibv_rereg_mr: a window is bound to it")) ||
	    check_region("ibv_rereg_mr", address, length, iova, access, &mappings))
		return IBV_REREG_MR_ERR_CMD;
	if (flags & IBV_REREG_MR_CHANGE_PD) {
		TO(pd, public->pd)->object.users--;
		TO(pd, pd)->object.users++;
		public->pd = pd;
		mr->key.pd = TO(pd, pd)->protection;
	}
	/* A region that keeps its address range also keeps its stale parts. */
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION ||
	    mr->on_demand != !!(access & IBV_ACCESS_ON_DEMAND)) {
		stale_unwatch(mr);
		place_region(mr, address, length, access, &mappings);
	}
	describe_region(mr, length, iova, access);
	return 0;
}

int soft_dereg_mr(struct ibv_mr *public)
{
	ENGINE_LOCKED;
	struct soft_mr *mr = TO(mr, public);

	if (mr->key.bound_windows)
		return refuse(EBUSY, "ibv_dereg_mr: %u windows are bound to it",
			      mr->key.bound_windows);
	object_remove(&mr->object);
	release_region(&mr->object);
	return 0;
}

static int check_advised(struct soft_pd *pd, const struct ibv_sge *sge, bool writing)
{
	struct memory_key *key = key_map_get(&soft_keys, KEY_INDEX(sge->lkey));
	const struct soft_mr *mr;

	if (!key || key->key != sge->lkey || key->kind != KEY_MR)
		return refuse(ENOENT, "ibv_advise_mr: lkey %#x names no region", sge->lkey);
	mr = container_of(key, struct soft_mr, key);
	if (key->pd != pd->protection || (writing && !(key->access & ACCESS_LOCAL_WRITE)))
		return refuse(EPERM, "ibv_advise_mr: lkey %#x is of another PD, or read-only",
			      sge->lkey);
	if (!mr->on_demand)
		return refuse(EINVAL, "ibv_advise_mr: lkey %#x is not ON_DEMAND", sge->lkey);
	if (!memory_covers(key, sge->addr, sge->length))
		return refuse(EFAULT, "ibv_advise_mr: the range is outside lkey %#x", sge->lkey);
	return 0;
}

/* There is no page table to fill, so valid advice needs no action. */
int soft_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		   struct ibv_sge *list, uint32_t count)
{
	ENGINE_LOCKED;
	int error = 0;

	if (advice > IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		return refuse(EOPNOTSUPP, "ibv_advise_mr: advice %d is unknown", advice);
	if (flags & ~IBV_ADVISE_MR_FLAG_FLUSH || !count)
		return refuse(EINVAL, "ibv_advise_mr: flags has unknown bits, or num_sge is 0");
	for (u32 i = 0; i < count && !error; i++)
		error = check_advised(TO(pd, pd), &list[i],
				      advice == IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE);
	return error;
}

static void release_window(struct object *object)
{
	struct soft_mw *mw = container_of(object, struct soft_mw, object);

	memory_unbind(&mw->key);
	remove_key(&mw->key, mw->mw.pd);
	free(mw);
}

struct ibv_mw *soft_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	ENGINE_LOCKED;
	struct soft_mw *mw;

	if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
		return refuse_null(EINVAL, "ibv_alloc_mw: type is %d, not 1 or 2", type);
	mw = OBJECT_NEW(pd->context, OBJECT_WINDOW, struct soft_mw, release_window);
	if (!mw)
		return NULL;
	if (add_key(&mw->key, type == IBV_MW_TYPE_1 ? KEY_MW_TYPE_1 : KEY_MW_TYPE_2, pd)) {
		object_remove(&mw->object);
		free(mw);
		return NULL;
	}
	mw->key_index = KEY_INDEX(mw->key.key);
	pthread_mutex_init(&mw->mutex, NULL);
	mw->mw = (struct ibv_mw){
		.context = pd->context, .pd = pd, .rkey = mw->key.key, .type = type
	};
	return &mw->mw;
}

int soft_dealloc_mw(struct ibv_mw *mw)
{
	return object_destroy(&TO(mw, mw)->object, "ibv_dealloc_mw");
}
