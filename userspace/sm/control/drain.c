// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah-sm drain` and `undrain`. */
#include "userspace/sm/control/commands.h"

#include "userspace/lib/fabric/node_index.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/health/health.h"
#include "userspace/sm/log.h"
#include "userspace/sm/unmet_settings.h"

/* Packets that took the old routes get this long to arrive. */
#define SETTLE_MS 100

static struct drain_end drain_end_of(const struct fabric_port *port)
{
	struct drain_end end = { .guid = port->node->guid, .port = port->number };

	SET_TEXT(end.description, fabric_own_description(port->node).text);
	return end;
}

static struct drain_end drain_end_seen(const struct topology_node *node, u8 port)
{
	struct drain_end end = { .guid = node->guid, .port = port };

	SET_TEXT(end.description, node->description);
	return end;
}

/* The nodes among which a name is looked for. */
struct known_nodes {
	struct topology topology;
	struct key_map by_guid;
};

static struct topology_node *add_known_node(struct known_nodes *known, u64 guid, u8 type,
					    u8 port_count, const char *description)
{
	struct topology_node *node = key_map_get(&known->by_guid, guid);

	if (!node) {
		node = topology_add_node(&known->topology, type, port_count, description);
		node->guid = guid;
		key_map_put(&known->by_guid, guid, node);
	}
	return node;
}

static void add_drained_nodes(struct known_nodes *known, const struct drains *drains)
{
	array_for_each(drain, drains->list, drains->count)
		array_for_each(end, drain->ends, 2)
			if (end->guid)
				add_known_node(known, end->guid, SMP_SWITCH, TOPOLOGY_MAX_PORTS,
					       end->description);
}

/* Lost and drained nodes count too, so that the name of one never finds a similar node instead. */
static void add_all_nodes(struct known_nodes *known, const struct sm *sm)
{
	const struct topology *baseline = &sm->health->baseline.topology;

	fabric_for_each_node(node, sm->fabric) {
		struct topology_node *copy =
			add_known_node(known, node->guid, node->type, node->port_count,
				       fabric_own_description(node).text);

		fabric_for_each_port(port, node)
			copy->ports[port->number].guid = port->end ? port->end->guid : 0;
	}
	for (u32 i = 0; i < baseline->count; i++)
		add_known_node(known, baseline->nodes[i]->guid, SMP_SWITCH,
			       baseline->nodes[i]->port_count, baseline->nodes[i]->description);
	add_drained_nodes(known, &sm->drains);
}

static void free_known_nodes(struct known_nodes *known)
{
	topology_free(&known->topology);
	key_map_clear(&known->by_guid);
}

/* The far end of a cable that is already lost is found in the baseline. */
static int find_drain(struct control_job *job, const struct known_nodes *known, const char *name,
		      struct drain *drain)
{
	const struct topology_node *seen;
	const struct fabric_node *node;
	struct topology_node *named;
	struct string why;
	u8 port;

	if (topology_lookup(&known->topology, name, &named, &port, &why))
		return control_fail(job, "Nothing was drained: %s", why.text);
	node = key_map_get(&job->sm->fabric->nodes_by_guid, named->guid);
	seen = key_map_get(&job->sm->health->baseline.by_guid, named->guid);
	*drain = (struct drain){ { drain_end_seen(named, port) } };
	if (node && node->ports[port].peer)
		drain->ends[1] = drain_end_of(node->ports[port].peer);
	else if (seen && port <= seen->port_count && seen->ports[port].peer)
		drain->ends[1] =
			drain_end_seen(seen->ports[port].peer, seen->ports[port].peer_port);
	return 0;
}

static bool drain_has_end(const struct drain *drain, u64 guid, u8 port)
{
	return (drain->ends[0].guid == guid && drain->ends[0].port == port) ||
	       (drain->ends[1].guid == guid && drain->ends[1].port == port);
}

static bool drain_is_among(const struct drain *drain, const struct drains *drains)
{
	array_for_each(other, drains->list, drains->count)
		if (drain_has_end(other, drain->ends[0].guid, drain->ends[0].port))
			return true;
	return false;
}

static void add_other_drains(struct drains *to, const struct drains *from,
			     const struct drains *except)
{
	array_for_each(drain, from->list, from->count)
		if (!drain_is_among(drain, except))
			drains_add(to, drain);
}

/* Prints the ports that `wanted` would cut off and `others` would not. Returns their number. */
static u32 print_cut_off(struct control_job *job, const struct drains *others,
			 const struct drains *wanted)
{
	const struct fabric *fabric = job->sm->fabric;
	bool *before = drains_cut_off(others, fabric), *after = drains_cut_off(wanted, fabric);
	u32 count = 0;

	for (u32 i = 0; i < fabric->end_count; i++) {
		if (before[i] || !after[i])
			continue;
		if (!count++)
			fputs("These hosts would be cut off:\n", job->output);
		fprintf(job->output, "  %s%s\n", fabric_port_name(fabric->ends[i]->port).text,
			fabric->ends[i] == fabric->self ? ", where this subnet manager runs" : "");
	}
	free(before);
	free(after);
	return count;
}

/* Saves `wanted`, swaps it with the SM's drains, and moves the routes. */
static int apply_drains(struct control_job *job, struct drains *wanted)
{
	struct drains old = job->sm->drains;
	int error = state_save_drains(job->server->state, wanted);

	if (error)
		return control_fail(job, "Cannot write %s: %s. Nothing has changed",
				    state_path(job->server->state, DRAINS_FILE).text,
				    strerror(-error));
	job->sm->drains = *wanted;
	*wanted = old;
	return control_sweep(job, 1u << UNMET_WRITE);
}

static int confirm_drained(struct control_job *job, const struct drains *named)
{
	struct sm *sm = job->sm;

	for (u64 until_ms = sm_now(sm) + SETTLE_MS; sm_now(sm) < until_ms && !sm->error;)
		sm_poll(sm, until_ms);
	if (control_need_fabric(job))
		return -EINVAL;
	array_for_each(drain, named->list, named->count)
		if (drain_state(drain, sm->fabric, sm->routes) == DRAIN_IN_USE)
			return control_fail(
				job,
				"Routes still use %s, because some host has no other way. It stays drained",
				drain_name(drain).text);
	control_mention_standbys(job, "does not know of this drain; drain again if it takes over");
	array_for_each(drain, named->list, named->count)
		fprintf(job->output, "No traffic crosses %s: safe to power off\n",
			drain_name(drain).text);
	return 0;
}

static int drain_named(struct control_job *job, const struct drains *named)
{
	struct drains others = { 0 }, wanted = { 0 }, none = { 0 };
	u32 cut_off;
	int error;

	add_other_drains(&others, &job->sm->drains, named);
	add_other_drains(&wanted, &others, &none);
	add_other_drains(&wanted, named, &none);
	cut_off = print_cut_off(job, &others, &wanted);
	if (cut_off && !job->request->force) {
		error = control_fail(
			job,
			"Nothing was drained, since %u %s would be cut off. --force drains anyway",
			cut_off, plural(cut_off, "port", "ports"));
	} else {
		array_for_each(drain, named->list, named->count)
			log_line("Draining %s.", drain_name(drain).text);
		error = apply_drains(job, &wanted);
	}
	if (!error && cut_off)
		fputs("Drained. Only the traffic of those hosts remains, and it stops at power-off.\n",
		      job->output);
	else if (!error)
		error = confirm_drained(job, named);
	drains_free(&others);
	drains_free(&wanted);
	return error;
}

int control_drain(struct control_job *job)
{
	struct known_nodes known = { 0 };
	struct drains named = { 0 };
	/* What is cut off must be judged on the fabric as it is now. */
	int error = control_need_fabric(job) ?: control_sweep(job, 0);

	if (!error)
		add_all_nodes(&known, job->sm);
	for (u32 i = 0; !error && i < job->request->operand_count; i++) {
		struct drain drain;

		error = find_drain(job, &known, job->request->operands[i], &drain);
		if (!error && !drain_is_among(&drain, &named))
			drains_add(&named, &drain);
	}
	if (!error)
		error = drain_named(job, &named);
	free_known_nodes(&known);
	drains_free(&named);
	return error;
}

/* Adds the drain that `name` gives. For a node that is not drained whole, those are its cables. */
static int select_drains(struct control_job *job, const struct known_nodes *known,
			 const struct known_nodes *drained, const char *name, struct drains *named)
{
	const struct drains *drains = &job->sm->drains;
	struct topology_node *node;
	struct string why;
	u32 found = 0;
	u8 port;
	int error = topology_lookup(&known->topology, name, &node, &port, &why);

	/* A switch that replaces a drained one may have the same name. */
	if (error == -ENOTUNIQ)
		error = topology_lookup(&drained->topology, name, &node, &port, &why);
	if (error && error != -ENOENT)
		return control_fail(job, "Nothing has changed: %s", why.text);
	for (u32 i = 0; !error && i < drains->count; i++) {
		const struct drain *drain = &drains->list[i];

		if (!drain_has_end(drain, node->guid, port) &&
		    (port || drains_cover(drains, node->guid, 0) ||
		     (drain->ends[0].guid != node->guid && drain->ends[1].guid != node->guid)))
			continue;
		found++;
		if (!drain_is_among(drain, named))
			drains_add(named, drain);
	}
	return found ? 0 :
		       control_fail(job, "\"%s\" is not drained; `tussah-sm status` lists what is",
				    name);
}

int control_undrain(struct control_job *job)
{
	struct drains named = { 0 }, wanted = { 0 };
	struct known_nodes known = { 0 }, drained = { 0 };
	int error = control_need_fabric(job);

	if (!error)
		add_all_nodes(&known, job->sm);
	add_drained_nodes(&drained, &job->sm->drains);
	for (u32 i = 0; !error && i < job->request->operand_count; i++)
		error = select_drains(job, &known, &drained, job->request->operands[i], &named);
	add_other_drains(&wanted, &job->sm->drains, &named);
	if (!error)
		error = apply_drains(job, &wanted);
	for (u32 i = 0; !error && i < named.count; i++) {
		struct string name = drain_name(&named.list[i]);

		log_line("No longer draining %s.", name.text);
		fprintf(job->output,
			drain_state(&named.list[i], job->sm->fabric, job->sm->routes) ==
					DRAIN_ABSENT ?
				"Routes will use %s when it is back on the fabric.\n" :
				"Routes can use %s again.\n",
			name.text);
	}
	free_known_nodes(&known);
	free_known_nodes(&drained);
	drains_free(&named);
	drains_free(&wanted);
	return error;
}
