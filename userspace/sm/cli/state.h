/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The SM's state directory, which is named after its port GUID. Each file is replaced atomically,
 * so that a kill at any moment leaves either the old one or the new one. Failures are logged.
 */
#ifndef TUSSAH_SM_CLI_STATE_H
#define TUSSAH_SM_CLI_STATE_H

#include <limits.h>
#include <sys/types.h>

#include "userspace/sm/sm.h"

#define STATE_STATUS "status.json"
#define STATE_PKEYS "p_keys"
#define STATE_CONTROL "control"
#define STATE_EDIT_LOCK "edit_lock"

struct state_dir {
	char directory[PATH_MAX - NAME_MAX];
	int lock; /* the open lock file, if the directory was opened for writing */
};

/* Returns the parent of all state directories. `option` is the value of --state-dir, or NULL. */
const char *state_root(const char *option);

/* Lists the port GUIDs that have a directory under `root`, in order. The caller frees them. */
u32 state_list(const char *root, u64 **guids);

/* With `writing`, this creates the directory, and locks it until the process exits. */
int state_open(struct state_dir *state, const char *root, u64 port_guid, bool writing);

/*
 * An SM sets each of these flags by locking one byte of its lock file. That works on a full disk,
 * and the flag disappears with the process. Release 1.0.0 locks the whole file, which sets them
 * all.
 */
enum state_flag {
	STATE_RUNNING,
	STATE_STATUS_IS_CURRENT,
	STATE_MASTER
};

int state_set_flag(const struct state_dir *state, enum state_flag flag, bool shown);
bool state_has_flag(const struct state_dir *state, enum state_flag flag);

struct string state_path(const struct state_dir *state, const char *name);

/* Whether `path` is a file of the state directory, or one of OpenSM's cache files that we read. */
bool state_holds(const struct state_dir *state, const char *path);

/* Reads all that was saved. Where we have no LID cache or earlier M_Keys yet, it reads OpenSM's. */
int state_load(const struct state_dir *state, struct sm *sm);
int state_parse_keys(struct sm *sm, struct text *text);

int state_save_lids(const struct state_dir *state, struct sm *sm);
/* Saves `m_key`, which is about to be used, and the M_Keys that the SM has used before. */
int state_save_keys(const struct state_dir *state, const struct sm *sm, u64 m_key);
int state_save_drains(const struct state_dir *state, const struct drains *drains);
/* Saves the baseline and the acknowledged findings. */
int state_save_health(const struct state_dir *state, struct health *health);

/* Saves a file so that it survives a power cut. An unchanged file is not written again. */
int state_save(const struct state_dir *state, const char *name, mode_t mode,
	       void (*write)(FILE *stream, const void *context), const void *context);

/* Replaces any file atomically, with what `write` prints. */
int save_file(const char *path, mode_t mode, void (*write)(FILE *stream, const void *context),
	      const void *context);

#endif
