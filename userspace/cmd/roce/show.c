// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Prints each port's settings and counters, with the settings that disagree. */
#include "userspace/cmd/roce/actions.h"
#include "userspace/cmd/roce/store.h"
#include "userspace/lib/rdma/port.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/util/messages.h"

#define ROW "  %-13s"

static void read_active_mtu(struct roce_port *port)
{
	struct ibv_context *context;
	struct hca_port queried;

	if (hca_open_device(port->device, &context))
		return;
	if (!hca_port_query(&queried, context, port->number))
		port->active_mtu = (int)queried.address.mtu;
	ibv_close_device(context);
}

static struct string known(int number)
{
	return string_from_number(number, "unknown");
}

static void print_gids(const struct roce_port *port)
{
	const char *title = "GIDs";

	if (!port->gid_count)
		printf(ROW "none\n", title);
	array_for_each(gid, port->gids, port->gid_count) {
		printf(ROW "%-3d v%-2s %-26s %s%s\n", title, gid->index,
		       string_from_number(gid->version, "?").text, gid->address, gid->interface,
		       gid->index == port->gid_index ? "  (use this one)" : "");
		title = "";
	}
	printf(ROW "%s\n", "GID index", string_from_number(port->gid_index, "none").text);
}

static void print_cm_and_ecn(const struct roce_port *port)
{
	if (port->cm_tos < 0) {
		printf(ROW
		       "unknown; root can read it while rdma_cm is loaded and configfs is mounted\n",
		       "rdma_cm");
		printf(ROW "unknown for rdma_cm", "ECN");
	} else {
		printf(ROW "ToS %d (DSCP %d), RoCE v%s\n", "rdma_cm", port->cm_tos,
		       port->cm_tos >> ROCE_TOS_DSCP_SHIFT,
		       string_from_number(port->cm_version, "?").text);
		printf(ROW "rdma_cm's ToS is %sECN-capable", "ECN",
		       port->cm_tos & ROCE_TOS_ECN_MASK ? "" : "not ");
	}
	if (port->cnp_dscp >= 0)
		printf("; CNPs have DSCP %d", port->cnp_dscp);
	if (port->cnp_priority >= 0)
		printf(" and priority %d", port->cnp_priority);
	putchar('\n');
}

/* A driver has dozens of these, so only those that have counted something are named. */
static void print_counters(const struct roce_counter *counters, size_t count, const char *indent)
{
	const char *title = "counters";
	size_t zeros = 0;

	for (enum roce_counter_kind kind = 0; kind <= ROCE_CONGESTION; kind++)
		array_for_each(counter, counters, count) {
			if (counter->kind != kind)
				continue;
			zeros += !counter->value;
			if (!counter->value)
				continue;
			printf("%s%-*s%-11s %s %s\n", indent, 15 - (int)strlen(indent), title,
			       roce_counter_kind_names[kind], counter->name,
			       string_from_number(counter->value, "unknown").text);
			title = "";
		}
	if (zeros)
		printf("%s%-*s%s%zu at zero\n", indent, 15 - (int)strlen(indent), title,
		       *title ? "all " : "and ", zeros);
}

static void print_link(const struct roce_link *link)
{
	static const char *const owners[] = { "DCB settings unknown", "the driver has no DCB",
					      "DCBX by the host", "DCBX by the firmware" };

	printf(ROW "%s, %s, MTU %s, %s\n", "link", link->name, link->up ? "up" : "down",
	       known(link->mtu).text, owners[link->dcbx]);
	if (link->trust == ROCE_TRUST_PCP)
		puts("    trust      PCP");
	else if (link->trust == ROCE_TRUST_DSCP)
		printf("    trust      DSCP\n    priorities %s\n",
		       roce_link_format_dscps(link).text);
	if (link->has_pfc)
		printf("    PFC        %s%s\n", link->pfc_count ? "priority " : "",
		       roce_format_priorities(roce_link_pfc(link)).text);
	if (link->rx_pause >= 0)
		printf("    pause      rx %s, tx %s\n", link->rx_pause ? "on" : "off",
		       link->tx_pause ? "on" : "off");
	print_counters(link->counters, link->counter_count, "    ");
}

static void print_port(const struct roce_port *port)
{
	printf("%s/%d on %s: %s%s", port->device, port->number,
	       string_or(port->interface, "no interface"), port->active ? "active" : "down",
	       port->virtual_function ? ", a virtual function" : "");
	if (*port->bond_mode)
		printf(", a bond in mode %s", port->bond_mode);
	putchar('\n');
	print_gids(port);
	printf(ROW "%s active, %s on the interface\n", "MTU", known(port->active_mtu).text,
	       known(port->interface_mtu).text);
	array_for_each(vlan, port->vlans, port->vlan_count)
		printf(ROW "%s, ID %d, MTU %d, PCP %s for rdma_cm\n", "VLAN", vlan->name, vlan->id,
		       vlan->mtu, known(vlan->cm_priority).text);
	print_cm_and_ecn(port);
	print_counters(port->counters, port->counter_count, "  ");
	array_for_each(link, port->links, port->link_count)
		print_link(link);
}

static void print_saved(const struct roce_request *request)
{
	printf("Saved for %s:", string_or(request->interface, "all ports"));
	if (request->dscp >= 0)
		printf(" --dscp %d", request->dscp);
	if (request->pfc >= 0)
		printf(" --pfc %s", roce_format_priorities(request->pfc).text);
	if (request->mtu >= 0)
		printf(" --mtu %d", request->mtu);
	if (request->version >= 0)
		printf(" --roce-version %d", request->version);
	puts(request->host_dcbx ? " --host-dcbx" : "");
}

static void print_host(const struct roce_host *roce, const struct roce_requests *saved,
		       const struct findings *findings)
{
	if (!roce->port_count)
		puts("This host has no RoCE port.");
	array_for_each(port, roce->ports, roce->port_count) {
		if (port != roce->ports)
			putchar('\n');
		print_port(port);
	}
	if (roce->lldpad || saved->count || findings->count)
		putchar('\n');
	if (roce->lldpad)
		puts("lldpad is running, and may change the DCB settings.");
	array_for_each(request, saved->items, saved->count)
		print_saved(request);
	array_for_each(finding, findings->items, findings->count)
		printf("%s: %s\n  fix: %s\n", finding->subject, finding->message, finding->fix);
}

static void print_host_json(const struct roce_host *roce, const struct roce_requests *saved,
			    const struct findings *findings)
{
	static const struct field findings_fields[] = {
		FIELD_ARRAY(findings, items, count, finding_fields, .key = "findings"),
		{ 0 },
	};
	json_object *report = report_new();

	fields_add_to_json(roce_host_fields, roce, report);
	fields_add_to_json(roce_saved_fields, saved, report);
	fields_add_to_json(findings_fields, findings, report);
	report_print_json(report);
}

void roce_warn_of_disagreements(const struct roce_call *call)
{
	struct findings findings = { 0 };

	array_for_each(port, call->roce.ports, call->roce.port_count)
		if (call_selects(call, port))
			roce_judge(port, &findings);
	fflush(stdout);
	array_for_each(finding, findings.items, findings.count)
		if (finding->status != FINDING_SKIP)
			message_print("%s: %s; fix: %s", finding->subject, finding->message,
				      finding->fix);
	findings_free(&findings);
}

/* What `restore` would change. A setting that only root can read is left out. */
static void judge_saved(const struct roce_requests *saved, const struct roce_port *port,
			struct findings *findings)
{
	struct finding_subject subject = finding_subject_port(findings, port->device, port->number);
	struct roce_change change = { .dry_run = true };

	if (*port->interface && requests_plan(saved, port, &change))
		finding_fix(finding_add(&subject, "saved", FINDING_WARN,
					"the saved settings cannot be set on this port"),
			    "run `sudo tussah roce reset`, and save settings that it can take");
	array_for_each(step, change.steps, change.count) {
		struct finding *finding;

		if (step->before_unknown || !roce_step_differs(step))
			continue;
		subject = finding_subject(findings, roce_setting_subject(&step->after).text);
		finding = finding_add(&subject, "saved", FINDING_WARN, "%s is %s, but %s is saved",
				      roce_setting_title(&step->after),
				      roce_setting_value(&step->before).text,
				      roce_setting_value(&step->after).text);
		finding_fix(finding, "run `sudo tussah roce restore %s/%d`", port->device,
			    port->number);
	}
	free(change.steps);
}

int roce_show(struct roce_call *call)
{
	struct roce_host shown = { .lldpad = call->roce.lldpad };
	struct findings findings = { 0 };
	struct roce_requests saved;
	int error = saved_load(&saved);

	if (error)
		saved.count = 0;
	array_for_each(port, call->roce.ports, call->roce.port_count) {
		if (!call_selects(call, port))
			continue;
		read_active_mtu(port);
		roce_read_counters(port);
		roce_judge(port, &findings);
		judge_saved(&saved, port, &findings);
		*MEMORY_APPEND(shown.ports, shown.port_count) = *port;
	}
	(call->json ? print_host_json : print_host)(&shown, &saved, &findings);
	free(shown.ports);
	free(saved.items);
	findings_free(&findings);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
