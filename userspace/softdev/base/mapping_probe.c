// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * We ask mremap() to grow a range, in place, to the size of the whole address space. That always
 * fails, and changes nothing. The kernel first checks that the range lies within one mapping
 * (EFAULT), and only then the size (ENOMEM, or EAGAIN for locked memory). So a binary search finds
 * both ends of a mapping. See vma_to_resize() in Linux's mm/mremap.c.
 */
#include "userspace/softdev/base/mapping_probe.h"

#include "userspace/softdev/base/softdev.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * In hugetlbfs the kernel would round the new size up to 0, and unmap the range. But there it first
 * refuses an old or a new address that is not aligned to a huge page, with EINVAL. So the new
 * address, which is otherwise unused, is that of an odd page.
 */
static int error_of_growing(uintptr_t start, size_t length, size_t page)
{
	return syscall(SYS_mremap, start, length, -page, 0L, page) == -1 ? errno : EINVAL;
}

/* As a second guard against hugetlbfs, an even page is tried only after the odd one behind it. */
static bool is_one_mapping(uintptr_t start, size_t length, size_t page)
{
	int error = start & page ? 0 : error_of_growing(start + page, page, page);

	if (error != EINVAL)
		error = error_of_growing(start, length, page);
	return error == ENOMEM || error == EAGAIN;
}

/* The step doubles until it leaves the mapping, and then halves. */
static void widen(struct mappings *range, bool downwards, size_t page)
{
	bool has_left = false;

	for (size_t step = page; step >= page; step = has_left ? step / 2 : step * 2) {
		struct mappings wider = { range->start - (downwards ? step : 0),
					  range->end + (downwards ? 0 : step) };

		if (wider.start <= range->start && wider.end >= range->end &&
		    is_one_mapping(wider.start, wider.end - wider.start, page))
			*range = wider;
		else
			has_left = true;
	}
}

/* The kernel atomically adds 0 to the word, or else only compares it. */
static int can_access(uintptr_t word, bool writable)
{
	static u32 unwatched;
	long result = writable ? syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0L, 0L, word,
					 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7a5)) :
				 syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0L, 0L,
					 &unwatched, 0x7a5);

	return result >= 0 || errno == EAGAIN ? 1 : errno == EFAULT ? 0 : -1;
}

int mapping_probe(uintptr_t address, bool writable, struct mappings *found)
{
	/* Regions tend to lie in one mapping. If that is unchanged, each search takes one step. */
	static THREAD_LOCAL struct mappings last_found;
	size_t page = getpagesize();

	*found = last_found;
	if (address < found->start || address >= found->end ||
	    !is_one_mapping(found->start, found->end - found->start, page)) {
		*found = (struct mappings){ address, address + page };
		if (!is_one_mapping(address, page, page))
			return syscall(SYS_msync, address, page, MS_ASYNC) && errno == ENOMEM ? 0 :
												-1;
	}
	widen(found, true, page);
	/* An emulator of Linux may check the size first, and so never give EFAULT. */
	if (!found->start)
		return -1;
	widen(found, false, page);
	last_found = *found;
	return can_access(address, writable);
}
