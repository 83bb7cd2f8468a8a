/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Checks, prints and carries out a change, together with the files that go with it. */
#ifndef TUSSAH_CMD_ROCE_JOB_H
#define TUSSAH_CMD_ROCE_JOB_H

#include "userspace/cmd/roce/actions.h"
#include "userspace/cmd/roce/store.h"

/* An MTU for the network tool to keep. 0 takes back an earlier one. */
struct roce_kept_mtu {
	char interface[ROCE_DEVICE_NAME_SIZE];
	int mtu;
};

/* job_open() reads the two files. The caller then edits `saved` and `history`. */
struct roce_job {
	const struct roce_call *call;
	struct roce_change change;
	struct roce_requests saved, old_saved;
	struct roce_history history, old_history;
	struct roce_kept_mtu *mtus;
	size_t mtu_count;
	bool is_reset; /* `history` loses entries, and so is written after the change */
	/* An MTU that the network tool cannot keep is an error, but the other settings are made. */
	bool is_restore;
};

/* Both return 0, or -errno after a message. Call job_close() in either case. */
int job_open(struct roce_job *job, const struct roce_call *call);
int job_run(struct roce_job *job);
void job_close(struct roce_job *job);

void job_keep_mtu(struct roce_job *job, const char *interface, int mtu);

#endif
