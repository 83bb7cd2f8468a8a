/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Allocation for programs that cannot go on without it: these exit rather than fail. */
#ifndef TUSSAH_LIB_UTIL_MEMORY_H
#define TUSSAH_LIB_UTIL_MEMORY_H

#include <stdlib.h>

/* The memory is zeroed. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_dup(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *memory_strdup(const char *text) __attribute__((returns_nonnull));

/* Makes room for one more, zeroed, element in an array that only this function has allocated. */
void *memory_grow_by_one(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Adds an element to such an array, and gives its address. */
#define MEMORY_APPEND(array, count)                                                \
	((array) = memory_grow_by_one(array, count, sizeof(__typeof__(*(array)))), \
	 &(array)[(count)++])

/*
 * Declares `item`, and points it at each element in turn. An empty array may be NULL.
 * With __auto_type, gcc 7 would make `item` constant if the array is in a constant structure.
 */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define array_for_each(item, array, count) \
	for (__typeof__(*(array)) *item = (array); item && item < (array) + (count); item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Allocates an array of `count` null pointers. */
static inline void *memory_alloc_pointers(size_t count)
{
	return memory_alloc(count, sizeof(void *));
}

#endif
