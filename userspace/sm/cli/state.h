/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a manager keeps on disk, in a folder named for its port's GUID. Each file is replaced
 * whole, so that a kill at any moment leaves the old one or the new. Failures are logged.
 */
#ifndef TUSSAH_SM_CLI_STATE_H
#define TUSSAH_SM_CLI_STATE_H

#include <limits.h>
#include <sys/types.h>

#include "userspace/sm/sm.h"

#define STATE_STATUS "status.json"

struct state {
	char folder[PATH_MAX - NAME_MAX];
};

/* The folder that holds those of the ports. */
const char *state_root(const char *option);

/* With `writing`, makes the folder and locks it until exit. */
int state_open(struct state *state, const char *root, u64 port_guid, bool writing);
bool state_is_locked(const struct state *state);

/* Reads the LIDs and the earlier M_Keys; OpenSM's, if we have none of our own yet. */
int state_load(const struct state *state, struct sm *sm);
int state_parse_keys(struct sm *sm, struct text *text);

int state_save_lids(const struct state *state, struct sm *sm);
int state_save_keys(const struct state *state, const struct sm *sm);
int state_save(const struct state *state, const char *name, mode_t mode,
	       void (*write)(FILE *stream, const void *context), const void *context);

/* The same, for a file anywhere. */
int save_file(const char *path, mode_t mode, void (*write)(FILE *stream, const void *context),
	      const void *context);

#endif
