// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/verbs/device/pages.h"

#include "userspace/verbs/device/guard.h"
#include "userspace/verbs/device/objects.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

bool pages_are_mapped(const void *address, size_t length, bool writable)
{
	uintptr_t from = (uintptr_t)address, to = from + length;
	FILE *maps = fopen("/proc/self/maps", "re");
	size_t room = 0;
	char *line = NULL;

	if (!maps)
		return true;
	while (from < to && getline(&line, &room, maps) > 0) {
		char *rest;
		uintptr_t start = strtoumax(line, &rest, 16), end = strtoumax(rest + 1, &rest, 16);

		if (end <= from)
			continue;
		if (start > from || rest[1] != 'r' || (writable && rest[2] != 'w'))
			break;
		from = end;
	}
	free(line);
	fclose(maps);
	return from >= to;
}

static struct soft_mr *region_of(struct memory_key *key)
{
	return container_of(key, struct soft_mr, key);
}

u8 *device_address(struct memory_key *key, u64 offset)
{
	return (u8 *)((uintptr_t)region_of(key)->mr.addr + (uintptr_t)offset);
}

bool device_can_write(const u8 *address, u32 length)
{
	return pages_are_mapped(address, length, true);
}

/* Holes are normal in an on-demand region, so that does not depend on keeping a signal handler. */
static int copy_carefully(void *ours, void *programs, u32 length, bool writing)
{
	struct iovec local = { ours, length }, remote = { programs, length };
	ssize_t copied = (writing ? process_vm_writev : process_vm_readv)(getpid(), &local, 1,
									  &remote, 1, 0);

	if (copied >= 0 || errno == EFAULT)
		return copied == (ssize_t)length ? 0 : -EFAULT;
	/* A seccomp filter forbids those calls. */
	if (!pages_are_mapped(programs, length, writing))
		return -EFAULT;
	memcpy(writing ? programs : ours, writing ? ours : programs, length);
	return 0;
}

int host_read_memory(struct memory_key *region, u64 offset, u8 *to, u32 length)
{
	u8 *from = device_address(region, offset);

	if (region_of(region)->on_demand)
		return copy_carefully(to, from, length, false);
	return guard_read(to, from, length) ? 0 : -EFAULT;
}

int device_read_summing(struct memory_key *region, u64 offset, u8 *to, u32 length, u32 *crc)
{
	if (!region_of(region)->on_demand)
		return guard_read_summing(to, device_address(region, offset), length, crc) ?
			       0 :
			       -EFAULT;
	if (host_read_memory(region, offset, to, length))
		return -EFAULT;
	*crc = host_crc32(*crc, to, length);
	return 0;
}

int host_write_memory(struct memory_key *region, u64 offset, const u8 *from, u32 length)
{
	u8 *to = device_address(region, offset);
	u32 last = length - 1;

	if (region_of(region)->on_demand)
		return copy_carefully((u8 *)from, to, last, true) ?:
			       copy_carefully((u8 *)from + last, to + last, 1, true);
	return guard_write(to, from, length) ? 0 : -EFAULT;
}

int host_atomic(struct memory_key *region, u64 offset, const struct packet *request, u64 *original)
{
	u64 *word = (u64 *)device_address(region, offset);

	if ((uintptr_t)word % sizeof(*word) ||
	    (region_of(region)->on_demand && !pages_are_mapped(word, sizeof(*word), true)))
		return -EFAULT;
	return guard_atomic(word, request, original) ? 0 : -EFAULT;
}
