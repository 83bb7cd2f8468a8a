// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* P_Key tables: of end ports, and of the switch ports that enforce them. */
#include "userspace/sm/sweep/steps.h"

#include "core/wire/bytes.h"
#include "userspace/lib/memory.h"
#include "userspace/sm/log.h"

#define PKEY_PORT_SHIFT 16

/* Returns how many. `*first` is the one that must be at index 0, or 0. */
static u32 list_wanted(const struct sweep *sweep, const struct end_port *end, u16 *wanted,
		       u16 *first)
{
	const struct partitions *partitions = &sweep->config->partitions;
	u32 count = 0;

	*first = 0;
	for (u32 i = 0; i < partitions->count; i++) {
		const struct partition *partition = partitions->list[i];
		enum membership membership = partition_membership(
			partition, end->guid, end->port->node->type, end == sweep->fabric->self);

		if (membership == NOT_MEMBER)
			continue;
		wanted[count++] = partition->pkey | (membership == LIMITED_MEMBER ? 0 : PKEY_FULL);
		if (partition->first_in_table && !*first)
			*first = wanted[count - 1];
		if (membership == BOTH_MEMBER && sweep->config->allow_both_pkeys)
			wanted[count++] = partition->pkey;
	}
	return count;
}

/* Moves wanted keys into the places where `end` has them, comparing the bits in `mask`. */
static void keep_places(const struct end_port *end, u16 *table, u16 *wanted, u32 count, u16 mask)
{
	for (u32 i = 0; i < count; i++) {
		for (u32 at = 0; wanted[i] && at < end->pkey_count; at++) {
			if (!table[at] && !((end->pkeys[at] ^ wanted[i]) & mask)) {
				table[at] = wanted[i];
				wanted[i] = 0;
			}
		}
	}
}

/* Queue pairs hold an index into the table, so a key that stays must stay in its place. */
static void lay_out(const struct sweep *sweep, const struct end_port *end, u16 *table, u16 *wanted)
{
	u32 at = 0, count = list_wanted(sweep, end, wanted, &table[0]);

	for (u32 i = 0; i < count; i++)
		if (wanted[i] == table[0])
			wanted[i] = 0;
	keep_places(end, table, wanted, count, 0xffff);
	keep_places(end, table, wanted, count, PKEY_BASE);
	for (u32 i = 0; i < count; i++) {
		while (at < end->pkey_capacity && table[at])
			at++;
		if (wanted[i] && at == end->pkey_capacity) {
			log_rarely(
				sm_now(sweep->sm),
				"There is room for only %u P_Keys on %s; it is left out of 0x%04x and later ones.",
				end->pkey_capacity, port_name(end->port).text,
				wanted[i] & PKEY_BASE);
			return;
		}
		if (wanted[i])
			table[at] = wanted[i];
	}
}

static void fill_end_block(const struct request *request, u8 *data)
{
	const struct end_port *end = ((struct port *)request->subject)->end;

	for (u32 i = 0, at = request->modifier * PKEY_BLOCK;
	     i < PKEY_BLOCK && at < end->pkey_capacity; i++, at++)
		store_be16(data + 2 * i, end->pkeys[at]);
}

static void end_block_was_set(const struct request *request, const struct reply *reply)
{
	if (sweep_failed(request, reply))
		((struct port *)request->subject)->end->pkeys_version = 0;
}

static void program_end(struct sweep *sweep, struct end_port *end, u16 *wanted)
{
	u16 *held = end->pkeys, *table = allocate(end->pkey_capacity, sizeof(*table));

	lay_out(sweep, end, table, wanted);
	end->pkeys = table;
	end->pkeys_version = sweep->sm->config_version;
	end_count_pkeys(end);
	for (u32 at = 0; at < end->pkey_capacity; at += PKEY_BLOCK)
		if (memcmp(held + at, table + at,
			   2 * min_u32(PKEY_BLOCK, end->pkey_capacity - at)) != 0)
			sweep_set(sweep, end->port, SMP_PKEY_TABLE, at / PKEY_BLOCK, fill_end_block,
				  end_block_was_set);
	free(held);
}

void pkeys_program_ends(struct sweep *sweep)
{
	u16 *wanted = allocate(2 * sweep->config->partitions.count, sizeof(*wanted));

	for_each_end_port(end, sweep->fabric)
		if (end->pkey_capacity && end->pkeys_version != sweep->sm->config_version)
			program_end(sweep, end, wanted);
	free(wanted);
}

static u32 enforcement_capacity(const struct port *port)
{
	return mad_get(port->node->switch_info, SWITCH_INFO_ENFORCEMENT_CAP);
}

/* A digest of the table that a switch's port must hold, or 0 if it is not to enforce any. */
static u64 guarded_table(const struct sweep *sweep, const struct port *port)
{
	const struct config *config = sweep->config;
	const struct end_port *host = port->peer ? port->peer->end : NULL;
	u32 keys = 0;

	if (!host || !config->partitions.from_file || config->no_partition_enforcement ||
	    !config->part_enforce)
		return 0;
	for (u32 i = 0; i < host->pkey_count; i++)
		keys += host->pkeys[i] != 0;
	return keys && keys <= enforcement_capacity(port) ?
		       key_of_bytes(host->pkeys, 2 * host->pkey_count) :
		       0;
}

u32 pkeys_enforcement(const struct sweep *sweep, const struct port *port)
{
	if (!guarded_table(sweep, port))
		return 0;
	return sweep->config->part_enforce &
	       mad_get(port->node->switch_info, SWITCH_INFO_CAN_ENFORCE);
}

/* The host's table, closed up if it is longer than the switch's. */
static void fill_switch_block(const struct request *request, u8 *data)
{
	const struct port *port = request->subject;
	const struct end_port *host = port->peer->end;
	bool closed_up = host->pkey_count > enforcement_capacity(port);

	for (u32 i = 0, at = 0; i < host->pkey_count; i++) {
		if (at / PKEY_BLOCK == (u16)request->modifier)
			store_be16(data + 2 * (at % PKEY_BLOCK), host->pkeys[i]);
		at += !closed_up || host->pkeys[i];
	}
}

static void switch_block_was_set(const struct request *request, const struct reply *reply)
{
	if (sweep_failed(request, reply))
		((struct port *)request->subject)->written.pkeys = 0;
}

void pkeys_program_switches(struct sweep *sweep)
{
	for (u32 s = 0; s < sweep->fabric->switch_count; s++) {
		for_each_port(port, sweep->fabric->nodes[s]) {
			u64 digest = guarded_table(sweep, port);

			if (!digest || digest == port->written.pkeys)
				continue;
			port->written.pkeys = digest;
			for (u32 block = 0; block * PKEY_BLOCK < enforcement_capacity(port);
			     block++)
				sweep_set(sweep, port, SMP_PKEY_TABLE,
					  port->number << PKEY_PORT_SHIFT | block,
					  fill_switch_block, switch_block_was_set);
		}
	}
}
