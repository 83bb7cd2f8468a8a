// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/util/file_tree.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/messages.h"

#define MAX_LINKS 40 /* in one path, as in Linux */
#define BYTES_PER_STEP 16

static int compare_nodes(const void *a, const void *b)
{
	return strcmp(((const struct file_node *)a)->name, ((const struct file_node *)b)->name);
}

static struct file_node *find_child(const struct file_node *dir, const char *name)
{
	struct file_node key = { .name = name }, **found = tfind(&key, &dir->index, compare_nodes);

	return found ? *found : NULL;
}

static struct file_node *add_child(struct file_tree *tree, struct file_node *dir, const char *name)
{
	struct file_node *node = memory_alloc(1, sizeof(*node) + strlen(name) + 1);

	node->name = memcpy(node + 1, name, strlen(name));
	node->parent = dir;
	node->depth = dir->depth + 1;
	*(dir->last_child ? &dir->last_child->next : &dir->first_child) = node;
	dir->last_child = node;
	if (!tsearch(node, &dir->index, compare_nodes))
		message_exit(EXIT_FAILURE, "out of memory");
	tree->count++;
	return node;
}

/* Copies the next name of a path, and moves past it. Returns its length, which is 0 at the end. */
static size_t next_name(const char **path, char name[NAME_MAX + 1])
{
	size_t length;

	*path += strspn(*path, "/");
	length = strcspn(*path, "/");
	*(char *)mempcpy(name, *path, length > NAME_MAX ? 0 : length) = 0;
	*path += length;
	return length;
}

int file_tree_add(struct file_tree *tree, const char *path, enum file_type type, const void *data,
		  size_t size)
{
	struct file_node *node = &tree->root, *child;
	char name[NAME_MAX + 1];
	bool is_new = false;

	/* Terminals also obey U+0080 to U+009F. */
	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		if (iscntrl(*at) || (at[0] == 0xc2 && (at[1] & 0xe0) == 0x80))
			return -EINVAL;
	while (next_name(&path, name)) {
		if (!*name || !strcmp(name, ".."))
			return -EINVAL;
		if (!strcmp(name, "."))
			continue;
		if (node->type != FILE_DIRECTORY)
			return -ENOTDIR;
		child = find_child(node, name);
		is_new = !child;
		if (is_new &&
		    (tree->count >= FILE_TREE_MAX_NODES || node->depth >= FILE_TREE_MAX_DEPTH))
			return -E2BIG;
		node = child ?: add_child(tree, node, name);
	}
	if (!is_new)
		return type == FILE_DIRECTORY && node->type == type ? 0 : -EEXIST;
	node->type = type;
	if (type != FILE_DIRECTORY) {
		node->data = memcpy(memory_alloc(1, size + 1), data, size);
		node->size = size;
	}
	return 0;
}

static void spend(struct file_tree *tree, size_t bytes)
{
	tree->steps += 1 + bytes / BYTES_PER_STEP;
	if (tree->max_steps && tree->steps > tree->max_steps)
		message_exit(EXIT_FAILURE,
			     "the files take over %llu steps to read; their links may form a loop",
			     (unsigned long long)tree->max_steps);
}

static const struct file_node *walk(struct file_tree *tree, const struct file_node *node,
				    const char *path, bool follow, int *links)
{
	char name[NAME_MAX + 1];

	spend(tree, strlen(path));
	if (*path == '/')
		node = &tree->root;
	while (node && next_name(&path, name)) {
		const struct file_node *dir = node;

		spend(tree, 0);
		if (dir->type != FILE_DIRECTORY)
			return NULL;
		if (!strcmp(name, ".."))
			node = dir->parent ?: dir;
		else if (strcmp(name, ".") != 0)
			node = find_child(dir, name);
		if (node && node->type == FILE_LINK && (follow || *path))
			node = ++*links > MAX_LINKS ? NULL :
						      walk(tree, dir, node->data, true, links);
	}
	return node;
}

const struct file_node *file_tree_find(struct file_tree *tree, const char *path, bool follow)
{
	int links = 0;

	return walk(tree, &tree->root, path, follow, &links);
}

/* glob() passes no argument of ours to the functions that read directories for it. */
static struct file_tree *globbed;

struct file_listing {
	const struct file_node *next;
	struct dirent entry;
};

static void *open_listing(const char *path)
{
	const struct file_node *dir = file_tree_find(globbed, path, true);
	struct file_listing *listing;

	errno = ENOTDIR;
	if (!dir || dir->type != FILE_DIRECTORY)
		return NULL;
	listing = memory_alloc(1, sizeof(*listing));
	listing->next = dir->first_child;
	return listing;
}

static struct dirent *read_listing(void *stream)
{
	struct file_listing *listing = stream;

	if (!listing->next)
		return NULL;
	/* A match costs far more than a name in a path: glob() copies it, and the caller sorts it.
	 */
	spend(globbed, 16 * BYTES_PER_STEP + strlen(listing->next->name));
	listing->entry.d_ino = 1;
	snprintf(listing->entry.d_name, sizeof(listing->entry.d_name), "%s", listing->next->name);
	listing->next = listing->next->next;
	return &listing->entry;
}

static int describe_node(const struct file_node *node, struct stat *status)
{
	static const mode_t modes[] = {
		[FILE_DIRECTORY] = S_IFDIR, [FILE_REGULAR] = S_IFREG, [FILE_LINK] = S_IFLNK
	};

	errno = ENOENT;
	*status = (struct stat){ .st_mode = node ? modes[node->type] : 0 };
	return node ? 0 : -1;
}

static int stat_node(const char *path, struct stat *status)
{
	return describe_node(file_tree_find(globbed, path, true), status);
}

static int lstat_node(const char *path, struct stat *status)
{
	return describe_node(file_tree_find(globbed, path, false), status);
}

int file_tree_glob(struct file_tree *tree, const char *pattern, int flags, glob_t *found)
{
	globbed = tree;
	*found = (glob_t){ .gl_opendir = open_listing,
			   .gl_readdir = read_listing,
			   .gl_closedir = free,
			   .gl_stat = stat_node,
			   .gl_lstat = lstat_node };
	return glob(pattern, flags | GLOB_ALTDIRFUNC, NULL, found);
}

int file_tree_open_text(struct file_tree *tree, struct text *text, const char *path,
			size_t max_bytes)
{
	const struct file_node *node = file_tree_find(tree, path, true);
	int error = !node ? ENOENT : !node->data ? EISDIR : node->size > max_bytes ? EFBIG : 0;

	if (!error) {
		spend(tree, node->size);
		return text_from_memory(text, path, node->data, node->size);
	}
	*text = (struct text){ .name = path };
	snprintf(text->error, sizeof(text->error), "%s: %s", path, strerror(error));
	return -error;
}

static void free_node(void *pointer)
{
	struct file_node *node = pointer;

	tdestroy(node->index, free_node);
	free(node->data);
	free(node);
}

void file_tree_free(struct file_tree *tree)
{
	tdestroy(tree->root.index, free_node);
	*tree = (struct file_tree){ 0 };
}
