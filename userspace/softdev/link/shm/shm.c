// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A peer is a worker of some process that has the device open, this process included. The first
 * frame for a peer connects to its process (link/common/slot.h), and sends a hello with a memfd.
 * The memfd holds two rings, one for each direction. The socket then has two jobs: a byte on it is
 * the doorbell that wakes a sleeping reader, and its closing tells us that the peer has died.
 *
 * This file owns every struct peer, with its socket and its mapping. When the socket closes, we
 * first deliver what is left in the ring, and then free the peer. A later frame for that endpoint
 * connects again.
 *
 * With --share, a peer may be another user's. It can write anything into the rings, and claim any
 * slot, much as a host can on a wire. So we read each field of a record once, take nothing but
 * packets from it, and never send on a connection that it has made.
 *
 * The worker's lock protects all of this within a process. Between processes there is no lock:
 * ring.h orders the records, and ring_doorbell() describes the handshake before a sleep.
 */
#include "userspace/softdev/link/shm/shm.h"

#include "userspace/softdev/base/log.h"
#include "userspace/softdev/link/common/capture.h"
#include "userspace/softdev/link/common/slot.h"
#include "userspace/softdev/link/shm/ring.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SHARED_SIZE (2 * sizeof(struct ring))
#define RECEIVE_BATCH 64
/* A record counts as one more of a batch for each time that it has this many bytes. */
#define BYTES_PER_WEIGHT 2048
/*
 * A reader that follows a stream too closely takes each cache line away from the writer. So it
 * pauses after a small batch.
 */
#define SMALL_BATCH 16
#define STREAM_PAUSE_POLLS 12
/* If a ring stays full for this long, its reader is taken to be stopped. */
#define FULL_RING_TIMEOUT_NS 1000000000

struct peer {
	struct fd_watch socket; /* closed once the peer has died */
	struct list link;
	struct list unflushed; /* on that list while it may need a doorbell */
	struct ring *shared;   /* the two rings */
	struct ring_writer out;
	struct ring_reader in;
	u32 endpoint, capture_id;
	u32 polls_to_skip;
	bool is_other_user;
	u64 full_since;
};

struct shm_link {
	struct list peers, unflushed;
	/* Within a round of shm_receive(): the peer, the record that it gave last, and their
	 * number. */
	struct peer *reading;
	struct record_shape given;
	u32 taken;
	struct roce_path path; /* of that record, copied so that the peer cannot change it */
	u32 callers_seen;
	bool doorbell_taken, standing_by;
	u8 local_errors[SLOT_LIMIT];
	/*
	 * The connection on which we send to each endpoint. Two peers that connect to each other at
	 * the same time get two connections. Each then sends on one, and reads both.
	 */
	struct peer *by_endpoint[ENDPOINT_LIMIT];
};

static void stop_sending_to(struct shm_link *shm, struct peer *peer)
{
	if (shm->by_endpoint[peer->endpoint] == peer)
		shm->by_endpoint[peer->endpoint] = NULL;
	watch_close(&peer->socket);
	list_remove(&peer->unflushed);
}

RARE static void remove_peer(struct shm_link *shm, struct peer *peer)
{
	stop_sending_to(shm, peer);
	munmap(peer->shared, SHARED_SIZE);
	list_remove(&peer->link);
	free(peer);
}

static bool give_record(struct shm_link *shm, struct peer *peer, struct link_arrival *arrival)
{
	struct record_shape *shape = &shm->given;
	const u8 *body = shm->taken < RECEIVE_BATCH ? ring_peek(&peer->in, shape) : NULL;

	if (body && shape->flags & RECORD_WRAP) {
		ring_consume(&peer->in, *shape);
		body = ring_peek(&peer->in, shape);
	}
	if (!body)
		return false;
	if (shape->flags & RECORD_STREAM)
		ring_prefetch_read(&peer->in);
	*arrival = (struct link_arrival){
		.frame = body,
		.length = shape->length,
		.slot = SLOT_OF_ENDPOINT(peer->endpoint),
		.capture_id = peer->capture_id,
		.device = shape->flags >> RECORD_DEVICE_SHIFT & RECORD_DEVICE_MASK,
		.form = shape->flags >> RECORD_FORM_SHIFT,
		.local = true,
		.has_icrc = shape->flags & RECORD_HAS_ICRC,
		.is_stream = shape->flags & RECORD_STREAM,
	};
	if (peer->is_other_user && arrival->form > FORM_BURST)
		arrival->form = FORM_REFUSED;
	if (shape->flags & RECORD_HAS_PATH && shape->length >= sizeof(shm->path)) {
		arrival->path = memcpy(&shm->path, body, sizeof(shm->path));
		arrival->frame += sizeof(shm->path);
		arrival->length -= sizeof(shm->path);
	}
	shm->reading = peer;
	shm->taken += 1 + shape->length / BYTES_PER_WEIGHT;
	return true;
}

bool shm_receive(struct worker *worker, bool polling, struct link_arrival *arrival)
{
	struct shm_link *shm = worker->shm;
	struct peer *peer = shm->reading;
	struct list *next = shm->peers.next;

	if (peer) {
		bool is_stream = shm->given.flags & RECORD_STREAM;

		ring_consume(&peer->in, shm->given);
		if (give_record(shm, peer, arrival))
			return true;
		peer->polls_to_skip =
			is_stream && shm->taken < SMALL_BATCH ? STREAM_PAUSE_POLLS : 0;
		shm->reading = NULL;
		shm->taken = 0;
		next = peer->link.next;
		if (peer->socket.fd < 0 && !ring_has_record(&peer->in))
			remove_peer(shm, peer);
	}
	while (next != &shm->peers) {
		peer = container_of(next, struct peer, link);
		next = next->next;
		if (polling && peer->polls_to_skip)
			peer->polls_to_skip--;
		else if (give_record(shm, peer, arrival))
			return true;
		else if (peer->socket.fd < 0)
			remove_peer(shm, peer);
	}
	return false;
}

static void read_socket(struct fd_watch *watch)
{
	struct shm_link *shm = watch->worker->shm;
	char bell;
	int error = rendezvous_receive(watch->fd, &bell, sizeof(bell), NULL);

	shm->doorbell_taken = true;
	if (error && error != -EAGAIN)
		stop_sending_to(shm, container_of(watch, struct peer, socket));
}

static struct ring *map_rings(int memory)
{
	if (rendezvous_is_sealed(memory, SHARED_SIZE))
		return mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	log_error_once("a peer was started under another release of tussah; restart the older one");
	errno = EPROTO;
	return MAP_FAILED;
}

/*
 * Takes ownership of both descriptors. The process that `connected` writes the first ring. On a
 * failure this sets errno and returns NULL.
 */
static struct peer *add_peer(struct worker *worker, int socket, int memory, u32 endpoint,
			     bool connected)
{
	struct shm_link *shm = worker->shm;
	struct ring *rings = map_rings(memory);
	struct peer *peer = rings == MAP_FAILED ? NULL : alloc_cache_lines(sizeof(*peer));
	uid_t user;

	close(memory);
	if (!peer) {
		if (rings != MAP_FAILED)
			munmap(rings, SHARED_SIZE);
		close(socket);
		return NULL;
	}
	*peer = (struct peer){
		.socket = { socket, read_socket, NULL },
		.shared = rings,
		.out.ring = &rings[!connected],
		.in.ring = &rings[connected],
		.endpoint = endpoint,
	};
	rendezvous_peer(socket, &user);
	peer->is_other_user = user != softdev.user;
	list_init(&peer->unflushed);
	list_append(&shm->peers, &peer->link);
	if (watch_add(worker, &peer->socket)) {
		remove_peer(shm, peer);
		return NULL;
	}
	/* A capture must show real packets. */
	atomic_store(&peer->in.ring->accepts_all_forms, !capture_id);
	if (shm->standing_by)
		atomic_store(&peer->in.ring->reader_state, RING_POLLING);
	if (!shm->by_endpoint[endpoint] && (connected || !peer->is_other_user))
		shm->by_endpoint[endpoint] = peer;
	shm->local_errors[SLOT_OF_ENDPOINT(endpoint)] = 0;
	return peer;
}

void shm_accept(struct worker *worker, int socket, int memory, const struct soft_hello *hello)
{
	struct peer *peer;

	/* The slot's last process may have died unnoticed, and replies must not go to its ring. */
	watch_run_ready(worker);
	peer = add_peer(worker, socket, memory, ENDPOINT(hello->slot, hello->from_worker), false);
	if (peer && !peer->is_other_user)
		peer->capture_id = hello->capture_id;
	worker->shm->doorbell_taken = true;
}

static int send_hello(const struct worker *worker, u32 endpoint, int socket)
{
	struct soft_hello hello = { SOFT_HELLO_PEER, softdev.slot, worker->index,
				    WORKER_OF_ENDPOINT(endpoint), capture_id };
	int memory = rendezvous_sealed_memory("tussah", SHARED_SIZE);
	int error = memory < 0 ? memory : rendezvous_send(socket, &hello, sizeof(hello), memory);

	if (!error)
		return memory;
	if (memory >= 0)
		close(memory);
	errno = -error;
	return -1;
}

RARE static struct peer *connect_to(struct worker *worker, u32 endpoint)
{
	u32 slot = SLOT_OF_ENDPOINT(endpoint);
	int socket = rendezvous_connect(softdev.scope, slot);
	int memory = socket < 0 ? -1 : send_hello(worker, endpoint, socket);
	struct peer *peer = memory < 0 ? NULL : add_peer(worker, socket, memory, endpoint, true);
	int error = socket < 0 ? -socket : errno;

	if (socket >= 0 && !rendezvous_is_member(softdev.scope))
		log_error_once(CHANGED_USER);
	if (socket >= 0 && memory < 0)
		close(socket);
	if (!peer)
		worker->shm->local_errors[slot] = slot_is_local_error(error) ? error : 0;
	return peer;
}

int shm_local_error(const struct worker *worker, u32 slot)
{
	if (slot == softdev.slot && slot_accept_error())
		return slot_accept_error();
	return slot < SLOT_LIMIT ? worker->shm->local_errors[slot] : 0;
}

/* A process that starts to use multicast connects to us, so we scan only after a connection. */
void shm_find_all(struct worker *worker, bool found[SLOT_LIMIT])
{
	struct shm_link *shm = worker->shm;
	bool must_scan = slot_had_callers(&shm->callers_seen);

	for (u32 slot = SLOT_FIRST; slot < SLOT_LIMIT; slot++)
		found[slot] = shm->by_endpoint[ENDPOINT(slot, 0)] ||
			      (must_scan && connect_to(worker, ENDPOINT(slot, 0)));
}

static u32 path_size(const struct link_envelope *envelope)
{
	return (envelope->has_icrc | envelope->has_path) ? sizeof(envelope->path) : 0;
}

int shm_reserve(struct worker *worker, const struct link_envelope *envelope, u32 length, u8 **frame)
{
	u32 endpoint = envelope->endpoint, skip = path_size(envelope);
	struct peer *peer;
	u8 *body;

	if (endpoint < ENDPOINT(SLOT_FIRST, 0) || endpoint >= ENDPOINT_LIMIT)
		return -EHOSTUNREACH;
	peer = worker->shm->by_endpoint[endpoint] ?: connect_to(worker, endpoint);
	if (!peer || (envelope->form > FORM_BURST && peer->is_other_user))
		return -EHOSTUNREACH;
	body = ring_reserve(&peer->out, skip + length);
	if (!body) {
		if (!peer->full_since)
			peer->full_since = worker->now;
		return -EAGAIN;
	}
	if (skip)
		memcpy(body, &envelope->path, sizeof(envelope->path));
	*frame = body + skip;
	return 0;
}

/* The doorbell is left to flush_doorbells(), so that one doorbell serves many records. */
void shm_commit(struct worker *worker, const struct link_envelope *envelope, u32 length)
{
	struct peer *peer = worker->shm->by_endpoint[envelope->endpoint];
	struct record_shape shape = {
		.length = path_size(envelope) + length,
		.flags = envelope->form << RECORD_FORM_SHIFT |
			 envelope->peer_device << RECORD_DEVICE_SHIFT |
			 (path_size(envelope) ? RECORD_HAS_PATH : 0) |
			 (envelope->has_icrc ? RECORD_HAS_ICRC : 0) |
			 ((envelope->is_ack | envelope->is_stream) && length < RING_LINE ?
				  RECORD_HALF_LINE :
				  0) |
			 (envelope->is_stream ? RECORD_STREAM : 0),
	};

	ring_commit(&peer->out, shape);
	peer->full_since = 0;
	if (envelope->is_stream)
		ring_prefetch_write(&peer->out, shape);
	atomic_signal_fence(memory_order_seq_cst);
	if (atomic_load_explicit(&peer->out.ring->reader_state, memory_order_relaxed) !=
		    RING_POLLING &&
	    list_is_empty(&peer->unflushed)) {
		list_append(&worker->shm->unflushed, &peer->unflushed);
		worker->has_output = true;
	}
}

bool shm_is_stalled(const struct worker *worker, u32 endpoint)
{
	const struct peer *peer =
		endpoint < ENDPOINT_LIMIT ? worker->shm->by_endpoint[endpoint] : NULL;

	return peer && peer->full_since && worker->now - peer->full_since >= FULL_RING_TIMEOUT_NS;
}

bool shm_accepts_all_forms(const struct worker *worker, u32 endpoint)
{
	const struct peer *peer =
		endpoint < ENDPOINT_LIMIT ? worker->shm->by_endpoint[endpoint] : NULL;

	return peer &&
	       atomic_load_explicit(&peer->out.ring->accepts_all_forms, memory_order_relaxed);
}

/*
 * The writer publishes a record and then reads reader_state. The reader sets that to RING_ASLEEP
 * and then looks for a record. With a fence between the two steps on each side, at least one side
 * sees the other's write, so no record is left waiting.
 */
static void ring_doorbell(struct peer *peer)
{
	_Atomic u32 *reader_state = &peer->out.ring->reader_state;
	u32 asleep = RING_ASLEEP;

	atomic_thread_fence(memory_order_seq_cst);
	if (atomic_load_explicit(reader_state, memory_order_relaxed) == RING_ASLEEP &&
	    atomic_compare_exchange_strong(reader_state, &asleep, RING_AWAKE))
		rendezvous_send(peer->socket.fd, "", 1, -1);
}

static void flush_doorbells(struct worker *worker)
{
	for (struct list *link; (link = list_pop(&worker->shm->unflushed));)
		ring_doorbell(container_of(link, struct peer, unflushed));
}

static void set_reader_state(struct shm_link *shm, enum ring_reader_state reader_state)
{
	shm->standing_by = reader_state == RING_POLLING;
	list_for_each(link, &shm->peers)
		atomic_store_explicit(&container_of(link, struct peer, link)->in.ring->reader_state,
				      reader_state, memory_order_relaxed);
}

void shm_stand_by(struct worker *worker)
{
	set_reader_state(worker->shm, RING_POLLING);
}

bool shm_arm(struct worker *worker)
{
	struct shm_link *shm = worker->shm;

	shm->doorbell_taken = false;
	set_reader_state(shm, RING_ASLEEP);
	atomic_thread_fence(memory_order_seq_cst);
	list_for_each(link, &shm->peers) {
		struct record_shape shape;

		if (ring_peek(&container_of(link, struct peer, link)->in, &shape))
			return false;
	}
	return true;
}

bool shm_needs_arming(const struct worker *worker)
{
	return worker->shm->doorbell_taken;
}

static int open_shm(struct worker *worker)
{
	worker->shm = calloc(1, sizeof(*worker->shm));
	if (!worker->shm)
		return -ENOMEM;
	list_init(&worker->shm->peers);
	list_init(&worker->shm->unflushed);
	return 0;
}

static void close_shm(struct worker *worker)
{
	if (!worker->shm)
		return;
	list_for_each(link, &worker->shm->peers)
		remove_peer(worker->shm, container_of(link, struct peer, link));
	free(worker->shm);
	worker->shm = NULL;
}

const struct link_ops shm_link = {
	open_shm, close_shm, shm_reserve, shm_commit, flush_doorbells, shm_receive, NULL,
};
