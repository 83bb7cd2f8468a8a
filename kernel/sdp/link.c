// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/sdp/link.h"

#include <linux/random.h>

#include "kernel/sdp/adapter.h"
#include "kernel/sdp/proc.h"
#include "kernel/sdp/pump.h"

/* With a registration, its invalidation and a keepalive. */
#define SEND_DEPTH (SDP_MAX_SENDS + SDP_MAX_READS + 3)
/* How long the disconnect request is repeated for a peer that does not answer. */
#define FAREWELL (10 * HZ)
#define MAX_REAPERS 8
#define PSN_MASK 0xffffff

static struct workqueue_struct *pumps, *reapers;

int sdp_links_init(void)
{
	pumps = alloc_workqueue("tussah_sdp", WQ_UNBOUND, 0);
	if (!pumps)
		return -ENOMEM;
	reapers = alloc_workqueue("tussah_sdp_reap", WQ_UNBOUND, MAX_REAPERS);
	if (reapers)
		return 0;
	destroy_workqueue(pumps);
	return -ENOMEM;
}

void sdp_links_exit(void)
{
	destroy_workqueue(reapers);
	destroy_workqueue(pumps);
}

void sdp_pump_later(struct sdp_link *link)
{
	queue_work(pumps, &link->pump);
}

void sdp_pump_at(struct sdp_link *link, u64 deadline)
{
	u64 now = sdp_now();

	/* A timer that comes early only sets the next. */
	if (deadline == SDP_NEVER ||
	    (deadline >= link->timer_due && delayed_work_pending(&link->timer)))
		return;
	link->timer_due = deadline;
	mod_delayed_work(pumps, &link->timer, nsecs_to_jiffies(deadline - min(now, deadline)) + 1);
}

static void run_pump(struct work_struct *work)
{
	struct sdp_link *link = container_of(work, struct sdp_link, pump);

	lock_sock(link->sk);
	sdp_pump(link->sk);
	release_sock(link->sk);
}

static void run_timer(struct work_struct *work)
{
	run_pump(&container_of(work, struct sdp_link, timer.work)->pump);
}

static void on_completion(struct ib_cq *cq, void *context)
{
	struct sdp_link *link = context;
	wait_queue_head_t *waiters = &sdp_sk(link->sk)->waiters;

	/* A program that is waiting polls for itself, which saves a switch of tasks. */
	if (wq_has_sleeper(waiters))
		wake_up(waiters);
	else
		sdp_pump_later(link);
}

static void release(struct kref *references)
{
	struct sdp_link *link = container_of(references, struct sdp_link, references);

	sock_put(link->sk);
	kfree(link);
}

void sdp_link_put(struct sdp_link *link)
{
	kref_put(&link->references, release);
}

static void free_posted(struct sdp_link *link, struct sdp_queue *queue,
			enum dma_data_direction direction)
{
	struct sdp_buffer *buffer;

	list_for_each_entry(buffer, &queue->buffers, node)
		ib_dma_unmap_single(link->device, buffer->dma, buffer->end, direction);
	sdp_queue_purge(queue);
}

static void destroy_queues(struct sdp_link *link)
{
	if (link->qp)
		ib_destroy_qp(link->qp);
	if (link->region)
		ib_dereg_mr(link->region);
	if (link->send_cq)
		ib_destroy_cq(link->send_cq);
	if (link->receive_cq)
		ib_destroy_cq(link->receive_cq);
	if (link->pd)
		ib_dealloc_pd(link->pd);
	free_posted(link, &link->sends, DMA_TO_DEVICE);
	free_posted(link, &link->receives, DMA_FROM_DEVICE);
	sdp_pages_release(&link->source, link->device);
	sdp_pages_release(&link->sink, link->device);
}

static void reap(struct work_struct *work)
{
	struct sdp_link *link = container_of(work, struct sdp_link, reaper.work);

	lock_sock(link->sk);
	link->reaping = true;
	release_sock(link->sk);
	cancel_delayed_work(&link->reaper);
	if (link->cm)
		ib_destroy_cm_id(link->cm);
	if (link->resolver)
		rdma_destroy_id(link->resolver);
	destroy_queues(link);
	cancel_delayed_work_sync(&link->timer);
	cancel_work_sync(&link->pump);
	sdp_adapter_leave(link);
	sdp_link_put(link);
}

void sdp_link_reap_now(struct sdp_link *link)
{
	if (!link->reaping)
		mod_delayed_work(reapers, &link->reaper, 0);
}

void sdp_link_end(struct sdp_link *link, int error)
{
	struct ib_qp_attr stop = { .qp_state = IB_QPS_ERR };
	bool told;

	if (link->ended)
		return;
	link->ended = true;
	/* From here on the adapter leaves a program's memory alone. */
	if (link->qp)
		ib_modify_qp(link->qp, &stop, IB_QP_STATE);
	told = link->cm && !ib_send_cm_dreq(link->cm, NULL, 0);
	queue_delayed_work(reapers, &link->reaper, told ? FAREWELL : 0);
	if (error && link->started)
		sdp_count(link->sk, error == -EPROTO ? SDP_COUNT_VIOLATIONS : SDP_COUNT_RESETS, 1);
	sdp_sock_ended(link->sk, error == -EPROTO ? -ECONNRESET : error);
}

int sdp_link_create(struct sock *sk)
{
	struct sdp_link *link = kzalloc(sizeof(*link), GFP_KERNEL_ACCOUNT);

	if (!link)
		return -ENOMEM;
	kref_init(&link->references);
	sock_hold(sk);
	link->sk = sk;
	link->first_psn = get_random_u32() & PSN_MASK;
	link->window = SDP_OPEN_POSTED;
	sdp_queue_init(&link->receives);
	sdp_queue_init(&link->sends);
	INIT_WORK(&link->pump, run_pump);
	INIT_DELAYED_WORK(&link->timer, run_timer);
	INIT_DELAYED_WORK(&link->reaper, reap);
	sdp_sk(sk)->link = link;
	return 0;
}

static int create_cq(struct sdp_link *link, u32 entries, struct ib_cq **result)
{
	struct ib_cq_init_attr attributes = {
		.cqe = entries,
		.comp_vector = raw_smp_processor_id() % max(link->device->num_comp_vectors, 1),
	};
	struct ib_cq *cq = ib_create_cq(link->device, on_completion, NULL, link, &attributes);

	if (!IS_ERR(cq))
		*result = cq;
	return PTR_ERR_OR_ZERO(cq);
}

static int create_qp(struct sdp_link *link)
{
	struct ib_qp_init_attr attributes = {
		.send_cq = link->send_cq,
		.recv_cq = link->receive_cq,
		.cap = { .max_send_wr = SEND_DEPTH,
			 .max_recv_wr = SDP_MAX_POSTED,
			 .max_send_sge = link->read_sges,
			 .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_qp *qp = ib_create_qp(link->pd, &attributes);

	if (!IS_ERR(qp))
		link->qp = qp;
	return PTR_ERR_OR_ZERO(qp);
}

int sdp_link_open(struct sdp_link *link, struct ib_device *device)
{
	int error = sdp_adapter_join(link, device);
	struct ib_pd *pd;

	if (error)
		return error;
	link->device = device;
	link->read_sges =
		clamp_t(u32, min_t(u32, device->attrs.max_sge_rd, device->attrs.max_send_sge), 1,
			SDP_MAX_SGES);
	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	link->pd = pd;
	error = create_cq(link, SEND_DEPTH, &link->send_cq);
	if (!error)
		error = create_cq(link, SDP_MAX_POSTED, &link->receive_cq);
	if (!error)
		error = create_qp(link);
	return error ?: ib_req_notify_cq(link->receive_cq, IB_CQ_NEXT_COMP);
}

int sdp_link_post(struct sdp_link *link, struct ib_send_wr *request, enum sdp_request kind)
{
	request->wr_id = kind;
	request->send_flags |= IB_SEND_SIGNALED;
	link->pending[kind]++;
	return ib_post_send(link->qp, request, NULL) ? -ECONNRESET : 0;
}
