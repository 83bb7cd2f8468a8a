// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The speeds that PortInfo's older fields cannot show: XDR and FDR10. */
#include "tests/unit/unit.h"

#include "tests/unit/sm/lab.h"
#include "userspace/lib/fabric/vendor.h"

static struct fabric_port *port_of(struct lab *lab, const char *name)
{
	return fabric_end_by_lid(lab->sm->fabric, lab_lid(lab, name))->port;
}

static void every_mode_survives_a_fabric_port(void **state)
{
	struct fabric *fabric = fabric_new();
	u8 info[NODE_INFO_SIZE] = { 0 };
	struct fabric_node *node;

	(void)state;
	mad_put(info, NODE_INFO_TYPE, SMP_SWITCH);
	mad_put(info, NODE_INFO_PORTS, 1);
	mad_put(info, NODE_INFO_GUID, 1);
	node = fabric_add_node(fabric, info);
	fabric_add_end(fabric, node->ports, 1);
	node->ports[1].peer = &node->ports[1];
	for (u8 lanes = 1; lanes <= 12; lanes++) {
		for (u8 speed = 0; smp_width_bit(lanes) && speed < LANE_SPEEDS; speed++) {
			struct link_mode mode = { lanes, speed }, active, best;

			fabric_port_set_mode(&node->ports[1], mode);
			active = fabric_port_mode(&node->ports[1]);
			best = fabric_port_best_mode(&node->ports[1]);
			assert_memory_equal(&active, &mode, sizeof(mode));
			assert_memory_equal(&best, &mode, sizeof(mode));
		}
	}
	fabric_release(fabric);
}

static void the_sm_tells_xdr_and_fdr10_from_their_neighbours(void **state)
{
	struct lab *lab = lab_from_text(
		"Ca 1 \"xdr\"\n[1] \"s\"[1] # 4xXDR\nSwitch 5 \"s\"\n[2] \"fdr10\"[1] # 4xFDR10\n"
		"[3] \"qdr\"[1] # 4xQDR\n[4] \"slow-xdr\"[1] # 4xXDR\n[5] \"slow-fdr10\"[1] # 4xFDR10\n"
		"Ca 1 \"fdr10\"\nCa 1 \"qdr\"\nCa 1 \"slow-xdr\"\nCa 1 \"slow-fdr10\"\n");

	(void)state;
	for (u32 i = 0; i < lab->topology.count; i++)
		lab->nodes[i]->config.vendor_id = VENDOR_MELLANOX;
	soft_port_link_up(lab->nodes[1], 4, (struct link_mode){ 4, LANE_NDR });
	soft_port_link_up(lab->nodes[4], 1, (struct link_mode){ 4, LANE_NDR });
	soft_port_link_up(lab->nodes[1], 5, (struct link_mode){ 4, LANE_QDR });
	soft_port_link_up(lab->nodes[5], 1, (struct link_mode){ 4, LANE_QDR });
	lab_start(lab, NULL, NULL);
	/* Light sweeps follow, which copy the ports. */
	lab_run(lab, 35000);

	/* Linux's mlx5_query_mad_ifc_port() reads XDR in this way. */
	assert_int_equal(port_of(lab, "xdr")->info[56] >> 4 & 6, 2);
	assert_int_equal(smp_mode_mbps(fabric_port_mode(port_of(lab, "xdr"))), 800000);
	assert_int_equal(fabric_port_mode(port_of(lab, "fdr10")).speed, LANE_FDR10);
	assert_int_equal(fabric_port_mode(port_of(lab, "fdr10")->peer).speed, LANE_FDR10);
	assert_int_equal(fabric_port_mode(port_of(lab, "qdr")).speed, LANE_QDR);
	assert_int_equal(lab_logged(lab, "4x NDR, though both ends allow 4x XDR"), 1);
	assert_true(fabric_link_is_degraded(port_of(lab, "slow-fdr10")->peer));
	assert_false(fabric_link_is_degraded(port_of(lab, "fdr10")->peer));
	assert_false(fabric_link_is_degraded(port_of(lab, "xdr")->peer));

	/* The bits mean nothing on a port that does not claim them. */
	mad_put(port_of(lab, "xdr")->info, PORT_INFO_CAPABILITIES2, SMP_HAS_NDR);
	assert_int_equal(fabric_port_mode(port_of(lab, "xdr")).speed, LANE_NDR);
	lab_free(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_mode_survives_a_fabric_port),
		cmocka_unit_test(the_sm_tells_xdr_and_fdr10_from_their_neighbours),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
