// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/survey/take.h"

#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/fabric/discovery.h"
#include "userspace/lib/survey/scan.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/memory.h"

#define SURVEY_GMP_WINDOW 32

const struct mad_sender_limits survey_smp_limits = {
	.window = 128, .target_window = 4, .timeout_ms = 200, .retries = 3
};

static void start_senders(struct survey_scan *scan)
{
	struct mad_sender_limits limits = survey_smp_limits;

	mad_sender_init(&scan->smps, scan->transport);
	memcpy(limits.m_keys, scan->options->m_keys, sizeof(limits.m_keys));
	limits.m_key_count = scan->options->m_key_count;
	mad_sender_set_limits(&scan->smps, &limits);

	mad_sender_init(&scan->gmps, scan->transport);
	limits = survey_smp_limits;
	limits.window = SURVEY_GMP_WINDOW;
	mad_sender_set_limits(&scan->gmps, &limits);
}

static void wait_for_discovery(void *scan, const u32 *pending)
{
	scan_wait(scan, pending);
}

/* What discovery warns of is also in its result, or in a port's `peer_error`. */
static void ignore_warning(void *scan, const char *sentence)
{
	(void)scan;
	(void)sentence;
}

static int discover_fabric(struct survey_scan *scan)
{
	const struct discovery_options options = { .sender = &scan->smps,
						   .m_key = scan->options->m_keys[0],
						   .full = true,
						   .wait = wait_for_discovery,
						   .warn = ignore_warning,
						   .context = scan };
	bool retry_soon = false;
	int error;

	scan->step = "finding the nodes";
	error = discovery_run(&options, &scan->survey->fabric, &retry_soon);
	if (error)
		return error;
	fabric_adopt_lids(scan->survey->fabric);
	scan->survey->parts |= SURVEY_PORT_INFO | SURVEY_PKEYS;
	return 0;
}

/* Returns when it started, on the transport's clock. */
static u64 sample_counters(struct survey_scan *scan, u64 scan_started_ms)
{
	struct survey *survey = scan->survey;
	u64 started_ms = scan->transport->now_ms(scan->transport);

	scan->step = "reading the counters";
	survey->earlier_counters = survey->counters;
	survey->counters = scan_counters(scan);
	/* The time of day may be set meanwhile, which must not change the rates. */
	survey->counters->time_ms = survey->time_ms + (started_ms - scan_started_ms);
	return started_ms;
}

static void run_step(struct survey_scan *scan, const char *name,
		     void (*step)(struct survey_scan *scan))
{
	scan->step = name;
	step(scan);
}

/* The LFTs come early, because they tell which nodes a MAD to a LID cannot reach. */
static void read_details(struct survey_scan *scan, u64 started_ms)
{
	const struct survey_scope *scope = &scan->options->scope;
	u64 sampled_ms = 0;
	bool changed;

	if (scope->managers || scope->partitions)
		run_step(scan, "asking the subnet managers", scan_managers);
	if (scope->routes)
		run_step(scan, "reading the routes", scan_lfts);
	if (scope->counters)
		sampled_ms = sample_counters(scan, started_ms);
	if (scope->partitions)
		run_step(scan, "reading the IPoIB groups", scan_groups);
	if (scope->firmware)
		run_step(scan, "reading the firmware versions", scan_firmware);
	scan->step = "looking for changes";
	changed = scan_recheck(scan, true);
	if (scope->counters && scope->interval_ms) {
		scan->step = "waiting for the second sample";
		scan_sleep(scan, sampled_ms + scope->interval_ms);
		sample_counters(scan, started_ms);
		scan->step = "looking for changes";
		if (!changed)
			scan_recheck(scan, false);
	}
	if (scope->counters)
		scan_report_unread_counters(scan);
}

static void report_failure(struct survey_scan *scan, int error)
{
	const char *cause = "our own port does not answer. It may be protected by an M_Key";

	if (scan->error)
		cause = "our own port has gone";
	else if (error == -ENOLINK)
		cause = "our own port has no link";
	else if (scan->options->m_key_count)
		cause = "our own port does not answer. The M_Key may be wrong";
	survey_make_unread(scan->survey, cause);
}

int survey_take(struct survey *survey, struct mad_transport *transport,
		const struct survey_options *options)
{
	struct survey_scan scan = { .survey = survey, .options = options, .transport = transport };
	u64 started_ms = transport->now_ms(transport);
	int error;

	*survey = (struct survey){ .time_ms = clock_read_ns(CLOCK_REALTIME) / 1000000 };
	start_senders(&scan);
	error = discover_fabric(&scan);
	if (!error)
		read_details(&scan, started_ms);
	if (scan.error)
		error = scan.error;
	if (error)
		report_failure(&scan, error);
	fabric_for_all_ports(port, survey->fabric)
		mad_put(port->info, PORT_INFO_M_KEY, 0);
	fabric_for_each_end(end, survey->fabric) {
		mad_put(end->sm_info, SM_INFO_KEY, 0);
		end->target.m_key = 0;
	}
	return error;
}
