// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Two local devices, RoCE or InfiniBand. `a` is on tussah0, and `b` on tussah1. */
#include "tests/conformance/cm_fixture.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>

#define UNUSED_LID 77
#define SERVICE_LEVEL 5

static bool is_infiniband;

static void open_on(struct end *end, const char *device, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr init;
	struct ibv_port_attr port;

	OK(setenv("DEVICE", device, 1));
	end_open(end);
	init = qp_defaults(end, type);
	end->qp = REQUIRE(ibv_create_qp(end->pd, &init));
	OK(ibv_query_port(end->context, 1, &port));
	is_infiniband = port.link_layer == IBV_LINK_LAYER_INFINIBAND;
	gid_index = !is_infiniband;
}

static void open_two(enum ibv_qp_type type)
{
	open_on(&a, "tussah0", type);
	open_on(&b, "tussah1", type);
	random_fill(1, a.bytes, BUFFER_SIZE);
}

static void each_device_has_its_own_identity(void **state)
{
	struct card of_a, of_b;

	(void)state;
	open_two(IBV_QPT_RC);
	of_a = card_of(&a, a.qp);
	of_b = card_of(&b, b.qp);
	assert_true(ibv_get_device_guid(a.context->device) !=
		    ibv_get_device_guid(b.context->device));
	assert_memory_not_equal(&of_a.gid, &of_b.gid, sizeof(of_a.gid));
	assert_int_equal(of_a.lid, is_infiniband ? 1 : 0);
	assert_int_equal(of_b.lid, is_infiniband ? 2 : 0);
	if (is_infiniband)
		assert_true(of_b.gid.global.interface_id == ibv_get_device_guid(b.context->device));
}

static void a_key_is_good_only_on_its_own_device(void **state)
{
	struct request write;

	(void)state;
	open_two(IBV_QPT_RC);
	connect_both(IBV_QPT_RC);
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, 100000)));
	expect(a.cq, IBV_WC_SUCCESS);
	assert_memory_equal(a.bytes, b.bytes, 100000);
	write = request_for(&a, card_of(&a, a.qp), IBV_WR_RDMA_WRITE, 0, 8);
	OK(post(a.qp, write));
	expect(a.cq, IBV_WC_REM_ACCESS_ERR);
}

static void send_to_wrong_port(struct card wrong)
{
	struct ibv_qp_attr no_retries = { .qp_state = IBV_QPS_RTS,
					  .sq_psn = 0xfffff0,
					  .timeout = 1 };

	wrong.qpn = b.qp->qp_num;
	qp_receive_from(a.qp, wrong);
	OK(ibv_modify_qp(a.qp, &no_retries,
			 IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				 IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
	qp_connect(b.qp, card_of(&a, a.qp));
	OK(post_receive(&b, 0, 64));
	OK(post(a.qp, request(IBV_WR_SEND, 0, 64)));
	expect(a.cq, IBV_WC_RETRY_EXC_ERR);
	expect_nothing(b.cq);
}

static void a_qp_is_not_reached_through_another_port(void **state)
{
	(void)state;
	open_two(IBV_QPT_RC);
	send_to_wrong_port(card_of(&a, a.qp));
}

static void packets_for_an_unused_lid_are_lost(void **state)
{
	struct card wrong;

	(void)state;
	open_two(IBV_QPT_RC);
	wrong = card_of(&b, b.qp);
	wrong.lid = UNUSED_LID;
	send_to_wrong_port(wrong);
}

static void send_datagram(const struct end *from, struct ibv_ah *ah, uint32_t qpn)
{
	struct request send = request_for(from, (struct card){ 0 }, IBV_WR_SEND, 4096, 100);

	send.wr.wr.ud.ah = ah;
	send.wr.wr.ud.remote_qpn = qpn;
	send.wr.wr.ud.remote_qkey = QKEY;
	OK(post(from->qp, send));
	expect(from->cq, IBV_WC_SUCCESS);
	OK(ibv_destroy_ah(ah));
}

/* Sends from `a` to `b`, answers by the completion, and returns that completion. */
static struct ibv_wc ask_and_answer(bool is_global)
{
	struct card to = card_of(&b, b.qp);
	struct ibv_ah_attr address = address_of(to.gid);
	struct ibv_wc wc;

	address.dlid = to.lid;
	address.sl = SERVICE_LEVEL;
	address.is_global = is_global;
	OK(post_receive(&a, 0, 1024));
	OK(post_receive(&b, 0, 1024));
	send_datagram(&a, REQUIRE(ibv_create_ah(a.pd, &address)), to.qpn);
	wc = expect(b.cq, IBV_WC_SUCCESS);
	assert_int_equal(wc.byte_len, GRH_SIZE + 100);
	assert_memory_equal(b.bytes + GRH_SIZE, a.bytes + 4096, 100);
	assert_int_equal(!!(wc.wc_flags & IBV_WC_GRH), is_global);
	send_datagram(&b, REQUIRE(ibv_create_ah_from_wc(b.pd, &wc, (void *)b.bytes, 1)), wc.src_qp);
	expect(a.cq, IBV_WC_SUCCESS);
	return wc;
}

static void a_datagram_is_answered_between_devices(void **state)
{
	(void)state;
	open_two(IBV_QPT_UD);
	connect_both(IBV_QPT_UD);
	ask_and_answer(true);
}

static void a_datagram_has_its_lid_and_sl_and_a_grh_only_if_asked(void **state)
{
	const struct ibv_grh *grh;
	struct ibv_wc wc;

	(void)state;
	open_two(IBV_QPT_UD);
	connect_both(IBV_QPT_UD);
	wc = ask_and_answer(false);
	assert_int_equal(wc.slid, 1);
	assert_int_equal(wc.sl, SERVICE_LEVEL);
	assert_zeros(b.bytes, GRH_SIZE);
	ask_and_answer(true);
	grh = (const struct ibv_grh *)b.bytes;
	assert_true(grh->sgid.global.interface_id == ibv_get_device_guid(a.context->device));
	assert_true(grh->dgid.global.interface_id == ibv_get_device_guid(b.context->device));
	assert_int_equal(grh->next_hdr, 0x1b);
	/* The BTH, the DETH, the payload and the ICRC. */
	assert_int_equal(ntohs(grh->paylen), 12 + 8 + 100 + 4);
}

static void an_xrc_domain_belongs_to_one_device(void **state)
{
	FILE *file = REQUIRE(tmpfile());
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = fileno(file),
		.oflags = O_CREAT | O_EXCL,
	};
	struct ibv_xrcd *first;

	(void)state;
	open_two(IBV_QPT_RC);
	first = REQUIRE(ibv_open_xrcd(a.context, &attr));
	assert_null(ibv_open_xrcd(a.context, &attr));
	OK(ibv_close_xrcd(REQUIRE(ibv_open_xrcd(b.context, &attr))));
	OK(ibv_close_xrcd(first));
	OK(fclose(file));
}

static void an_address_selects_the_device_at_both_ends(void **state)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *listener = cm_listen(channel, 0);

	(void)state;
	for (int device = 0; device < 2; device++) {
		const char *name = device ? "tussah1" : "tussah0";
		struct rdma_cm_id *client, *server;

		OK(setenv("ADDRESS", device ? "127.0.0.2" : "127.0.0.1", 1));
		client = cm_prepare(channel, cm_port(listener));
		OK(rdma_connect(client, NULL));
		server = expect_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST).event.id;
		assert_string_equal(client->verbs->device->name, name);
		assert_string_equal(server->verbs->device->name, name);
		OK(rdma_reject(server, NULL, 0));
		expect_event(channel, RDMA_CM_EVENT_REJECTED);
		cm_destroy(server);
		cm_destroy(client);
	}
	cm_destroy(listener);
	rdma_destroy_event_channel(channel);
}

int main(void)
{
	const struct CMUnitTest any_link[] = {
		cmocka_unit_test_teardown(each_device_has_its_own_identity, close_both),
		cmocka_unit_test_teardown(a_key_is_good_only_on_its_own_device, close_both),
		cmocka_unit_test_teardown(a_qp_is_not_reached_through_another_port, close_both),
		cmocka_unit_test_teardown(a_datagram_is_answered_between_devices, close_both),
		cmocka_unit_test_teardown(an_xrc_domain_belongs_to_one_device, close_both),
		cmocka_unit_test(an_address_selects_the_device_at_both_ends),
	};
	const struct CMUnitTest infiniband[] = {
		cmocka_unit_test_teardown(packets_for_an_unused_lid_are_lost, close_both),
		cmocka_unit_test_teardown(a_datagram_has_its_lid_and_sl_and_a_grh_only_if_asked,
					  close_both),
	};
	int failed = cmocka_run_group_tests(any_link, NULL, NULL);

	return failed + (is_infiniband ? cmocka_run_group_tests(infiniband, NULL, NULL) : 0);
}
