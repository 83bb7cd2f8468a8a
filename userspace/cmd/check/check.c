// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah check`: chooses what to test, and reports the findings. docs/check.md describes them. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "userspace/cmd/check/baseline.h"
#include "userspace/cmd/check/diagnose.h"
#include "userspace/cmd/check/error_counters.h"
#include "userspace/cmd/check/options.h"
#include "userspace/lib/host/snapshot.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/roce/roce.h"

#define EXIT_UNTESTED 3

struct check_report {
	const char *result;	       /* "pass", "fail" or "untested" */
	struct traffic_target *tested; /* the ports on which the traffic test ran */
	size_t tested_count;
	struct check_links links;
	struct subnet_views subnets;
	struct roce_host roce;
	bool has_rails; /* the host has several active ports, whichever --device selects */
	struct findings findings;
};

static const struct field tested_fields[] = {
	FIELD_STRING(traffic_target, device),
	FIELD_INTEGER(traffic_target, port),
	{ 0 },
};

static const struct field report_fields[] = {
	FIELD_STRING(check_report, result),
	FIELD_ARRAY(check_report, tested, tested_count, tested_fields),
	FIELD_ARRAY(check_report, findings.items, findings.count, finding_fields,
		    .key = "findings"),
	FIELD_NUMBER(check_report, links.count, INT64_MAX, .key = "ports"),
	FIELD_NUMBER(check_report, links.active_count, INT64_MAX, .key = "active_ports"),
	{ 0 },
};

static bool is_selected(const struct check_options *options, const char *device)
{
	return !options->device || !strcmp(options->device, device);
}

/* Rails may be separate networks, so with several each port is paired with the peer's namesake. */
static void check_with_peer(struct check_report *report, const struct check_options *options,
			    const struct traffic_target *target)
{
	struct string namesake = string_format("%s:%d", target->device, target->port);
	struct check_peer peer = options->peer;

	if (!peer.device && report->has_rails)
		peer.device = namesake.text;
	peer_check(&report->findings, target, &peer, options->seconds);
}

/* Returns whether the test ran. */
static bool check_traffic(struct check_report *report, const struct check_options *options,
			  struct traffic_target target)
{
	struct findings *findings = &report->findings;

	if (options->no_traffic)
		return false;
	target.use_cm = options->use_cm;
	traffic_check(findings, &target, options->seconds);
	if (findings->items[findings->count - 1].status == FINDING_SKIP)
		return false;
	*MEMORY_APPEND(report->tested, report->tested_count) = target;
	if (options->peer.host)
		check_with_peer(report, options, &target);
	return true;
}

static void check_roce(const struct finding_subject *subject, const struct roce_port *roce)
{
	bool is_known = roce->link_count;

	array_for_each(link, roce->links, roce->link_count)
		is_known &= link->dcbx != ROCE_DCBX_UNKNOWN;
	if (!roce_judge(roce, subject->findings))
		finding_add(subject, "roce", is_known ? FINDING_OK : FINDING_SKIP, "%s",
			    is_known ? "its settings agree" :
				       "its PFC and DSCP settings cannot be read");
}

static void check_port(struct check_report *report, const struct check_options *options,
		       const struct host_device *device, const struct host_port *port)
{
	struct traffic_target target = {
		.device = device->name,
		.port = port->number,
		.interface = port->interface_count ? port->interfaces[0].name : "",
	};
	struct finding_subject subject =
		finding_subject_port(&report->findings, device->name, port->number);
	const struct roce_port *roce = roce_find_port(&report->roce, device->name, port->number);
	struct error_readings errors;

	diagnose_port(&subject, port, subnet_find(&report->subnets, device->name, port->number));
	if (roce && host_port_is_active(port))
		check_roce(&subject, roce);
	if (!host_port_is_active(port) || options->no_traffic)
		return;
	errors = error_counters_read(device, port);
	if (check_traffic(report, options, target))
		error_counters_judge(&subject, &errors);
	else
		error_counters_free(&errors);
}

static void check_device(struct check_report *report, const struct check_options *options,
			 const struct host_device *device)
{
	if (device->smi)
		diagnose_smi(&report->findings, device);
	else
		array_for_each(port, device->ports, device->port_count)
			check_port(report, options, device, port);
}

static bool has_several_active_ports(const struct host_info *host)
{
	size_t count = 0;

	array_for_each(device, host->devices, host->device_count)
		array_for_each(port, device->ports, device->port_count)
			count += !device->smi && host_port_is_active(port);
	return count > 1;
}

/* Reads what no file holds. */
static void query_ports(struct check_report *report, const struct check_options *options,
			const struct host_info *host)
{
	if (!options->from) {
		report->subnets = subnet_query_all(host, options->device);
		roce_read(&report->roce, host);
		return;
	}
	snapshot_get("subnet", subnet_views_fields, &report->subnets);
	snapshot_get("roce", roce_host_fields, &report->roce);
	if (report->subnets.port_count > SNAPSHOT_MAX_PORTS ||
	    report->roce.port_count > SNAPSHOT_MAX_PORTS)
		message_exit(EXIT_FAILURE, "%s: it is over the limit of %d ports", options->from,
			     SNAPSHOT_MAX_PORTS);
	array_for_each(port, report->roce.ports, report->roce.port_count)
		if (port->link_count > SNAPSHOT_MAX_BOND_MEMBERS)
			message_exit(EXIT_FAILURE, "%s: a bond is over the limit of %d members",
				     options->from, SNAPSHOT_MAX_BOND_MEMBERS);
}

static void check_hardware(struct check_report *report, const struct check_options *options,
			   struct host_info *host)
{
	host_read_memlocks(host);
	host_read_ulps(host);
	query_ports(report, options, host);
	report->has_rails = has_several_active_ports(host);
	array_for_each(adapter, host->adapters, host->adapter_count)
		if (is_selected(options, string_or(adapter->device, adapter->bond_device))) {
			diagnose_adapter(&report->findings, adapter);
			diagnose_interrupts(&report->findings, adapter);
		}
	array_for_each(device, host->devices, host->device_count)
		if (is_selected(options, device->name))
			check_device(report, options, device);
	diagnose_ulps(&report->findings, host);
	array_for_each(limit, host->memlocks, host->memlock_count)
		diagnose_memlock(&report->findings, limit);
}

/* The report borrows the names in `host`. */
static void check_host(struct check_report *report, const struct check_options *options,
		       struct host_info *host)
{
	const struct traffic_target software = { SOFT_DEVICE, .port = 1, .interface = "lo" };
	struct finding_subject subject = finding_subject(&report->findings, "host");

	host_read_adapters(host);
	host_read_devices(host);
	if (!options->device && !host->adapter_count && !host->device_count) {
		finding_add(&subject, "adapter", FINDING_SKIP, "there is no RDMA adapter");
		check_traffic(report, options, software);
	} else if (!options->device || host_find_device(host, options->device)) {
		check_hardware(report, options, host);
	} else if (is_selected(options, SOFT_DEVICE)) {
		check_traffic(report, options, software);
	} else {
		finding_fix(finding_add(&subject, "adapter", FINDING_FAIL, "there is no device %s",
					options->device),
			    "`tussah status` lists the devices");
	}
}

/* Returns whether there is a baseline. One that cannot be read is a failure. */
static bool check_baseline(struct check_report *report, const struct check_options *options,
			   const struct host_info *host)
{
	struct finding_subject subject = finding_subject(&report->findings, "host");
	struct host_baseline baseline = { 0 };
	struct text text;
	int error = options->baseline ? text_open(&text, options->baseline, BASELINE_MAX_BYTES) :
					sysfs_open(&text, BASELINE_FILE, BASELINE_MAX_BYTES);

	if (error == -ENOENT && !options->baseline)
		return false;
	if (error || baseline_parse(&text, &baseline))
		finding_fix(finding_add(&subject, "baseline", FINDING_FAIL, "%s", text.error),
			    "when the host is good: sudo tussah check --save-baseline");
	else
		baseline_diagnose(&report->findings, &baseline, host, &report->links,
				  options->device);
	baseline_free(&baseline);
	text_close(&text);
	return true;
}

static void save_baseline(struct check_report *report, const struct check_options *options,
			  const struct host_info *host)
{
	struct finding_subject subject = finding_subject(&report->findings, "host");
	struct host_baseline baseline = baseline_of_host(host, &report->links);
	const char *path = options->baseline ?: BASELINE_FILE, *why_not = NULL;
	int error;

	if (findings_count(&report->findings, NULL, FINDING_FAIL))
		why_not = "a check failed";
	else if (!baseline.ports.count)
		why_not = "no port is active";
	else if (!options->baseline && mkdir(BASELINE_DIR, 0755) && errno != EEXIST)
		why_not = strerror(errno);
	else if ((error = baseline_save(&baseline, path)))
		why_not = strerror(-error);
	if (why_not)
		finding_add(&subject, "baseline", FINDING_FAIL, "%s is not saved: %s", path,
			    why_not);
	else
		finding_add(&subject, "baseline", FINDING_OK, "saved in %s, with %zu active port%s",
			    path, baseline.ports.count, baseline.ports.count > 1 ? "s" : "");
	baseline_free(&baseline);
}

/* Compares the host with what it should have or, if that is not known, says which ports are idle.
 */
static void check_expectations(struct check_report *report, const struct check_options *options,
			       const struct host_info *host)
{
	bool could_pass;

	report->links = links_of_host(host, options->device);
	/* With no active port, a run with traffic has an exit status of its own, which says so. */
	could_pass = options->no_traffic || report->links.active_count;
	if (options->expect.count)
		expect_diagnose(&report->findings, &options->expect, &report->links);
	if (options->save_baseline)
		save_baseline(report, options, host);
	else if (!check_baseline(report, options, host) && !options->expect.count && could_pass)
		links_diagnose(&report->findings, &report->links);
}

static int exit_status(const struct findings *findings, const struct check_options *options)
{
	if (findings_count(findings, NULL, FINDING_FAIL))
		return EXIT_FAILURE;
	if (!options->no_traffic && !findings_count(findings, "traffic", FINDING_OK))
		return EXIT_UNTESTED;
	return EXIT_SUCCESS;
}

static void print_summary(const struct check_report *report, int status)
{
	size_t failures = findings_count(&report->findings, NULL, FINDING_FAIL);
	size_t warnings = findings_count(&report->findings, NULL, FINDING_WARN);

	if (status == EXIT_FAILURE) {
		printf("FAILED: %zu check%s", failures, failures > 1 ? "s" : "");
	} else if (status == EXIT_UNTESTED) {
		printf("NOT TESTED: nothing failed, but no port is ready for traffic");
	} else {
		printf("PASSED: %s",
		       report->tested_count ? "traffic verified on" : "no traffic was tried");
		array_for_each(target, report->tested, report->tested_count)
			printf("%s %s port %d", target == report->tested ? "" : ",", target->device,
			       target->port);
	}
	if (report->links.active_count < report->links.count)
		printf("; %zu of %zu ports active", report->links.active_count,
		       report->links.count);
	if (warnings)
		printf("; %zu warning%s", warnings, warnings > 1 ? "s" : "");
	putchar('\n');
}

static void print_text(const struct check_report *report, int status)
{
	array_for_each(finding, report->findings.items, report->findings.count) {
		printf("%-4s  %-9s  %s: %s\n", finding_status_names[finding->status],
		       finding->check, finding->subject, finding->message);
		if (finding->fix)
			printf("      %-9s  %s\n", "fix:", finding->fix);
	}
	print_summary(report, status);
}

int main(int argc, char **argv)
{
	static const char *const results[] = {
		[EXIT_SUCCESS] = "pass",
		[EXIT_FAILURE] = "fail",
		[EXIT_UNTESTED] = "untested",
	};
	struct check_options options = check_options_parse(argc, argv);
	struct check_report report = { 0 };
	struct host_info host = { 0 };
	int status;

	if (options.from)
		snapshot_open(options.from);
	if (options.from && !options.json)
		printf("Snapshot of %s\n", snapshot_origin().text);
	check_host(&report, &options, &host);
	check_expectations(&report, &options, &host);
	status = exit_status(&report.findings, &options);
	report.result = results[status];
	if (options.json)
		report_print(report_fields, &report);
	else
		print_text(&report, status);
	findings_free(&report.findings);
	free(report.tested);
	free(report.links.items);
	fields_free(subnet_views_fields, &report.subnets);
	roce_free(&report.roce);
	host_free(&host);
	return message_flush(status);
}
