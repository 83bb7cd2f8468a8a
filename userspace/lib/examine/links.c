// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Links that are not Active, or that are slower than they could be or than their like. */
#include "userspace/lib/examine/checks.h"

/* So many host links of one slower mode are taken for a design, such as split cables. */
#define DELIBERATE_HOST_LINKS 16

/* The links between two models of node at two levels of the tree, by mode. */
struct like_links {
	struct mode_count {
		struct link_mode mode;
		u32 count;
	} * modes;
	u32 mode_count;
};

static const char *state_name(const struct fabric_port *port)
{
	static const char *const names[] = { "in no state", "Down", "in Init", "Armed", "Active" };

	return names[fabric_port_state(port) < ARRAY_SIZE(names) ? fabric_port_state(port) : 0];
}

static void examine_state(struct examination *e, const struct fabric_port *port)
{
	u32 physical = mad_get(port->info, PORT_INFO_PHYSICAL_STATE);
	struct diag_finding *finding;

	if (!port->peer && port->number && fabric_is_switch(port->node) &&
	    fabric_port_state(port) == SMP_PORT_DOWN && physical > SMP_LINK_DISABLED &&
	    physical != SMP_LINK_UP && !examine_is_explained(e, port)) {
		finding = finding_at(e, port, DIAG_STUCK_PORT, DIAG_FAULT,
				     "The link on %s does not finish training.",
				     place_text(port).text);
		finding_evidence(finding, "It is Down, in physical state %u.", physical);
		finding_action(finding, "Reseat the cable at both ends, or replace it.");
		return;
	}
	if (!port->peer || !fabric_port_leads_link(port) ||
	    (fabric_port_state(port) == SMP_PORT_ACTIVE &&
	     fabric_port_state(port->peer) == SMP_PORT_ACTIVE))
		return;
	examine_explain(e, port);
	examine_explain(e, port->peer);
	if (e->no_master)
		return;
	finding = finding_at(e, port, DIAG_STUCK_PORT, DIAG_FAULT,
			     "The link between %s is not Active.", cable_text(port).text);
	finding_evidence(finding, "The first is %s, and the second is %s.", state_name(port),
			 state_name(port->peer));
	finding_action(
		finding,
		"If it has not just come up, read the subnet manager's log, and reset the port.");
}

static u64 likeness(const struct examination *e, const struct fabric_port *port)
{
	u64 ends[2];

	for (u32 i = 0; i < 2; i++, port = port->peer) {
		const struct fabric_node *node = port->node;

		ends[i] = mad_get(node->info, NODE_INFO_VENDOR) << 32 |
			  mad_get(node->info, NODE_INFO_DEVICE) << 16 |
			  (fabric_is_switch(node) ? (u8)(e->tree.switches[node->index].level + 2) :
						    fabric_node_is_aggregation(node));
	}
	return examine_pair(ends[0], ends[1]);
}

static struct mode_count *count_of(struct key_map *classes, u64 key, struct link_mode mode)
{
	struct like_links *like = key_map_get(classes, key);
	struct mode_count *added;

	if (!like) {
		like = memory_alloc(1, sizeof(*like));
		key_map_put(classes, key, like);
	}
	array_for_each(known, like->modes, like->mode_count)
		if (known->mode.lanes == mode.lanes && known->mode.speed == mode.speed)
			return known;
	added = MEMORY_APPEND(like->modes, like->mode_count);
	added->mode = mode;
	return added;
}

static void report_degraded(struct examination *e, const struct fabric_port *port)
{
	struct link_mode mode = fabric_port_mode(port), best = fabric_port_best_mode(port);
	struct diag_finding *finding = finding_at(
		e, port, DIAG_DEGRADED_LINK, DIAG_FAULT, "The link between %s runs at %s.",
		cable_text(port).text, fabric_mode_name(mode).text);

	finding_evidence(finding, "Both ends can do %s.", fabric_mode_name(best).text);
	finding_action(finding,
		       "Reseat the cable at both ends. If that does not help, replace it%s.",
		       mode.speed < best.speed ? " with one that is rated for that speed" : "");
}

static void compare_with_like(struct examination *e, const struct fabric_port *port,
			      struct key_map *classes)
{
	const struct mode_count *own = count_of(classes, likeness(e, port), fabric_port_mode(port));
	const struct like_links *like = key_map_get(classes, likeness(e, port));
	const struct mode_count *usual = own;
	struct diag_finding *finding;

	array_for_each(other, like->modes, like->mode_count)
		if (other->count > usual->count)
			usual = other;
	if (smp_mode_mbps(own->mode) >= smp_mode_mbps(usual->mode) ||
	    (own->count > 2 && 3 * own->count > usual->count) ||
	    (!leads_to_switch(port) && own->count >= DELIBERATE_HOST_LINKS))
		return;
	finding = finding_at(e, port, DIAG_SLOW_LINK, DIAG_FAULT, "The link between %s runs at %s.",
			     cable_text(port).text, fabric_mode_name(own->mode).text);
	finding_evidence(finding, "%u links between the same models run at %s.", usual->count,
			 fabric_mode_name(usual->mode).text);
	finding_action(
		finding,
		"Check the cable's rating, and the widths and speeds that both ports have enabled.");
}

void examine_links(struct examination *e)
{
	bool has_port_info = e->survey->parts & SURVEY_PORT_INFO;
	struct key_map classes = { 0 };
	struct like_links *like;

	fabric_for_all_ports(port, e->fabric) {
		if (has_port_info)
			examine_state(e, port);
		if (fabric_port_leads_link(port))
			count_of(&classes, likeness(e, port), fabric_port_mode(port))->count++;
	}
	fabric_for_all_ports(port, e->fabric) {
		if (has_port_info && fabric_link_is_degraded(port))
			report_degraded(e, port);
		else if (fabric_port_leads_link(port))
			compare_with_like(e, port, &classes);
	}
	for (size_t cursor = 0; (like = key_map_next(&classes, &cursor));)
		free(like->modes);
	key_map_free_values(&classes);
}
