/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Files, directories and symbolic links in memory. Every path starts at the tree's own root, so no
 * link leads out of it. A zeroed struct is an empty tree.
 */
#ifndef TUSSAH_LIB_UTIL_FILE_TREE_H
#define TUSSAH_LIB_UTIL_FILE_TREE_H

#include <glob.h>

#include "userspace/lib/util/text.h"

#define FILE_TREE_MAX_NODES 1000000
#define FILE_TREE_MAX_DEPTH 64

enum file_type {
	FILE_DIRECTORY,
	FILE_REGULAR,
	FILE_LINK,
};

struct file_node {
	const char *name;
	enum file_type type;
	unsigned int depth;
	char *data; /* a file's bytes or a link's target, and then a zero byte */
	size_t size;
	struct file_node *parent, *first_child, *last_child, *next;
	void *index; /* of the children, for tfind() */
};

struct file_tree {
	struct file_node root;
	size_t count;
	/*
	 * Links can make a small tree look endless. If `max_steps` is not 0, the program ends with
	 * a message when looking paths up has taken that many steps, of about one name each.
	 */
	uint64_t steps, max_steps;
};

/*
 * Adds a copy of `data`, and the directories above it. No link is followed. Returns 0, -EEXIST,
 * -ENOTDIR, -E2BIG past a limit above, or -EINVAL for a path with ".." or a control character.
 * Adding a directory again is no error.
 */
int file_tree_add(struct file_tree *tree, const char *path, enum file_type type, const void *data,
		  size_t size);

/* Returns NULL if there is no such node. `follow` applies to a link at the end of the path. */
const struct file_node *file_tree_find(struct file_tree *tree, const char *path, bool follow);

/* These two are like glob() and text_open(). */
int file_tree_glob(struct file_tree *tree, const char *pattern, int flags, glob_t *found);
int file_tree_open_text(struct file_tree *tree, struct text *text, const char *path,
			size_t max_bytes);

void file_tree_free(struct file_tree *tree);

#endif
