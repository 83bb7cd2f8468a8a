/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Edits the text of a partitions.conf. Comments, blank lines, line ends and all other rules stay as
 * they are, and OpenSM can read what is added. Each edit is checked by parsing its result.
 */
#ifndef TUSSAH_SM_CONFIG_PARTITION_EDIT_H
#define TUSSAH_SM_CONFIG_PARTITION_EDIT_H

#include "userspace/lib/util/string.h"
#include "userspace/sm/config/partitions.h"

struct partition_file {
	const char *path;	      /* for messages */
	char *text;		      /* the file's bytes */
	struct partitions partitions; /* what they mean */
	struct string error;	      /* after a failure */
};

struct partition_port {
	u64 guid;
	u8 type; /* enum smp_node_type */
	bool is_self;
	char *name; /* for a comment and for messages */
};

/*
 * The functions that return an int give 0, or -EINVAL with `error` set. After a failure the file
 * can only be closed.
 */
int partition_file_open(struct partition_file *file, const char *path, const char *text);
void partition_file_close(struct partition_file *file);

/*
 * Finds the partition that is written as NAME, PKEY or NAME=PKEY. If there is none and `create` is
 * set, this adds one that has IPoIB and no member.
 */
int partition_file_find(struct partition_file *file, const char *written, bool create, u16 *pkey);

int partition_file_add(struct partition_file *file, u16 pkey, const struct partition_port *ports,
		       u32 count, enum membership membership);
int partition_file_remove(struct partition_file *file, u16 pkey, const struct partition_port *ports,
			  u32 count);
int partition_file_delete(struct partition_file *file, u16 pkey);

#endif
