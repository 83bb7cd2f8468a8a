/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sets of host names, as ClusterShell and Slurm write them: n[01-08,12],gpu[1-2]x[1-4]. */
#ifndef TUSSAH_LIB_UTIL_NODESET_H
#define TUSSAH_LIB_UTIL_NODESET_H

#include <stdbool.h>
#include <stddef.h>

#define NODESET_MAX_NAMES 262144
#define NODESET_MAX_NAME_LENGTH 255

struct nodeset {
	char **names; /* each once, in the order of nodeset_compare() */
	size_t count;
	char error[160]; /* why nodeset_expand() failed */
};

/*
 * Patterns are separated by commas or white space, and a range may have a step: n[1-9/2].
 * ClusterShell's groups (@) and operators (!, &, ^) are refused, and so is an empty set.
 * Returns 0, or -EINVAL or -E2BIG with `error` set and no names.
 */
int nodeset_expand(struct nodeset *set, const char *text);
void nodeset_free(struct nodeset *set);

/* Returns the name's index in `names`, or -1. */
long nodeset_find(const struct nodeset *set, const char *name);

/*
 * Writes names, given in any order, as one set. Only a number at the end of a name is folded,
 * because older versions of Slurm accept no text after a bracket. The caller frees the result.
 */
char *nodeset_fold(const char *const *names, size_t count);

/* Like strcmp(), but n9 comes before n10. */
int nodeset_compare(const char *a, const char *b);

#endif
