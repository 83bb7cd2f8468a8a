// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Two ports follow their interfaces, rail0 and rail1, which this program changes with ip(8). Each
 * has one address at first, and rail1's is 203.0.113.1.
 */
#include "tests/conformance/fixture.h"

#include <arpa/inet.h>
#include <stdio.h>

// NOLINTNEXTLINE(cert-env33-c): the commands are constants
#define IP(arguments) OK(system("ip " arguments))

static int open_rails(void **state)
{
	(void)state;
	OK(setenv("DEVICE", "tussah1", 1));
	open_both();
	return 0;
}

static void expect_gid(int index, const char *address)
{
	char path[96], text[64] = "";
	union ibv_gid gid, wanted;
	FILE *file;

	assert_int_equal(inet_pton(AF_INET6, address, &wanted), 1);
	OK(ibv_query_gid(a.context, 1, index, &gid));
	assert_memory_equal(&gid, &wanted, sizeof(gid));
	snprintf(path, sizeof(path), "/sys/class/infiniband/tussah1/ports/1/gids/%d", index);
	file = REQUIRE(fopen(path, "re"));
	assert_int_equal(fscanf(file, "%63s", text), 1);
	OK(fclose(file));
	assert_int_equal(inet_pton(AF_INET6, text, &gid), 1);
	assert_memory_equal(&gid, &wanted, sizeof(gid));
}

static void expect_write_arrives(void)
{
	memset(b.bytes, 0, 10000);
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, 10000)));
	expect(a.cq, IBV_WC_SUCCESS);
	assert_memory_equal(a.bytes, b.bytes, 10000);
}

static void reconnect(int index)
{
	gid_index = index;
	qp_move(a.qp, IBV_QPS_RESET);
	qp_move(b.qp, IBV_QPS_RESET);
	connect_both(IBV_QPT_RC);
}

static void only_the_port_of_that_interface_goes_down(void **state)
{
	struct ibv_port_attr port;
	struct end other;

	(void)state;
	OK(setenv("DEVICE", "tussah0", 1));
	end_open(&other);
	connect_both(IBV_QPT_RC);
	IP("link set rail1 down");
	expect_async(a.context, IBV_EVENT_PORT_ERR, NULL);
	OK(ibv_query_port(a.context, 1, &port));
	assert_int_equal(port.state, IBV_PORT_DOWN);
	OK(ibv_query_port(other.context, 1, &port));
	assert_int_equal(port.state, IBV_PORT_ACTIVE);
	IP("link set rail1 mtu 9000 up");
	expect_async(a.context, IBV_EVENT_PORT_ACTIVE, NULL);
	OK(ibv_query_port(a.context, 1, &port));
	assert_int_equal(port.active_mtu, IBV_MTU_4096);
	expect_write_arrives();
	assert_false(is_readable(other.context->async_fd, 0));
	end_close(&other);
}

static void an_address_comes_and_goes_and_the_others_stay(void **state)
{
	struct ibv_gid_entry table[32];
	struct ibv_ah_attr address;

	(void)state;
	connect_both(IBV_QPT_RC);
	expect_gid(2, "::");
	IP("address add 192.0.2.9/24 dev rail1");
	expect_async(a.context, IBV_EVENT_GID_CHANGE, NULL);
	expect_gid(1, "::ffff:203.0.113.1");
	expect_gid(2, "::ffff:192.0.2.9");
	assert_int_equal(ibv_query_gid_table(a.context, table, 32, 0), 3);
	expect_write_arrives();
	reconnect(2);
	expect_write_arrives();
	address = address_of(card_of(&b, b.qp).gid);

	reconnect(1);
	IP("address del 192.0.2.9/24 dev rail1");
	expect_async(a.context, IBV_EVENT_GID_CHANGE, NULL);
	expect_gid(2, "::");
	assert_int_equal(ibv_query_gid_ex(a.context, 1, 2, table, 0), ENODATA);
	assert_int_equal(ibv_query_gid_table(a.context, table, 32, 0), 2);
	assert_null(ibv_create_ah(a.pd, &address));
	expect_write_arrives();
	/* The broker has closed its sockets of that address before it answers for another. */
	IP("address add 192.0.2.10/24 dev rail1");
	expect_async(a.context, IBV_EVENT_GID_CHANGE, NULL);
	// NOLINTNEXTLINE(cert-env33-c)
	OK(system(
		"test $(ss -Hua src 192.0.2.9 | wc -l) = 0 -a $(ss -Hua src 192.0.2.10 | wc -l) != 0"));
	IP("address del 192.0.2.10/24 dev rail1");
}

static void a_new_address_takes_the_index_of_the_one_it_replaces(void **state)
{
	__be64 guid = ibv_get_device_guid(a.context->device);

	(void)state;
	connect_both(IBV_QPT_RC);
	IP("address flush dev rail1");
	expect_async(a.context, IBV_EVENT_GID_CHANGE, NULL);
	expect_gid(1, "::");
	IP("address add 203.0.113.7/24 dev rail1");
	expect_async(a.context, IBV_EVENT_GID_CHANGE, NULL);
	expect_gid(1, "::ffff:203.0.113.7");
	reconnect(1);
	expect_write_arrives();
	assert_true(ibv_get_device_guid(a.context->device) == guid);
}

static void a_change_while_the_device_is_closed_is_seen_without_an_event(void **state)
{
	close_both(state);
	IP("address flush dev rail1");
	IP("address add 203.0.113.1/24 dev rail1");
	connect_both(IBV_QPT_RC);
	expect_gid(1, "::ffff:203.0.113.1");
	expect_write_arrives();
	assert_false(is_readable(a.context->async_fd, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(only_the_port_of_that_interface_goes_down,
						open_rails, close_both),
		cmocka_unit_test_setup_teardown(an_address_comes_and_goes_and_the_others_stay,
						open_rails, close_both),
		cmocka_unit_test_setup_teardown(
			a_new_address_takes_the_index_of_the_one_it_replaces, open_rails,
			close_both),
		cmocka_unit_test_setup_teardown(
			a_change_while_the_device_is_closed_is_seen_without_an_event, open_rails,
			close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
