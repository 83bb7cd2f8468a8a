// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/report/metrics.h"

#include <inttypes.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/sa/sa.h"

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

static void put_figure(FILE *stream, const struct sm *sm, const char *name, const char *help,
		       double value)
{
	fprintf(stream, "# HELP tussah_sm_%s %s.\n# TYPE tussah_sm_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
	fprintf(stream, "tussah_sm_%s{manager=\"0x%016" PRIx64 "\"} %.15g\n", name, sm->port_guid,
		value);
}

static void put_fabric(FILE *stream, const struct sm *sm)
{
	const struct fabric *fabric = sm->fabric;
	u32 degraded = 0;

	fabric_for_all_ports(port, fabric)
		degraded += fabric_link_is_degraded(port);
	put_figure(stream, sm, "switches", "Switches in the subnet", fabric->switch_count);
	put_figure(stream, sm, "host_ports", "Adapter and router ports in the subnet",
		   fabric->end_count - fabric->switch_count);
	put_figure(stream, sm, "links", "Links that are up", fabric_link_count(fabric));
	put_figure(stream, sm, "degraded_links", "Links slower or narrower than both ends allow",
		   degraded);
	put_figure(stream, sm, "multicast_groups", "Multicast groups", sm->sa->group_count);
	put_figure(stream, sm, "max_link_load", "Most host-to-host routes on one link",
		   sm->routes->quality.max_load);
	put_figure(stream, sm, "load_lower_bound", "The least that any routing could put there",
		   sm->routes->quality.load_bound);
}

static void put_label(FILE *stream, const char *name, const char *value)
{
	fprintf(stream, ",%s=\"", name);
	for (; *value; value++) {
		if (*value == '"' || *value == '\\')
			fputc('\\', stream);
		fputc(*value, stream);
	}
	fputc('"', stream);
}

/* Leaves the braces open, so that the caller can add labels. */
static void put_port_labels(FILE *stream, const char *name, const char *suffix,
			    const struct fabric_port *port)
{
	fprintf(stream, "tussah_sm_port_%s%s{guid=\"0x%016" PRIx64 "\",port=\"%u\"", name, suffix,
		port->node->guid, port->number);
	put_label(stream, "node", fabric_node_description(port->node).text);
	put_label(stream, "peer", fabric_node_description(port->peer->node).text);
}

static void put_counter(FILE *stream, const struct fabric *fabric,
			const struct counters_sample *sample, u32 counter)
{
	u64 unit =
		counter == PMA_TRANSMIT_WORDS || counter == PMA_RECEIVE_WORDS ? BYTES_PER_WORD : 1;
	const char *name = port_metrics[counter].name;

	fprintf(stream,
		"# HELP tussah_sm_port_%s_total %s.\n# TYPE tussah_sm_port_%s_total counter\n",
		name, port_metrics[counter].help, name);
	fabric_for_all_ports(port, fabric) {
		const struct counters_reading *each = counters_of(sample, port);

		if (!port->peer || !each || !(each->known >> counter & 1))
			continue;
		put_port_labels(stream, name, "_total", port);
		fprintf(stream, "} %" PRIu64 "\n", each->values[counter] * unit);
	}
}

/* A saturated counter no longer changes, so its rate is 0 however bad the link is. */
static void put_saturated(FILE *stream, const struct fabric *fabric,
			  const struct counters_sample *sample)
{
	fputs("# HELP tussah_sm_port_counter_saturated 1 for each counter that has stopped at its top.\n"
	      "# TYPE tussah_sm_port_counter_saturated gauge\n",
	      stream);
	fabric_for_all_ports(port, fabric) {
		const struct counters_reading *each = port->peer ? counters_of(sample, port) : NULL;

		for (u32 counter = 0; each && counter < PMA_COUNTERS; counter++) {
			if (!(each->saturated >> counter & 1))
				continue;
			put_port_labels(stream, "counter_saturated", "", port);
			put_label(stream, "counter", port_metrics[counter].name);
			fputs("} 1\n", stream);
		}
	}
}

static void put_health(FILE *stream, const struct sm *sm, bool running)
{
	put_figure(stream, sm, "master", "1 if this subnet manager is the master",
		   running && sm->state == SM_MASTER);
	put_figure(stream, sm, "healthy",
		   "1 if tussah-sm status finds nothing wrong with this subnet manager",
		   running && sm_is_healthy(sm));
	/* A standby does not look at the subnet, so it does not know. */
	if (sm->state != SM_STANDBY)
		put_figure(stream, sm, "subnet_up",
			   "1 if this subnet manager keeps every linked port Active",
			   running && sm->report.complete);
}

void metrics_write_stopped(FILE *stream, const struct sm *sm)
{
	put_health(stream, sm, false);
}

void metrics_write(FILE *stream, const struct sm *sm, const struct counters_sample *sample)
{
	const struct sweep_report *report = &sm->report;

	put_health(stream, sm, true);
	put_figure(stream, sm, "sweeps_total", "Sweeps", (double)report->count);
	put_figure(stream, sm, "last_sweep_timestamp_seconds", "When the last sweep ended",
		   (double)report->ended);
	put_figure(stream, sm, "last_sweep_duration_seconds", "How long it took",
		   (double)report->duration_ms / 1000);
	put_figure(stream, sm, "last_sweep_smps", "SMPs that it sent", (double)report->smps);
	put_figure(stream, sm, "smps_total", "SMPs sent", (double)sm->smps.sent);
	put_figure(stream, sm, "smp_timeouts_total", "SMPs that got no answer in time",
		   (double)sm->smps.timeouts);
	put_figure(stream, sm, "queries_total", "SA requests answered", (double)sm->sa->answered);
	put_figure(stream, sm, "dropped_queries_total", "SA requests dropped in a flood",
		   (double)sm->sa->dropped);
	if (sm->fabric)
		put_fabric(stream, sm);
	for (u32 counter = 0; sample && counter < PMA_COUNTERS; counter++)
		put_counter(stream, sm->fabric, sample, counter);
	if (sample)
		put_saturated(stream, sm->fabric, sample);
}
