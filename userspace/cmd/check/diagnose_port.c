// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Judges a port's link, and whether a subnet manager looks after the port. */
#include "userspace/cmd/check/diagnose.h"

#define START_SM \
	"run one on a switch or on one host of the fabric: sudo systemctl enable --now tussah-sm"

#define START_FM "run Omni-Path's fabric manager, opafm, on a switch or on one host of the fabric"

static void report_down(const struct finding_subject *subject, const struct host_port *port)
{
	struct finding *finding =
		finding_add(subject, "link", FINDING_WARN, "the port is down (%s)",
			    string_or(port->physical_state, "no link"));

	if (!host_port_is_infiniband(port) && port->interface_count)
		finding_fix(
			finding,
			"if it is meant to be used, check its cable, then: sudo ip link set %s up",
			port->interfaces[0].name);
	else
		finding_fix(finding,
			    "if it is meant to be used, check its cable and the switch port");
}

static void diagnose_link(const struct finding_subject *subject, const struct host_port *port)
{
	struct string link = string_format("%s", string_or(port->link_layer, "up"));

	/* The kernel has no names for Omni-Path's link layer and speeds, and uses InfiniBand's. */
	if (port->omni_path && port->rate_mbps > 0)
		link = string_format("Omni-Path %s, %g Gb/s", port->width, port->rate_mbps / 1e3);
	else if (port->rate_mbps > 0)
		link = string_format("%s %s %s, %g Gb/s", port->link_layer, port->width,
				     port->speed, port->rate_mbps / 1e3);
	if (host_port_is_infiniband(port) && !strcmp(port->width, "1X"))
		finding_fix(finding_add(subject, "link", FINDING_WARN, "%s: only one lane is up",
					link.text),
			    "reseat or replace the cable");
	else
		finding_add(subject, "link", FINDING_OK, "%s", link.text);
}

static void diagnose_inactive(const struct finding_subject *subject, const struct host_port *port,
			      const struct subnet_view *subnet)
{
	if (subnet->neighbor_sm_lid > 0)
		finding_fix(
			finding_add(subject, "sm", FINDING_WARN,
				    "the port is stuck in %s, though the subnet manager at LID %d "
				    "has set up the other end of its cable",
				    port->state, subnet->neighbor_sm_lid),
			"that subnet manager has ended or refuses the port, as for a duplicate GUID or "
			"another M_Key: read its log, and restart it");
	else
		finding_fix(finding_add(subject, "sm", FINDING_WARN,
					"no subnet manager has activated the port, which is in %s",
					port->state),
			    port->omni_path ? START_FM : START_SM);
}

static void diagnose_sm(const struct finding_subject *subject, const struct host_port *port,
			const struct subnet_view *subnet)
{
	struct string sm_lid = string_from_number(port->sm_lid, "unknown");

	if (!host_port_is_active(port))
		diagnose_inactive(subject, port, subnet);
	else if (subnet->sa_unreachable)
		finding_fix(
			finding_add(subject, "sm", FINDING_WARN,
				    "the subnet manager at LID %s does not answer, so IPoIB and "
				    "rdma_cm can make no new connection",
				    sm_lid.text),
			START_SM);
	else
		finding_add(subject, "sm", FINDING_OK,
			    "LID %s, given by the subnet manager at LID %s",
			    string_from_number(port->lid, "unknown").text, sm_lid.text);
}

static void diagnose_bond(const struct finding_subject *subject, const struct host_bond *bond)
{
	struct string down = { "" };

	array_for_each(member, bond->members, bond->member_count)
		if (!member->up)
			string_append(&down, "%s%s", *down.text ? ", " : "", member->name);
	if (*down.text)
		finding_fix(finding_add(subject, "bond", FINDING_WARN, "%s has no link on %s",
					bond->name, down.text),
			    "check the cable and the switch port");
	else if (bond->member_count)
		finding_add(subject, "bond", FINDING_OK, "%s has a link on every member (%zu)",
			    bond->name, bond->member_count);
}

void diagnose_smi(struct findings *findings, const struct host_device *device)
{
	struct finding_subject subject = finding_subject(findings, device->name);
	size_t up = 0;

	array_for_each(port, device->ports, device->port_count)
		up += *port->state && strcmp(port->state, "DOWN") != 0;
	/* If no plane is up, the port itself is reported as down. */
	if (up && up < device->port_count)
		finding_fix(finding_add(&subject, "smi", FINDING_WARN,
					"only %zu of the %zu planes of the port at %s are up", up,
					device->port_count, device->address),
			    "reseat or replace the cable");
	else
		finding_add(
			&subject, "smi", up ? FINDING_OK : FINDING_SKIP,
			"it manages the port at %s, and carries no traffic; %zu of %zu planes are up",
			device->address, up, device->port_count);
}

void diagnose_port(const struct finding_subject *subject, const struct host_port *port,
		   const struct subnet_view *subnet)
{
	if (!*port->state || !strcmp(port->state, "DOWN")) {
		report_down(subject, port);
		return;
	}
	diagnose_link(subject, port);
	diagnose_bond(subject, &port->bond);
	if (host_port_is_infiniband(port))
		diagnose_sm(subject, port, subnet);
	for (size_t i = 0; i < port->interface_count; i++)
		diagnose_ipoib(subject, port, subnet, i);
}
