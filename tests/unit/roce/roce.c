// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The choice of a GID, and the judging of a port's RoCE settings. */
#include "tests/unit/unit.h"
#include "userspace/lib/report/json.h"
#include "userspace/lib/roce/roce.h"

#define LINK_LOCAL "fe80:0000:0000:0000:0202:c9ff:fe00:0001"
#define IPV4 "0000:0000:0000:0000:0000:ffff:c000:0208"
#define IPV6 "2001:0db8:0000:0000:0000:0000:0000:0008"

/* A bond of two members, with DSCP 26 on the lossless priority 3. */
struct bonded_port {
	struct roce_port port;
	struct roce_gid gid;
	struct roce_link links[2];
	struct roce_dscp dscps[2][2];
	struct roce_vlan vlan;
	u8 pfc[2];
};

static struct bonded_port it;

static int make_lossless(void **state)
{
	(void)state;
	it = (struct bonded_port){
		.port = { "mlx5_bond_0", 1, .interface = "bond0", .interface_mtu = 9000,
			  .gids = &it.gid, .gid_count = 1, .cm_tos = 106, .cm_version = 2,
			  .links = it.links, .link_count = 2, .vlans = &it.vlan },
		.gid = { 3, IPV4, "192.0.2.8", 2, "bond0" },
		.dscps = { { { 0, 0 }, { 26, 3 } }, { { 0, 0 }, { 26, 3 } } },
		.vlan = { "bond0.7", 7, 9000, 3 },
		.pfc = { 3, 3 },
	};
	for (int i = 0; i < 2; i++)
		it.links[i] = (struct roce_link){ .name = { 'p', (char)('0' + i) },
						  .mtu = 9000,
						  .dcbx = ROCE_DCBX_HOST,
						  .trust = ROCE_TRUST_DSCP,
						  .dscps = it.dscps[i],
						  .dscp_count = 2,
						  .has_pfc = true,
						  .pfc = &it.pfc[i],
						  .pfc_count = 1 };
	return 0;
}

/* The first finding has this status and these words. NULL means that there is no finding. */
static void expect(enum finding_status status, const char *words)
{
	struct findings findings = { 0 };

	assert_int_equal(roce_judge(&it.port, &findings) > 0, words != NULL);
	if (words) {
		if (!strstr(findings.items[0].message, words))
			fail_msg("%s", findings.items[0].message);
		assert_int_equal(findings.items[0].status, status);
		assert_non_null(findings.items[0].fix);
	}
	findings_free(&findings);
}

static void trust_pcp(void)
{
	it.port.link_count = 1;
	it.links[0].trust = ROCE_TRUST_PCP;
	it.links[0].dscp_count = 0;
}

static void use_vlan(void)
{
	it.port.vlan_count = 1;
	SET_TEXT(it.gid.interface, it.vlan.name);
}

TEST(lossless_and_lossy_ports_are_valid)
{
	expect(FINDING_OK, NULL);
	trust_pcp();
	it.links[0].pfc_count = 0;
	it.links[0].rx_pause = 1;
	it.port.cm_tos = -1;
	expect(FINDING_OK, NULL);
}

TEST(the_tos_must_reach_a_priority_with_pfc)
{
	it.port.cm_tos = 0;
	expect(FINDING_WARN, "maps to priority 0, but PFC is on priority 3");
	it.port.cm_tos = 160;
	expect(FINDING_WARN, "DSCP 40, which p0 maps to no priority");
	it.port.cm_tos = -1;
	expect(FINDING_SKIP, "unknown");
}

TEST(pcp_needs_a_vlan_with_that_priority)
{
	trust_pcp();
	expect(FINDING_WARN, "with no VLAN");
	it.port.virtual_function = true;
	expect(FINDING_OK, NULL);
	use_vlan();
	expect(FINDING_OK, NULL);
	it.vlan.cm_priority = 0;
	expect(FINDING_WARN, "bond0.7 gives rdma_cm priority 0");
}

TEST(members_of_a_bond_must_agree)
{
	it.links[1].dcbx = ROCE_DCBX_FIRMWARE;
	expect(FINDING_FAIL, "differ in their DCBX mode");
	it.dscps[1][0].priority = 1;
	expect(FINDING_FAIL, "differ in their DSCP mapping");
	it.links[1].pfc_count = 0;
	expect(FINDING_FAIL, "p0 and p1, the members of bond0, differ in their PFC");
}

TEST(the_default_version_needs_a_gid)
{
	it.port.cm_version = 1;
	expect(FINDING_FAIL, "192.0.2.8 has no GID of that version");
	it.gid.version = 1;
	expect(FINDING_WARN, "RoCE v1, which has none");
}

TEST(global_pause_and_a_small_vlan_are_found)
{
	use_vlan();
	it.vlan.mtu = 4192;
	expect(FINDING_OK, NULL);
	it.links[1].tx_pause = 1;
	expect(FINDING_WARN, "p1 has both PFC and global pause");
	it.vlan.mtu = 4191;
	expect(FINDING_WARN, "too small for the port's RoCE MTU of 4096");
}

TEST(the_gid_is_routable_then_v2_then_ipv4)
{
	const struct roce_gid gids[] = {
		{ 0, LINK_LOCAL, .version = 1 }, { 1, LINK_LOCAL, .version = 2 },
		{ 2, IPV4, .version = 1 },	 { 3, IPV6, .version = 2 },
		{ 4, IPV4, .version = 2 },	 { 5, IPV4, .version = 2 },
	};

	assert_null(roce_choose_gid(gids, 0));
	for (size_t count = 1; count <= 5; count++)
		assert_int_equal(roce_choose_gid(gids, count)->index, count - 1);
	assert_int_equal(roce_choose_gid(gids, 6)->index, 4);
}

TEST(a_port_from_json_is_judged_alike)
{
	json_object *json;
	struct roce_port copy;

	it.pfc[1] = 4;
	json = fields_to_json(roce_port_fields, &it.port);
	assert_null(fields_from_json(roce_port_fields, json, &copy));
	it.port = copy;
	expect(FINDING_FAIL, "differ in their PFC");
	assert_string_equal(roce_link_format_dscps(copy.links).text, "0:0 26:3");
	fields_free(roce_port_fields, &copy);
	json_object_put(json);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(lossless_and_lossy_ports_are_valid, make_lossless),
		cmocka_unit_test_setup(the_tos_must_reach_a_priority_with_pfc, make_lossless),
		cmocka_unit_test_setup(pcp_needs_a_vlan_with_that_priority, make_lossless),
		cmocka_unit_test_setup(members_of_a_bond_must_agree, make_lossless),
		cmocka_unit_test_setup(the_default_version_needs_a_gid, make_lossless),
		cmocka_unit_test_setup(global_pause_and_a_small_vlan_are_found, make_lossless),
		cmocka_unit_test_setup(a_port_from_json_is_judged_alike, make_lossless),
		cmocka_unit_test(the_gid_is_routable_then_v2_then_ipv4),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
