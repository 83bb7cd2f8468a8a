// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/host/archive.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <tar.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/string.h"

#define TAR_BLOCK 512
/* GNU's members that hold the name, or the link's target, of the next member. */
#define TAR_LONG_NAME 'L'
#define TAR_LONG_LINK 'K'
/* POSIX's members that hold attributes of the next member, or of all. */
#define TAR_PAX 'x'
#define TAR_PAX_GLOBAL 'g'
#define TAR_GNU_MAGIC "ustar  "

#define DIGITS_OF(number) #number
#define LIMIT_TEXT(limit) DIGITS_OF(limit)

struct tar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8];
	char type, link[100], magic[8], owners[64], devices[16];
	char prefix[155], padding[12]; /* `prefix` is POSIX's, and not GNU's */
};

struct tar_stream {
	gzFile file;
	size_t bytes;
	int error; /* in writing */
};

static size_t padding_after(size_t size)
{
	return (TAR_BLOCK - size % TAR_BLOCK) % TAR_BLOCK;
}

static unsigned int tar_checksum(struct tar_header header)
{
	unsigned int sum = 0;

	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const unsigned char *)&header)[i];
	return sum;
}

static bool is_over_limit(struct tar_stream *stream, size_t size)
{
	stream->bytes += size;
	return stream->bytes > (size_t)ARCHIVE_MAX_MIB << 20;
}

static void put_bytes(struct tar_stream *stream, const void *bytes, size_t size)
{
	if (!stream->error && is_over_limit(stream, size))
		stream->error = -EFBIG;
	if (!stream->error && size && !gzwrite(stream->file, bytes, size))
		stream->error = -(errno ?: EIO);
}

static void put_member(struct tar_stream *stream, char type, const char *name, const char *link,
		       const void *data, size_t size)
{
	static const char zeros[TAR_BLOCK];
	struct tar_header header = {
		.type = type, .uid = "0000000", .gid = "0000000", .magic = TAR_GNU_MAGIC
	};

	if (size > ARCHIVE_MAX_FILE_MIB << 20)
		stream->error = -EFBIG;
	if (strlen(link) > sizeof(header.link))
		put_member(stream, TAR_LONG_LINK, "././@LongLink", "", link, strlen(link) + 1);
	if (strlen(name) > sizeof(header.name))
		put_member(stream, TAR_LONG_NAME, "././@LongLink", "", name, strlen(name) + 1);
	memcpy(header.name, name, strnlen(name, sizeof(header.name)));
	memcpy(header.link, link, strnlen(link, sizeof(header.link)));
	snprintf(header.mode, sizeof(header.mode), "%07o", type == DIRTYPE ? 0700 : 0600);
	snprintf(header.size, sizeof(header.size), "%011o", (unsigned int)size);
	snprintf(header.mtime, sizeof(header.mtime), "%011o", (unsigned int)time(NULL));
	snprintf(header.checksum, sizeof(header.checksum), "%06o", tar_checksum(header) & 0777777);
	put_bytes(stream, &header, sizeof(header));
	put_bytes(stream, data, size);
	put_bytes(stream, zeros, padding_after(size));
}

static void put_node(struct tar_stream *stream, const struct file_node *node, const char *path)
{
	if (node->type == FILE_REGULAR)
		put_member(stream, REGTYPE, path, "", node->data, node->size);
	else if (node->type == FILE_LINK)
		put_member(stream, SYMTYPE, path, node->data, NULL, 0);
	else
		put_member(stream, DIRTYPE, path, "", NULL, 0);
	for (const struct file_node *child = node->first_child; child; child = child->next)
		put_node(stream, child, string_format("%s/%s", path, child->name).text);
}

int archive_write(int fd, const struct file_tree *tree, const char *top)
{
	static const char end[2 * TAR_BLOCK];
	struct tar_stream stream = { .file = gzdopen(fd, "wb") };

	if (!stream.file) {
		close(fd);
		return -ENOMEM;
	}
	put_node(&stream, &tree->root, top);
	put_bytes(&stream, end, sizeof(end));
	if (gzclose(stream.file) != Z_OK && !stream.error)
		return -(errno ?: EIO);
	return stream.error;
}

#define TOO_LARGE "it unpacks to more than the limit of " LIMIT_TEXT(ARCHIVE_MAX_MIB) " MiB"
#define DAMAGED "it is damaged or cut short"
#define UNUSUAL_MEMBER "it holds more than files, directories and symbolic links"

static const char *get_bytes(struct tar_stream *stream, void *bytes, size_t size)
{
	if (is_over_limit(stream, size))
		return TOO_LARGE;
	return gzread(stream->file, bytes, size) == (int)size ? NULL : DAMAGED;
}

/* Returns -1 if the field is not an octal number. */
static long long get_octal(const char *field, size_t size)
{
	char digits[16] = "", *end;
	long long number = strtoll(memcpy(digits, field, size), &end, 8);

	return end == digits || (*end && *end != ' ') || number < 0 ? -1 : number;
}

/* The name and the link's target of a member. Each is empty until it is known. */
struct tar_names {
	struct string name, link;
};

static const char *add_member(struct file_tree *tree, const struct tar_header *header,
			      struct tar_names *names, const char *data, size_t size)
{
	bool has_prefix = !memcmp(header->magic, TMAGIC, TMAGLEN) && *header->prefix;
	const char *path = names->name.text;
	int error;

	if (!*path)
		names->name = string_format("%.*s%s%.100s", has_prefix ? 155 : 0, header->prefix,
					    has_prefix ? "/" : "", header->name);
	if (!*names->link.text)
		names->link = string_format("%.100s", header->link);
	if (*path == '/' || !strncmp(path, "../", 3))
		return "it has a name that leads out of its directory";
	path = strchrnul(path, '/');
	if (header->type == DIRTYPE)
		error = file_tree_add(tree, path, FILE_DIRECTORY, NULL, 0);
	else if (header->type == SYMTYPE)
		error = file_tree_add(tree, path, FILE_LINK, names->link.text,
				      strlen(names->link.text));
	else if (header->type == REGTYPE || header->type == AREGTYPE)
		error = file_tree_add(tree, path, FILE_REGULAR, data, size);
	else
		return UNUSUAL_MEMBER;
	*names->name.text = *names->link.text = 0;
	if (error == -E2BIG)
		return "it is over the limit of " LIMIT_TEXT(FILE_TREE_MAX_NODES) " files, or of " LIMIT_TEXT(
			FILE_TREE_MAX_DEPTH) " levels of directories";
	if (error == -EINVAL)
		return "it has a name with `..` or a control character, or one that is too long";
	return error ? "it has a file twice, or one that is in no directory" : NULL;
}

static const char *set_name(struct string *name, const char *text)
{
	if (strlen(text) >= PATH_MAX)
		return "it has a name that is too long";
	*name = string_format("%s", text);
	return NULL;
}

/* A record is "LENGTH KEY=VALUE\n", and its length counts all of that. `data` ends in a NUL. */
static const char *get_pax_records(struct tar_names *names, char *data, size_t size)
{
	const char *wrong = NULL;

	for (size_t length; size && !wrong; data += length, size -= length) {
		char *key;

		length = strtoul(data, &key, 10);
		if (*key++ != ' ' || length > size || data + length <= key ||
		    data[length - 1] != '\n')
			return DAMAGED;
		data[length - 1] = 0;
		if (!strncmp(key, "path=", strlen("path=")))
			wrong = set_name(&names->name, strchr(key, '=') + 1);
		else if (!strncmp(key, "linkpath=", strlen("linkpath=")))
			wrong = set_name(&names->link, strchr(key, '=') + 1);
		else if (!strncmp(key, "GNU.sparse.", strlen("GNU.sparse.")))
			wrong = UNUSUAL_MEMBER;
	}
	return wrong;
}

static const char *take_member(struct file_tree *tree, const struct tar_header *header,
			       struct tar_names *names, char *data, size_t size)
{
	switch (header->type) {
	case TAR_LONG_NAME:
		return set_name(&names->name, data);
	case TAR_LONG_LINK:
		return set_name(&names->link, data);
	case TAR_PAX:
		return get_pax_records(names, data, size);
	case TAR_PAX_GLOBAL:
		return NULL;
	default:
		return add_member(tree, header, names, data, size);
	}
}

static const char *get_member(struct tar_stream *stream, struct file_tree *tree,
			      const struct tar_header *header, struct tar_names *names)
{
	long long size = get_octal(header->size, sizeof(header->size));
	const char *wrong;
	char *data;

	if (size < 0 ||
	    get_octal(header->checksum, sizeof(header->checksum)) != tar_checksum(*header))
		return stream->bytes == TAR_BLOCK ? "it is no tar archive" : DAMAGED;
	if (size > ARCHIVE_MAX_FILE_MIB << 20)
		return "it has a file over the limit of " LIMIT_TEXT(ARCHIVE_MAX_FILE_MIB) " MiB";
	data = memory_alloc(1, size + TAR_BLOCK);
	wrong = get_bytes(stream, data, size + padding_after(size));
	data[size] = 0;
	wrong = wrong ?: take_member(tree, header, names, data, size);
	free(data);
	return wrong;
}

/* gzip's checksum follows the padding after the last member. */
static const char *get_end(struct tar_stream *stream)
{
	char rest[16 * TAR_BLOCK];
	int length, error;

	while ((length = gzread(stream->file, rest, sizeof(rest))) > 0)
		if (is_over_limit(stream, length))
			return TOO_LARGE;
	gzerror(stream->file, &error);
	return error ? DAMAGED : NULL;
}

const char *archive_read(int fd, struct file_tree *tree)
{
	static const struct tar_header end;
	struct tar_stream stream = { .file = gzdopen(fd, "rb") };
	struct tar_names names = { { "" }, { "" } };
	struct tar_header header;
	const char *wrong = NULL;

	if (!stream.file) {
		close(fd);
		return strerror(ENOMEM);
	}
	while (!wrong && !(wrong = get_bytes(&stream, &header, sizeof(header))) &&
	       memcmp(&header, &end, sizeof(end)) != 0)
		wrong = get_member(&stream, tree, &header, &names);
	wrong = wrong ?: get_end(&stream);
	gzclose(stream.file);
	return wrong;
}
