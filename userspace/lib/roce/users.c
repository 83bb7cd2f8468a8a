// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/roce/users.h"

#include <rdma/rdma_netlink.h>

#include "userspace/lib/roce/netlink.h"

#define MAX_NAMED_USERS 8
/* In the kernel's enum ib_qp_type, the two types for management come first. */
#define QP_TYPE_GSI 1

struct user_search {
	const struct roce_port *port;
	int64_t device_index;
	char names[MAX_NAMED_USERS][64];
	size_t count;
	bool has_more;
};

static void note_user(struct user_search *search, const char *name)
{
	for (size_t i = 0; i < search->count; i++)
		if (!strcmp(search->names[i], name))
			return;
	if (search->count < MAX_NAMED_USERS)
		fields_set_text(search->names[search->count++], sizeof(*search->names), name);
	else
		search->has_more = true;
}

static void note_owner(struct user_search *search, struct nlattr *entry)
{
	struct nlattr *pid = netlink_find(entry, RDMA_NLDEV_ATTR_RES_PID);
	struct nlattr *module = netlink_find(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	struct string process = string_format("/proc/%u", pid ? nla_get_u32(pid) : 0);

	if (module)
		note_user(search, nla_get_string(module));
	else if (pid)
		note_user(search,
			  string_format("%s (pid %u)", sysfs_text(process.text, "comm").text,
					nla_get_u32(pid))
				  .text);
	else
		note_user(search, "a program in another container");
}

/* A QP has no port until it has left the state RESET. It counts, as it may be about to connect. */
static bool is_on_port(const struct user_search *search, struct nlattr *entry)
{
	struct nlattr *port = netlink_find(entry, RDMA_NLDEV_ATTR_PORT_INDEX);

	return !port || nla_get_u32(port) == (u32)search->port->number;
}

/* The core and some drivers keep QPs for their own use, such as mlx5's for registering memory. */
static bool is_the_drivers_own(struct nlattr *qp)
{
	static const char *const modules[] = { "ib_core", "mlx5_ib", "mlx4_ib", "bnxt_re" };
	struct nlattr *module = netlink_find(qp, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	struct nlattr *type = netlink_find(qp, RDMA_NLDEV_ATTR_RES_TYPE);

	for (size_t i = 0; module && i < ARRAY_SIZE(modules); i++)
		if (!nla_strcmp(module, modules[i]))
			return true;
	return type && nla_get_u8(type) <= QP_TYPE_GSI;
}

/* A storage module's QP bears the name rdma_cm. Its own name is on the connection's ID. */
static void read_resources(void *context, struct nlmsghdr *reply)
{
	struct nlattr *qps = nlmsg_find_attr(reply, 0, RDMA_NLDEV_ATTR_RES_QP), *entry;
	struct nlattr *table = qps ?: nlmsg_find_attr(reply, 0, RDMA_NLDEV_ATTR_RES_CM_ID);
	int left;

	if (!table)
		return;
	nla_for_each_nested(entry, table,
			    left) if (is_on_port(context, entry) &&
				      (qps ? !is_the_drivers_own(entry) :
					     netlink_find(entry, RDMA_NLDEV_ATTR_RES_LQPN) != NULL))
		note_owner(context, entry);
}

static void read_device_index(void *context, struct nlmsghdr *reply)
{
	struct nlattr *name = nlmsg_find_attr(reply, 0, RDMA_NLDEV_ATTR_DEV_NAME);
	struct nlattr *index = nlmsg_find_attr(reply, 0, RDMA_NLDEV_ATTR_DEV_INDEX);
	struct user_search *search = context;

	if (name && index && !nla_strcmp(name, search->port->device))
		search->device_index = nla_get_u32(index);
}

static int dump(struct user_search *search, int command, netlink_reader *reader)
{
	struct nl_msg *request =
		netlink_request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), NLM_F_DUMP, NULL, 0);

	if (search->device_index >= 0)
		nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, search->device_index);
	return netlink_call(NETLINK_RDMA, request, reader, search);
}

int roce_port_users(const struct roce_port *port, struct string *users)
{
	struct user_search search = { .port = port, .device_index = -1 };
	int error = dump(&search, RDMA_NLDEV_CMD_GET, read_device_index);

	*users->text = 0;
	if (error || search.device_index < 0)
		return error ?: -ENODEV;
	error = dump(&search, RDMA_NLDEV_CMD_RES_CM_ID_GET, read_resources) ?:
			dump(&search, RDMA_NLDEV_CMD_RES_QP_GET, read_resources);
	for (size_t i = 0; i < search.count; i++)
		if (!i || strcmp(search.names[i], "rdma_cm") != 0)
			string_append(users, "%s%s", i ? ", " : "", search.names[i]);
	if (search.has_more)
		string_append(users, " and others");
	return error;
}
