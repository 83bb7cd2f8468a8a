// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The tests stream and rr, which are like netperf's TCP_STREAM and TCP_RR. Sockets block. */
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/sockios.h>

#include "userspace/perf/catalog.h"
#include "userspace/perf/control.h"
#include "userspace/perf/fail.h"
#include "userspace/perf/payload.h"

/* The receiver of a stream takes many small writes in one read. */
#define STREAM_READ_BYTES (128 * 1024)
#define DRAIN_POLL_US 100

static struct {
	int fd;
	bool is_stream, verify;
	u8 *buffer;
	size_t size, capacity;
	u64 messages;
} flow;

/* Accepts the near end, and closes any connection from another host. */
static int accept_near_end(int listener, const struct session *session)
{
	struct pollfd ready = { .fd = listener, .events = POLLIN };
	/* Wait longer than the near end tries to connect, since its error would say more. */
	u64 deadline = deadline_after(2 * session->timeout);

	while (poll(&ready, 1, deadline_ms_left(deadline)) > 0 && deadline_ms_left(deadline)) {
		struct net_address peer;
		int fd = address_accept(listener, &peer);

		if (fd < 0)
			fail("cannot accept a connection: %s", strerror(-fd));
		if (net_address_same_host(&peer, &session->far)) {
			close(listener);
			return fd;
		}
		close(fd);
		message_print("refused a connection from %s, since the near end is %s",
			      address_format(&peer).text, address_format(&session->far).text);
	}
	fail("the near end did not connect");
}

static int tcp_connect_ends(struct session *session)
{
	struct connection_info ours = { .device = session->facts }, theirs;
	struct net_address address;
	int fd = -1;

	if (!session->is_near) {
		fd = address_listen(&session->local);
		if (fd < 0)
			fail("cannot listen on %s: %s; give an address of this host with --address",
			     address_format(&session->local).text, strerror(-fd));
		address = address_of_socket(fd);
		ours.port = address_port(&address);
	}
	theirs = control_exchange(&ours);
	session->far_facts = theirs.device;
	if (!session->is_near)
		return accept_near_end(fd, session);
	address = address_with_port(&session->far, theirs.port);
	fd = address_connect(&address, 1000 * session->timeout);
	if (fd < 0)
		fail("cannot connect to port %u of %s: %s; is a firewall in the way?",
		     address_port(&address), address_format(&address).text, strerror(-fd));
	return fd;
}

static const char *tcp_open(struct session *session)
{
	if (!net_address_is_known(&session->far))
		fail("TCP needs the far end's IP address; give it with --address");
	session->facts = address_interface_facts(&session->local);
	session->transport = "TCP";
	session->depth = 1;
	session->verified = flow.verify = session->round.verify;
	flow.is_stream = !session->test->latency;
	flow.capacity = flow.size = session->round.size;
	if (flow.is_stream && !session->is_near && flow.size < STREAM_READ_BYTES)
		flow.capacity *= STREAM_READ_BYTES / flow.size;
	flow.buffer = payload_allocate(flow.capacity);
	flow.messages = 0;
	flow.fd = tcp_connect_ends(session);
	setsockopt(flow.fd, IPPROTO_TCP, TCP_NODELAY, &(int){ !flow.is_stream }, sizeof(int));
	return NULL;
}

/* `error` is 0 if the connection was closed in good order. */
static _Noreturn void fail_disconnected(int error)
{
	if (!error)
		fail("the other end closed its TCP connection");
	fail("the other end's TCP connection broke: %s", strerror(error));
}

static void send_message(u64 number)
{
	if (flow.verify)
		payload_fill(flow.buffer, flow.size, number);
	for (size_t sent = 0; sent < flow.size;) {
		ssize_t count = send(flow.fd, flow.buffer + sent, flow.size - sent, MSG_NOSIGNAL);

		if (count < 0 && errno != EINTR)
			fail_disconnected(errno);
		sent += count > 0 ? count : 0;
	}
}

/* Fills the buffer, unless the stream ends. Returns how many messages it holds. */
static size_t receive_messages(u64 first)
{
	size_t filled = 0;

	while (filled < flow.capacity) {
		ssize_t count = recv(flow.fd, flow.buffer + filled, flow.capacity - filled, 0);

		if (!count)
			break;
		if (count < 0 && errno != EINTR)
			fail_disconnected(errno);
		filled += count > 0 ? count : 0;
	}
	for (size_t i = 0; flow.verify && i < filled / flow.size; i++)
		payload_check(flow.buffer + i * flow.size, flow.size, first + i);
	return filled / flow.size;
}

/*
 * Waits until the send queue has been acknowledged. Bytes in it have not been transferred yet, and
 * on a slow link they are most of what was written.
 */
static void await_delivery(struct meter *meter)
{
	int waiting, before = 0;

	/* Setting TCP_NODELAY flushes what Nagle's algorithm holds back. */
	setsockopt(flow.fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	while (!ioctl(flow.fd, SIOCOUTQ, &waiting) && waiting) {
		if (waiting != before)
			meter_count(meter, 0, meter_now());
		before = waiting;
		usleep(DRAIN_POLL_US);
	}
	setsockopt(flow.fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 0 }, sizeof(int));
}

static void tcp_measure(struct meter *meter)
{
	u64 last = meter_now();

	if (flow.is_stream) {
		do
			send_message(flow.messages++);
		while (meter_count(meter, 1, meter_now()));
		await_delivery(meter);
		return;
	}
	do {
		send_message(flow.messages);
		if (!receive_messages(flow.messages++ + PAYLOAD_RESPONSE))
			fail_disconnected(0);
	} while (meter_lap(meter, &last));
}

static void tcp_finish(void)
{
	shutdown(flow.fd, SHUT_WR);
}

static void tcp_respond(void)
{
	size_t count;

	while ((count = receive_messages(flow.messages))) {
		if (!flow.is_stream)
			send_message(flow.messages + PAYLOAD_RESPONSE);
		flow.messages += count;
	}
}

static u64 tcp_count_received(u64 sent)
{
	if (flow.messages != sent)
		fail("%llu messages were sent, but %llu arrived", (unsigned long long)sent,
		     (unsigned long long)flow.messages);
	return sent;
}

static void tcp_close(void)
{
	close(flow.fd);
	free(flow.buffer);
}

const struct driver tcp_driver = {
	.stall_hint = "check that the path carries packets of both interfaces' MTU",
	.open = tcp_open,
	.measure = tcp_measure,
	.finish = tcp_finish,
	.respond = tcp_respond,
	.count_received = tcp_count_received,
	.close = tcp_close,
};
