// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Accepts clients, serves their requests, and cleans up after those that have gone. */
#include "userspace/softdev/broker/broker.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define MAX_BACKLOG 65536
#define FULL_PAUSE_US 10000
/* A dead client cannot resend a teardown message that the network loses, so we send several. */
#define TEARDOWN_COPIES 3

struct waiting_frame {
	struct list link;
	struct cm_frame frame;
};

struct broker_client *clients_by_slot[SLOT_LIMIT];
u32 client_count;
struct scope broker_scope;

static bool try_delivery(struct broker_client *client, const struct cm_frame *frame)
{
	struct broker_message message = { .request = BROKER_FRAME, .frame = *frame };

	return rendezvous_send(client->deliveries.fd, &message, sizeof(message), -1) != -EAGAIN;
}

static void drop_oldest(struct broker_client *client)
{
	free(container_of(list_pop(&client->backlog), struct waiting_frame, link));
	client->backlog_length--;
}

static void deliver_backlog(struct broker_watch *source, u32 events)
{
	struct broker_client *client = container_of(source, struct broker_client, deliveries);

	(void)events;
	while (client->backlog_length &&
	       try_delivery(client,
			    &container_of(client->backlog.next, struct waiting_frame, link)->frame))
		drop_oldest(client);
	if (client->backlog_length)
		broker_watch(source, EPOLLOUT | EPOLLONESHOT);
}

void client_deliver(struct broker_client *client, const struct cm_frame *frame)
{
	struct waiting_frame *waiting;

	if (client->backlog_length == MAX_BACKLOG ||
	    (!client->backlog_length && try_delivery(client, frame)))
		return;
	waiting = malloc(sizeof(*waiting));
	if (!waiting)
		return;
	waiting->frame = *frame;
	list_append(&client->backlog, &waiting->link);
	if (!client->backlog_length++)
		broker_watch(&client->deliveries, EPOLLOUT | EPOLLONESHOT);
}

static void send_delayed_ack(int memory)
{
	u8 frame[PACKET_MAX_HEADER + ROCE_ICRC_SIZE];
	struct delayed_ack ack;
	u32 length;

	if (!rendezvous_is_sealed(memory, sizeof(ack)) ||
	    pread(memory, &ack, sizeof(ack), 0) != sizeof(ack) || ack.length < PACKET_BTH_SIZE ||
	    ack.length > sizeof(ack.header))
		return;
	length = ack.length + ROCE_ICRC_SIZE;
	memcpy(frame, ack.header, sizeof(ack.header));
	roce_append_icrc(&ack.path, 0, frame, length);
	dispatch_to_wire(&ack.path, frame, length);
}

static void take_delayed_ack(struct broker_client *client, u32 worker, int *memory)
{
	int old = client->delayed_acks[worker % MAX_WORKERS];

	client->delayed_acks[worker % MAX_WORKERS] = *memory;
	*memory = old;
}

/* The ACK is sent before the DREQs, which would otherwise flush the send that waits for it. */
static void remove_client(struct broker_client *client)
{
	struct cm_frame *teardown;

	if (client->slot)
		clients_by_slot[client->slot] = NULL;
	claims_release_all(client);
	for (u32 i = 0; i < MAX_WORKERS; i++) {
		if (client->delayed_acks[i] < 0)
			continue;
		send_delayed_ack(client->delayed_acks[i]);
		close(client->delayed_acks[i]);
	}
	for (size_t at = 0; (teardown = key_map_next(&client->teardowns, &at)); free(teardown)) {
		dispatch_note_connection(client, teardown, false);
		for (u32 copy = 0; copy < (teardown->local ? 1 : TEARDOWN_COPIES); copy++)
			dispatch_to_peer(teardown);
	}
	key_map_clear(&client->teardowns);
	udp_groups_leave(client);
	raw_ports_leave(client);
	scratch_remove(client->scratch);
	while (client->backlog_length)
		drop_oldest(client);
	broker_close(&client->deliveries);
	broker_close(&client->requests);
	free(client);
	client_count--;
}

static bool serve_one(struct broker_client *client);

/* Another user could otherwise claim a slot, and get its CM messages and packets. */
static bool holds_slot(const struct broker_client *client, u32 slot)
{
	int fd = rendezvous_connect(broker_scope, slot);
	uid_t caller, holder;
	pid_t caller_pid = rendezvous_peer(client->requests.fd, &caller), holder_pid;

	if (fd < 0)
		return false;
	holder_pid = rendezvous_peer(fd, &holder);
	close(fd);
	return holder == caller || (holder_pid && holder_pid == caller_pid);
}

static int handle_hello(struct broker_client *client, u32 slot, int *passed)
{
	if (client->slot || slot < SLOT_FIRST || slot >= SLOT_LIMIT || *passed < 0)
		return -EPROTO;
	if (broker_scope.is_group && !holds_slot(client, slot))
		return -EPERM;
	/*
	 * The client could take the slot, so its last holder is gone, though we have not noticed
	 * yet.
	 */
	if (clients_by_slot[slot]) {
		struct broker_client *old = clients_by_slot[slot];

		while (serve_one(old))
			;
		remove_client(old);
	}
	clients_by_slot[slot] = client;
	client->slot = slot;
	client->deliveries.fd = *passed;
	*passed = -1;
	return 0;
}

static void set_teardown(struct broker_client *client, u32 id, const struct cm_frame *frame)
{
	struct cm_frame *teardown = frame ? malloc(sizeof(*teardown)) : NULL;

	dispatch_note_connection(client, key_map_get(&client->teardowns, id), false);
	free(key_map_get(&client->teardowns, id));
	key_map_remove(&client->teardowns, id);
	if (!teardown)
		return;
	*teardown = *frame;
	if (key_map_try_put(&client->teardowns, id, teardown))
		free(teardown);
	else
		dispatch_note_connection(client, teardown, true);
}

static void handle_call(struct broker_client *client, struct broker_message *message, int *passed)
{
	int socket_fd = -1;

	if (message->request == BROKER_HELLO) {
		message->status = handle_hello(client, message->slot, passed);
	} else if (message->request == BROKER_SCRATCH) {
		message->status = broker_scope.is_group ?
					  -EPERM :
					  scratch_adopt(client, message->directory, passed);
	} else if (!client->slot) {
		message->status = -EPROTO;
	} else if (message->request == BROKER_CLAIM) {
		message->status = claim_make(client, message->id, &message->claim);
	} else {
		socket_fd = udp_group_get_socket(client, message->id % MAX_WORKERS,
						 message->address.gid, message->address.ifindex);
		message->status = socket_fd < 0 ? socket_fd : 0;
	}
	rendezvous_send(client->requests.fd, message, sizeof(*message), socket_fd);
}

/* A client's frame must not pass for one from the network. */
static void dispatch_from_client(struct cm_frame *frame)
{
	frame->local = true;
	dispatch_to_client(frame);
}

/* Returns false if there was nothing to read. */
static bool serve_one(struct broker_client *client)
{
	struct broker_message message;
	int passed;

	if (rendezvous_receive(client->requests.fd, &message, sizeof(message), &passed))
		return false;
	if (message.request < BROKER_RELEASE)
		handle_call(client, &message, &passed);
	else if (message.request == BROKER_RELEASE)
		claim_release(client, message.id);
	else if (message.request == BROKER_RETURN_SOCKETS)
		udp_group_leave(client, message.address.gid, message.address.ifindex);
	else if (message.request == BROKER_FRAME)
		dispatch_from_client(&message.frame);
	else if (message.request == BROKER_LOCATE)
		dispatch_locate(client, &message.frame);
	else if (message.request == BROKER_PACKET_SOCKET)
		raw_port_join(client, message.id, &passed);
	else if (message.request == BROKER_DELAYED_ACK)
		take_delayed_ack(client, message.id, &passed);
	else
		set_teardown(client, message.id,
			     message.request == BROKER_SET_TEARDOWN ? &message.frame : NULL);
	if (passed >= 0)
		close(passed);
	return true;
}

static void serve(struct broker_watch *source, u32 events)
{
	struct broker_client *client = container_of(source, struct broker_client, requests);

	if (!serve_one(client) && events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
		remove_client(client);
}

void client_accept(struct broker_watch *listener, u32 events)
{
	int fd = rendezvous_accept(listener->fd, broker_scope, false);
	struct broker_client *client;

	(void)events;
	/*
	 * The listener stays readable until a client leaves and frees a descriptor, so do not spin.
	 */
	if (fd == -EMFILE || fd == -ENFILE)
		usleep(FULL_PAUSE_US);
	if (fd < 0)
		return;
	client = calloc(1, sizeof(*client));
	if (!client) {
		close(fd);
		return;
	}
	client->requests = (struct broker_watch){ fd, serve };
	client->deliveries = (struct broker_watch){ -1, deliver_backlog };
	memset(client->delayed_acks, -1, sizeof(client->delayed_acks));
	list_init(&client->backlog);
	client_count++;
	if (broker_watch(&client->requests, EPOLLIN | EPOLLRDHUP))
		remove_client(client);
}
