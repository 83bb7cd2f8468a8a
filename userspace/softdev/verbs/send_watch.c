// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/verbs/send_watch.h"

#include "core/wire/roce.h"

#include <inttypes.h>

struct send_watch {
	struct list link; /* on `unchecked` while it has requests to check */
	struct soft_qp *qp;
	u32 checked, recorded; /* the requests between these indexes wait for their check */
	struct watched_send {
		u32 crc;
		bool has_crc;
	} of_slot[];
};

/* One worker checks the requests of others, whose slots do not change until they are checked. */
static pthread_mutex_t watches_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list unchecked = LIST_EMPTY(unchecked);

static bool add_to_crc(const struct sge *sge, const void *pd, u32 *crc)
{
	struct memory_key *key = key_map_get(&soft_keys, KEY_INDEX(sge->lkey));
	u8 piece[8192];

	if (!key || key->kind != KEY_MR || key->key != sge->lkey || key->pd != pd ||
	    !memory_covers(key, sge->address, sge->length))
		return !sge->length;
	for (u32 done = 0, length; done < sge->length; done += length) {
		length = min_u32(sge->length - done, sizeof(piece));
		if (host_read_memory(key, sge->address - key->address + done, piece, length))
			return false;
		*crc = host_crc32(*crc, piece, length);
	}
	return true;
}

/* Returns false if the request has no buffer to send, or that cannot be read. */
static bool take_crc(const struct soft_qp *qp, const struct send_wqe *wqe, u32 *crc)
{
	*crc = 0;
	if (wqe->flags & WQE_INLINE || wqe_is_local(wqe) || wqe_is_rd_atomic(wqe))
		return false;
	for (u32 i = 0; i < wqe->num_sge; i++)
		if (!add_to_crc(&wqe->sges[i], qp->core.pd, crc))
			return false;
	return true;
}

static struct send_watch *new_watch(struct soft_qp *qp)
{
	struct send_watch *watch =
		malloc(sizeof(*watch) + (qp->core.sq.slot_mask + 1) * sizeof(*watch->of_slot));

	if (watch) {
		list_init(&watch->link);
		watch->qp = qp;
		watch->checked = watch->recorded = qp->core.sq.pulled;
	}
	return watch;
}

RARE void send_watch_posted(struct soft_qp *qp)
{
	struct send_watch *watch = qp->watch = qp->watch ?: new_watch(qp);

	if (!watch)
		return;
	pthread_mutex_lock(&watches_mutex);
	for (; watch->recorded != qp->sends_posted; watch->recorded++) {
		struct watched_send *send =
			&watch->of_slot[watch->recorded & qp->core.sq.slot_mask];

		send->has_crc = !qp->has_warned &&
				take_crc(qp, qp_send_slot(&qp->core, watch->recorded), &send->crc);
	}
	if (list_is_empty(&watch->link))
		list_append(&unchecked, &watch->link);
	pthread_mutex_unlock(&watches_mutex);
}

static void check_before(struct send_watch *watch, u32 end)
{
	struct soft_qp *qp = watch->qp;

	for (; (s32)(end - watch->checked) > 0; watch->checked++) {
		const struct watched_send *send =
			&watch->of_slot[watch->checked & qp->core.sq.slot_mask];
		const struct send_wqe *wqe = qp_send_slot(&qp->core, watch->checked);
		u32 crc;

		if (qp->has_warned || !send->has_crc || !take_crc(qp, wqe, &crc) ||
		    crc == send->crc)
			continue;
		qp->has_warned = true;
		explain("QP %#x: send wr_id %#" PRIx64 ": its buffer at %#" PRIx64
			" was changed before its completion was polled; an adapter may send the new bytes",
			qp->core.number, wqe->wr_id, wqe->sges[0].address);
	}
}

static void check_all(void)
{
	for (struct list *link; (link = list_pop(&unchecked));) {
		struct send_watch *watch = container_of(link, struct send_watch, link);

		check_before(watch, watch->recorded);
	}
}

RARE void send_watch_polled(const struct cq_entry *entry)
{
	struct send_watch *watch = entry->sender ? entry->sender->watch : NULL;

	pthread_mutex_lock(&watches_mutex);
	if (!entry->sender)
		check_all();
	if (watch)
		check_before(watch, entry->sends_done);
	/* An idle QP keeps no memory for this. */
	if (watch && watch->checked == watch->recorded)
		send_watch_end(entry->sender);
	pthread_mutex_unlock(&watches_mutex);
}

/* A packet from this very process is one of the watched messages, and no reply to it. */
RARE void send_watch_saw_packet(const struct soft_qp *qp, const struct packet *packet)
{
	u32 sender =
		packet->service == SERVICE_UD ? packet->source_qpn : qp->core.attributes.dest_qpn;

	if (packet->operation == PACKET_ACK)
		return;
	pthread_mutex_lock(&watches_mutex);
	if (SLOT_OF_QPN(sender) != softdev.slot || !key_map_get(&soft_qps, sender))
		check_all();
	else if (qp->watch)
		check_before(qp->watch, qp->watch->recorded);
	pthread_mutex_unlock(&watches_mutex);
}

/* The caller holds the engine's lock, or the mutex. */
void send_watch_end(struct soft_qp *qp)
{
	if (qp->watch)
		list_remove(&qp->watch->link);
	free(qp->watch);
	qp->watch = NULL;
}
