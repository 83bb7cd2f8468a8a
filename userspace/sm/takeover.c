// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The IDs and layouts of the vendor's attributes are those of iba/ib_types.h in the vendor's
 * OpenSM, which is under the GPL and the OpenIB.org BSD licence.
 */
#include "userspace/sm/takeover.h"

#include "core/wire/bytes.h"
#include "userspace/lib/fabric/adaptive_routing.h"
#include "userspace/lib/fabric/agents.h"
#include "userspace/lib/fabric/vendor.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/election.h"
#include "userspace/sm/log.h"

#define SMP_VENDOR_NODE_INFO 0xff91
#define VENDOR_NODE_INFO_TYPE MAD_FIELD(120, 8)
#define VENDOR_MULTI_PLANE_ADAPTER 2

#define SMP_VIRTUALIZATION_INFO 0xffb0
#define VIRTUALIZATION_TOP_INDEX MAD_FIELD(16, 16) /* virtual port 0 is the port's own */
#define VIRTUALIZATION_ENABLED MAD_FIELD(32, 1)

#define CC_SWITCH_SETTING 0x0014 /* IBA A10.4.3.6 */
#define CC_SWITCH_THRESHOLD MAD_FIELD(544, 4)
#define CC_VENDOR_SWITCH_SETTINGS 0xff08
#define CC_VENDOR_ENABLED MAD_FIELD(7, 1)

static const struct {
	const char *name, *loss;
	bool of_switches;
} takeover_features[TAKEOVER_FEATURES] = {
	[TAKEOVER_ALIAS_GUIDS] = { "alias GUIDs", "virtual functions would get no paths", false },
	[TAKEOVER_VIRTUAL_PORTS] = { "virtual ports", "virtual functions would get no paths",
				     false },
	[TAKEOVER_ADAPTIVE_ROUTING] = { "adaptive routing",
					"its tables would no longer follow the fabric", true },
	[TAKEOVER_CONGESTION_CONTROL] = { "congestion control",
					  "ports that restart would be without it", true },
	[TAKEOVER_PLANES] = { "planes", "the planes would be routed as unrelated links", false },
};

/* What is known of one feature at one end port. */
struct feature_reading {
	u32 unanswered; /* requests that have no usable answer, or were not sent */
	bool in_use;
};

struct end_reading {
	struct feature_reading features[TAKEOVER_FEATURES];
	enum adaptive_routing adaptive_routing;
	struct gs_agent *agent;
	u32 guid_count;
};

struct takeover_reading {
	struct sm *sm;
	struct end_reading *ends; /* in the order of fabric->ends, where the switches come first */
	struct gs_agents agents;
	u32 pending;
};

static bool has_alias(const struct end_reading *end, u32 block, const u8 *data)
{
	for (u32 i = !block; i < GUID_BLOCK && block * GUID_BLOCK + i < end->guid_count; i++)
		if (load_be64(data + 8 * i))
			return true;
	return false;
}

static bool shows_use(const struct mad_request *request, const u8 *data)
{
	switch (request->attribute) {
	case SMP_VIRTUALIZATION_INFO:
		return mad_get(data, VIRTUALIZATION_ENABLED) &&
		       mad_get(data, VIRTUALIZATION_TOP_INDEX);
	case SMP_VENDOR_NODE_INFO:
		return mad_get(data, VENDOR_NODE_INFO_TYPE) == VENDOR_MULTI_PLANE_ADAPTER;
	case CC_VENDOR_SWITCH_SETTINGS:
		return mad_get(data, CC_VENDOR_ENABLED);
	default: /* the two remaining attributes have the same ID in their classes */
		return request->target->mgmt_class == MAD_CLASS_CONGESTION ?
			       mad_get(data, CC_SWITCH_THRESHOLD) :
			       has_alias(request->context, request->modifier, data);
	}
}

static void feature_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	const struct end_reading *end = request->context;
	struct feature_reading *feature = request->subject;

	if (reply->status >= 0 && request->target->mgmt_class == MAD_CLASS_CONGESTION)
		gs_agent_answered(end->agent);
	/* A node that says that it lacks the attribute does not use the feature. */
	if (reply->data || reply->status == MAD_BAD_ATTRIBUTE)
		feature->unanswered--;
	feature->in_use |= reply->data && shows_use(request, reply->data);
}

static void read_feature(struct takeover_reading *reading, struct end_reading *end,
			 enum takeover_feature feature, struct mad_target *target, u16 attribute,
			 u32 modifier)
{
	end->features[feature].unanswered++;
	mad_submit(target->mgmt_class == MAD_CLASS_CONGESTION ? &reading->sm->gmps :
								&reading->sm->smps,
		   &(struct mad_request){ .target = target,
					  .done = feature_was_read,
					  .context = end,
					  .subject = &end->features[feature],
					  .pending = &reading->pending,
					  .attribute = attribute,
					  .modifier = modifier,
					  .method = MAD_GET });
}

static void read_vendor_feature(struct takeover_reading *reading, struct end_reading *end,
				enum takeover_feature feature, struct fabric_end_port *port,
				u16 attribute)
{
	if (vendor_has_mellanox_attributes(port->port->node))
		read_feature(reading, end, feature, &port->target, attribute, 0);
	else
		end->features[feature].unanswered++;
}

static void read_host_features(struct takeover_reading *reading, struct end_reading *end,
			       struct fabric_end_port *host)
{
	end->guid_count = mad_get(host->port->info, PORT_INFO_GUID_CAP);
	for (u32 block = 0; end->guid_count > 1 && block * GUID_BLOCK < end->guid_count; block++)
		read_feature(reading, end, TAKEOVER_ALIAS_GUIDS, &host->target, SMP_GUID_INFO,
			     block);
	if (fabric_port_has2(host->port, SMP_HAS_VIRTUALIZATION))
		read_vendor_feature(reading, end, TAKEOVER_VIRTUAL_PORTS, host,
				    SMP_VIRTUALIZATION_INFO);
	/* Planes came with XDR, whose ports have the second field of extended speeds. */
	if (fabric_port_has2(host->port, SMP_HAS_EXTENDED_SPEEDS2))
		read_vendor_feature(reading, end, TAKEOVER_PLANES, host, SMP_VENDOR_NODE_INFO);
}

/* Hosts only react to what switches mark, so the switches show whether it is in use. */
static bool may_mark_congestion(const struct fabric_end_port *end, const void *context)
{
	(void)context;
	return fabric_is_switch(end->port->node);
}

static void read_congestion_control(struct gs_agent *agent)
{
	struct takeover_reading *reading =
		container_of(agent->all, struct takeover_reading, agents);
	const struct fabric_node *node = agent->end->port->node;
	struct end_reading *end = &reading->ends[node->index];

	end->agent = agent;
	read_feature(reading, end, TAKEOVER_CONGESTION_CONTROL, &agent->target, CC_SWITCH_SETTING,
		     0);
	if (vendor_has_mellanox_attributes(node))
		read_feature(reading, end, TAKEOVER_CONGESTION_CONTROL, &agent->target,
			     CC_VENDOR_SWITCH_SETTINGS, 0);
}

static void count_features(struct takeover *takeover, struct end_reading *reading,
			   const struct fabric_end_port *end)
{
	if (fabric_is_switch(end->port->node)) {
		reading->features[TAKEOVER_ADAPTIVE_ROUTING] = (struct feature_reading){
			reading->adaptive_routing == ADAPTIVE_ROUTING_UNKNOWN,
			reading->adaptive_routing == ADAPTIVE_ROUTING_ON
		};
		reading->features[TAKEOVER_CONGESTION_CONTROL].unanswered += !reading->agent;
	}
	for (u32 i = 0; i < TAKEOVER_FEATURES; i++) {
		struct takeover_use *use = &takeover->features[i];

		if (!reading->features[i].in_use)
			use->unknown += reading->features[i].unanswered != 0;
		else if (!use->in_use++)
			use->first_in_use = end;
	}
}

static void read_features(struct sm *sm, struct fabric *fabric, struct takeover *takeover)
{
	struct takeover_reading reading = {
		.sm = sm,
		.ends = memory_alloc(fabric->end_count, sizeof(*reading.ends)),
		.agents = { .mgmt_class = MAD_CLASS_CONGESTION,
			    .sl = sm->config->sm_sl,
			    .ask = read_congestion_control,
			    .wanted = may_mark_congestion },
	};

	for (u32 i = 0; i < fabric->end_count; i++) {
		if (i < fabric->switch_count)
			adaptive_routing_read(&sm->smps, fabric->nodes[i],
					      &reading.ends[i].adaptive_routing, &reading.pending);
		else
			read_host_features(&reading, &reading.ends[i], fabric->ends[i]);
	}
	/* We have assigned no LID yet, so use those that the ports have. */
	fabric_for_each_end(end, fabric)
		end->lid = mad_get(end->port->info, PORT_INFO_LID) % LID_PERMISSIVE;
	gs_agents_start(&reading.agents, fabric);
	fabric_for_each_end(end, fabric)
		end->lid = 0;
	sm_wait(sm, &reading.pending, 0);
	for (u32 i = 0; i < fabric->end_count; i++)
		count_features(takeover, &reading.ends[i], fabric->ends[i]);
	gs_agents_free(&reading.agents);
	free(reading.ends);
}

void takeover_inspect(struct sm *sm, struct fabric *fabric, struct takeover *takeover)
{
	*takeover = (struct takeover){ .master = election_find_master(sm, fabric) };
	read_features(sm, fabric, takeover);
}

bool takeover_drops_features(const struct takeover *takeover)
{
	for (u32 i = 0; i < TAKEOVER_FEATURES; i++)
		if (takeover->master && takeover->features[i].in_use)
			return true;
	return false;
}

const char *takeover_feature_name(enum takeover_feature feature)
{
	return takeover_features[feature].name;
}

static const char *feature_places(enum takeover_feature feature, u32 count)
{
	return takeover_features[feature].of_switches ? plural(count, "switch", "switches") :
							plural(count, "host port", "host ports");
}

struct string takeover_describe(const struct takeover *takeover, enum takeover_feature feature)
{
	const struct takeover_use *use = &takeover->features[feature];
	const char *name = takeover_feature_name(feature);
	struct string text = { "" };

	if (use->in_use)
		string_append(&text, "In use: %s, on %u %s, such as %s. After a takeover, %s.",
			      name, use->in_use, feature_places(feature, use->in_use),
			      fabric_port_name(use->first_in_use->port).text,
			      takeover_features[feature].loss);
	if (use->unknown)
		string_append(&text, "%sUnknown: %s could not be read from %u %s.",
			      use->in_use ? " " : "", name, use->unknown,
			      feature_places(feature, use->unknown));
	return text;
}

bool takeover_guard(struct sm *sm, struct fabric *fabric)
{
	struct takeover takeover = { 0 };

	if (sm->guard == GUARD_PASSED)
		return true;
	takeover.master = election_find_master(sm, fabric);
	if (takeover.master)
		read_features(sm, fabric, &takeover);
	for (u32 i = 0; i < TAKEOVER_FEATURES; i++)
		if (*takeover_describe(&takeover, i).text)
			log_line("%s", takeover_describe(&takeover, i).text);
	if (takeover.master && sm->guard == GUARD_REFUSES && takeover_drops_features(&takeover)) {
		log_line(
			"Not starting, since the master on %s maintains what tussah-sm does not. Nothing was written. --allow-unsupported starts anyway.",
			fabric_port_name(takeover.master->port).text);
		sm->error = -ECANCELED;
		return false;
	}
	sm->guard = GUARD_PASSED;
	return true;
}
