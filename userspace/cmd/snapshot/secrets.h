/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Removes keys and passwords from text. It knows them by the word before them, by their form, and
 * by value if it has seen them in a setting. When in doubt, it removes.
 */
#ifndef TUSSAH_CMD_SNAPSHOT_SECRETS_H
#define TUSSAH_CMD_SNAPSHOT_SECRETS_H

#include <stdio.h>

#include "userspace/lib/util/key_map.h"

#define SECRETS_MARK "[removed]"

/* The values that are known to be secret. A zeroed struct knows none. */
struct secrets {
	struct key_map numbers;
	char **texts;
	size_t text_count;
};

/* Learns the values of the secret settings in a configuration or a command line. */
void secrets_learn_settings(struct secrets *secrets, const char *text);

/* Learns the last value on each line of a file that holds nothing but keys. */
void secrets_learn_values(struct secrets *secrets, const char *text);

/* Writes `text` without its secrets. */
void secrets_remove(const struct secrets *secrets, const char *text, FILE *out);

void secrets_free(struct secrets *secrets);

#endif
