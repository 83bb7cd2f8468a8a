// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/between.h"

#include <inttypes.h>
#include <math.h>

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/nodeset.h"
#include "userspace/lib/views/metrics.h"

#define BITS_PER_WORD 32

/* The errors that a port counts for what it sends. It counts the others for what it receives. */
#define SENDER_ERRORS (1u << PMA_TRANSMIT_DISCARDS | 1u << PMA_TRANSMIT_CONSTRAINT_ERRORS)

struct hop_error {
	char counter[32];
	u64 total;
	s64 increase; /* -1 without an earlier sample */
	bool saturated;
};

/* One direction of a cable. What is unknown is -1 or NAN. */
struct path_hop {
	struct diag_place from, to;
	char link[16];
	s64 routes;
	double gbps, wait_ticks_per_second;
	bool counters_read;
	struct hop_error *errors;
	u32 error_count;
};

struct host_path {
	struct diag_place from, to;
	u16 lid;
	char *problem; /* why it does not arrive, or NULL */
	bool adaptive;
	struct path_hop *hops;
	u32 hop_count;
};

struct path_tracer {
	const struct survey *survey;
	struct diag_result whole; /* for the loads of all routes, not only of the two hosts' */
	struct host_paths paths;
};

static const struct field hop_error_fields[] = {
	FIELD_TEXT(hop_error, counter),
	FIELD_NUMBER(hop_error, total, INT64_MAX),
	FIELD_INTEGER(hop_error, increase),
	FIELD_FLAG(hop_error, saturated),
	{ 0 },
};

static const struct field hop_fields[] = {
	FIELD_OBJECT(path_hop, from, diag_place_fields),
	FIELD_OBJECT(path_hop, to, diag_place_fields),
	FIELD_TEXT(path_hop, link),
	FIELD_INTEGER(path_hop, routes),
	FIELD_REAL(path_hop, gbps),
	FIELD_REAL(path_hop, wait_ticks_per_second),
	FIELD_FLAG(path_hop, counters_read),
	FIELD_ARRAY(path_hop, errors, error_count, hop_error_fields),
	{ 0 },
};

static const struct field path_fields[] = {
	FIELD_OBJECT(host_path, from, diag_place_fields),
	FIELD_OBJECT(host_path, to, diag_place_fields),
	FIELD_NUMBER(host_path, lid, UINT16_MAX),
	FIELD_STRING(host_path, problem),
	FIELD_FLAG(host_path, adaptive),
	FIELD_ARRAY(host_path, hops, hop_count, hop_fields),
	{ 0 },
};

const struct field host_paths_fields[] = {
	FIELD_ARRAY(host_paths, paths, count, path_fields),
	{ 0 },
};

/* Returns how far a counter rose between the two samples, or -1 if that is unknown. */
static s64 increase_at(const struct survey *survey, const struct fabric_port *port, u32 counter)
{
	const struct counters_reading *now = counters_of(survey->counters, port),
				      *before = counters_of(survey->earlier_counters, port);

	if (!now || !before || !((now->known & before->known & ~now->saturated) >> counter & 1))
		return -1;
	return (s64)counters_increase(before, now, counter);
}

static double rate_at(const struct survey *survey, const struct fabric_port *port, u32 counter)
{
	s64 increase = increase_at(survey, port, counter);

	if (increase < 0 || !survey_interval_ms(survey))
		return NAN;
	return 1000 * (double)increase / (double)survey_interval_ms(survey);
}

static void add_hop_errors(struct path_hop *hop, const struct survey *survey,
			   const struct fabric_port *sender)
{
	for (u32 counter = 0; counter < PMA_TRANSMIT_WORDS; counter++) {
		const struct fabric_port *port =
			SENDER_ERRORS >> counter & 1 ? sender : sender->peer;
		const struct counters_reading *now = counters_of(survey->counters, port);
		struct hop_error *error;

		if (!now || !(now->known >> counter & 1) || !now->values[counter])
			continue;
		error = MEMORY_APPEND(hop->errors, hop->error_count);
		SET_TEXT(error->counter, metrics_counter_name(counter));
		error->total = now->values[counter];
		error->increase = increase_at(survey, port, counter);
		error->saturated = now->saturated >> counter & 1;
	}
}

static void add_hop(struct host_path *path, const struct path_tracer *tracer,
		    const struct fabric_port *port)
{
	const struct survey *survey = tracer->survey;
	struct path_hop *hop = MEMORY_APPEND(path->hops, path->hop_count);

	hop->from = diag_place_of(port);
	hop->to = diag_place_of(port->peer);
	SET_TEXT(hop->link, fabric_mode_name(fabric_port_mode(port)).text);
	hop->routes = diag_routes_on(&tracer->whole, port);
	hop->gbps = rate_at(survey, port, PMA_TRANSMIT_WORDS) * BITS_PER_WORD / 1e9;
	hop->wait_ticks_per_second = rate_at(survey, port, PMA_TRANSMIT_WAIT);
	hop->counters_read =
		counters_of(survey->counters, port) && counters_of(survey->counters, port->peer);
	add_hop_errors(hop, survey, port);
}

/* Moves `*port` to the port on which its peer sends the packet on. Returns why not, or NULL. */
static const char *forward(struct host_path *path, const struct survey *survey,
			   const struct fabric_port **port)
{
	const struct fabric_node *node = (*port)->peer->node;
	const struct survey_node *more = key_map_get(&survey->nodes, node->guid);
	u8 number;

	if (!fabric_is_switch(node))
		return "It ends at another host.";
	if (!survey->lfts || (more && more->lft_unread))
		return "The last switch's forwarding table is not known.";
	array_for_each(hop, path->hops, path->hop_count)
		if (hop->from.node_guid == node->guid)
			return "It goes round in a loop.";
	path->adaptive |= more && more->adaptive_routing == SURVEY_YES;
	number = survey->lfts[(size_t)path->lid * survey->fabric->switch_count + node->index];
	if (!number || number > node->port_count)
		return "The last switch has no route to this LID.";
	*port = &node->ports[number];
	return (*port)->peer ? NULL : "The last switch sends it to a port that leads nowhere.";
}

static void trace_path(struct path_tracer *tracer, const struct fabric_end_port *from,
		       const struct fabric_end_port *to)
{
	struct host_path *path = MEMORY_APPEND(tracer->paths.paths, tracer->paths.count);
	const struct fabric_port *port = from->port;
	const char *problem = !port->peer ? "The port has no link." :
			      !to->lid	  ? "The destination has no LID." :
					    NULL;

	path->from = diag_place_of(from->port);
	path->to = diag_place_of(to->port);
	path->lid = to->lid;
	while (!problem) {
		add_hop(path, tracer, port);
		if (fabric_port_state(port) != SMP_PORT_ACTIVE)
			problem = "The last link is not Active.";
		else if (port->peer == to->port)
			return;
		else
			problem = forward(path, tracer->survey, &port);
	}
	path->problem = memory_strdup(problem);
}

static int compare_adapters(const void *a, const void *b)
{
	const struct fabric_port *x = (*(struct fabric_end_port *const *)a)->port,
				 *y = (*(struct fabric_end_port *const *)b)->port;
	int order = nodeset_compare(fabric_node_description(x->node).text,
				    fabric_node_description(y->node).text);

	return order ? order : x->number - y->number;
}

static void report_broken_paths(struct diag_run *run, const struct host_paths *paths)
{
	struct diag_result *result = &run->result;

	array_for_each(path, paths->paths, paths->count) {
		struct diag_finding *finding;

		if (!path->problem || result->counts[DIAG_FAULT] || result->counts[DIAG_UNKNOWN])
			continue;
		finding =
			run->survey.lfts ?
				diag_add(result, DIAG_UNREACHABLE, DIAG_FAULT,
					 "The path from %s to %s does not arrive.", path->from.node,
					 path->to.node) :
				diag_add(
					result, DIAG_UNREAD, DIAG_UNKNOWN,
					"The path from %s to %s is unknown, because no routes were read.",
					path->from.node, path->to.node);
		finding->evidence = memory_strdup(path->problem);
		diag_sort(result);
	}
}

struct host_paths between_trace(struct diag_run *run)
{
	struct fabric_end_port **first = memory_dup(run->hosts, run->host_count * sizeof(void *));
	u32 first_count = run->first_host_ports, second_count = run->host_count - first_count;
	struct fabric_end_port **second = first + first_count;
	struct path_tracer tracer = {
		.survey = &run->survey,
		.whole = diag_examine(&(struct diag_request){ .survey = &run->survey,
							      .kinds = 1u << DIAG_UNREACHABLE }),
	};

	qsort(first, first_count, sizeof(void *), compare_adapters);
	qsort(second, second_count, sizeof(void *), compare_adapters);
	for (u32 i = 0; first_count && second_count && (i < first_count || i < second_count); i++) {
		trace_path(&tracer, first[i % first_count], second[i % second_count]);
		trace_path(&tracer, second[i % second_count], first[i % first_count]);
	}
	free(first);
	diag_result_free(&tracer.whole);
	report_broken_paths(run, &tracer.paths);
	return tracer.paths;
}

static struct string hop_errors_text(const struct path_hop *hop)
{
	struct string text = { "" };

	array_for_each(error, hop->errors, hop->error_count) {
		string_append(&text, "%s%s %" PRIu64, *text.text ? ", " : "", error->counter,
			      error->total);
		if (error->saturated)
			string_append(&text, " (saturated)");
		else if (error->increase > 0)
			string_append(&text, " (+%" PRId64 ")", error->increase);
	}
	if (!hop->counters_read)
		string_append(&text, *text.text ? ", others unknown" : "unknown");
	return string_format("%s", string_or(text.text, "none"));
}

static struct string hop_end_text(const struct diag_place *place)
{
	return string_format("%s port %u", fabric_distinct_name(place->node, place->node_guid).text,
			     place->port);
}

static struct string figure_text(double value, int decimals)
{
	return isnan(value) ? string_format("-") : string_format("%.*f", decimals, value);
}

static void print_path(const struct host_path *path)
{
	size_t width = 0;

	array_for_each(hop, path->hops, path->hop_count) {
		size_t from = strlen(hop_end_text(&hop->from).text),
		       to = strlen(hop_end_text(&hop->to).text);

		width = from > width ? from : width;
		width = to > width ? to : width;
	}
	width++;
	printf("From %s to %s (LID %u):\n  %-*s %-*s %-8s %7s %7s %10s  Errors\n",
	       hop_end_text(&path->from).text, hop_end_text(&path->to).text, path->lid, (int)width,
	       "Out of", (int)width, "Into", "Link", "Routes", "Gb/s", "Wait/s");
	array_for_each(hop, path->hops, path->hop_count)
		printf("  %-*s %-*s %-8s %7s %7s %10s  %s\n", (int)width,
		       hop_end_text(&hop->from).text, (int)width, hop_end_text(&hop->to).text,
		       hop->link, string_from_number(hop->routes, "-").text,
		       figure_text(hop->gbps, 2).text,
		       figure_text(hop->wait_ticks_per_second, 0).text, hop_errors_text(hop).text);
	if (path->problem)
		printf("  The path stops here. %s\n", path->problem);
	if (path->adaptive)
		puts("  Adaptive routing is on, so packets may also take other paths.");
	putchar('\n');
}

void between_print(const struct host_paths *paths)
{
	array_for_each(path, paths->paths, paths->count)
		print_path(path);
}
