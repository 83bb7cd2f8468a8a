// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/views/metrics.h"

#include <inttypes.h>

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"

#define MAX_FINDING_SERIES 1000
#define BYTES_PER_WORD 4

static const struct {
	const char *name, *help;
} port_metrics[PMA_COUNTERS] = {
	[PMA_SYMBOL_ERRORS] = { "symbol_errors", "Minor link errors" },
	[PMA_LINK_RECOVERIES] = { "link_recoveries", "Times that the link recovered from errors" },
	[PMA_LINK_DOWNED] = { "link_downed", "Times that the link went down" },
	[PMA_RECEIVE_ERRORS] = { "receive_errors", "Packets received with an error" },
	[PMA_REMOTE_ERRORS] = { "remote_physical_errors", "Packets received marked as bad" },
	[PMA_RELAY_ERRORS] = { "switch_relay_errors", "Packets that could not be forwarded" },
	[PMA_TRANSMIT_DISCARDS] = { "transmit_discards", "Outbound packets dropped" },
	[PMA_TRANSMIT_CONSTRAINT_ERRORS] = { "transmit_constraint_errors",
					     "Outbound packets dropped by a partition" },
	[PMA_RECEIVE_CONSTRAINT_ERRORS] = { "receive_constraint_errors",
					    "Inbound packets dropped by a partition" },
	[PMA_INTEGRITY_ERRORS] = { "link_integrity_errors",
				   "Times that errors passed their threshold" },
	[PMA_BUFFER_OVERRUNS] = { "buffer_overruns", "Times that overruns passed their threshold" },
	[PMA_VL15_DROPPED] = { "vl15_dropped", "SMPs dropped for lack of room" },
	[PMA_TRANSMIT_WORDS] = { "transmit_bytes", "Bytes sent" },
	[PMA_RECEIVE_WORDS] = { "receive_bytes", "Bytes received" },
	[PMA_TRANSMIT_PACKETS] = { "transmit_packets", "Packets sent" },
	[PMA_RECEIVE_PACKETS] = { "receive_packets", "Packets received" },
	[PMA_TRANSMIT_WAIT] = { "transmit_wait_ticks", "Ticks in which data waited to be sent" },
};

/* A port whose counters were read, with its labels. */
struct metrics_port {
	const struct counters_reading *reading;
	char *labels;
};

const char *metrics_counter_name(u32 counter)
{
	return port_metrics[counter].name;
}

static void put_family(FILE *stream, const char *name, const char *help)
{
	fprintf(stream, "# HELP tussah_sm_%s %s.\n# TYPE tussah_sm_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

/* Leaves the braces open, so that the caller can add labels. */
static void begin_series(struct metrics_output output, const char *name)
{
	fprintf(output.stream, "tussah_sm_%s{manager=\"0x%016" PRIx64 "\"", name, output.port_guid);
}

void metrics_put_figure(struct metrics_output output, const char *name, const char *help,
			double value)
{
	put_family(output.stream, name, help);
	begin_series(output, name);
	fprintf(output.stream, "} %.15g\n", value);
}

void metrics_put_fabric(struct metrics_output output, const struct fabric *fabric)
{
	u32 degraded = 0;

	fabric_for_all_ports(port, fabric)
		degraded += fabric_link_is_degraded(port);
	metrics_put_figure(output, "switches", "Switches in the subnet", fabric->switch_count);
	metrics_put_figure(output, "host_ports", "Adapter and router ports in the subnet",
			   fabric_host_count(fabric));
	metrics_put_figure(output, "links", "Links that are up", fabric_link_count(fabric));
	metrics_put_figure(output, "degraded_links",
			   "Links slower or narrower than both ends allow", degraded);
}

void metrics_put_load(struct metrics_output output, const struct route_quality *quality)
{
	metrics_put_figure(output, "max_link_load", "Most host-to-host routes on one link",
			   quality->max_load);
	metrics_put_figure(output, "load_lower_bound", "The least that any routing could put there",
			   quality->load_bound);
}

static void append_label(struct string *labels, const char *name, const char *value)
{
	char *end;

	string_append(labels, ",%s=\"", name);
	end = strchr(labels->text, '\0');
	for (; *value && end < labels->text + sizeof(labels->text) - 8; value++) {
		if (*value == '"' || *value == '\\')
			*end++ = '\\';
		*end++ = *value;
	}
	memcpy(end, "\"", 2);
}

static struct string labels_of_port(u64 guid, u8 port, const char *node, const char *peer)
{
	struct string labels = string_format("guid=\"0x%016" PRIx64 "\",port=\"%u\"", guid, port);

	append_label(&labels, "node", string_or(node, ""));
	append_label(&labels, "peer", string_or(peer, ""));
	return labels;
}

/*
 * A saturated counter no longer changes, so its rate would be 0 however bad the link is. It is left
 * out, which shows as a gap in a graph.
 */
static void put_counter(FILE *stream, const struct metrics_port *ports, u32 count, u32 counter)
{
	bool words = counter == PMA_TRANSMIT_WORDS || counter == PMA_RECEIVE_WORDS;
	struct string name = string_format("port_%s_total", port_metrics[counter].name);

	put_family(stream, name.text, port_metrics[counter].help);
	array_for_each(port, ports, count)
		if ((port->reading->known & ~port->reading->saturated) >> counter & 1)
			fprintf(stream, "tussah_sm_%s{%s} %" PRIu64 "\n", name.text, port->labels,
				port->reading->values[counter] * (words ? BYTES_PER_WORD : 1));
}

static void put_saturated(FILE *stream, const struct metrics_port *ports, u32 count)
{
	put_family(stream, "port_saturated", "1 for each counter that has stopped at its top");
	array_for_each(port, ports, count)
		for (u32 counter = 0; counter < PMA_COUNTERS; counter++)
			if (port->reading->saturated >> counter & 1)
				fprintf(stream, "tussah_sm_port_saturated{%s,counter=\"%s\"} 1\n",
					port->labels, port_metrics[counter].name);
}

void metrics_put_counters(struct metrics_output output, const struct fabric *fabric,
			  const struct counters_sample *sample)
{
	struct metrics_port *ports = NULL;
	u32 count = 0, unread = 0;

	fabric_for_all_ports(port, fabric) {
		const struct counters_reading *reading = counters_of(sample, port);
		struct string labels;

		unread += !reading && counters_cover(port);
		if (!reading)
			continue;
		labels = labels_of_port(
			port->node->guid, port->number, fabric_node_description(port->node).text,
			port->peer ? fabric_node_description(port->peer->node).text : "");
		*MEMORY_APPEND(ports, count) =
			(struct metrics_port){ reading, memory_strdup(labels.text) };
	}
	metrics_put_figure(output, "counters_timestamp_seconds", "When the counters were read",
			   (double)sample->time_ms / 1000);
	metrics_put_figure(output, "unread_ports", "Linked ports whose counters were not read",
			   unread);
	for (u32 counter = 0; counter < PMA_COUNTERS; counter++)
		put_counter(output.stream, ports, count, counter);
	put_saturated(output.stream, ports, count);
	array_for_each(port, ports, count)
		free(port->labels);
	free(ports);
}

void metrics_put_findings(struct metrics_output output, const struct diag_result *result)
{
	struct key_map written = { 0 };

	put_family(output.stream, "findings", "Findings about the fabric");
	for (u32 severity = 0; severity < DIAG_SEVERITIES; severity++) {
		begin_series(output, "findings");
		fprintf(output.stream, ",severity=\"%s\"} %u\n", diag_severity_names[severity],
			result->counts[severity]);
	}
	put_family(output.stream, "finding", "1 for each of the worst findings");
	array_for_each(each, result->findings, min_u32(result->finding_count, MAX_FINDING_SERIES)) {
		struct string labels = labels_of_port(each->from.node_guid, each->from.port,
						      each->from.node, each->to.node);
		u64 key;

		append_label(&labels, "kind", diag_kind_names[each->kind]);
		append_label(&labels, "severity", diag_severity_names[each->severity]);
		/* Prometheus refuses a file that has one series twice. */
		key = key_map_hash(labels.text, strlen(labels.text));
		if (key_map_get(&written, key))
			continue;
		key_map_put(&written, key, each);
		begin_series(output, "finding");
		fprintf(output.stream, ",%s} 1\n", labels.text);
	}
	key_map_clear(&written);
}
