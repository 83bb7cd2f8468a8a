/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a process with the software device reports: its counters, and its QPs for `tussah status`.
 */
#ifndef TUSSAH_LIB_SOFTDEV_REPORT_H
#define TUSSAH_LIB_SOFTDEV_REPORT_H

#include "core/transport/reasons.h"
#include "userspace/lib/softdev/devices.h"

#include <stdio.h>

/* These continue the numbering of enum qp_reason, whose values are counters too. */
enum soft_counter {
	COUNT_PACKETS_SENT = REASON_COUNT,
	COUNT_PACKETS_RECEIVED,
	COUNT_BYTES_SENT,
	COUNT_BYTES_RECEIVED,
	COUNT_BYTES_COMPLETED,
	COUNT_BAD_ICRC,
	COUNT_MALFORMED,
	COUNT_UNKNOWN_QP,
	COUNT_WRONG_PKEY,
	COUNT_WRONG_SOURCE,
	COUNT_UNDELIVERABLE,
	COUNT_INJECTED,
	COUNTERS
};

struct soft_counters {
	u64 of[COUNTERS];
};

/* The public name of each counter. REASON_NONE has NULL. */
extern const char *const soft_counter_names[COUNTERS];

/* Prints one line of name=value words: the traffic counters, and all others that are not zero. */
void soft_counters_print(FILE *to, const char *prefix, const struct soft_counters *counters);

/*
 * The counters of one `tussah run --stats`. Each worker counts in its own block of this shared
 * file, so its counts survive even if it is killed.
 */
#define SOFT_RUN_BLOCKS 16384

struct soft_run_counters {
	_Atomic u32 taken;
	struct {
		struct soft_counters counters;
	} __attribute__((aligned(128))) blocks[SOFT_RUN_BLOCKS];
};

/* The first message to a slot. It passes a memfd for a peer or a report, and otherwise a socket. */
struct soft_hello {
	enum {
		SOFT_HELLO_PEER,
		SOFT_HELLO_REPORT,
		SOFT_HELLO_SAVE_COUNTERS,
		SOFT_HELLO_QP_USER,
		SOFT_HELLO_PING,
		SOFT_HELLO_FAULT
	} purpose;
	u16 slot;
	u8 from_worker, to_worker;
	u32 capture_id;
};

#define SOFT_REPORT_MAX_PORTS 256

struct soft_qp_report {
	u32 number, peer_number;
	u8 device, service, state;
	/* The flags are not bools, since the reader cannot trust another process to write 0 or 1.
	 */
	u8 connected, local;
	u8 peer[GID_SIZE];
	u8 is_raw;
};

/* For SOFT_HELLO_REPORT, the process writes this into the memfd and then closes the connection. */
struct soft_process_report {
	char netdev[SOFT_NETDEVS_SIZE];
	struct soft_counters counters;
	u16 listening[SOFT_REPORT_MAX_PORTS]; /* rdma_cm ports, up to the first 0 */
	u32 qp_count;
	struct soft_qp_report qps[];
};

const char *soft_service_name(u8 service);
const char *soft_state_name(u8 state);

#endif
