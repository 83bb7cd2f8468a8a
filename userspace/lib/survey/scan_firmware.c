// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Reads firmware versions from Mellanox's GeneralInfo. The layout is that of vendstat.c in
 * rdma-core's infiniband-diags. The offsets here count from the firmware's part, which is where the
 * sender's `data` points: byte 64 of the MAD.
 */
#include "userspace/lib/survey/scan.h"

#include <stdio.h>

#include "userspace/lib/fabric/agents.h"
#include "userspace/lib/fabric/vendor.h"
#include "userspace/lib/util/string.h"

#define GENERAL_INFO 0x17
#define PSID_BYTE 16
#define PSID_SIZE 16
#define INFINISCALE_3 0xb924 /* it has no 32-bit version, and other data in that place */

struct firmware_scan {
	struct gs_agents agents;
	struct survey_scan *scan;
};

static void firmware_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct survey_scan *scan = request->context;
	struct gs_agent *agent = request->subject;
	const struct fabric_node *node = agent->end->port->node;
	struct survey_node *described;
	struct string psid;
	u32 version[3];
	bool wide;

	if (!reply->data)
		return;
	gs_agent_answered(agent);
	wide = mad_get(node->info, NODE_INFO_DEVICE) != INFINISCALE_3 &&
	       mad_get(reply->data, MAD_FIELD(288, 32));
	for (u32 i = 0; i < ARRAY_SIZE(version); i++)
		version[i] = mad_get(reply->data,
				     wide ? MAD_FIELD(288 + 32 * i, 32) : MAD_FIELD(8 + 8 * i, 8));
	described = survey_add_node(scan->survey, node->guid);
	if (version[0] || version[1] || version[2])
		snprintf(described->firmware, sizeof(described->firmware), "%.15s",
			 string_format("%u.%u.%u", version[0], version[1], version[2]).text);
	psid = string_format("%.*s", PSID_SIZE, reply->data + PSID_BYTE);
	snprintf(described->psid, sizeof(described->psid), "%.*s", PSID_SIZE,
		 string_printable(psid.text).text);
}

static void ask_firmware(struct gs_agent *agent)
{
	scan_get(container_of(agent->all, struct firmware_scan, agents)->scan,
		 (struct mad_request){ .target = &agent->target,
				       .done = firmware_was_read,
				       .subject = agent,
				       .attribute = GENERAL_INFO });
}

static bool may_have_general_info(const struct fabric_end_port *end, const void *survey)
{
	const struct fabric_node *node = end->port->node;

	return vendor_has_mellanox_attributes(node) &&
	       mad_get(node->info, NODE_INFO_VENDOR) != VENDOR_NONE &&
	       !fabric_node_is_aggregation(node) && scan_has_route(end, survey);
}

/* The class is optional, so a node that does not answer leaves no gap. */
void scan_firmware(struct survey_scan *scan)
{
	struct firmware_scan firmware = {
		.agents = { .mgmt_class = MAD_CLASS_MELLANOX,
			    .sl = mad_get(scan->survey->fabric->self->port->info, PORT_INFO_SM_SL),
			    .optional = true,
			    .ask = ask_firmware,
			    .wanted = may_have_general_info,
			    .context = scan->survey },
		.scan = scan,
	};

	gs_agents_start(&firmware.agents, scan->survey->fabric);
	scan_wait(scan, &scan->pending);
	gs_agents_free(&firmware.agents);
}
