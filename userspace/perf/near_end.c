// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The near end, which the user started. It picks the tests and sizes, and measures them. */
#include "userspace/perf/commands.h"

#include <ctype.h>

#include "userspace/lib/softdev/devices.h"
#include "userspace/lib/util/memory.h"
#include "userspace/perf/control.h"
#include "userspace/perf/fail.h"
#include "userspace/perf/launch.h"
#include "userspace/perf/output.h"
#include "userspace/perf/format.h"

#define WARM_UP_SHARE 0.1
#define WARM_UP_MAX_SECONDS 0.1

static bool is_test_or_group(const char *name)
{
	for (size_t i = 0; i < TEST_COUNT; i++)
		if (list_holds(name, catalog[i].name) || list_holds(name, catalog[i].group))
			return true;
	return false;
}

void require_known_tests(const struct options *options)
{
	list_require(options->tests, "test", is_test_or_group);
}

/* A test that the user named must run. One that is only part of a named group may be left out. */
static bool is_named(const struct options *options, const struct perf_test *test)
{
	return list_holds(options->tests, test->name);
}

struct test_plan {
	const struct perf_test *tests[TEST_COUNT];
	size_t count;
	char transport[8];
	bool uses_verbs, needs_far_end;
};

static void check_options(const struct options *options, struct test_plan *plan)
{
	require_known_tests(options);
	SET_TEXT(plan->transport, options->transport ?: "RC");
	for (char *letter = plan->transport; *letter; letter++)
		*letter = toupper((unsigned char)*letter);
	if (!list_holds("RC,UC,UD", plan->transport))
		options_fail("--transport %s: expected RC, UC or UD", options->transport);
	if (options->rdma_cm && strcmp(plan->transport, "RC") != 0)
		options_fail("--rdma-cm connects only RC");
	if ((options->ssh || options->tcp_port) && !options->operand_count)
		options_fail("--ssh and --tcp-port need a HOST");
	if (options->ssh && options->tcp_port)
		options_fail("--tcp-port is a listener's; for ssh's, use --ssh 'ssh -p PORT'");
}

static struct test_plan make_plan(const struct options *options)
{
	struct test_plan plan = { 0 };

	check_options(options, &plan);
	for (const struct perf_test *test = catalog; test < catalog + TEST_COUNT; test++) {
		const char *unsupported = catalog_why_unsupported(test, plan.transport);

		if (is_named(options, test) && unsupported)
			options_fail("%s: %s", test->name, unsupported);
		if (unsupported ||
		    !(is_named(options, test) || list_holds(options->tests, test->group)))
			continue;
		plan.tests[plan.count++] = test;
		plan.uses_verbs |= test->driver == &verbs_driver;
		plan.needs_far_end |= test->operation != OPERATION_PING;
	}
	if (!plan.uses_verbs && (options->transport || options->device || options->far_device ||
				 options->gid_index >= 0 || options->rdma_cm))
		options_fail("%s uses no verbs device; --address picks its interface",
			     options->tests);
	return plan;
}

/* Returns how many messages were sent, including those of the warm-up. */
static u64 warm_up_and_measure(const struct options *options, const struct session *session,
			       struct row *row)
{
	static struct meter meter;
	const struct perf_test *test = session->test;
	double seconds = options->seconds ?: DEFAULT_SECONDS, warm_up = WARM_UP_SHARE * seconds;
	u64 sent = 0;

	/* If messages may be lost there is no warm-up, since its losses would count too. */
	if (!session->may_lose) {
		meter_start(&meter, options->iterations ? options->iterations / 10 + 1 : 0,
			    warm_up < WARM_UP_MAX_SECONDS ? warm_up : WARM_UP_MAX_SECONDS);
		test->driver->measure(&meter);
		sent = meter.messages;
	}
	meter_start(&meter, options->iterations, seconds);
	test->driver->measure(&meter);
	row->seconds = meter_seconds(&meter);
	row->cpu_percent = meter_cpu_percent(&meter);
	row->messages = meter.messages;
	meter_percentiles(&meter, test->latency && !strcmp(test->latency, LATENCY_HALF) ? 2 : 1,
			  row);
	return sent + meter.messages;
}

static void receive_totals(u64 sent, struct row *row)
{
	struct totals totals;

	control_send(&(struct control_message){ .type = MESSAGE_STOP, .totals.messages = sent });
	totals = control_receive(MESSAGE_DONE).totals;
	if (totals.messages > sent || sent - totals.messages > row->messages)
		fail("the far end counted %llu messages, but %llu were sent",
		     (unsigned long long)totals.messages, (unsigned long long)sent);
	row->far_cpu_percent = totals.cpu_percent;
	row->lost = sent - totals.messages;
	row->messages -= row->lost;
}

/* Returns NULL, or why this round is not supported. */
static const char *run_round(const struct options *options, struct session *session,
			     struct row *row)
{
	const struct perf_test *test = session->test;
	bool has_far_end = test->operation != OPERATION_PING;
	const char *unsupported;
	u64 sent;

	if (has_far_end)
		control_send(&(struct control_message){ .type = MESSAGE_BEGIN,
							.round = session->round });
	session->may_lose = false;
	unsupported = test->driver->open(session);
	if (unsupported)
		return unsupported;
	control_expect_traffic(test->driver->stall_hint);
	sent = warm_up_and_measure(options, session, row);
	control_expect_traffic(NULL);
	if (test->driver->finish)
		test->driver->finish();
	if (has_far_end)
		receive_totals(sent, row);
	test->driver->close();
	/* Where a latency is half a round trip, each way is a message. */
	if (test->latency && !strcmp(test->latency, LATENCY_HALF))
		row->messages *= 2;
	row_set_rates(row, row->messages, row->size, row->seconds);
	return NULL;
}

static struct result *add_result(struct run *run, const struct session *session)
{
	struct result *result = MEMORY_APPEND(run->results, run->result_count);

	SET_TEXT(result->test, session->test->name);
	SET_TEXT(result->transport, session->transport);
	SET_TEXT(result->latency, session->test->latency ?: "");
	result->verified = session->verified;
	result->depth = session->depth;
	result->device = session->facts;
	result->far_device = session->far_facts;
	return result;
}

static void sweep(const struct options *options, struct session *session, struct run *run)
{
	const struct perf_test *test = session->test;
	struct sizes sizes = options_sizes(options, test->smallest, test->largest);
	struct result *result = NULL;

	SET_TEXT(session->round.test, test->name);
	session->round.depth = test->depth > 1 && options->depth ? options->depth : test->depth;
	for (size_t i = 0; i < sizes.count; i++) {
		struct row row = row_new(session->round.size = sizes.list[i]);
		const char *unsupported = run_round(options, session, &row);

		if (!unsupported) {
			result = result ?: add_result(run, session);
			output_row(options, result, &row);
		} else if (result && !options->sizes.count) {
			return; /* the default sweep ends at the largest size that can be sent */
		} else if (!result && !is_named(options, test)) {
			message_print("%s is left out: %s", test->name, unsupported);
			return;
		} else {
			fail("%s of %s: %s", test->name, format_size(row.size).text, unsupported);
		}
	}
}

static struct hello make_hello(const struct options *options, const struct session *session,
			       bool uses_verbs)
{
	struct hello hello = { .protocol = PROTOCOL,
			       .timeout = session->timeout,
			       .uses_verbs = uses_verbs,
			       .is_child = !options->operand_count };
	const char *device = options->device ?: "";

	/* Another host picks its own port, since adapters' names differ. */
	if (!hello.is_child && soft_device_number(device) < 0)
		device = "";
	SET_TEXT(hello.device, options->far_device ?: device);
	SET_TEXT(hello.address, address_format(&session->local).text);
	SET_TEXT(hello.far_address, address_format(&session->far).text);
	return hello;
}

int near_end_main(const struct options *options)
{
	struct test_plan plan = make_plan(options);
	struct session session = {
		.is_near = true,
		.device = options->device,
		.gid_index = options->gid_index,
		.timeout = options->timeout ?: DEFAULT_TIMEOUT,
		.round = { .verify = options->verify, .rdma_cm = options->rdma_cm },
	};
	struct hello hello;
	struct run run;

	output_begin(options);
	launch_locate(options, &session);
	if (plan.uses_verbs)
		launch_with_device(&session, options);
	run = run_new();
	hello = make_hello(options, &session, plan.uses_verbs);
	hello.host = run.host;
	if (plan.needs_far_end)
		run.far_host = launch_far_end(options, &hello).host;
	meter_calibrate();
	SET_TEXT(session.round.transport, plan.transport);
	for (size_t i = 0; i < plan.count; i++) {
		session.test = plan.tests[i];
		sweep(options, &session, &run);
	}
	if (plan.needs_far_end)
		launch_finish();
	if (!run.result_count)
		fail("no test could run");
	return output_finish(options, &run);
}
