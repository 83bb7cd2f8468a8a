// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/roce/request.h"

#include "userspace/lib/roce/dcb.h"
#include "userspace/lib/util/messages.h"

const char *request_invalid_key(const struct roce_request *request)
{
	if (request->dscp >= ROCE_DSCPS)
		return "dscp";
	if (request->priority >= ROCE_PRIORITIES)
		return "priority";
	if (request->pfc > UINT8_MAX)
		return "pfc_mask";
	if (request->mtu >= 0 && (request->mtu < ROCE_MIN_MTU || request->mtu > ROCE_MAX_MTU))
		return "mtu";
	return !request->version || request->version > 2 ? "version" : NULL;
}

bool request_is_empty(const struct roce_request *request)
{
	return request->dscp < 0 && request->pfc < 0 && request->mtu < 0 && request->version < 0 &&
	       !request->host_dcbx;
}

static void overlay(struct roce_request *old, const struct roce_request *new)
{
	if (new->dscp >= 0 && (new->priority >= 0 || new->dscp != old->dscp)) {
		old->dscp = new->dscp;
		old->priority = new->priority;
	}
	if (new->pfc >= 0)
		old->pfc = new->pfc;
	if (new->mtu >= 0)
		old->mtu = new->mtu;
	if (new->version >= 0)
		old->version = new->version;
	old->host_dcbx |= new->host_dcbx;
}

void requests_add(struct roce_requests *list, const struct roce_request *request)
{
	bool listed = false;

	array_for_each(old, list->items, list->count) {
		bool same = !strcmp(old->interface, request->interface);

		if (same || !*request->interface)
			overlay(old, request);
		listed |= same;
	}
	if (!listed)
		*MEMORY_APPEND(list->items, list->count) = *request;
}

/* The name of a physical function does not stand for its virtual functions. */
bool port_is_named(const struct roce_port *port, const char *name)
{
	if (!strcmp(port->device, name) ||
	    !strcmp(string_format("%s/%d", port->device, port->number).text, name))
		return true;
	if (port->virtual_function)
		return *name && (!strcmp(port->interface, name) || roce_find_vlan(port, name));
	return roce_port_has_interface(port, name);
}

/*
 * At boot a member's port appears before the bond exists, and no event says when it has joined. So
 * each member gets the bond's request too, apart from the MTU, which the bond gives to it.
 */
static void add_for_members(struct roce_requests *list, struct roce_request request,
			    const struct roce_port *port)
{
	request.mtu = -1;
	if (!*port->bond_mode || port->virtual_function || request_is_empty(&request))
		return;
	array_for_each(link, port->links, port->link_count) {
		SET_TEXT(request.interface, link->name);
		requests_add(list, &request);
	}
}

/* Of a request for a VLAN, only the MTU is the VLAN's. Its parent must have at least that MTU. */
bool requests_add_named(struct roce_requests *list, const struct roce_request *request,
			const struct roce_host *roce, const char *name)
{
	bool found = false;

	array_for_each(port, roce->ports, roce->port_count) {
		struct roce_request own = *request, vlan = ROCE_NO_REQUEST;

		if (!*port->interface || !port_is_named(port, name))
			continue;
		found = true;
		SET_TEXT(own.interface, port->interface);
		if (own.mtu >= 0 && roce_find_vlan(port, name) &&
		    strcmp(name, own.interface) != 0) {
			SET_TEXT(vlan.interface, name);
			vlan.mtu = own.mtu;
			if (own.mtu < port->interface_mtu)
				own.mtu = port->interface_mtu;
		}
		requests_add(list, &own);
		add_for_members(list, own, port);
		if (vlan.mtu >= 0)
			requests_add(list, &vlan);
	}
	return found;
}

static int plan_without_dcb(const struct roce_request *request, const struct roce_link *link)
{
	if (request->pfc > 0)
		return message_error(-EOPNOTSUPP,
				     "%s has no DCB settings, so PFC cannot be set here; a virtual "
				     "function has those of its hypervisor. Leave out --pfc, or "
				     "name the other ports",
				     link->name);
	if (request->dscp >= 0)
		message_print("%s has no DCB settings, so --dscp sets only rdma_cm's ToS",
			      link->name);
	return 0;
}

static int plan_link(const struct roce_request *request, const struct roce_link *link,
		     struct roce_change *change)
{
	struct roce_setting *dscps;

	if (link->dcbx == ROCE_DCBX_NO_DCB)
		return plan_without_dcb(request, link);
	if (request->host_dcbx && roce_change_set(change, ROCE_SET_DCBX, link->name, 0, 0))
		return -EIO;
	if (request->dscp >= 0 && dcb_ignores_dscps(link->name)) {
		message_print("%s cannot trust DSCP, so its priorities need a VLAN", link->name);
	} else if (request->dscp >= 0) {
		dscps = roce_change_edit(change, ROCE_SET_DSCPS, link->name, 0);
		if (!dscps)
			return -EIO;
		roce_trust_dscp(dscps);
		if (request->priority >= 0)
			dscps->values[request->dscp] = 1 << request->priority;
		else if (!dscps->values[request->dscp])
			dscps->values[request->dscp] = 1 << request->dscp / ROCE_PRIORITIES;
	}
	return request->pfc < 0 ? 0 : roce_change_pfc(change, link->name, request->pfc);
}

/* The kernel lowers the MTU of a VLAN with that of its parent, but never raises it. */
static int plan_mtu(int mtu, const struct roce_port *port, struct roce_change *change)
{
	int error = roce_change_set(change, ROCE_SET_MTU, port->interface, 0, mtu);

	array_for_each(vlan, port->vlans, port->vlan_count)
		if (vlan->mtu > mtu)
			roce_change_protect(change, ROCE_SET_MTU, vlan->name);
	return error;
}

static int plan_port(const struct roce_request *request, const struct roce_port *port,
		     struct roce_change *change)
{
	int error = 0;

	if (!*port->interface)
		return message_error(-ENODEV, "%s/%d has no network interface in this namespace",
				     port->device, port->number);
	if (request->mtu >= 0)
		error = plan_mtu(request->mtu, port, change);
	array_for_each(link, port->links, port->link_count)
		error = error ?: plan_link(request, link, change);
	if (!error && request->dscp >= 0)
		error = roce_change_set(change, ROCE_SET_TOS, port->device, port->number,
					request->dscp << ROCE_TOS_DSCP_SHIFT | ROCE_TOS_ECT0);
	if (!error && request->version >= 0)
		error = roce_change_set(change, ROCE_SET_VERSION, port->device, port->number,
					request->version);
	return error;
}

static const struct roce_request *find_request(const struct roce_requests *list,
					       const char *interface)
{
	array_for_each(request, list->items, list->count)
		if (!strcmp(request->interface, interface))
			return request;
	return NULL;
}

static void overlay_named(struct roce_request *merged, const struct roce_requests *list,
			  const char *interface)
{
	const struct roce_request *request = find_request(list, interface);

	if (request)
		overlay(merged, request);
}

/* The port's own request counts most, then those for its bond's members, then that for all. */
int requests_plan(const struct roce_requests *list, const struct roce_port *port,
		  struct roce_change *change)
{
	struct roce_request merged = ROCE_NO_REQUEST;
	int error = 0;

	overlay_named(&merged, list, "");
	array_for_each(link, port->links, port->link_count)
		if (port_is_named(port, link->name))
			overlay_named(&merged, list, link->name);
	overlay_named(&merged, list, port->interface);
	if (!request_is_empty(&merged))
		error = plan_port(&merged, port, change);
	array_for_each(vlan, port->vlans, port->vlan_count) {
		const struct roce_request *own = find_request(list, vlan->name);

		if (!error && own && own->mtu >= 0)
			error = roce_change_set(change, ROCE_SET_MTU, vlan->name, 0, own->mtu);
	}
	return error;
}
