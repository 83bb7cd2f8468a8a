/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The list of faults that `tussah run --fault` and `tussah fault` take. tussah-fault(1) has it. */
#ifndef TUSSAH_LIB_SOFTDEV_FAULT_LIST_H
#define TUSSAH_LIB_SOFTDEV_FAULT_LIST_H

#include "core/platform.h"

#define FAULT_CERTAIN 1000000u
#define FAULT_MAX_EVENTS 32
#define FAULT_MAX_TEXT 4096

/* What may happen to any packet. */
enum fault_kind {
	FAULT_DROP,
	FAULT_DUPLICATE,
	FAULT_REORDER,
	FAULT_CORRUPT,
	FAULT_KINDS
};

enum fault_action {
	FAULT_FAIL_REQUEST,
	FAULT_REJECT_CONNECT,
	FAULT_TIME_OUT_CONNECT,
	FAULT_PORT_DOWN,
	FAULT_PORT_UP,
	FAULT_DEVICE_FATAL,
};

/* An event counts connects if its action is for one, and otherwise send requests. */
enum fault_trigger {
	FAULT_AT_COUNT,	 /* once, at the Nth */
	FAULT_AT_TIME,	 /* once, after that many nanoseconds */
	FAULT_BY_CHANCE, /* at each one, with that chance out of FAULT_CERTAIN */
};

struct fault_event {
	u8 action, trigger;
	u8 status;   /* an enum ibv_wc_status, for FAULT_FAIL_REQUEST */
	u32 devices; /* a bit for each that it applies to */
	u64 when;
};

struct faults {
	u32 chance[FAULT_KINDS]; /* out of FAULT_CERTAIN */
	u64 delay;		 /* in nanoseconds */
	u64 seed;
	bool has_seed, clears; /* the last list had `seed`, or `none` */
	u32 event_count;
	struct fault_event events[FAULT_MAX_EVENTS];
};

#define NO_FAULTS ((struct faults){ .seed = 1 })

/*
 * Adds a list such as "drop=1%,fail=retry_exc_err@100" to *faults. Returns 0 or -EINVAL. On an
 * error, *faults is unchanged, *where points at the bad item and *problem says what is wrong.
 */
int faults_parse(const char *text, struct faults *faults, const char **where, const char **problem);
/* Returns NULL, or what is wrong with the faults for a program that has so many devices. */
const char *faults_check_devices(const struct faults *faults, u32 device_count);

/* Returns the name of an enum ibv_wc_status without "IBV_WC_", or NULL. */
const char *fault_status_name(u32 status);

/* Advances a seeded sequence, and returns a number below `limit`. */
static inline u32 fault_random_below(u64 *state, u32 limit)
{
	*state = *state * 6364136223846793005ull + 1442695040888963407ull;
	return (u32)((*state >> 32) * limit >> 32);
}

/* `tussah fault` passes a memfd that holds this. The process fills in the last two fields. */
struct fault_request {
	char list[FAULT_MAX_TEXT];
	bool is_answered;
	char problem[256]; /* empty if it has taken the list */
};

#endif
