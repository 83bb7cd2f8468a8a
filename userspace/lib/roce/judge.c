// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds the settings of a RoCE port that disagree with each other. A port without PFC is valid. */
#include "userspace/lib/roce/roce.h"

#define CHECK "roce"
/* What the kernel's iboe_get_mtu() takes off an interface's MTU for the headers. */
#define ROCE_HEADER_BYTES 96
#define LARGEST_PATH_MTU 4096

struct roce_case {
	const struct roce_port *port;
	struct finding_subject subject;
};

/* Suggests the command that puts rdma_cm's traffic on a priority that has PFC. */
static void suggest_apply(struct finding *finding, const struct roce_port *port,
			  const struct roce_link *link)
{
	u8 pfc = roce_link_pfc(link);
	int dscp = pfc ? __builtin_ctz(pfc) * 8 + 2 : 26;

	finding_fix(finding,
		    "with the DSCP and the priority that the switches use: "
		    "sudo tussah roce apply --dscp %d --pfc %s %s",
		    dscp, pfc ? roce_format_priorities(pfc).text : "3", port->interface);
}

static const char *difference_between(const struct roce_link *one, const struct roce_link *other)
{
	if (one->mtu >= 0 && other->mtu >= 0 && one->mtu != other->mtu)
		return "MTU";
	if (one->dcbx == ROCE_DCBX_UNKNOWN || other->dcbx == ROCE_DCBX_UNKNOWN)
		return NULL;
	if (roce_link_pfc(one) != roce_link_pfc(other))
		return "PFC";
	if (one->trust != other->trust)
		return "trust";
	if (strcmp(roce_link_format_dscps(one).text, roce_link_format_dscps(other).text) != 0)
		return "DSCP mapping";
	return one->dcbx != other->dcbx ? "DCBX mode" : NULL;
}

static void judge_members(const struct roce_case *it)
{
	const struct roce_link *first = it->port->links;

	array_for_each(link, it->port->links, it->port->link_count) {
		const char *what = difference_between(first, link);
		struct finding *finding;

		if (!what)
			continue;
		finding = finding_add(&it->subject, CHECK, FINDING_FAIL,
				      "%s and %s, the members of %s, differ in their %s",
				      first->name, link->name, it->port->interface, what);
		if (!strcmp(what, "PFC") || !strcmp(what, "trust"))
			suggest_apply(finding, it->port, first->pfc_count ? first : link);
		else
			finding_fix(finding,
				    "compare them in `tussah roce %s`, and give both the same",
				    it->port->interface);
	}
}

static void judge_version(const struct roce_case *it)
{
	const struct roce_port *port = it->port;
	const struct roce_gid *chosen = roce_choose_gid(port->gids, port->gid_count);

	if (port->cm_version < 0 || !chosen || chosen->version < 0)
		return;
	array_for_each(gid, port->gids, port->gid_count)
		if (gid->version == port->cm_version && !strcmp(gid->gid, chosen->gid))
			return;
	finding_fix(finding_add(&it->subject, CHECK, FINDING_FAIL,
				"rdma_cm uses RoCE v%d, but %s has no GID of that version",
				port->cm_version, chosen->address),
		    "sudo tussah roce apply --roce-version %d %s", chosen->version,
		    port->interface);
}

/* Returns the VLAN of the GID to use, or NULL if its packets have no tag. */
static const struct roce_vlan *chosen_vlan(const struct roce_port *port)
{
	const struct roce_gid *chosen = roce_choose_gid(port->gids, port->gid_count);

	return chosen ? roce_find_vlan(port, chosen->interface) : NULL;
}

static int path_mtu(int interface_mtu)
{
	int mtu = LARGEST_PATH_MTU;

	while (mtu && mtu > interface_mtu - ROCE_HEADER_BYTES)
		mtu /= 2;
	return mtu;
}

static void judge_vlan_mtu(const struct roce_case *it)
{
	const struct roce_vlan *vlan = chosen_vlan(it->port);
	int mtu = it->port->interface_mtu;

	if (vlan && vlan->mtu > 0 && path_mtu(vlan->mtu) < path_mtu(mtu))
		finding_fix(finding_add(&it->subject, CHECK, FINDING_WARN,
					"%s has MTU %d, too small for the port's RoCE MTU of %d",
					vlan->name, vlan->mtu, path_mtu(mtu)),
			    "sudo tussah roce apply --mtu %d %s", mtu, vlan->name);
}

static bool lacks_pfc(const struct roce_link *link, int priority)
{
	return priority >= ROCE_PRIORITIES || !(roce_link_pfc(link) & 1 << priority);
}

/* The hypervisor may tag the packets of a virtual function, which cannot be seen from here. */
static struct finding *judge_pcp(const struct roce_case *it, const struct roce_link *link)
{
	const struct roce_vlan *vlan = chosen_vlan(it->port);
	struct string pfc = roce_format_priorities(roce_link_pfc(link));

	if (!it->port->vlan_count && !it->port->virtual_function && lacks_pfc(link, 0))
		return finding_add(&it->subject, CHECK, FINDING_WARN,
				   "%s has PFC on priority %s and trusts PCP, but with no VLAN "
				   "its packets carry no priority",
				   link->name, pfc.text);
	if (vlan && vlan->cm_priority >= 0 && lacks_pfc(link, vlan->cm_priority))
		return finding_add(&it->subject, CHECK, FINDING_WARN,
				   "%s gives rdma_cm priority %d, but %s has PFC on priority %s",
				   vlan->name, vlan->cm_priority, link->name, pfc.text);
	return NULL;
}

static struct finding *judge_dscp(const struct roce_case *it, const struct roce_link *link)
{
	int tos = it->port->cm_tos, dscp = tos / (1 << ROCE_TOS_DSCP_SHIFT);
	int priority = roce_link_priority(link, dscp);

	if (tos < 0)
		return NULL;
	if (it->port->cm_version == 1)
		finding_fix(finding_add(&it->subject, CHECK, FINDING_WARN,
					"%s trusts DSCP, but rdma_cm uses RoCE v1, which has none",
					link->name),
			    "sudo tussah roce apply --roce-version 2 %s", it->port->interface);
	if (priority < 0)
		return finding_add(&it->subject, CHECK, FINDING_WARN,
				   "rdma_cm's ToS %d is DSCP %d, which %s maps to no priority", tos,
				   dscp, link->name);
	if (lacks_pfc(link, priority))
		return finding_add(&it->subject, CHECK, FINDING_WARN,
				   "rdma_cm's ToS %d is DSCP %d, which %s maps to priority %d, "
				   "but PFC is on priority %s",
				   tos, dscp, link->name, priority,
				   roce_format_priorities(roce_link_pfc(link)).text);
	return NULL;
}

static void judge_lossless_link(const struct roce_case *it, const struct roce_link *link)
{
	struct finding *missed =
		link->trust == ROCE_TRUST_DSCP ? judge_dscp(it, link) : judge_pcp(it, link);

	if (missed)
		suggest_apply(missed, it->port, link);
	else if (it->port->cm_tos < 0)
		finding_fix(finding_add(&it->subject, CHECK, FINDING_SKIP,
					"%s has PFC, but whether rdma_cm uses it is unknown",
					link->name),
			    "rdma_cm's ToS can be read by root, while rdma_cm is loaded and "
			    "configfs is mounted");
	if (link->rx_pause > 0 || link->tx_pause > 0)
		finding_fix(
			finding_add(&it->subject, CHECK, FINDING_WARN,
				    "%s has both PFC and global pause, which exclude each other",
				    link->name),
			"sudo ethtool -A %s rx off tx off", link->name);
}

size_t roce_judge(const struct roce_port *port, struct findings *findings)
{
	const struct roce_case it = { port,
				      finding_subject_port(findings, port->device, port->number) };
	size_t before = findings->count;

	judge_members(&it);
	judge_version(&it);
	judge_vlan_mtu(&it);
	array_for_each(link, port->links, port->link_count)
		if (link->pfc_count)
			judge_lossless_link(&it, link);
	return findings->count - before;
}
