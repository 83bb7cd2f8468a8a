// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/unmet_settings.h"

#include "userspace/lib/fabric/names.h"
#include "userspace/sm/log.h"

const struct unmet_kind unmet_kinds[UNMET_KINDS] = {
	[UNMET_LID] = { "does not keep its LID", PORT_INFO_LID },
	[UNMET_LMC] = { "does not keep its LMC", PORT_INFO_LMC },
	[UNMET_SM_LID] = { "does not keep its SM LID", PORT_INFO_SM_LID },
	[UNMET_SM_SL] = { "does not keep its SM SL", PORT_INFO_SM_SL },
	[UNMET_PREFIX] = { "does not keep its subnet prefix", PORT_INFO_PREFIX },
	[UNMET_M_KEY] = { "does not keep its M_Key", PORT_INFO_M_KEY },
	[UNMET_M_KEY_PROTECTION] = { "does not keep its M_Key protection level",
				     PORT_INFO_M_KEY_PROTECTION },
	[UNMET_MTU] = { "does not keep its MTU", PORT_INFO_NEIGHBOR_MTU },
	[UNMET_ENFORCEMENT] = { "does not keep its partition enforcement", PORT_INFO_ENFORCEMENT },
	[UNMET_M_KEY_LEASE] = { "does not keep its M_Key lease period", PORT_INFO_M_KEY_LEASE },
	[UNMET_SUBNET_TIMEOUT] = { "does not keep its subnet timeout", PORT_INFO_SUBNET_TIMEOUT },
	[UNMET_HIGH_LIMIT] = { "does not keep its VL high limit", PORT_INFO_VL_HIGH_LIMIT },
	[UNMET_HOQ_LIFE] = { "does not keep its head-of-queue lifetime", PORT_INFO_HOQ_LIFE },
	[UNMET_STALL_COUNT] = { "does not keep its VL stall count", PORT_INFO_VL_STALL_COUNT },
	[UNMET_ERROR_THRESHOLD] = { "does not keep its error threshold",
				    PORT_INFO_PHYSICAL_ERRORS },
	[UNMET_OVERRUN_THRESHOLD] = { "does not keep its overrun threshold",
				      PORT_INFO_OVERRUN_ERRORS },
	[UNMET_VLS] = { "does not have the same VLs as its neighbour", 0 },
	[UNMET_WRITE] = { "does not take a table or its settings, which the log names", 0 },
	[PKEYS_LEFT_OUT] = { "has no unused P_Key index for some of its partitions", 0 },
	[PKEYS_BLOCKED] = { "has no room for some P_Keys of its host, and blocks those partitions",
			    0 },
	[VLS_PENDING] = { "keeps its VLs until its link next comes up", 0 },
	[MTU_PENDING] = { "keeps a smaller MTU until its link next comes up", 0 },
	[UNMET_PORT_0_MTU] = { "does not keep the MTU for the switch's own traffic", 0 },
	[SWITCH_PKEYS_LEFT_OUT] = { "has no room for some of the switch's own P_Keys", 0 },
	[CANNOT_ENFORCE] = { "cannot check the P_Keys of its host", 0 },
};

void unmet_count(const struct fabric *fabric, struct unmet_tally tallies[UNMET_KINDS])
{
	memset(tallies, 0, UNMET_KINDS * sizeof(*tallies));
	fabric_for_all_ports(port, fabric) {
		for (u32 rest = sm_port(port)->unmet; rest; rest &= rest - 1) {
			struct unmet_tally *tally = &tallies[__builtin_ctz(rest)];

			if (!tally->ports++)
				tally->first = port;
		}
	}
}

void unmet_log(const struct fabric *fabric, u64 now_ms)
{
	struct unmet_tally tallies[UNMET_KINDS];

	unmet_count(fabric, tallies);
	for (u32 kind = 0; kind < UNMET_KINDS; kind++)
		if (tallies[kind].ports && kind != UNMET_WRITE)
			log_rarely(now_ms, "%s: %s %s (%u %s in all).",
				   kind < UNMET_FIRST_WARNING ? "Problem" : "Warning",
				   fabric_port_name(tallies[kind].first).text,
				   unmet_kinds[kind].text, tallies[kind].ports,
				   plural(tallies[kind].ports, "port", "ports"));
}
