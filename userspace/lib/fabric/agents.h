/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Addresses the general services agents of one class, such as performance management, at all of a
 * fabric's end ports.
 *
 * Each agent that does not answer costs several timeouts, and a whole model of device may lack the
 * class or want a key for it. So a few agents of each model are asked first, and the others only
 * when one of those has answered.
 */
#ifndef TUSSAH_LIB_FABRIC_AGENTS_H
#define TUSSAH_LIB_FABRIC_AGENTS_H

#include "userspace/lib/fabric/fabric.h"

struct gs_agent {
	struct fabric_end_port *end;
	struct mad_target target;
	struct gs_agents *all;
	struct gs_model *model;
	bool asked;
};

struct gs_agents {
	/* The caller sets these. */
	u8 mgmt_class, sl;
	/*
	 * A node may lack the class, and a request then goes on to its host's programs. So our own
	 * port and those of subnet managers are not among the first to be asked.
	 */
	bool optional;
	void (*ask)(struct gs_agent *agent); /* submits the agent's first requests */
	/* Optional. Says whether an end port is to be asked. */
	bool (*wanted)(const struct fabric_end_port *end, const void *context);
	const void *context;

	struct gs_agent *list;
	struct key_map models;
};

/*
 * Calls `ask` now or later. It leaves out the ports that a MAD cannot reach from `fabric->self`:
 * those that are not Active, have no LID of their own, or share no partition with it.
 */
void gs_agents_start(struct gs_agents *agents, struct fabric *fabric);

/* Call this when the agent has answered, whatever the status. */
void gs_agent_answered(struct gs_agent *agent);
void gs_agents_free(struct gs_agents *agents);

/* Returns how many ports have each LID, up to 2. The caller frees the array. */
u8 *gs_count_lid_owners(const struct fabric *fabric);

/* Returns the index in `self`'s P_Key table by which to manage `end`, or -1 if there is none. */
int gs_pkey_index(const struct fabric_end_port *self, const struct fabric_end_port *end);

#endif
