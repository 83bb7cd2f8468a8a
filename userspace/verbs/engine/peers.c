// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/verbs/engine/peers.h"

#include "userspace/lib/soft/rendezvous.h"
#include "userspace/verbs/engine/capture.h"
#include "userspace/verbs/engine/explain.h"
#include "userspace/verbs/engine/ring.h"
#include "userspace/verbs/engine/schedule.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHARED_SIZE (2 * sizeof(struct ring))
#define RECEIVE_BATCH 64
#define FULL_PAUSE_NS 100000000
/* After this long a full ring loses packets, so that a stopped peer holds nobody up for ever. */
#define PATIENCE_NS 1000000000

enum record_flag {
	RECORD_HAS_PATH = 1 << 0,
	RECORD_SEALED = 1 << 1,
	RECORD_ASIDE = 1 << 2,
};

struct peer {
	struct watch socket;
	struct list link;
	struct list unflushed;
	struct ring *shared; /* NULL until it has greeted us */
	struct ring_writer out;
	struct ring_reader in;
	u32 slot, capture_id;
	u64 full_since;
};

static void accept_peers(struct watch *watch);

static struct watch listener = { -1, accept_peers };
static struct list peers = LIST_EMPTY(peers), strangers = LIST_EMPTY(strangers);
static struct list unflushed = LIST_EMPTY(unflushed);
/* Two that connect at once have two connections. Each sends on one, and reads both. */
static struct peer *by_slot[SLOT_LIMIT];
static struct task resumption;
static void (*on_death)(u32 slot);
static bool met_all, doorbell_taken;

static void forget(struct peer *peer)
{
	if (by_slot[peer->slot] == peer)
		by_slot[peer->slot] = NULL;
	if (peer->shared)
		munmap(peer->shared, SHARED_SIZE);
	engine_unwatch(&peer->socket);
	list_remove(&peer->link);
	list_remove(&peer->unflushed);
	free(peer);
}

static void deliver(const struct peer *peer, const struct record *record, u32 length)
{
	u32 flags = record->flags;
	struct arrival arrival = {
		.local = true,
		.slot = peer->slot,
		.sealed = flags & RECORD_SEALED,
		.capture_id = peer->capture_id,
		.frame = record->body,
		.length = length,
	};

	if (flags & RECORD_ASIDE) {
		device_deliver_aside(peer->slot, record->body, length);
		return;
	}
	if (flags & RECORD_HAS_PATH && length >= sizeof(*arrival.path)) {
		arrival.path = (const struct roce_path *)record->body;
		arrival.frame += sizeof(*arrival.path);
		arrival.length -= sizeof(*arrival.path);
	}
	link_receive(&arrival);
}

static bool drain(struct peer *peer)
{
	const struct record *record;
	u32 taken = 0, length;

	for (; taken < RECEIVE_BATCH && (record = ring_peek(&peer->in, &length)); taken++) {
		deliver(peer, record, length);
		ring_consume(&peer->in, length);
	}
	return taken;
}

bool peers_receive(void)
{
	bool any = false;

	list_for_each(link, &peers)
		any |= drain(container_of(link, struct peer, link));
	return any;
}

/* Closes `memory`. The one that connected writes the first ring. */
static bool share(struct peer *peer, int memory, u32 slot, bool connected)
{
	struct ring *rings = MAP_FAILED;
	struct stat file;

	if (slot < SLOT_LIMIT && !fstat(memory, &file) && file.st_size == SHARED_SIZE)
		rings = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	close(memory);
	if (rings == MAP_FAILED)
		return false;
	peer->shared = rings;
	peer->out.ring = &rings[!connected];
	peer->in.ring = &rings[connected];
	peer->slot = slot;
	list_remove(&peer->link);
	list_append(&peers, &peer->link);
	if (!by_slot[slot])
		by_slot[slot] = peer;
	return true;
}

/* Returns false if we are done with it. */
static bool hear_greeting(struct peer *peer)
{
	struct greeting greeting;
	int memory,
		error = rendezvous_receive(peer->socket.fd, &greeting, sizeof(greeting), &memory);
	uid_t caller;

	if (error || memory < 0)
		return error == -EAGAIN;
	rendezvous_peer(peer->socket.fd, &caller);
	peer->capture_id = greeting.capture_id;
	doorbell_taken = true;
	if (greeting.purpose == GREETING_PEER && caller == engine.user)
		return share(peer, memory, greeting.slot, false);
	if (greeting.purpose == GREETING_REPORT)
		device_write_report(memory);
	close(memory);
	return false;
}

static void read_socket(struct watch *watch)
{
	struct peer *peer = container_of(watch, struct peer, socket);
	char bell;
	u32 slot;
	int error;

	if (!peer->shared) {
		if (!hear_greeting(peer))
			forget(peer);
		return;
	}
	doorbell_taken = true;
	error = rendezvous_receive(watch->fd, &bell, sizeof(bell), NULL);
	if (!error || error == -EAGAIN)
		return;
	for (u32 i = 0; i < RING_SIZE / RING_LINE / RECEIVE_BATCH && drain(peer); i++)
		;
	slot = peer->slot;
	forget(peer);
	if (on_death)
		on_death(slot);
}

/* Takes over `fd`. */
static struct peer *new_peer(int fd)
{
	struct peer *peer = calloc(1, sizeof(*peer));

	if (!peer) {
		close(fd);
		return NULL;
	}
	peer->socket = (struct watch){ fd, read_socket };
	list_init(&peer->unflushed);
	list_append(&strangers, &peer->link);
	if (!engine_watch(&peer->socket))
		return peer;
	forget(peer);
	return NULL;
}

static void resume_listening(struct task *task)
{
	(void)task;
	engine_watch(&listener);
}

static void complain_once(const char *text)
{
	static const char *said;

	if (said != text)
		complain("%s", text);
	said = text;
}

static void accept_peers(struct watch *watch)
{
	for (u32 i = 0; i < SLOT_LIMIT; i++) {
		int fd = rendezvous_accept(watch->fd, true);
		struct peer *peer;

		if (fd == -EMFILE || fd == -ENFILE) {
			complain_once(
				"each peer process needs a file descriptor, and none is left");
			engine_ignore(watch);
			task_wake_by(&resumption, engine.now + FULL_PAUSE_NS);
		}
		if (fd < 0 && fd != -EACCES)
			return;
		peer = fd < 0 ? NULL : new_peer(fd);
		if (peer && !hear_greeting(peer))
			forget(peer);
	}
}

static struct peer *connect_to(u32 slot)
{
	struct greeting greeting = { GREETING_PEER, engine.slot, capture_id };
	int fd = rendezvous_connect(engine.user, slot), memory;
	struct peer *peer = fd < 0 ? NULL : new_peer(fd);

	if (!peer)
		return NULL;
	if (geteuid() != engine.user)
		complain_once(CHANGED_USER);
	memory = memfd_create("tussah", MFD_CLOEXEC);
	if (memory >= 0 && (ftruncate(memory, SHARED_SIZE) ||
			    rendezvous_send(fd, &greeting, sizeof(greeting), memory)))
		close(memory);
	else if (memory >= 0 && share(peer, memory, slot, true))
		return peer;
	forget(peer);
	return NULL;
}

bool peers_watch(u32 slot, void (*died)(u32 slot))
{
	on_death = died;
	return slot < SLOT_LIMIT && (by_slot[slot] || connect_to(slot));
}

void peers_meet_all(void (*visit)(u32 slot, void *context), void *context)
{
	/* Whoever starts to use multicast after us comes to us. */
	accept_peers(&listener);
	for (u32 slot = SLOT_FIRST; slot < SLOT_LIMIT; slot++)
		if ((by_slot[slot] || (!met_all && connect_to(slot))) && visit)
			visit(slot, context);
	met_all = true;
}

static u32 path_size(const struct envelope *envelope)
{
	return envelope->sealed || envelope->is_datagram ? sizeof(envelope->path) : 0;
}

int peers_reserve(const struct envelope *envelope, u32 length, u8 **frame)
{
	u32 slot = envelope->slot, skip = path_size(envelope);
	struct record *record;
	struct peer *peer;

	if (slot < SLOT_FIRST || slot >= SLOT_LIMIT)
		return -EHOSTUNREACH;
	peer = by_slot[slot] ? by_slot[slot] : connect_to(slot);
	if (!peer)
		return -EHOSTUNREACH;
	record = ring_reserve(&peer->out, skip + length);
	if (!record) {
		if (!peer->full_since)
			peer->full_since = engine.now;
		return engine.now - peer->full_since < PATIENCE_NS ? -EAGAIN : -EHOSTUNREACH;
	}
	peer->full_since = 0;
	record->flags = (skip ? RECORD_HAS_PATH : 0) | (envelope->sealed ? RECORD_SEALED : 0);
	if (skip)
		memcpy(record->body, &envelope->path, sizeof(envelope->path));
	*frame = record->body + skip;
	return 0;
}

void peers_commit(const struct envelope *envelope, u32 length)
{
	struct peer *peer = by_slot[envelope->slot];

	ring_commit(&peer->out, path_size(envelope) + length);
	if (list_is_empty(&peer->unflushed))
		list_append(&unflushed, &peer->unflushed);
}

int peers_send_aside(u32 slot, const void *head, u32 head_length, const void *rest, u32 rest_length)
{
	struct envelope envelope = { .slot = slot };
	u8 *body;
	int error = peers_reserve(&envelope, head_length + rest_length, &body);

	if (error)
		return error;
	container_of(body, struct record, body)->flags = RECORD_ASIDE;
	memcpy(body, head, head_length);
	if (rest_length)
		memcpy(body + head_length, rest, rest_length);
	peers_commit(&envelope, head_length + rest_length);
	return 0;
}

/*
 * The writer publishes and then reads `awake`; the reader clears `awake` and then looks for a
 * record. With a fence between each pair, at least one of them sees the other.
 */
void peers_flush(void)
{
	struct list *link;

	if (list_is_empty(&unflushed))
		return;
	atomic_thread_fence(memory_order_seq_cst);
	while ((link = list_pop(&unflushed))) {
		struct peer *peer = container_of(link, struct peer, unflushed);
		_Atomic u32 *awake = &peer->out.ring->awake;

		if (!atomic_load_explicit(awake, memory_order_relaxed) &&
		    !atomic_exchange(awake, 1))
			rendezvous_send(peer->socket.fd, "", 1, -1);
	}
}

bool peers_arm(void)
{
	u32 length;

	doorbell_taken = false;
	list_for_each(link, &peers)
		atomic_store_explicit(&container_of(link, struct peer, link)->in.ring->awake, 0,
				      memory_order_relaxed);
	atomic_thread_fence(memory_order_seq_cst);
	list_for_each(link, &peers)
		if (ring_peek(&container_of(link, struct peer, link)->in, &length))
			return false;
	return true;
}

bool peers_need_arming(void)
{
	return doorbell_taken;
}

int peers_open(void)
{
	engine.user = geteuid();
	if (!resumption.run && task_init(&resumption, resume_listening))
		return -ENOMEM;
	for (engine.slot = SLOT_FIRST; engine.slot < SLOT_LIMIT; engine.slot++) {
		int fd = rendezvous_listen(engine.user, engine.slot);

		if (fd == -EADDRINUSE)
			continue;
		if (fd < 0) {
			complain("cannot make a Unix socket: %s", strerror(-fd));
			return fd;
		}
		listener.fd = fd;
		return engine_watch(&listener);
	}
	complain("%d of this user's processes have the device open, which is the limit",
		 SLOT_LIMIT - SLOT_FIRST);
	return -EUSERS;
}

void peers_close(void)
{
	if (resumption.run)
		task_cancel(&resumption);
	engine_unwatch(&listener);
	list_for_each(link, &peers)
		forget(container_of(link, struct peer, link));
	list_for_each(link, &strangers)
		forget(container_of(link, struct peer, link));
	met_all = false;
}
