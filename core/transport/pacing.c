// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Three timers run, each 0 when it is off:
 *
 * retry_at   The ACK timeout that the program chose. It uses up one of its retries.
 * probe_at   Far sooner, from the measured round trip: resends one packet and costs no retry, so
 *            that a lost tail or a lost NAK does not stall the QP for the whole timeout.
 * resume_at  The wait that an RNR NAK asked for.
 *
 * The window grows and shrinks as TCP Reno's does, since UDP has no lossless fabric under it.
 */
#include "core/transport/pacing.h"

#include "core/transport/psn.h"

#define FIRST_WINDOW 32
#define MIN_THRESHOLD 4
#define MAX_PROBE_INTERVAL 1000000000u

/* In units of 10 us (IBA table 45). */
static const u32 rnr_waits[32] = {
	65536, 1,    2,	   3,	 4,    6,     8,     12,    16,	   24,	  32,
	48,    64,   96,   128,	 192,  256,   384,   512,   768,   1024,  1536,
	2048,  3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152,
};

void pacing_start(struct qp *qp)
{
	qp->requester.window = FIRST_WINDOW;
	qp->requester.threshold = ~0u;
}

u32 pacing_window(const struct qp *qp)
{
	return min_u32(qp->requester.window, qp->tuning.window);
}

u64 pacing_ack_timeout(const struct qp *qp)
{
	u64 timeout = (u64)4096 << qp->attributes.timeout;

	return timeout > qp->tuning.min_timeout ? timeout : qp->tuning.min_timeout;
}

static void start_timers(struct qp *qp, u64 now)
{
	struct requester *requester = &qp->requester;

	if (!qp->attributes.timeout)
		return;
	requester->retry_at = now + pacing_ack_timeout(qp);
	if (!qp->attributes.retry_count)
		return;
	/* One that has backed off stays so until a round trip has been measured again (Karn). */
	if (!requester->probe_interval)
		requester->probe_interval = (u32)min_u64(
			(u64)requester->round_trip * 3 + qp->tuning.min_probe, MAX_PROBE_INTERVAL);
	requester->probe_at = now + requester->probe_interval;
}

static void stop_timers(struct requester *requester)
{
	requester->retry_at = 0;
	requester->probe_at = 0;
}

void pacing_sent(struct qp *qp, u32 psn, bool fresh, u64 now)
{
	struct requester *requester = &qp->requester;

	if (!requester->retry_at)
		start_timers(qp, now);
	if (fresh && !requester->timed_at) {
		requester->timed_psn = psn;
		requester->timed_at = now;
	}
}

static void measure(struct requester *requester, u64 now)
{
	u32 sample;

	if (!requester->timed_at || !psn_before(requester->timed_psn, requester->unacked_psn))
		return;
	sample = (u32)min_u64(now - requester->timed_at, MAX_PROBE_INTERVAL);
	/* It rises faster than it falls: a needless probe costs more than a late one. */
	if (sample > requester->round_trip)
		requester->round_trip += (sample - requester->round_trip) / 2;
	else
		requester->round_trip -= (requester->round_trip - sample) / 8;
	requester->probe_interval = 0;
	requester->timed_at = 0;
}

static void grow(struct qp *qp, u32 count)
{
	struct requester *requester = &qp->requester;

	if (requester->window < requester->threshold) {
		requester->window = min_u32(requester->window + count, requester->threshold);
	} else {
		requester->growth += count;
		if (requester->growth >= requester->window) {
			requester->growth = 0;
			requester->window++;
		}
	}
	requester->window = pacing_window(qp);
}

void pacing_acknowledged(struct qp *qp, u32 count, u64 now)
{
	struct requester *requester = &qp->requester;

	measure(requester, now);
	grow(qp, count);
	requester->resume_at = 0;
	stop_timers(requester);
	if (requester->unacked_psn != requester->highest_psn)
		start_timers(qp, now);
}

void pacing_saw_loss(struct qp *qp)
{
	struct requester *requester = &qp->requester;
	u32 half = pacing_window(qp) / 2;

	requester->threshold = half > MIN_THRESHOLD ? half : MIN_THRESHOLD;
	requester->window = requester->threshold;
	requester->timed_at = 0;
}

void pacing_saw_silence(struct qp *qp, u64 now)
{
	struct requester *requester = &qp->requester;

	if (requester->window > 1)
		pacing_saw_loss(qp);
	requester->window = 1;
	requester->timed_at = 0;
	if (!requester->probe_at)
		return;
	requester->probe_interval = min_u32(requester->probe_interval * 2, MAX_PROBE_INTERVAL);
	requester->probe_at = now + requester->probe_interval;
}

void pacing_wait_for_receiver(struct qp *qp, u8 rnr_timer, u64 now)
{
	struct requester *requester = &qp->requester;

	stop_timers(requester);
	requester->resume_at = now + (u64)rnr_waits[rnr_timer] * 10000;
	requester->window = 1;
	requester->timed_at = 0;
}
