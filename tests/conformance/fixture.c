// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/conformance/fixture.h"

#include <dirent.h>
#include <poll.h>
#include <time.h>

struct end a, b;
int gid_index, retry_count = 7, rnr_retry = 7;

/* GID_INDEX may name another entry, such as one of RoCE v1. */
__attribute__((constructor)) static void use_default_gid(void)
{
	gid_index = (int)strtol(getenv("GID_INDEX") ?: "1", NULL, 10);
}

static struct ibv_context *open_device(void)
{
	struct ibv_device **list = REQUIRE(ibv_get_device_list(NULL)), **device = list;
	const char *name = getenv("DEVICE");
	struct ibv_context *context;

	while (name && *device && strcmp(ibv_get_device_name(*device), name) != 0)
		device++;
	assert_non_null(*device);
	context = REQUIRE(ibv_open_device(*device));
	ibv_free_device_list(list);
	return context;
}

void end_open(struct end *end)
{
	*end = (struct end){ .context = open_device(), .bytes = REQUIRE(calloc(1, BUFFER_SIZE)) };
	end->pd = REQUIRE(ibv_alloc_pd(end->context));
	end->channel = REQUIRE(ibv_create_comp_channel(end->context));
	end->cq = REQUIRE(ibv_create_cq(end->context, 4 * QUEUE_DEPTH, end, end->channel, 0));
	end->mr = REQUIRE(ibv_reg_mr(end->pd, end->bytes, BUFFER_SIZE, FULL_ACCESS));
}

void end_close(struct end *end)
{
	struct end closing = *end;

	*end = (struct end){ 0 };
	if (!closing.context)
		return;
	if (closing.qp)
		OK(ibv_destroy_qp(closing.qp));
	OK(ibv_dereg_mr(closing.mr));
	OK(ibv_destroy_cq(closing.cq));
	OK(ibv_destroy_comp_channel(closing.channel));
	OK(ibv_dealloc_pd(closing.pd));
	OK(ibv_close_device(closing.context));
	free(closing.bytes);
}

struct ibv_qp_init_attr qp_defaults(const struct end *end, enum ibv_qp_type type)
{
	return (struct ibv_qp_init_attr){
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 4, 4, 64 },
		.qp_type = type,
	};
}

struct card card_of(const struct end *end, const struct ibv_qp *qp)
{
	struct card card = { .address = (uintptr_t)end->bytes, .qpn = qp->qp_num };
	struct ibv_port_attr port;

	OK(ibv_query_port(end->context, 1, &port));
	card.lid = port.lid;
	card.rkey = end->mr->rkey;
	OK(ibv_query_gid(end->context, 1, port.lid ? 0 : gid_index, &card.gid));
	return card;
}

struct ibv_ah_attr address_of(union ibv_gid gid)
{
	return (struct ibv_ah_attr){
		.grh = { .dgid = gid, .sgid_index = gid_index, .hop_limit = 8 },
		.is_global = 1,
		.port_num = 1,
	};
}

static bool is_reliable(const struct ibv_qp *qp)
{
	return qp->qp_type != IBV_QPT_UD && qp->qp_type != IBV_QPT_UC;
}

void qp_receive_from(struct ibv_qp *qp, struct card peer)
{
	const int path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	bool datagram = qp->qp_type == IBV_QPT_UD;
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = FULL_ACCESS & ~IBV_ACCESS_MW_BIND,
		.ah_attr = address_of(peer.gid),
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer.qpn,
		.rq_psn = 0xfffff0,
		.max_dest_rd_atomic = 8,
		.min_rnr_timer = 8,
	};

	attr.ah_attr.dlid = peer.lid;
	attr.ah_attr.is_global = !peer.lid;
	OK(ibv_modify_qp(qp, &attr,
			 IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				 (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)));
	attr.qp_state = IBV_QPS_RTR;
	OK(ibv_modify_qp(
		qp, &attr,
		IBV_QP_STATE | (datagram ? 0 : path) |
			(is_reliable(qp) ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0)));
}

void qp_start_sending(struct ibv_qp *qp)
{
	const int retries =
		IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS,
		.sq_psn = 0xfffff0,
		.timeout = 14,
		.retry_cnt = retry_count,
		.rnr_retry = rnr_retry,
		.max_rd_atomic = 8,
	};

	OK(ibv_modify_qp(qp, &attr,
			 IBV_QP_STATE | IBV_QP_SQ_PSN | (is_reliable(qp) ? retries : 0)));
}

void qp_connect(struct ibv_qp *qp, struct card peer)
{
	qp_receive_from(qp, peer);
	qp_start_sending(qp);
}

void qp_move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state, .en_sqd_async_notify = 1 };

	OK(ibv_modify_qp(qp, &attr,
			 IBV_QP_STATE | (state == IBV_QPS_SQD ? IBV_QP_EN_SQD_ASYNC_NOTIFY : 0)));
}

enum ibv_qp_state qp_state(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	OK(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

void open_both(void)
{
	if (a.context)
		return;
	end_open(&a);
	end_open(&b);
	random_fill(1, a.bytes, BUFFER_SIZE);
}

void connect_both(enum ibv_qp_type type)
{
	open_both();
	for (int i = 0; i < 2; i++) {
		struct end *end = i ? &b : &a;
		struct ibv_qp_init_attr init = qp_defaults(end, type);

		if (!end->qp)
			end->qp = REQUIRE(ibv_create_qp(end->pd, &init));
	}
	qp_connect(a.qp, card_of(&b, b.qp));
	qp_connect(b.qp, card_of(&a, a.qp));
}

int close_both(void **state)
{
	(void)state;
	end_close(&a);
	end_close(&b);
	rnr_retry = 7;
	use_default_gid();
	return 0;
}

struct request request_for(const struct end *from, struct card to, enum ibv_wr_opcode opcode,
			   uint32_t offset, uint32_t length)
{
	struct request made = {
		.wr = { .wr_id = offset,
			.num_sge = 1,
			.opcode = opcode,
			.send_flags = IBV_SEND_SIGNALED },
		.sge = { (uintptr_t)from->bytes + offset, length, from->mr->lkey },
	};

	made.wr.wr.rdma.remote_addr = to.address + offset;
	if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		made.wr.wr.atomic.rkey = to.rkey;
	else
		made.wr.wr.rdma.rkey = to.rkey;
	return made;
}

struct request request(enum ibv_wr_opcode opcode, uint32_t offset, uint32_t length)
{
	return request_for(&a, card_of(&b, b.qp), opcode, offset, length);
}

int post(struct ibv_qp *qp, struct request made)
{
	struct ibv_send_wr *bad;

	if (!made.wr.sg_list)
		made.wr.sg_list = &made.sge;
	return ibv_post_send(qp, &made.wr, &bad);
}

int post_receive(const struct end *end, uint32_t offset, uint32_t length)
{
	struct ibv_sge sge = { (uintptr_t)end->bytes + offset, length, end->mr->lkey };
	struct ibv_recv_wr wr = { offset, NULL, &sge, 1 }, *bad;

	return end->qp->srq ? ibv_post_srq_recv(end->qp->srq, &wr, &bad) :
			      ibv_post_recv(end->qp, &wr, &bad);
}

int count_entries(const char *path)
{
	DIR *directory = REQUIRE(opendir(path));
	int count = 0;

	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

uint64_t now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000ull + time.tv_nsec / 1000000;
}

struct ibv_wc expect(struct ibv_cq *cq, enum ibv_wc_status status)
{
	uint64_t deadline = now_ms() + TIMEOUT_MS;
	struct ibv_wc wc = { 0 };
	int found;

	while (!(found = ibv_poll_cq(cq, 1, &wc)) && now_ms() < deadline)
		;
	assert_int_equal(found, 1);
	assert_string_equal(ibv_wc_status_str(wc.status), ibv_wc_status_str(status));
	return wc;
}

void expect_nothing(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	usleep(20000);
	assert_int_equal(ibv_poll_cq(cq, 1, &wc), 0);
}

bool is_readable(int fd, int milliseconds)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, milliseconds) == 1;
}

void expect_async(struct ibv_context *context, enum ibv_event_type type, const void *subject)
{
	struct ibv_async_event event;

	assert_true(is_readable(context->async_fd, TIMEOUT_MS));
	OK(ibv_get_async_event(context, &event));
	ibv_ack_async_event(&event);
	assert_string_equal(ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	if (subject)
		assert_ptr_equal(event.element.qp, subject);
}

void assert_zeros(const uint8_t *bytes, size_t length)
{
	assert_true(!length || (!bytes[0] && !memcmp(bytes, bytes + 1, length - 1)));
}

uint64_t thread_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000000000ull + used.tv_nsec;
}
