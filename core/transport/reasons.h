/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Drop reasons: why a packet was dropped or resent, or a request refused. The core passes the
 * reason to host_report(), and the host counts it and may explain it to the user.
 */
#ifndef TUSSAH_CORE_TRANSPORT_REASONS_H
#define TUSSAH_CORE_TRANSPORT_REASONS_H

enum qp_reason {
	REASON_NONE,

	/* These are normal on a lossy link. */
	REASON_RETRANSMITTED,
	REASON_TIMEOUT,
	REASON_DUPLICATE,
	REASON_OUT_OF_SEQUENCE,
	REASON_NAK_SENT,
	REASON_NAK_RECEIVED,
	REASON_RNR_SENT,
	REASON_RNR_RECEIVED,

	/* A packet was dropped. */
	REASON_WRONG_STATE,
	REASON_WRONG_SERVICE,
	REASON_WRONG_QKEY,
	REASON_NO_RECEIVE,

	/* A request was refused. The detail is the key. */
	REASON_KEY_UNKNOWN,
	REASON_KEY_DOMAIN,
	REASON_KEY_ACCESS,
	REASON_KEY_BOUNDS,
	REASON_KEY_STATE,
	REASON_KEY_UNMAPPED,

	/* A request was refused. The detail is the offending value. */
	REASON_QP_ACCESS,
	REASON_BAD_OPCODE,
	REASON_BAD_LENGTH,
	REASON_RECEIVE_TOO_SHORT,
	REASON_MISALIGNED,
	REASON_TOO_MANY_READS,
	REASON_UNKNOWN_SRQ,
	REASON_BAD_AH,

	REASON_COUNT
};

#endif
