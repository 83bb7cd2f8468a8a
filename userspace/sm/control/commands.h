/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The SM's side of the commands that operate it. They run between two calls of sm_step(), and
 * call that themselves until their change is on the fabric, so the SA goes on answering.
 */
#ifndef TUSSAH_SM_CONTROL_COMMANDS_H
#define TUSSAH_SM_CONTROL_COMMANDS_H

#include "userspace/sm/control/channel.h"

struct control_server {
	struct sm *sm;
	const struct state_dir *state;
	/* Reads the files again. Returns 0, or -errno with a message if it refused them. */
	int (*reload)(void *owner, struct string *error);
	/* Brings the status file up to date, so that it agrees with the reply that follows. */
	void (*report)(void *owner);
	void *owner;
};

/* Answers each client that waits at the listener. */
void control_serve(const struct control_server *server, int listener);

/* Carries out one request. Free the reply with fields_free(). */
struct control_reply control_run(const struct control_server *server,
				 const struct control_request *request);

/* The rest is for the files of this directory. Each function returns 0, or -errno with `error`. */
struct control_job {
	const struct control_server *server;
	const struct control_request *request;
	struct control_reply *reply;
	struct sm *sm;
	FILE *output;
	struct string error;
	u64 lft_blocks; /* that its sweeps have written */
};

#define control_fail(job, ...) ((job)->error = string_format(__VA_ARGS__), -EINVAL)

/* Fails unless the SM is the master, and has routed the fabric. */
int control_need_fabric(struct control_job *job);

/* Prints a line for each other SM on the fabric, which knows nothing of our drains and files. */
void control_mention_standbys(struct control_job *job, const char *advice);

/* Sweeps, and fails if the routes or a port's settings could not be written. */
int control_sweep(struct control_job *job, u32 unmet_settings);

int control_drain(struct control_job *job);
int control_undrain(struct control_job *job);
int control_list_partitions(struct control_job *job);
int control_edit_partition(struct control_job *job);

#endif
