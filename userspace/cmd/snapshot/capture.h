/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Copies this host's files, and the output of programs, into a file tree. */
#ifndef TUSSAH_CMD_SNAPSHOT_CAPTURE_H
#define TUSSAH_CMD_SNAPSHOT_CAPTURE_H

#include "userspace/cmd/snapshot/secrets.h"
#include "userspace/lib/util/file_tree.h"

struct capture {
	struct file_tree tree;
	struct secrets secrets;
	FILE *omissions; /* gets a line for each text that could not be read, or was shortened */
};

enum capture_mode {
	CAPTURE_FACTS, /* the kernel's attributes, as they are; one that is unreadable is empty */
	CAPTURE_TABLE, /* the same, without the unused entries of a GID table */
	CAPTURE_NAMES, /* only that the files exist */
	CAPTURE_TEXT,  /* without secrets; of a long file, the end */
	CAPTURE_LEARN_SETTINGS, /* nothing is copied; see secrets_learn_settings() */
	CAPTURE_LEARN_VALUES,	/* nothing is copied; see secrets_learn_values() */
};

/* Takes what matches a glob with braces, and the links and directories that lead to it. */
void capture_files(struct capture *capture, const char *pattern, enum capture_mode mode);

/* Adds a file that holds `text`. The mode is CAPTURE_FACTS or CAPTURE_TEXT. */
void capture_text(struct capture *capture, const char *path, const char *text,
		  enum capture_mode mode);

/* Adds a file with what a program prints, and returns whether it ran to its end. */
bool capture_output(struct capture *capture, const char *path, const char *const argv[],
		    enum capture_mode mode);

#endif
