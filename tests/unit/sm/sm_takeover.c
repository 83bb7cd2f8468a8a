// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The takeover guard, on nodes that answer as a vendor's do. The bytes are placed by the structures
 * of iba/ib_types.h in the vendor's OpenSM, which each case names.
 */
#include "tests/unit/unit.h"

#include "tests/unit/sm/lab.h"
#include "userspace/lib/fabric/vendor.h"
#include "userspace/sm/sweep/dry_run.h"
#include "userspace/sm/sweep/sweep.h"

struct vendor_answer {
	u8 mgmt_class;
	u16 attribute;
	u8 bytes[80];
	const char *logged; /* NULL if this answer shows no use */
};

static const struct vendor_answer answers[] = {
	/* ib_guid_info_t: the second GUID. */
	{ 0x81, 0x0014, { [15] = 1 }, "In use: alias GUIDs, on 4 host ports" },
	{ 0x81, 0x0014, { [7] = 1 }, NULL },
	/* ib_virtualization_info_t: vport_index_top and virt_enable_rereg. */
	{ 0x81, 0xffb0, { [3] = 2, [4] = 0x80 }, "In use: virtual ports, on 4 host ports" },
	{ 0x81, 0xffb0, { [1] = 64, [4] = 0x80 }, NULL },
	/* ib_ar_info_t: enable_features. */
	{ 0x81, 0xff20, { [3] = 1 }, "In use: adaptive routing, on 1 switch" },
	{ 0x81, 0xff20, { 0xff, [3] = 0x0e }, NULL },
	/* ib_mlnx_ext_node_info_t: ext_node_type, and asic_max_planes. */
	{ 0x81, 0xff91, { [15] = 2 }, "In use: planes, on 4 host ports" },
	{ 0x81, 0xff91, { [19] = 4 }, NULL },
	/* ib_sw_cong_setting_t: threshold_resv. ib_cc_sw_general_settings_t: enable. */
	{ 0x21, 0x0014, { [68] = 0xf0 }, "In use: congestion control, on 1 switch" },
	{ 0x21, 0x0014, { [69] = 8 }, NULL },
	{ 0x21, 0xff08, { 1 }, "In use: congestion control, on 1 switch" },
};

static struct {
	const struct vendor_answer *answer;
	enum sm_state other_sm;
	bool has_congestion_agent;
	int (*send)(struct mad_transport *, const struct mad_address *, const u8 *, size_t, u32);
} vendor;

static void answer_as_vendor(struct lab *lab, u8 *mad)
{
	struct mad_header header;

	(void)lab;
	mad_decode_header(&header, mad, MAD_SIZE);
	if (header.mgmt_class == vendor.answer->mgmt_class &&
	    header.attribute == vendor.answer->attribute) {
		mad_put(mad, SMP_STATUS, 0);
		memcpy(mad + SMP_DATA, vendor.answer->bytes,
		       header.mgmt_class == 0x21 ? sizeof(vendor.answer->bytes) : SMP_DATA_SIZE);
	}
}

/* The lab has no second SM and no congestion control agent, so this answers for them. */
static int send_or_answer(struct mad_transport *transport, const struct mad_address *to,
			  const u8 *bytes, size_t length, u32 timeout_ms)
{
	struct lab *lab = container_of(transport, struct lab, transport);
	struct mad_header header;
	u8 mad[MAD_SIZE];

	memcpy(mad, bytes, MAD_SIZE);
	mad_decode_header(&header, mad, MAD_SIZE);
	if (header.attribute == SMP_SM_INFO && header.method == MAD_GET && vendor.other_sm) {
		mad_put(mad + SMP_DATA, SM_INFO_STATE, vendor.other_sm);
		mad_put(mad + SMP_DATA, SM_INFO_KEY, 1);
		mad_put(mad + SMP_DATA, SM_INFO_GUID, UINT64_MAX);
		smp_make_response(mad, MAD_OK);
	} else if (header.mgmt_class == 0x21 && vendor.has_congestion_agent) {
		assert_int_equal(header.class_version, 2);
		smp_make_response(mad, MAD_BAD_ATTRIBUTE);
		answer_as_vendor(lab, mad);
	} else {
		return vendor.send(transport, to, bytes, length, timeout_ms);
	}
	lab_inject(lab, to->lid, mad);
	return 0;
}

/* Brings a fabric up, and then starts a new SM beside another one on H1. */
static struct lab *beside(enum sm_state other_sm, const struct vendor_answer *answer, u32 vendor_id)
{
	struct lab *lab = lab_fat_tree(4, 8);

	for (u32 i = 0; i < lab->topology.count; i++) {
		lab->nodes[i]->config.vendor_id = vendor_id;
		mad_put(soft_end_port(lab->nodes[i], 1)->info, PORT_INFO_CAPABILITIES2,
			SMP_HAS_VIRTUALIZATION | SMP_HAS_EXTENDED_SPEEDS2);
	}
	lab_start(lab, NULL, NULL);
	lab_run(lab, 3000);
	soft_port_change_capabilities(lab->nodes[lab_node(lab, "H1")], 1, SMP_IS_SM, 0);
	vendor.answer = answer;
	vendor.other_sm = other_sm;
	vendor.has_congestion_agent = true;
	vendor.send = lab->transport.send;
	lab->transport.send = send_or_answer;
	lab->on_reply = answer_as_vendor;
	lab_start(lab, NULL, NULL);
	lab->sm->guard = GUARD_REFUSES;
	lab->sets = 0;
	return lab;
}

static void each_feature_in_use_stops_the_start(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		struct lab *lab = beside(SM_MASTER, &answers[i], VENDOR_MELLANOX);

		sweep_run(lab->sm);
		assert_int_equal(lab->sm->error, answers[i].logged ? -ECANCELED : 0);
		assert_int_equal(lab->sm->state, answers[i].logged ? SM_DISCOVERING : SM_STANDBY);
		assert_int_equal(lab_logged(lab, "In use"), answers[i].logged != NULL);
		assert_true(!answers[i].logged || lab_logged(lab, answers[i].logged));
		assert_int_equal(lab_logged(lab, "Unknown"), 0);
		assert_int_equal(lab->sets, 0);
		lab_free(lab);
	}
}

static void nothing_is_refused_without_a_master_or_when_overridden(void **state)
{
	/* In the first case, the port claims an SM that does not answer. */
	static const enum sm_state others[] = { 0, SM_STANDBY, SM_MASTER };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		struct lab *lab = beside(others[i], &answers[0], VENDOR_MELLANOX);

		if (others[i] == SM_MASTER)
			lab->sm->guard = GUARD_WARNS;
		sweep_run(lab->sm);
		assert_int_equal(lab->sm->error, 0);
		assert_int_equal(lab->sm->state, others[i] == SM_MASTER ? SM_STANDBY : SM_MASTER);
		assert_int_equal(lab_logged(lab, "In use"), others[i] == SM_MASTER);
		lab_free(lab);
	}
}

static void what_cannot_be_read_is_unknown(void **state)
{
	struct lab *lab = beside(SM_MASTER, &answers[4], 0x1175);
	struct dry_run plan = { 0 };

	(void)state;
	vendor.has_congestion_agent = false;
	lab->sm->dry_run = &plan;
	sweep_run(lab->sm);
	assert_non_null(plan.takeover.master);
	assert_false(takeover_drops_features(&plan.takeover));
	assert_int_equal(plan.takeover.features[TAKEOVER_ALIAS_GUIDS].unknown, 0);
	assert_int_equal(plan.takeover.features[TAKEOVER_VIRTUAL_PORTS].unknown, 4);
	assert_int_equal(plan.takeover.features[TAKEOVER_ADAPTIVE_ROUTING].unknown, 1);
	assert_int_equal(plan.takeover.features[TAKEOVER_CONGESTION_CONTROL].unknown, 1);
	assert_int_equal(plan.takeover.features[TAKEOVER_PLANES].unknown, 4);
	dry_run_free(&plan);
	lab_free(lab);
}

static void no_handover_is_taken_before_the_guard_has_passed(void **state)
{
	struct lab *lab = beside(SM_MASTER, &answers[0], VENDOR_MELLANOX);
	struct mad_header header = { .mgmt_class = MAD_CLASS_SM,
				     .class_version = SMP_CLASS_VERSION,
				     .method = MAD_SET,
				     .attribute = SMP_SM_INFO,
				     .modifier = SM_HANDOVER };
	u8 mad[MAD_SIZE] = { 0 };

	(void)state;
	mad_encode_header(&header, mad);
	mad_put(mad + SMP_DATA, SM_INFO_KEY, 1);
	mad_put(mad + SMP_DATA, SM_INFO_STATE, SM_MASTER);
	lab_clear_sent_mads(lab);
	lab_inject(lab, lab_lid(lab, "H1"), mad);
	sweep_run(lab->sm);
	assert_int_equal(lab->sm->error, -ECANCELED);
	assert_int_equal(lab->sm->state, SM_DISCOVERING);
	assert_int_equal(mad_get(lab->sent_mads[0].mad + SMP_DATA, SM_INFO_STATE), SM_INACTIVE);
	lab_free(lab);
}

static void a_refused_alias_guid_is_logged(void **state)
{
	struct lab *lab = lab_fat_tree(4, 8);
	struct mad_header header = { .mgmt_class = MAD_CLASS_SA,
				     .class_version = SA_CLASS_VERSION,
				     .method = MAD_SET,
				     .attribute = SA_GUID_INFO_RECORD };
	u8 mad[MAD_SIZE] = { 0 };

	(void)state;
	lab_start(lab, NULL, NULL);
	lab_run(lab, 3000);
	mad_encode_header(&header, mad);
	for (u32 i = 0; i < 3; i++)
		lab_inject(lab, lab_lid(lab, "H1"), mad);
	lab_run(lab, 100);
	assert_int_equal(lab_logged(lab, "Alias GUIDs are refused to port 1 of \"H1\""), 1);
	lab_free(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_feature_in_use_stops_the_start),
		cmocka_unit_test(nothing_is_refused_without_a_master_or_when_overridden),
		cmocka_unit_test(what_cannot_be_read_is_unknown),
		cmocka_unit_test(no_handover_is_taken_before_the_guard_has_passed),
		cmocka_unit_test(a_refused_alias_guid_is_logged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
