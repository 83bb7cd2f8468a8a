// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/roce/dcb.h"

#include <linux/rtnetlink.h>

#include "userspace/lib/roce/netdev.h"
#include "userspace/lib/roce/netlink.h"

static struct nl_msg *dcb_request(const char *interface, u8 command)
{
	const struct dcbmsg header = { .dcb_family = AF_UNSPEC, .cmd = command };
	struct nl_msg *request = netlink_request(
		command == DCB_CMD_IEEE_GET ? RTM_GETDCB : RTM_SETDCB, 0, &header, sizeof(header));

	nla_put_string(request, DCB_ATTR_IFNAME, interface);
	return request;
}

static struct nlattr *dcb_attribute(struct nlmsghdr *reply, int type)
{
	return nlmsg_find_attr(reply, sizeof(struct dcbmsg), type);
}

static void read_app_table(struct nlattr *table, u8 *dscps)
{
	struct nlattr *entry;
	int left;

	nla_for_each_nested(entry, table, left)
	{
		struct dcb_app app = { 0 };

		nla_memcpy(&app, entry, sizeof(app));
		if (app.selector == IEEE_8021QAZ_APP_SEL_DSCP && app.protocol < ROCE_DSCPS &&
		    app.priority < ROCE_PRIORITIES)
			dscps[app.protocol] |= 1 << app.priority;
	}
}

static bool copy_attribute(struct nlattr *nest, int type, void *to, int size)
{
	return nla_memcpy(to, netlink_find(nest, type), size) > 0;
}

static void read_ieee(void *context, struct nlmsghdr *reply)
{
	struct nlattr *ieee = dcb_attribute(reply, DCB_ATTR_IEEE);
	struct nlattr *dcbx = dcb_attribute(reply, DCB_ATTR_DCBX);
	struct nlattr *table = netlink_find(ieee, DCB_ATTR_IEEE_APP_TABLE);
	struct dcb_settings *to = context;

	to->dcbx = dcbx ? nla_get_u8(dcbx) : -1;
	to->has_pfc = copy_attribute(ieee, DCB_ATTR_IEEE_PFC, &to->pfc, sizeof(to->pfc));
	to->has_ets = copy_attribute(ieee, DCB_ATTR_IEEE_ETS, &to->ets, sizeof(to->ets));
	to->has_maxrate =
		copy_attribute(ieee, DCB_ATTR_IEEE_MAXRATE, &to->maxrate, sizeof(to->maxrate));
	to->has_buffer = copy_attribute(ieee, DCB_ATTR_DCB_BUFFER, &to->buffer, sizeof(to->buffer));
	if (table)
		read_app_table(table, to->dscps);
}

bool dcb_ignores_dscps(const char *interface)
{
	return !strcmp(sysfs_link(netdev_dir(interface).text, "device/driver").text, "mlx4_core");
}

int dcb_read(const char *interface, struct dcb_settings *settings)
{
	int error;

	*settings = (struct dcb_settings){ .dcbx = -1 };
	error = netlink_call(NETLINK_ROUTE, dcb_request(interface, DCB_CMD_IEEE_GET), read_ieee,
			     settings);
	if (dcb_ignores_dscps(interface))
		memset(settings->dscps, 0, sizeof(settings->dscps));
	return error;
}

/*
 * The kernel acknowledges a request that the driver has refused. The driver's answer is one byte
 * of the reply: its -errno for a setting, and 1 for a DCBX mode.
 */
static void read_verdict(void *context, struct nlmsghdr *reply)
{
	struct nlattr *ieee = dcb_attribute(reply, DCB_ATTR_IEEE);
	struct nlattr *dcbx = dcb_attribute(reply, DCB_ATTR_DCBX);

	if (ieee)
		*(int *)context = -(u8)-nla_get_u8(ieee);
	else if (dcbx && nla_get_u8(dcbx))
		*(int *)context = -EINVAL;
}

static int dcb_submit(struct nl_msg *request)
{
	int verdict = 0;

	return netlink_call(NETLINK_ROUTE, request, read_verdict, &verdict) ?: verdict;
}

int dcb_write(const char *interface, int attribute, const void *value, size_t size)
{
	struct nl_msg *request = dcb_request(interface, DCB_CMD_IEEE_SET);
	struct nlattr *ieee = nla_nest_start(request, DCB_ATTR_IEEE);

	nla_put(request, attribute, (int)size, value);
	nla_nest_end(request, ieee);
	return dcb_submit(request);
}

/* Sends the entries that are in `table` and not in `except`. */
static int send_dscps(const char *interface, u8 command, const u8 *table, const u8 *except)
{
	struct nl_msg *request = dcb_request(interface, command);
	struct nlattr *ieee = nla_nest_start(request, DCB_ATTR_IEEE);
	struct nlattr *entries = nla_nest_start(request, DCB_ATTR_IEEE_APP_TABLE);
	size_t count = 0;

	for (int i = 0; i < ROCE_DSCPS * ROCE_PRIORITIES; i++) {
		const struct dcb_app app = { .selector = IEEE_8021QAZ_APP_SEL_DSCP,
					     .priority = i % ROCE_PRIORITIES,
					     .protocol = i / ROCE_PRIORITIES };

		if (table[app.protocol] & ~except[app.protocol] & 1 << app.priority) {
			nla_put(request, DCB_ATTR_IEEE_APP, sizeof(app), &app);
			count++;
		}
	}
	if (!count) {
		nlmsg_free(request);
		return 0;
	}
	nla_nest_end(request, entries);
	nla_nest_end(request, ieee);
	return dcb_submit(request);
}

/* Deleting comes first. mlx5 would replace an entry, but ice refuses to, and bnxt keeps both. */
int dcb_write_dscps(const char *interface, const u8 now[ROCE_DSCPS], const u8 wanted[ROCE_DSCPS])
{
	return send_dscps(interface, DCB_CMD_IEEE_DEL, now, wanted) ?:
		       send_dscps(interface, DCB_CMD_IEEE_SET, wanted, now);
}

int dcb_write_dcbx(const char *interface, u8 flags)
{
	struct nl_msg *request = dcb_request(interface, DCB_CMD_SDCBX);

	nla_put_u8(request, DCB_ATTR_DCBX, flags);
	return dcb_submit(request);
}
