// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Asks the subnet managers for their state, and the SA for its IPoIB groups. */
#include "userspace/lib/survey/scan.h"

#include "core/wire/bytes.h"
#include "userspace/lib/fabric/agents.h"
#include "userspace/lib/util/memory.h"

/* A broadcast group's MGID is ff12:401b:PKEY::ffff:ffff (RFC 4391, section 4). */
#define BROADCAST_PREFIX 0xff12401bu

static void sm_info_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct fabric_end_port *end = request->subject;

	end->has_sm = reply->data;
	if (reply->data)
		memcpy(end->sm_info, reply->data, SM_INFO_SIZE);
}

void scan_managers(struct survey_scan *scan)
{
	struct fabric *fabric = scan->survey->fabric;
	struct scan_misses mute = { 0 };
	bool has_master = false;

	fabric_for_each_end(end, fabric)
		if (fabric_port_has(end->port, SMP_IS_SM))
			scan_get(scan, (struct mad_request){ .target = &end->target,
							     .done = sm_info_was_read,
							     .subject = end,
							     .attribute = SMP_SM_INFO,
							     .extra_retries = true });
	scan_wait(scan, &scan->pending);
	fabric_for_each_end(end, fabric) {
		has_master |= fabric_end_is_master(end);
		if (fabric_port_has(end->port, SMP_IS_SM) && !end->has_sm)
			scan_add_miss(&mute, end->port->node);
	}
	scan_report_misses(scan, &mute, "subnet manager's state", "the manager does not answer",
			   false);
	/* One that does not answer may be the master. */
	if (has_master || !mute.count)
		scan->survey->parts |= SURVEY_MANAGERS;
}

static u32 member_field(u32 component)
{
	return sa_component_field(sa_layout_of(SA_MEMBER_RECORD), component);
}

static void select_group(const struct mad_request *request, u8 *record)
{
	mad_put(record - SA_DATA, SA_COMPONENTS, SA_BIT(SA_MEMBER_MGID));
	store_be32(record, BROADCAST_PREFIX);
	store_be16(record + 4, *(const u16 *)request->subject | PKEY_FULL);
	store_be32(record + GID_SIZE - 4, UINT32_MAX);
}

static void group_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct survey *survey = ((struct survey_scan *)request->context)->survey;

	if (reply->data)
		*MEMORY_APPEND(survey->groups, survey->group_count) = (struct survey_group){
			.pkey = mad_get(reply->data, member_field(SA_MEMBER_PKEY)),
			.mlid = mad_get(reply->data, member_field(SA_MEMBER_MLID)),
			.mtu = mad_get(reply->data, member_field(SA_MEMBER_MTU)),
			.mbps = sa_rate_mbps(mad_get(reply->data, member_field(SA_MEMBER_RATE))),
		};
	else if (reply->status != SA_NO_RECORDS)
		survey->parts &= ~SURVEY_GROUPS;
}

/* Without the SM_Key, an SA describes only the groups of the partitions that we are in. */
void scan_groups(struct survey_scan *scan)
{
	struct survey *survey = scan->survey;
	struct fabric_end_port *self = survey->fabric->self;
	const struct fabric_end_port *master =
		fabric_end_by_lid(survey->fabric, mad_get(self->port->info, PORT_INFO_SM_LID));
	int pkey_index = master ? gs_pkey_index(self, master) : -1;
	bool reachable = pkey_index >= 0 && fabric_end_is_master(master) &&
			 fabric_end_is_active(self) && scan_has_route(master, survey);
	struct mad_target sa = { .mgmt_class = MAD_CLASS_SA,
				 .lid = mad_get(self->port->info, PORT_INFO_SM_LID),
				 .qpn = 1,
				 .sl = mad_get(self->port->info, PORT_INFO_SM_SL),
				 .pkey_index = pkey_index };

	if (!reachable) {
		survey_add_gap(survey, 0,
			       "The IPoIB groups could not be read: our port cannot reach "
			       "a master subnet manager.")
			->secondary = true;
		return;
	}
	survey->parts |= SURVEY_GROUPS;
	/* A partition may be in the table twice, as a full and as a limited member. */
	array_for_each(pkey, self->pkeys, self->pkey_count)
		if (*pkey & PKEY_BASE && *pkey == fabric_end_pkey(self, *pkey))
			scan_get(scan, (struct mad_request){ .target = &sa,
							     .fill = select_group,
							     .done = group_was_read,
							     .subject = pkey,
							     .attribute = SA_MEMBER_RECORD,
							     .extra_retries = true });
	scan_wait(scan, &scan->pending);
	if (!(survey->parts & SURVEY_GROUPS))
		survey_add_gap(survey, master->port->node->guid,
			       "The IPoIB groups could not be read: the subnet manager at LID %u "
			       "does not answer SA queries.",
			       sa.lid);
}
