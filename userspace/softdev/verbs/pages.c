// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/verbs/pages.h"

#include "userspace/softdev/verbs/guard.h"
#include "userspace/softdev/verbs/stale.h"

#include <sys/uio.h>
#include <unistd.h>

/* For a copy under stale_lock(), whose range has been checked. */
static const _Atomic bool never_barred;

static struct soft_mr *region_of(struct memory_key *key)
{
	return container_of(key, struct soft_mr, key);
}

/* Returns the address with stale_lock() held, or NULL without it if that part is stale. */
RARE static u8 *lock_unless_stale(struct memory_key *region, u64 offset, u32 length)
{
	u8 *address = region_address(region_of(region), offset);

	stale_lock();
	if (!stale_overlaps(region_of(region), address, length))
		return address;
	stale_unlock();
	return NULL;
}

bool pages_key_is_stale(u32 value)
{
	struct memory_key *key;
	bool is_stale;

	host_lock_keys(NULL, false);
	key = host_find_key(NULL, value);
	if (key && key->kind != KEY_MR)
		key = key->region;
	is_stale = key && region_needs_slow_copy(region_of(key)) && !region_of(key)->on_demand;
	host_unlock_keys(NULL, false);
	return is_stale;
}

/* Faults are normal in an on-demand region, so this copy must not depend on our signal handler. */
static int copy_through_kernel(void *ours, void *programs, u32 length, bool writing)
{
	struct iovec to = { writing ? programs : ours, length };
	struct iovec from = { writing ? ours : programs, length };
	/* After process_vm_writev(), valgrind would not know that the bytes have been set. */
	ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);

	if (copied >= 0 || errno == EFAULT)
		return copied == (ssize_t)length ? 0 : -EFAULT;
	/* A seccomp filter forbids that call. */
	if (!mappings_cover(programs, length, writing, NULL))
		return -EFAULT;
	memcpy(to.iov_base, from.iov_base, length);
	return 0;
}

/*
 * Copies for an on-demand or partly stale region, and retries a copy that a pause may have failed.
 */
RARE static int copy_slowly(struct memory_key *region, u64 offset, u8 *ours, u32 length,
			    bool writing)
{
	u8 *programs = region_address(region_of(region), offset);
	u32 last = length - 1;
	bool copied;

	if (region_of(region)->on_demand && !writing)
		return copy_through_kernel(ours, programs, length, false);
	if (region_of(region)->on_demand)
		return copy_through_kernel(ours, programs, last, true) ?:
			       copy_through_kernel(ours + last, programs + last, 1, true);
	if (!lock_unless_stale(region, offset, length))
		return -EFAULT;
	copied = writing ? guard_write(programs, ours, length, &never_barred) :
			   guard_read(ours, programs, length, &never_barred);
	stale_unlock();
	return copied ? 0 : -EFAULT;
}

RARE static int read_with_crc(struct memory_key *region, u64 offset, u8 *to, u32 length, u32 *crc)
{
	int error;

	if (guard_read_with_crc(to, region_address(region_of(region), offset), length, crc,
				&region_of(region)->needs_slow_copy))
		return 0;
	error = copy_slowly(region, offset, to, length, false);
	if (!error)
		*crc = host_crc32(*crc, to, length);
	return error;
}

int host_read_memory(struct memory_key *region, u64 offset, u8 *to, u32 length)
{
	if (link_payload_crc)
		return read_with_crc(region, offset, to, length, link_payload_crc);
	if (guard_read(to, region_address(region_of(region), offset), length,
		       &region_of(region)->needs_slow_copy))
		return 0;
	return copy_slowly(region, offset, to, length, false);
}

int host_write_memory(struct memory_key *region, u64 offset, const u8 *from, u32 length)
{
	if (guard_write(region_address(region_of(region), offset), from, length,
			&region_of(region)->needs_slow_copy))
		return 0;
	return copy_slowly(region, offset, (u8 *)from, length, true);
}

RARE int host_atomic(struct memory_key *region, u64 offset, const struct packet *request,
		     u64 *original)
{
	u64 *word = (u64 *)region_address(region_of(region), offset);
	bool done;

	if ((uintptr_t)word % sizeof(*word))
		return -EFAULT;
	if (guard_atomic(word, request, original, &region_of(region)->needs_slow_copy))
		return 0;
	if ((region_of(region)->on_demand && !mappings_cover(word, sizeof(*word), true, NULL)) ||
	    !lock_unless_stale(region, offset, sizeof(*word)))
		return -EFAULT;
	done = guard_atomic(word, request, original, &never_barred);
	stale_unlock();
	return done ? 0 : -EFAULT;
}
