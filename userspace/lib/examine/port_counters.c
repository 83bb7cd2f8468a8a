// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Judges the counters at both ends of each cable, by their rates and by their totals. */
#include <inttypes.h>

#include "userspace/lib/examine/checks.h"

#define HOUR_MS 3600000.0
#define NO_LIMIT UINT32_MAX
/* A host's link goes down up to three times in a reboot: for the firmware, PXE and the driver. */
#define REBOOT_DOWNS 3
#define REBOOT_STEP_MS 15000 /* the least time from one of those to the next */
/* A port is congested if it waits for so many ticks a second, and for one in ten words it sends. */
#define CONGESTED_TICKS 10000
#define CONGESTED_SHARE 10

struct counter_rule {
	const char *name; /* as perfquery prints it */
	u8 counter, kind;
	u32 per_hour;		 /* a faster rise is a fault */
	u32 high, high_for_host; /* so is this total, between switches and on a host's link */
};

/*
 * 120 symbol errors an hour is the bit error rate of 10^-12 that IBA allows. The counters without
 * limits also rise on a sound fabric, or for a fault elsewhere, so they are advice until they
 * saturate. Reboots add to a host's link downs and discards, so those totals may be higher.
 */
static const struct counter_rule counter_rules[] = {
	{ "LinkDownedCounter", PMA_LINK_DOWNED, DIAG_LINK_FLAPS, 1, 50, 200 },
	{ "LinkErrorRecoveryCounter", PMA_LINK_RECOVERIES, DIAG_LINK_FLAPS, 1, 50, 50 },
	{ "SymbolErrorCounter", PMA_SYMBOL_ERRORS, DIAG_ERRORS, 120, 1000, 1000 },
	{ "PortRcvErrors", PMA_RECEIVE_ERRORS, DIAG_ERRORS, 10, 1000, 1000 },
	{ "LocalLinkIntegrityErrors", PMA_INTEGRITY_ERRORS, DIAG_ERRORS, 1, 10, 10 },
	{ "ExcessiveBufferOverrunErrors", PMA_BUFFER_OVERRUNS, DIAG_ERRORS, 1, 10, 10 },
	{ "PortRcvRemotePhysicalErrors", PMA_REMOTE_ERRORS, DIAG_ERRORS, NO_LIMIT, NO_LIMIT,
	  NO_LIMIT },
	{ "PortXmitDiscards", PMA_TRANSMIT_DISCARDS, DIAG_DISCARDS, 10, 1000, 10000 },
	{ "PortRcvSwitchRelayErrors", PMA_RELAY_ERRORS, DIAG_DISCARDS, NO_LIMIT, NO_LIMIT,
	  NO_LIMIT },
	{ "PortXmitConstraintErrors", PMA_TRANSMIT_CONSTRAINT_ERRORS, DIAG_DISCARDS, NO_LIMIT,
	  NO_LIMIT, NO_LIMIT },
	{ "PortRcvConstraintErrors", PMA_RECEIVE_CONSTRAINT_ERRORS, DIAG_DISCARDS, NO_LIMIT,
	  NO_LIMIT, NO_LIMIT },
	{ "VL15Dropped", PMA_VL15_DROPPED, DIAG_DISCARDS, NO_LIMIT, NO_LIMIT, NO_LIMIT },
};

struct counter_change {
	u64 total, rise;
	bool saturated;
};

/* What is too small for a finding of its own, over the whole fabric. */
struct minor_counts {
	struct minor_port {
		const struct fabric_port *port;
		const char *name;
		u64 value;
	} * ports;
	u32 count;
};

static struct counter_change change_of(const struct survey *survey, const struct fabric_port *port,
				       u32 counter)
{
	const struct counters_reading *now = counters_of(survey->counters, port);
	const struct counters_reading *before = counters_of(survey->earlier_counters, port);
	struct counter_change change = { 0 };

	if (!now || !(now->known >> counter & 1))
		return change;
	change.total = now->values[counter];
	change.saturated = now->saturated >> counter & 1;
	if (before && before->known >> counter & 1 && survey_interval_ms(survey))
		change.rise = counters_increase(before, now, counter);
	return change;
}

static struct string interval_text(const struct survey *survey)
{
	double seconds = (double)survey_interval_ms(survey) / 1000;

	return seconds < 120  ? string_format("%.3g s", seconds) :
	       seconds < 7200 ? string_format("%.0f minutes", seconds / 60) :
				string_format("%.0f hours", seconds / 3600);
}

static struct diag_finding *add_counter_finding(struct examination *e,
						const struct fabric_port *port, enum diag_kind kind,
						enum diag_severity severity)
{
	struct diag_finding *finding = finding_at(
		e, port, kind, severity, "The link between %s %s.", cable_text(port).text,
		kind == DIAG_LINK_FLAPS ? "goes down or retrains" :
		kind == DIAG_ERRORS	? "has errors" :
					  "drops packets");

	if (kind == DIAG_DISCARDS)
		finding_action(
			finding,
			"Look for a host that has stopped receiving, a credit loop, or a wrong MTU or P_Key.");
	else
		finding_action(
			finding,
			"Clean and reseat the cable at both ends. If that does not help, replace it.");
	return finding;
}

static void note_minor(struct minor_counts *minor, const struct fabric_port *port, const char *name,
		       u64 value)
{
	struct minor_port *last = minor->count ? &minor->ports[minor->count - 1] : NULL;

	if (!last || last->port != port)
		last = MEMORY_APPEND(minor->ports, minor->count);
	if (value > last->value)
		*last = (struct minor_port){ port, name, value };
}

/* Whether a host's link went down no more often than a reboot explains. */
static bool has_rebooted(const struct examination *e, const struct fabric_port *port)
{
	u64 downs = change_of(e->survey, port, PMA_LINK_DOWNED).rise;

	return !leads_to_switch(port) && downs && downs <= REBOOT_DOWNS &&
	       (downs - 1) * REBOOT_STEP_MS <= survey_interval_ms(e->survey);
}

/* A sound link has a symbol error now and then, so a single one gives no rate. */
static bool rises_fast(const struct survey *survey, const struct counter_rule *rule, u64 rise)
{
	u64 least = rule->counter == PMA_SYMBOL_ERRORS ? 2 : 1;

	return rise >= least && rule->per_hour != NO_LIMIT &&
	       (double)rise * HOUR_MS >= rule->per_hour * (double)survey_interval_ms(survey);
}

static void examine_cable_counters(struct examination *e, const struct fabric_port *port,
				   struct minor_counts *minor)
{
	bool of_host = !leads_to_switch(port), rebooted = has_rebooted(e, port), rising = false;
	bool stuck_at_limit = false;
	struct string evidence = { "" };
	struct diag_finding *finding;
	u32 kind = DIAG_KINDS;
	u64 rises = 0;

	for (const struct fabric_port *at = port; at; at = at == port ? port->peer : NULL) {
		array_for_each(rule, &*counter_rules, ARRAY_SIZE(counter_rules)) {
			struct counter_change change = change_of(e->survey, at, rule->counter);
			bool fast = !rebooted && rises_fast(e->survey, rule, change.rise);
			u32 high = of_host ? rule->high_for_host : rule->high;

			if (!fast && !change.saturated &&
			    (high == NO_LIMIT || change.total < high)) {
				if (change.total && examine_is_on_paths(e, at))
					note_minor(minor, at, rule->name, change.total);
				continue;
			}
			string_append(&evidence, "%s%s at %s ", *evidence.text ? " " : "",
				      rule->name, place_text(at).text);
			if (change.rise)
				string_append(&evidence, "rose by %" PRIu64 " in %s, and ",
					      change.rise, interval_text(e->survey).text);
			string_append(&evidence, "is %s%" PRIu64 ".",
				      change.saturated ? "saturated at " : "", change.total);
			/* What is rising now outranks an old total. */
			kind = fast && !rising ? rule->kind :
			       fast || !rising ? min_u32(kind, rule->kind) :
						 kind;
			rising |= fast;
			rises += fast ? change.rise : 0;
			stuck_at_limit |= change.saturated;
		}
	}
	if (kind != DIAG_KINDS) {
		finding = add_counter_finding(e, port, kind, DIAG_FAULT);
		finding->rising = rising;
		finding->weight = rises;
		finding_evidence(finding, "%s", evidence.text);
		if (!rising || stuck_at_limit)
			finding_action(
				finding,
				"To see whether it goes on, clear the counters with `perfquery -R`.");
	} else if (rebooted) {
		u64 downs = change_of(e->survey, port, PMA_LINK_DOWNED).rise;

		finding = finding_at(e, port, DIAG_LINK_FLAPS, DIAG_ADVICE,
				     "The link between %s went down.", cable_text(port).text);
		finding_evidence(finding, "LinkDownedCounter rose by %" PRIu64 " in %s.", downs,
				 interval_text(e->survey).text);
		finding_action(finding, "If the host did not reboot, reseat the cable.");
	}
}

static int compare_minor(const void *a, const void *b)
{
	const struct minor_port *x = a, *y = b;

	if (x->value != y->value)
		return x->value > y->value ? -1 : 1;
	if (x->port->node != y->port->node)
		return x->port->node->guid < y->port->node->guid ? -1 : 1;
	return x->port->number - y->port->number;
}

/* Adds one finding at the port with the highest value, to which the others are related. */
static struct diag_finding *report_minor(struct examination *e, struct minor_counts *minor,
					 enum diag_kind kind, const char *what)
{
	struct diag_finding *finding;

	qsort(minor->ports, minor->count, sizeof(*minor->ports), compare_minor);
	finding = finding_at(e, minor->ports->port, kind, DIAG_ADVICE, "%u port%s %s.",
			     minor->count, minor->count == 1 ? " has" : "s have", what);
	for (u32 i = 1; i < minor->count; i++)
		finding_relate(finding, minor->ports[i].port);
	return finding;
}

/* Congestion spreads back from its cause, so it is one finding. */
static void examine_congestion(struct examination *e)
{
	struct minor_counts waiting = { 0 };
	struct diag_finding *finding;

	fabric_for_all_ports(port, e->fabric) {
		u64 ticks = change_of(e->survey, port, PMA_TRANSMIT_WAIT).rise;
		u64 rate = ticks ? (u64)((double)ticks * 1000 /
					 (double)survey_interval_ms(e->survey)) :
				   0;

		if (rate >= CONGESTED_TICKS && examine_is_on_paths(e, port) &&
		    ticks >= change_of(e->survey, port, PMA_TRANSMIT_WORDS).rise / CONGESTED_SHARE)
			note_minor(&waiting, port, NULL, rate);
	}
	if (!waiting.count)
		return;
	finding = report_minor(e, &waiting, DIAG_CONGESTION, "had to wait to send");
	finding->rising = true;
	finding_evidence(finding,
			 "PortXmitWait rises fastest at %s, by %" PRIu64 " ticks a second.",
			 place_text(waiting.ports->port).text, waiting.ports->value);
	finding_action(
		finding,
		"Look at what receives from that port: a slow host, a slow link, or too many routes.");
	free(waiting.ports);
}

void examine_counters(struct examination *e)
{
	struct minor_counts minor = { 0 };
	struct diag_finding *finding;

	if (!e->survey->counters)
		return;
	fabric_for_all_ports(port, e->fabric) {
		if (fabric_port_leads_link(port))
			examine_cable_counters(e, port, &minor);
		if (examine_is_on_paths(e, port) &&
		    change_of(e->survey, port, PMA_TRANSMIT_WAIT).saturated)
			note_minor(&minor, port, "the saturated PortXmitWait",
				   change_of(e->survey, port, PMA_TRANSMIT_WAIT).total);
	}
	examine_congestion(e);
	if (!minor.count)
		return;
	finding =
		report_minor(e, &minor, DIAG_OLD_ERRORS, "counts that are old, small or harmless");
	finding_evidence(finding, "The highest is %s at %s, which is %" PRIu64 ".",
			 minor.ports->name, place_text(minor.ports->port).text, minor.ports->value);
	finding_action(finding, "Nothing needs doing unless they rise.");
	free(minor.ports);
}
