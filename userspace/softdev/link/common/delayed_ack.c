// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/common/delayed_ack.h"

#include "userspace/softdev/link/common/broker_client.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct ack_holder {
	const struct link_ops *link; /* NULL if no ACK is delayed */
	struct link_envelope envelope;
	u32 length;
	u8 header[PACKET_MAX_HEADER];
	struct delayed_ack *shared; /* a copy for the broker, which we never read */
};

void delayed_ack_share(struct worker *worker)
{
	struct broker_message message = { .request = BROKER_DELAYED_ACK, .id = worker->index };
	const size_t size = sizeof(struct delayed_ack);
	int memory = rendezvous_sealed_memory("tussah-ack", size);
	void *shared = MAP_FAILED;

	if (memory < 0)
		return;
	if (!broker_post_fd(&message, memory))
		shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	close(memory);
	if (shared == MAP_FAILED)
		return;
	worker->ack_holder = alloc_cache_lines(sizeof(*worker->ack_holder));
	if (worker->ack_holder)
		worker->ack_holder->shared = shared;
	else
		munmap(shared, size);
}

void delayed_ack_forget(struct worker *worker)
{
	if (worker->ack_holder)
		munmap(worker->ack_holder->shared, sizeof(struct delayed_ack));
	free(worker->ack_holder);
	worker->ack_holder = NULL;
}

void delayed_ack_queue(struct worker *worker)
{
	struct ack_holder *holder = worker->ack_holder;
	const struct link_ops *link = holder ? holder->link : NULL;
	u32 length;
	u8 *frame;
	int error;

	if (!link)
		return;
	length = holder->length + ROCE_ICRC_SIZE;
	/* This may send what was queued before, and the broker must keep its copy through that. */
	error = link->reserve(worker, &holder->envelope, length, &frame);
	holder->link = NULL;
	if (error) {
		count(worker, COUNT_UNDELIVERABLE, 1);
		return;
	}
	memcpy(frame, holder->header, sizeof(holder->header));
	link->commit(worker, &holder->envelope, length);
}

/* We may be killed between any two stores, so the length is 0 while the other fields change. */
bool delayed_ack_hold(struct worker *worker, const struct link_ops *link,
		      const struct link_envelope *envelope, const struct packet *ack)
{
	struct ack_holder *holder = worker->ack_holder;
	struct delayed_ack *shared;

	if (!holder)
		return false;
	delayed_ack_queue(worker);
	holder->link = link;
	holder->envelope = *envelope;
	shared = holder->shared;
	atomic_store_explicit(&shared->length, 0, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	shared->path = envelope->path;
	holder->length = packet_encode(ack, holder->header);
	memcpy(shared->header, holder->header, sizeof(shared->header));
	atomic_store_explicit(&shared->length, holder->length, memory_order_release);
	return true;
}

void delayed_ack_saw_send(struct worker *worker)
{
	const struct ack_holder *holder = worker->ack_holder;

	if (holder && !holder->link)
		atomic_store_explicit(&holder->shared->length, 0, memory_order_relaxed);
}
