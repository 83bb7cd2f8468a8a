// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/agents.h"

#include "userspace/lib/util/memory.h"

#define FIRST_ASKED 8 /* of each model */

struct gs_model {
	struct gs_agent **agents;
	u32 count;
	bool answers;
};

int gs_pkey_index(const struct fabric_end_port *self, const struct fabric_end_port *end)
{
	int found = -1;

	for (u32 i = 0; i < self->pkey_count; i++) {
		u16 own = self->pkeys[i];

		/* A port whose table is unknown is taken for a member of the default partition. */
		if (end != self && end->pkey_count &&
		    !smp_pkeys_match(own, fabric_end_pkey(end, own)))
			continue;
		if (own == (PKEY_FULL | PKEY_DEFAULT))
			return (int)i;
		if ((own & PKEY_BASE) && (found < 0 || own == PKEY_DEFAULT))
			found = (int)i;
	}
	return self->pkey_count ? found : 0;
}

u8 *gs_count_lid_owners(const struct fabric *fabric)
{
	u8 *owners = memory_alloc(LID_PERMISSIVE + (1u << 7), 1);

	fabric_for_each_end(end, fabric)
		for (u32 i = 0; end->lid && i < 1u << end->lmc; i++)
			owners[end->lid + i] += owners[end->lid + i] < 2;
	return owners;
}

static void add_to_model(struct gs_agents *agents, struct gs_agent *agent)
{
	const struct fabric_node *node = agent->end->port->node;
	u64 key = mad_get(node->info, NODE_INFO_VENDOR) << 24 |
		  mad_get(node->info, NODE_INFO_DEVICE) << 8 | node->type;

	agent->model = key_map_get(&agents->models, key);
	if (!agent->model) {
		agent->model = memory_alloc(1, sizeof(*agent->model));
		key_map_put(&agents->models, key, agent->model);
	}
	*MEMORY_APPEND(agent->model->agents, agent->model->count) = agent;
}

static void ask_once(struct gs_agent *agent)
{
	if (!agent->asked) {
		agent->asked = true;
		agent->all->ask(agent);
	}
}

/* The first ones are far apart, so that one broken switch does not hide them all. */
static void ask_first_of(const struct gs_model *model, const struct fabric_end_port *self)
{
	for (u32 i = 0; i < FIRST_ASKED; i++) {
		struct gs_agent *agent = model->agents[i * model->count / FIRST_ASKED];

		if (!agent->all->optional ||
		    (agent->end != self && !fabric_port_has(agent->end->port, SMP_IS_SM)))
			ask_once(agent);
	}
}

void gs_agents_start(struct gs_agents *agents, struct fabric *fabric)
{
	const struct fabric_end_port *self = fabric->self;
	u8 *owners = gs_count_lid_owners(fabric);
	u32 count = fabric_end_is_active(self) && self->lid ? fabric->end_count : 0;
	struct gs_model *model;

	agents->list = memory_alloc(count, sizeof(*agents->list));
	for (u32 i = 0; i < count; i++) {
		struct fabric_end_port *end = fabric->ends[i];
		int pkey_index = gs_pkey_index(self, end);

		if (owners[end->lid] != 1 || !fabric_end_is_active(end) || pkey_index < 0 ||
		    (agents->wanted && !agents->wanted(end, agents->context)))
			continue;
		agents->list[i] = (struct gs_agent){
			.end = end,
			.target = { .mgmt_class = agents->mgmt_class,
				    .lid = end->lid,
				    .qpn = 1,
				    .sl = agents->sl,
				    .pkey_index = pkey_index },
			.all = agents,
		};
		/* Our own port answers without the fabric, so it says nothing of its model. */
		if (end == self && !agents->optional)
			ask_once(&agents->list[i]);
		else
			add_to_model(agents, &agents->list[i]);
	}
	free(owners);
	for (size_t cursor = 0; (model = key_map_next(&agents->models, &cursor));)
		ask_first_of(model, self);
}

void gs_agent_answered(struct gs_agent *agent)
{
	struct gs_model *model = agent->model;

	if (!model || model->answers)
		return;
	model->answers = true;
	for (u32 i = 0; i < model->count; i++)
		ask_once(model->agents[i]);
}

void gs_agents_free(struct gs_agents *agents)
{
	struct gs_model *model;

	for (size_t cursor = 0; (model = key_map_next(&agents->models, &cursor));)
		free(model->agents);
	key_map_free_values(&agents->models);
	free(agents->list);
}
