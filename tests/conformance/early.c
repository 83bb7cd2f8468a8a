// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Connection requests that come before their listener. The server is a child. For two hosts, run
 * `early serve PATH` on one and `early connect PATH` on the other; they meet at that Unix socket.
 */
#include "tests/conformance/cm_fixture.h"

#include <sys/un.h>

#define PORT 7472
#define NO_SERVICE 8
#define NO_UD_SERVICE 1
/* A busy machine may miss these times, so each test has several rounds in which to meet them. */
#define IN_TIME_MS 70
#define LONGEST_HOLD_MS 100
#define ROUNDS 20

struct scene {
	enum rdma_port_space space;
	enum {
		DEVICE_CLOSED,
		DEVICE_OPEN,
		PORT_BOUND
	} before;
	enum {
		NEVER_LISTENS,
		LISTENS,
		LISTENS_FOR_NOTHING
	} after;
};

static int server;
static struct scene scene;

static void step(int socket)
{
	char byte;

	tell(socket, "", 1);
	hear(socket, &byte, 1);
}

static struct rdma_cm_id *bind_port(struct rdma_event_channel *channel, uint16_t port)
{
	struct sockaddr_in address = device_address(port);
	struct rdma_cm_id *id;

	OK(rdma_create_id(channel, &id, NULL, scene.space));
	OK(rdma_bind_addr(id, (struct sockaddr *)&address));
	return id;
}

static void play_server(int unused)
{
	struct rdma_event_channel *channel = NULL;
	struct rdma_cm_id *id = NULL;

	(void)unused;
	if (scene.before != DEVICE_CLOSED) {
		channel = REQUIRE(rdma_create_event_channel());
		id = bind_port(channel, scene.before == PORT_BOUND ? PORT : 0);
	}
	step(server);
	if (scene.after != NEVER_LISTENS) {
		channel = channel ?: REQUIRE(rdma_create_event_channel());
		OK(rdma_listen(scene.before == PORT_BOUND ? id : bind_port(channel, PORT), 0));
	}
	step(server);
	if (scene.after == LISTENS_FOR_NOTHING)
		assert_false(is_readable(REQUIRE(channel)->fd, 2 * LONGEST_HOLD_MS));
	if (scene.after == LISTENS && is_readable(REQUIRE(channel)->fd, 1500)) {
		id = expect_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST).event.id;
		cm_add_qp(id);
		OK(rdma_accept(id, NULL));
	}
	step(server);
}

/* Each scene gets a new process, which has not opened the device yet. */
static void serve(int socket)
{
	server = socket;
	while (recv(socket, &scene, sizeof(scene), 0) > 0)
		child_finish(child_start(play_server));
}

static struct rdma_cm_id *begin(struct rdma_event_channel *channel, struct scene wanted)
{
	char byte;

	tell(server, &wanted, sizeof(wanted));
	hear(server, &byte, 1);
	return cm_prepare_in(channel, PORT, wanted.space);
}

/* Returns false if the machine was too slow for the round to count. */
static bool play_client(struct scene wanted)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *id = begin(channel, wanted);
	bool is_ud = wanted.space == RDMA_PS_UDP, counts;
	uint64_t start = now_ms();

	OK(rdma_connect(id, NULL));
	if (wanted.after == NEVER_LISTENS) {
		struct seen seen = expect_event(channel, is_ud ? RDMA_CM_EVENT_UNREACHABLE :
								 RDMA_CM_EVENT_REJECTED);

		counts = now_ms() - start <= LONGEST_HOLD_MS;
		assert_int_equal(seen.event.status, is_ud ? NO_UD_SERVICE : NO_SERVICE);
		step(server);
	} else {
		usleep(10000);
		step(server);
		counts = now_ms() - start <= IN_TIME_MS;
	}
	step(server);
	if (wanted.after == LISTENS && counts)
		expect_event(channel, RDMA_CM_EVENT_ESTABLISHED);
	tell(server, "", 1);
	cm_destroy(id);
	rdma_destroy_event_channel(channel);
	return counts;
}

static void play_all(int after)
{
	for (int i = 0; i < 6; i++) {
		struct scene wanted = { i % 2 ? RDMA_PS_UDP : RDMA_PS_TCP, i / 2, after };

		for (int round = 1; !play_client(wanted); round++)
			assert_true(round < ROUNDS);
	}
}

TEST(a_request_just_before_its_listen_succeeds)
{
	play_all(LISTENS);
}

TEST(a_request_that_finds_no_listener_is_rejected_within_100_ms)
{
	play_all(NEVER_LISTENS);
}

TEST(a_request_that_is_given_up_does_not_reach_a_later_listener)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *id =
		begin(channel, (struct scene){ RDMA_PS_TCP, PORT_BOUND, LISTENS_FOR_NOTHING });

	OK(rdma_connect(id, NULL));
	cm_destroy(id);
	usleep(30000);
	step(server);
	step(server);
	tell(server, "", 1);
	rdma_destroy_event_channel(channel);
}

static int meet_at(const char *path, bool serves)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
	if (!serves) {
		OK(connect(fd, (struct sockaddr *)&address, sizeof(address)));
		return fd;
	}
	OK(bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 1));
	return accept(fd, NULL, NULL);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_that_finds_no_listener_is_rejected_within_100_ms),
		cmocka_unit_test(a_request_just_before_its_listen_succeeds),
		cmocka_unit_test(a_request_that_is_given_up_does_not_reach_a_later_listener),
	};

	if (argc == 3 && !strcmp(argv[1], "serve")) {
		serve(meet_at(argv[2], true));
		return 0;
	}
	server = argc == 3 ? meet_at(argv[2], false) : child_start(serve).socket;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
