/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Two connected QPs, made through nothing but libibverbs. */
#ifndef TUSSAH_TESTS_CONFORMANCE_FIXTURE_H
#define TUSSAH_TESTS_CONFORMANCE_FIXTURE_H

#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_SIZE (1 << 20)
#define QUEUE_DEPTH 64
#define QKEY 0x1234
#define GRH_SIZE 40
#define TIMEOUT_MS 30000
#define FULL_ACCESS                                                                  \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND)

struct end {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint8_t *bytes;
};

/* What one end must know of the other. */
struct card {
	union ibv_gid gid;
	uint64_t address;
	uint32_t qpn, rkey;
	uint32_t lid;
};

extern struct end a, b;
/* The tests' own settings for the next connection; end_open() does not reset them. */
extern int gid_index, retry_count, rnr_retry;

/* cmocka's assertions do not tell the analyser that they end the test. */
#define REQUIRE(pointer)                          \
	({                                        \
		__auto_type required = (pointer); \
		assert_non_null(required);        \
		if (!required)                    \
			abort();                  \
		required;                         \
	})
#define OK(call) assert_int_equal(call, 0)

/* Creates everything but the QP. The device is $DEVICE, or else the first one. */
void end_open(struct end *end);
void end_close(struct end *end);
struct ibv_qp_init_attr qp_defaults(const struct end *end, enum ibv_qp_type type);
struct card card_of(const struct end *end, const struct ibv_qp *qp);
struct ibv_ah_attr address_of(union ibv_gid gid);
/* These take the QP from RESET to RTR, and to RTS. */
void qp_receive_from(struct ibv_qp *qp, struct card peer);
void qp_start_sending(struct ibv_qp *qp);
void qp_connect(struct ibv_qp *qp, struct card peer);
void qp_move(struct ibv_qp *qp, enum ibv_qp_state state);
enum ibv_qp_state qp_state(struct ibv_qp *qp);

/* Opens `a` and `b`. The memory of `a` is filled with random bytes, and that of `b` with zeros. */
void open_both(void);
/* Does the same, and connects their QPs, which it creates if they have none. */
void connect_both(enum ibv_qp_type type);
int close_both(void **state);

/* A signalled request between the same offsets of the two buffers, to be adjusted and posted. */
struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

struct request request_for(const struct end *from, struct card to, enum ibv_wr_opcode opcode,
			   uint32_t offset, uint32_t length);
/* Makes a request from `a` to `b`. */
struct request request(enum ibv_wr_opcode opcode, uint32_t offset, uint32_t length);
int post(struct ibv_qp *qp, struct request request);
int post_receive(const struct end *end, uint32_t offset, uint32_t length);

struct ibv_wc expect(struct ibv_cq *cq, enum ibv_wc_status status);
void expect_nothing(struct ibv_cq *cq);
void expect_async(struct ibv_context *context, enum ibv_event_type type, const void *subject);
bool is_readable(int fd, int milliseconds);
void assert_zeros(const uint8_t *bytes, size_t length);
/* Counts the entries of a directory. */
int count_entries(const char *path);
uint64_t now_ms(void);

uint64_t thread_cpu_ns(void);

#endif
