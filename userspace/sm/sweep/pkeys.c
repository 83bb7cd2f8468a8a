// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Programs the P_Key tables of end ports, and of the switch ports that enforce partitions. */
#include "userspace/sm/sweep/steps.h"

#include "core/wire/bytes.h"
#include "userspace/lib/fabric/vendor.h"
#include "userspace/lib/util/memory.h"

#define PKEY_PORT_SHIFT 16

/*
 * A QP refers to its partition by an index into the table, so an index that one partition has left
 * must not go to another. Such an index gets this value, which is as invalid as 0 (IBA 10.9.1.2).
 * The port itself then holds the record, which survives a restart of the SM or a handover, and ends
 * when the adapter is reset.
 */
#define PKEY_RETIRED PKEY_FULL

/* Lists the port's P_Keys, and returns their number. `*first` is the one for index 0, or 0. */
static u32 list_wanted(const struct sweep *sweep, const struct fabric_end_port *end, u16 *wanted,
		       u16 *first)
{
	const struct partitions *partitions = &sweep->config->partitions;
	u32 count = 0, last_indx0 = 0;

	*first = 0;
	for (u32 i = 0; i < partitions->count; i++) {
		const struct partition *partition = partitions->list[i];
		struct member_rule rule = partition_rule(
			partition, end->guid, end->port->node->type, end == sweep->fabric->self);

		if (rule.membership == NOT_MEMBER)
			continue;
		wanted[count++] =
			partition->pkey | (rule.membership == LIMITED_MEMBER ? 0 : PKEY_FULL);
		if (rule.membership == BOTH_MEMBER && sweep->config->allow_both_pkeys)
			wanted[count++] = partition->pkey;
		/*
		 * As in OpenSM, the last rule with the flag indx0 wins, unless a later rule of its
		 * partition lacks the flag.
		 */
		if (rule.indx0_position > last_indx0) {
			last_indx0 = rule.indx0_position;
			*first = rule.position == last_indx0 ? wanted[count - 1] : 0;
		}
	}
	return count;
}

/* OpenSM fills a table by a P_Key's low byte, then by its high byte, with the limited one first. */
static int compare_pkeys(const void *a, const void *b)
{
	int x = *(const u16 *)a, y = *(const u16 *)b;

	if ((x ^ y) & PKEY_BASE)
		return __builtin_bswap16(x & PKEY_BASE) - __builtin_bswap16(y & PKEY_BASE);
	return x - y;
}

/* Moves wanted P_Keys to the indexes where `end` already has them, comparing the bits in `mask`. */
static void keep_indexes(const struct fabric_end_port *end, u16 *table, u16 *wanted, u32 count,
			 u16 mask)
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

/*
 * Moves wanted P_Keys to free indexes: those never used, or retired ones too if `any` is set.
 * Returns false if some do not fit.
 */
static bool fill_free_indexes(const struct fabric_end_port *end, u16 *table, u16 *wanted, u32 count,
			      bool any)
{
	for (u32 i = 0, at = 0; i < count; i++) {
		if (!wanted[i])
			continue;
		while (at < end->pkey_capacity && (table[at] || (end->pkeys[at] && !any)))
			at++;
		if (at == end->pkey_capacity)
			return false;
		table[at] = wanted[i];
		wanted[i] = 0;
	}
	return true;
}

/* Builds the new table, in which a P_Key that stays keeps its index. Returns whether all fit. */
static bool lay_out(const struct sweep *sweep, const struct fabric_end_port *end, u16 *table,
		    u16 *wanted)
{
	u32 count = list_wanted(sweep, end, wanted, &table[0]);
	u16 held_first = end->pkeys[0] & PKEY_BASE;
	bool is_host = end->port->number, fits;

	/* Programs expect the default partition at index 0. It is first in `wanted`. */
	if (!table[0] && held_first && held_first != PKEY_DEFAULT)
		table[0] = wanted[0];
	for (u32 i = 0; i < count; i++)
		if (wanted[i] == table[0])
			wanted[i] = 0;
	if (count > end->pkey_capacity)
		qsort(wanted + 1, count - 1, sizeof(*wanted), compare_pkeys);
	keep_indexes(end, table, wanted, count, 0xffff);
	keep_indexes(end, table, wanted, count, PKEY_BASE);
	fits = fill_free_indexes(end, table, wanted, count, !is_host) ||
	       (!fabric_end_is_active(end) && fill_free_indexes(end, table, wanted, count, true));
	for (u32 at = 0; is_host && at < end->pkey_capacity; at++)
		if (!table[at] && end->pkeys[at])
			table[at] = PKEY_RETIRED;
	return fits;
}

/* Like sweep_table_failed(), except that a port may show any invalid P_Key in place of another. */
static bool pkeys_failed(const struct mad_request *request, const struct mad_reply *reply,
			 u32 capacity)
{
	u32 entries = min_u32(PKEY_BLOCK, capacity - (u16)request->modifier * PKEY_BLOCK);
	u8 wanted[SMP_DATA_SIZE] = { 0 };

	if (sweep_failed(request, reply))
		return true;
	request->fill(request, wanted);
	for (u32 i = 0; i < entries; i++) {
		u16 sent = load_be16(wanted + 2 * i), held = load_be16(reply->data + 2 * i);

		if (sent != held && (sent | held) & PKEY_BASE) {
			sweep_not_kept(request);
			return true;
		}
	}
	return false;
}

static void fill_end_block(const struct mad_request *request, u8 *data)
{
	const struct fabric_end_port *end = ((struct fabric_port *)request->subject)->end;

	for (u32 i = 0, at = request->modifier * PKEY_BLOCK;
	     i < PKEY_BLOCK && at < end->pkey_capacity; i++, at++)
		store_be16(data + 2 * i, end->pkeys[at]);
}

static void end_block_was_set(const struct mad_request *request, const struct mad_reply *reply)
{
	struct fabric_end_port *end = ((struct fabric_port *)request->subject)->end;

	if (pkeys_failed(request, reply, end->pkey_capacity))
		sm_port(end->port)->pkeys_version = 0;
}

static void program_end(struct sweep *sweep, struct fabric_end_port *end, u16 *wanted)
{
	u16 *held = end->pkeys, *table = memory_alloc(end->pkey_capacity, sizeof(*table));

	sm_port(end->port)->pkeys_left_out = !lay_out(sweep, end, table, wanted);
	end->pkeys = table;
	sm_port(end->port)->pkeys_version = sweep->sm->config_version;
	fabric_count_pkeys(end);
	for (u32 at = 0; at < end->pkey_capacity; at += PKEY_BLOCK)
		if (memcmp(held + at, table + at,
			   2 * min_u32(PKEY_BLOCK, end->pkey_capacity - at)) != 0)
			sweep_send_set(sweep, end->port, SMP_PKEY_TABLE, at / PKEY_BLOCK,
				       fill_end_block, end_block_was_set);
	free(held);
}

void pkeys_program_ends(struct sweep *sweep)
{
	u16 *wanted = memory_alloc(2 * sweep->config->partitions.count, sizeof(*wanted));

	fabric_for_each_end(end, sweep->fabric) {
		if (end->pkey_capacity &&
		    sm_port(end->port)->pkeys_version != sweep->sm->config_version)
			program_end(sweep, end, wanted);
		if (sm_port(end->port)->pkeys_left_out)
			sm_port(end->port)->unmet |=
				1u << (end->port->number ? PKEYS_LEFT_OUT : SWITCH_PKEYS_LEFT_OUT);
	}
	free(wanted);
}

static u32 enforcement_capacity(const struct fabric_port *port)
{
	return vendor_enforcement_capacity(port->node);
}

/* Returns the host whose P_Keys this switch port is configured to enforce, or NULL. */
static const struct fabric_end_port *enforced_host(const struct sweep *sweep,
						   const struct fabric_port *port)
{
	const struct config *config = sweep->config;
	const struct fabric_end_port *host = port->peer ? port->peer->end : NULL;

	if (!host || !host->pkey_count || !config->partitions.from_file ||
	    config->no_partition_enforcement || !config->part_enforce)
		return NULL;
	return host;
}

u32 pkeys_enforcement(const struct sweep *sweep, const struct fabric_port *port)
{
	if (!enforced_host(sweep, port) || !enforcement_capacity(port))
		return 0;
	return sweep->config->part_enforce &
	       mad_get(port->node->switch_info, SWITCH_INFO_CAN_ENFORCE);
}

/*
 * The switch port gets the host's P_Keys without gaps, those of the default partition first. If the
 * last ones do not fit, the switch blocks those partitions. That is safer than no enforcement,
 * which would let the host into every partition.
 */
static void fill_switch_block(const struct mad_request *request, u8 *data)
{
	const struct fabric_port *port = request->subject;
	const struct fabric_end_port *host = port->peer->end;

	for (u32 round = 0, at = 0; round < 2; round++) {
		for (u32 i = 0; i < host->pkey_count && at < enforcement_capacity(port); i++) {
			u16 base = host->pkeys[i] & PKEY_BASE;

			if (!base || (base == PKEY_DEFAULT) != !round)
				continue;
			if (at / PKEY_BLOCK == (u16)request->modifier)
				store_be16(data + 2 * (at % PKEY_BLOCK), host->pkeys[i]);
			at++;
		}
	}
}

static void switch_block_was_set(const struct mad_request *request, const struct mad_reply *reply)
{
	struct fabric_port *port = request->subject;

	if (pkeys_failed(request, reply, enforcement_capacity(port)))
		sm_port(port)->written.pkeys = 0;
}

static void program_enforcement(struct sweep *sweep, struct fabric_port *port,
				const struct fabric_end_port *host)
{
	u64 digest = key_map_hash(host->pkeys, 2 * host->pkey_count);
	u32 enforcement = pkeys_enforcement(sweep, port), keys = 0;

	for (u32 i = 0; i < host->pkey_count; i++)
		keys += (host->pkeys[i] & PKEY_BASE) != 0;
	if (enforcement && keys > enforcement_capacity(port))
		sm_port(port)->unmet |= 1u << PKEYS_BLOCKED;
	if (enforcement != sweep->config->part_enforce && sweep->config->partitions.separate_hosts)
		sm_port(port)->unmet |= 1u << CANNOT_ENFORCE;
	if (digest == sm_port(port)->written.pkeys)
		return;
	sm_port(port)->written.pkeys = digest;
	for (u32 block = 0; block * PKEY_BLOCK < enforcement_capacity(port); block++)
		sweep_send_set(sweep, port, SMP_PKEY_TABLE, port->number << PKEY_PORT_SHIFT | block,
			       fill_switch_block, switch_block_was_set);
}

void pkeys_program_switches(struct sweep *sweep)
{
	for (u32 s = 0; s < sweep->fabric->switch_count; s++) {
		fabric_for_each_port(port, sweep->fabric->nodes[s]) {
			const struct fabric_end_port *host = enforced_host(sweep, port);

			if (host)
				program_enforcement(sweep, port, host);
		}
	}
}
