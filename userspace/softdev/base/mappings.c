// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * There are three ways to find the mapping at an address, and we use the first that works:
 *
 * 1. The PROCMAP_QUERY ioctl, since Linux 6.11.
 * 2. The probes of mapping_probe.c.
 * 3. Reading the list of mappings, which takes longer the more there are.
 *
 * The system calls are made directly, because this library wraps open() and close().
 */
#include "userspace/softdev/base/mappings.h"

#include "userspace/softdev/base/checkers.h"
#include "userspace/softdev/base/mapping_probe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This is struct procmap_query, which our oldest supported headers lack. */
struct mapping_query {
	u64 size, flags, address;
	u64 start, end, rights;
	u64 unused[7];
};

#define QUERY_MAPPING _IOWR('f', 17, struct mapping_query)

/* These have the values of PROCMAP_QUERY_VMA_READABLE and so on. */
enum mapping_right {
	MAPPING_READABLE = 1 << 0,
	MAPPING_WRITABLE = 1 << 1,
	MAPPING_SHARED = 1 << 3,
};

struct lookup {
	u32 rights; /* those that each mapping must have */
	int fd;
	u32 next, filled;
	char text[1024];
};

/* Returns 1 if a mapping with the rights holds the address, 0 if none does, or -1 if unknown. */
typedef int mapping_finder(struct lookup *lookup, uintptr_t address, struct mappings *found);

static _Atomic bool lacks_query;
/* Only queries use this one, since reading the list would move its offset. */
static _Atomic int kept_fd = -1;

static int open_maps(void)
{
	return (int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
}

void mappings_keep_open(void)
{
	if (kept_fd < 0 && !lacks_query)
		kept_fd = open_maps();
}

void mappings_close(void)
{
	int fd = atomic_exchange(&kept_fd, -1);

	if (fd >= 0)
		syscall(SYS_close, fd);
}

static int own_fd(struct lookup *lookup)
{
	if (lookup->fd < 0)
		lookup->fd = open_maps();
	return lookup->fd;
}

static int find_by_query(struct lookup *lookup, uintptr_t address, struct mappings *found)
{
	struct mapping_query query = { .size = sizeof(query), .address = address };
	int fd = kept_fd;

	if (lacks_query || (fd < 0 && (fd = own_fd(lookup)) < 0))
		return -1;
	if (syscall(SYS_ioctl, fd, QUERY_MAPPING, &query)) {
		if (errno == ENOTTY)
			lacks_query = true;
		return errno == ENOENT ? 0 : -1;
	}
	*found = (struct mappings){ query.start, query.end };
	return (query.rights & lookup->rights) == lookup->rights;
}

/* Valgrind emulates mremap(). */
static int find_by_probe(struct lookup *lookup, uintptr_t address, struct mappings *found)
{
	if (lookup->rights & MAPPING_SHARED || under_valgrind)
		return -1;
	return mapping_probe(address, lookup->rights & MAPPING_WRITABLE, found);
}

/* Keeps as much of the line as fits. */
static bool read_maps_line(struct lookup *lookup, char *line, size_t room)
{
	memset(line, 0, room);
	for (size_t length = 0;; lookup->next++) {
		if (lookup->next == lookup->filled) {
			long got =
				syscall(SYS_read, lookup->fd, lookup->text, sizeof(lookup->text));

			if (got <= 0)
				return false;
			lookup->next = 0;
			lookup->filled = got;
		}
		if (lookup->text[lookup->next] == '\n') {
			lookup->next++;
			return true;
		}
		if (length < room - 1)
			line[length++] = lookup->text[lookup->next];
	}
}

static int find_in_list(struct lookup *lookup, uintptr_t address, struct mappings *found)
{
	char line[64], *rest;
	u32 rights;

	if (own_fd(lookup) < 0)
		return -1;
	do {
		if (!read_maps_line(lookup, line, sizeof(line)))
			return 0;
		found->start = strtoumax(line, &rest, 16);
		found->end = strtoumax(rest + 1, &rest, 16);
	} while (found->end <= address);
	rights = (rest[1] == 'r' ? MAPPING_READABLE : 0) | (rest[2] == 'w' ? MAPPING_WRITABLE : 0) |
		 (rest[4] == 's' ? MAPPING_SHARED : 0);
	return found->start <= address && (rights & lookup->rights) == lookup->rights;
}

/* Returns what a mapping_finder does, for the whole range, and widens it to whole mappings. */
static int look_up(struct mappings *range, u32 rights)
{
	static mapping_finder *const finders[] = { find_by_query, find_by_probe, find_in_list };
	struct lookup lookup = { .rights = rights, .fd = -1 };
	uintptr_t address = range->start;
	int result = 1;

	for (u32 way = 0; address < range->end && way < ARRAY_SIZE(finders) && result;) {
		struct mappings one;

		result = finders[way](&lookup, address, &one);
		way += result < 0;
		if (result <= 0)
			continue;
		range->start = min_u64(range->start, one.start);
		address = one.end;
	}
	if (result > 0)
		range->end = address;
	if (lookup.fd >= 0)
		syscall(SYS_close, lookup.fd);
	return result;
}

bool mappings_cover(const void *address, size_t length, bool writable, struct mappings *found)
{
	uintptr_t from = (uintptr_t)address, page = getpagesize();
	struct mappings range = { from & -page, (from + length + page - 1) & -page };
	bool covered = range.end >= from + length &&
		       look_up(&range, MAPPING_READABLE | (writable ? MAPPING_WRITABLE : 0));

	if (found)
		*found = range;
	return covered;
}

bool mappings_are_shared(uintptr_t start, uintptr_t end)
{
	return look_up(&(struct mappings){ start, end }, MAPPING_SHARED) > 0;
}
