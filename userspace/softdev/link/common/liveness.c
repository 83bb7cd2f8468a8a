// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/common/liveness.h"

#include "userspace/softdev/link/common/slot.h"

#include <pthread.h>
#include <unistd.h>

#define SHORTEST_WAIT_NS 5000000
#define LONGEST_PING_WAIT_NS 200000000
/*
 * This is less than any ACK timeout. So if a ping was both sent and answered this recently, it went
 * after the packet that has now timed out.
 */
#define PROMPT_NS 200000000
/* After a slower answer, timeouts are excused for this long. */
#define RESUMED_NS 1000000000

static pthread_mutex_t pings_mutex = PTHREAD_MUTEX_INITIALIZER;

static struct ping {
	enum {
		PING_NONE,
		PING_UNSENT, /* the process has not accepted its earlier connections */
		PING_SENT,
		PING_ENDED,
		PING_ANSWERED_LATE
	} state;
	int fd; /* for PING_SENT */
	u64 began_at, checked_at;
} pings[SLOT_LIMIT];

/* A process that we cannot ping counts as dead. */
static void send_ping(struct ping *ping, u32 slot)
{
	int fd = slot_call(slot, SOFT_HELLO_PING);

	ping->fd = fd;
	ping->state = fd >= 0 ? PING_SENT : fd == -EAGAIN ? PING_UNSENT : PING_ENDED;
}

static void read_answer(struct ping *ping, u64 now)
{
	char answer;
	int error = rendezvous_receive(ping->fd, &answer, sizeof(answer), NULL);

	if (error == -EAGAIN)
		return;
	close(ping->fd);
	if (now - ping->began_at <= PROMPT_NS)
		ping->state = PING_ENDED;
	else /* If it has died, another process may have its slot by now. */
		ping->state = error ? PING_NONE : PING_ANSWERED_LATE;
}

static bool is_outdated(const struct ping *ping, u64 now)
{
	if (ping->state == PING_ANSWERED_LATE)
		return now - ping->checked_at > RESUMED_NS;
	return ping->state == PING_NONE ||
	       (ping->state == PING_ENDED &&
		now - ping->began_at > PROMPT_NS + 4 * SHORTEST_WAIT_NS);
}

static enum peer_liveness judge(struct ping *ping, u32 slot, u64 now, u64 *wait)
{
	bool may_check = now - ping->checked_at >= SHORTEST_WAIT_NS;

	if (is_outdated(ping, now)) {
		*ping = (struct ping){ PING_UNSENT, -1, now, 0 };
		may_check = true;
	}
	if (may_check && ping->state < PING_ENDED) {
		ping->checked_at = now;
		if (ping->state == PING_UNSENT)
			send_ping(ping, slot);
		else
			read_answer(ping, now);
	} else if (ping->state == PING_ANSWERED_LATE) {
		return PEER_HAS_RESUMED;
	} else if (may_check) {
		/* The caller has now had a round in which to read what came before the answer. */
		return PEER_HAS_HAD_TIME;
	}
	*wait = SHORTEST_WAIT_NS;
	if (ping->state < PING_ENDED)
		*wait += min_u64((now - ping->began_at) / 8, LONGEST_PING_WAIT_NS);
	return PEER_IS_STOPPED;
}

enum peer_liveness liveness_of(u32 slot, u64 *wait)
{
	enum peer_liveness verdict;

	if (slot < SLOT_FIRST || slot >= SLOT_LIMIT || slot == softdev.slot)
		return PEER_HAS_HAD_TIME;
	pthread_mutex_lock(&pings_mutex);
	verdict = judge(&pings[slot], slot, clock_ns(), wait);
	pthread_mutex_unlock(&pings_mutex);
	return verdict;
}

void liveness_answer(int passed)
{
	rendezvous_send(passed, "", 1, -1);
}

void liveness_close(void)
{
	for (u32 slot = SLOT_FIRST; slot < SLOT_LIMIT; slot++) {
		if (pings[slot].state == PING_SENT)
			close(pings[slot].fd);
		pings[slot].state = PING_NONE;
	}
}
