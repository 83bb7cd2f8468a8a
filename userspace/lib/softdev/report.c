// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/softdev/report.h"

#include <inttypes.h>

const char *const soft_counter_names[COUNTERS] = {
	[REASON_RETRANSMITTED] = "retransmissions",
	[REASON_TIMEOUT] = "ack_timeouts",
	[REASON_DUPLICATE] = "duplicates",
	[REASON_OUT_OF_SEQUENCE] = "dropped_out_of_sequence",
	[REASON_NAK_SENT] = "naks_sent",
	[REASON_NAK_RECEIVED] = "naks_received",
	[REASON_RNR_SENT] = "rnr_naks_sent",
	[REASON_RNR_RECEIVED] = "rnr_naks_received",
	[REASON_WRONG_STATE] = "dropped_qp_state",
	[REASON_WRONG_SERVICE] = "dropped_qp_type",
	[REASON_WRONG_QKEY] = "dropped_qkey",
	[REASON_NO_RECEIVE] = "dropped_no_receive",
	[REASON_KEY_UNKNOWN] = "refused_key_unknown",
	[REASON_KEY_DOMAIN] = "refused_key_domain",
	[REASON_KEY_ACCESS] = "refused_key_access",
	[REASON_KEY_BOUNDS] = "refused_key_bounds",
	[REASON_KEY_STATE] = "refused_key_state",
	[REASON_KEY_UNMAPPED] = "refused_unmapped",
	[REASON_QP_ACCESS] = "refused_qp_access",
	[REASON_BAD_OPCODE] = "refused_opcode",
	[REASON_BAD_LENGTH] = "refused_length",
	[REASON_RECEIVE_TOO_SHORT] = "refused_receive_too_short",
	[REASON_MISALIGNED] = "refused_misaligned",
	[REASON_TOO_MANY_READS] = "refused_too_many_reads",
	[REASON_UNKNOWN_SRQ] = "refused_unknown_srq",
	[REASON_BAD_AH] = "refused_bad_ah",
	[COUNT_PACKETS_SENT] = "packets_sent",
	[COUNT_PACKETS_RECEIVED] = "packets_received",
	[COUNT_BYTES_SENT] = "bytes_sent",
	[COUNT_BYTES_RECEIVED] = "bytes_received",
	[COUNT_BYTES_COMPLETED] = "bytes_completed",
	[COUNT_BAD_ICRC] = "dropped_icrc",
	[COUNT_MALFORMED] = "dropped_malformed",
	[COUNT_UNKNOWN_QP] = "dropped_unknown_qp",
	[COUNT_WRONG_PKEY] = "dropped_pkey",
	[COUNT_WRONG_SOURCE] = "dropped_wrong_source",
	[COUNT_UNDELIVERABLE] = "dropped_undeliverable",
	[COUNT_INJECTED] = "faults_injected",
};

void soft_counters_print(FILE *to, const char *prefix, const struct soft_counters *counters)
{
	fputs(prefix, to);
	for (u32 position = COUNT_PACKETS_SENT; position < COUNT_PACKETS_SENT + COUNTERS;
	     position++) {
		u32 i = position % COUNTERS;

		if (soft_counter_names[i] && (counters->of[i] || position <= COUNT_BYTES_RECEIVED))
			fprintf(to, " %s=%" PRIu64, soft_counter_names[i], counters->of[i]);
	}
	fputc('\n', to);
}

const char *soft_service_name(u8 service)
{
	static const char *const names[] = { "RC", "UC", "?", "UD", "?", "XRC" };

	return service < ARRAY_SIZE(names) ? names[service] : "?";
}

const char *soft_state_name(u8 state)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };

	return state < ARRAY_SIZE(names) ? names[state] : "?";
}
