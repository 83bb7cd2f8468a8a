// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/views/map.h"

#include <math.h>

#include "tests/unit/unit.h"
#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/fabric/fat_tree.h"
#include "userspace/lib/report/layout.h"
#include "userspace/lib/views/labels.h"

TEST(a_label_is_the_name_that_the_site_gave)
{
	assert_string_equal(label_of_name("MF0;leaf7:MQM9701/U1").text, "leaf7");
	assert_string_equal(label_of_name("MF0;core:IS5600/L23/U1").text, "core/L23");
	assert_string_equal(label_of_name("row:1/leaf").text, "row:1/leaf");
}

/* Checks that every switch is on the page and clear of the others, and counts the panels. */
static u32 panels_for(const struct topology *topology)
{
	struct fabric *fabric = fabric_from_topology(topology);
	struct fabric_map map = map_build(fabric);
	struct layout layout = layout_compute(&map.drawing, 0);
	u32 panels = layout.panel_count;

	for (const struct layout_spot *a = layout.spots; a < layout.spots + fabric->switch_count;
	     a++) {
		assert_true(a->x > 0 && a->x < layout.width && a->y > 0 && a->y < layout.height);
		assert_true(a->radius >= 3);
		for (const struct layout_spot *b = layout.spots; b < a; b++)
			assert_true(fmax(fabs(a->x - b->x), fabs(a->y - b->y)) >
				    a->radius + b->radius);
	}
	layout_free(&layout);
	map_free(&map);
	fabric_release(fabric);
	return panels;
}

TEST(a_large_tree_keeps_its_pods_when_two_cables_are_swapped_between_them)
{
	struct topology topology = { 0 };
	struct topology_node *a, *b;
	struct topology_port from_a, from_b;

	assert_int_equal(
		fat_tree_build(&topology, (struct fat_tree_shape){ .hosts = 3456, .radix = 24 }),
		0);
	assert_int_equal(panels_for(&topology), 1 + 24);
	a = topology.nodes[3456];
	b = topology.nodes[3456 + 100];
	from_a = a->ports[20];
	from_b = b->ports[20];
	topology_connect(a, 20, from_b.peer, from_b.peer_port);
	topology_connect(b, 20, from_a.peer, from_a.peer_port);
	assert_int_equal(panels_for(&topology), 1 + 24);
	topology_free(&topology);
}

TEST(small_fabrics_need_no_panels)
{
	for (u32 hosts = 1; hosts < 130; hosts += 9) {
		struct topology topology = { 0 };

		assert_int_equal(fat_tree_build(&topology, (struct fat_tree_shape){ .hosts = hosts,
										    .radix = 8 }),
				 0);
		assert_int_equal(panels_for(&topology), 0);
		topology_free(&topology);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_label_is_the_name_that_the_site_gave),
		cmocka_unit_test(
			a_large_tree_keeps_its_pods_when_two_cables_are_swapped_between_them),
		cmocka_unit_test(small_fabrics_need_no_panels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
