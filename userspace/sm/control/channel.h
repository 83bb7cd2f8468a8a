/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The control channel is a Unix socket in the SM's state directory, which only root may use. A
 * connection carries one request and then one reply, both in JSON.
 */
#ifndef TUSSAH_SM_CONTROL_CHANNEL_H
#define TUSSAH_SM_CONTROL_CHANNEL_H

#include <sys/socket.h>

#include "userspace/lib/report/fields.h"
#include "userspace/sm/cli/state.h"

enum control_command {
	CONTROL_RELOAD,
	CONTROL_ACKNOWLEDGE,
	CONTROL_DRAIN,
	CONTROL_UNDRAIN,
	CONTROL_PARTITION_LIST,
	/* These two change nothing. The reply has the edited file, which the client writes. */
	CONTROL_PARTITION_ADD,
	CONTROL_PARTITION_REMOVE,
	CONTROL_COMMANDS
};

extern const char *const control_command_names[CONTROL_COMMANDS];

struct control_request {
	u8 command;
	char **operands;
	u32 operand_count;
	bool json, reroute, force, limited;
};

struct control_reply {
	char *output; /* for standard output, or NULL */
	char *error;  /* NULL if the command succeeded */
	bool refused; /* a reload left the running settings as they were */
	struct control_edit {
		char *path;	      /* NULL if the file needs no change */
		char *before, *after; /* `before` is NULL if there is no file yet */
	} edit;
};

extern const struct field control_request_fields[], control_reply_fields[];

/* These return a descriptor, or -errno. A listener raises SIGIO when a client connects. */
int control_listen(const struct state_dir *state);
int control_connect(const struct state_dir *state);
void control_close_listener(const struct state_dir *state, int listener);

/* Returns the next connection that root has made, or -EAGAIN. It refuses any other. */
int control_accept(int listener);

/* Returns the process at the other end. Its IDs are -1 if they are unknown. */
struct ucred control_peer(int connection);

/*
 * These send or receive a request or a reply, with its table of fields. They return 0 or -errno:
 * -EPROTO if the message is damaged or has another version. Call fields_free() after any receive.
 */
int control_send(int connection, const struct field *table, const void *message);
int control_receive(int connection, const struct field *table, void *message);

#endif
