// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/cabling.h"

#include "tests/unit/random.h"
#include "tests/unit/unit.h"
#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/fabric/fat_tree.h"

#define HOSTS 96
#define RADIX 16
#define LEAVES 16 /* each has six hosts and four uplinks, so its last ports are free */

struct loose_end {
	struct topology_node *node;
	u8 port;
};

static struct loose_end unplug(struct topology_node *leaf, u8 port)
{
	struct loose_end far = { leaf->ports[port].peer, leaf->ports[port].peer_port };

	assert_non_null(far.node);
	topology_disconnect(leaf, port);
	return far;
}

static u8 cabled_port(const struct topology_node *leaf, uint64_t *seed)
{
	for (;;) {
		u8 port = 1 + random_below(seed, RADIX);

		if (leaf->ports[port].peer)
			return port;
	}
}

/* Makes one mistake at two leaves that have none yet. */
static void miscable(enum cabling_kind kind, struct topology_node *a, struct topology_node *b,
		     uint64_t *seed)
{
	u8 at_a = cabled_port(a, seed), at_b = cabled_port(b, seed);
	struct loose_end first, second;

	assert_true(!a->ports[RADIX].peer && !b->ports[RADIX].peer);
	if (kind == CABLING_EXTRA) {
		topology_connect(a, RADIX, b, RADIX);
		return;
	}
	first = unplug(a, at_a);
	if (kind == CABLING_MOVED)
		topology_connect(b, RADIX, first.node, first.port);
	if (kind == CABLING_SWAPPED || kind == CABLING_SHUFFLED) {
		second = unplug(b, at_b);
		topology_connect(b, at_b, first.node, first.port);
		topology_connect(a, kind == CABLING_SWAPPED ? at_a : RADIX, second.node,
				 second.port);
	}
}

TEST(each_planted_mistake_is_one_change_of_its_kind)
{
	for (uint64_t round = 0; round < 100; round++) {
		struct fat_tree_shape shape = { HOSTS, RADIX, LEAVES, 4 };
		int balance[CABLING_KINDS] = { 0 };
		struct topology topology = { 0 };
		struct cabling cabling;
		struct fabric *fabric;
		struct string error;
		struct plan plan;
		uint64_t seed = round;

		assert_int_equal(fat_tree_build(&topology, shape), 0);
		fabric = fabric_from_topology(&topology);
		plan_from_fabric(&plan, fabric);
		fabric_release(fabric);
		for (u32 leaf = HOSTS; leaf < HOSTS + 2 * (round % 8); leaf += 2) {
			u32 kind = CABLING_SWAPPED +
				   random_below(&seed, CABLING_KINDS - CABLING_SWAPPED);

			miscable(kind, topology.nodes[leaf], topology.nodes[leaf + 1], &seed);
			balance[kind]++;
		}
		fabric = fabric_from_topology(&topology);
		assert_int_equal(cabling_compare(&cabling, &plan, fabric, &error), 0);
		for (u32 i = 0; i < cabling.count; i++)
			balance[cabling.changes[i].kind]--;
		for (u32 kind = 0; kind < CABLING_KINDS; kind++)
			assert_int_equal(balance[kind], 0);
		cabling_free(&cabling);
		fabric_release(fabric);
		plan_free(&plan);
		topology_free(&topology);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_planted_mistake_is_one_change_of_its_kind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
