// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Binds and resolves addresses, which decides the device of an ID. An address of the --netdev
 * interface selects tussah0. Any other address selects a kernel device if one serves it, and
 * otherwise tussah0. A wildcard address covers both.
 */
#include "userspace/softdev/cm/id.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/verbs/injection.h"
#include "userspace/softdev/verbs/verbs.h"

#include <unistd.h>

#define DEFAULT_BACKLOG 1024
#define OPTION_ACK_TIMEOUT 3

/* librdmacm opens a device only after an ID has one, but the faults of --fault apply before that.
 */
static int start_device(void)
{
	return engine_start() ?: injection_start();
}

int binding_claim(struct cm_id *id)
{
	struct broker_message message = { .request = BROKER_CLAIM, .id = id->handle };
	int error;

	connect_start();
	message.claim = id->claim;
	gid_from_address(message.claim.address, &id->source);
	if (message.claim.port == 0)
		message.claim.port = ntohs(id->source.v4.sin_port);
	message.claim.dual_stack &= id->source.any.sa_family == AF_INET6;
	error = start_device() ?: broker_call(&message, NULL);
	if (error)
		return -refuse(-error, "rdma_cm: cannot take port %u: %s", message.claim.port,
			       strerror(-error));
	id->claim.port = message.claim.port;
	id->source.v4.sin_port = htons(id->claim.port);
	return 0;
}

static void choose_soft(struct cm_id *id, const u8 source[GID_SIZE])
{
	u32 device = softdev_device_for(source);
	const struct softdev_port *port = &softdev.ports[device];
	int index = soft_port_find_gid(port, source);

	kernel_destroy(id);
	id->av.device = device;
	id->on_device = true;
	id->av.source_index = index < 0 ? soft_port_pick_source(port, source) : (u32)index;
}

static void choose_kernel(struct cm_id *id)
{
	if (id->claim.port)
		broker_post(
			&(struct broker_message){ .request = BROKER_RELEASE, .id = id->handle });
	id->claim.port = 0;
	id->sides = SIDE_KERNEL;
}

static const struct softdev_port *port_for(const u8 gid[GID_SIZE])
{
	return &softdev.ports[softdev_device_for(gid)];
}

static bool is_netdev_address(const u8 gid[GID_SIZE])
{
	return softdev.has_netdev && soft_port_find_gid(port_for(gid), gid) >= 0;
}

static int bind_soft(struct cm_id *id, const union ip_address *address, bool to_device)
{
	u8 gid[GID_SIZE];
	int error;

	gid_from_address(gid, address);
	if (!gid_is_wildcard(gid) && !soft_port_is_local(port_for(gid), gid))
		return -refuse(EADDRNOTAVAIL, "rdma_bind_addr: addr %s is not one of tussah0's",
			       gid_format(gid).text);
	id->source = *address;
	error = binding_claim(id);
	if (error)
		return error;
	if (to_device)
		choose_soft(id, gid);
	id->stage = ID_BOUND;
	return 0;
}

/*
 * The kernel does not tie a wildcard or loopback address to a device, so we bind it on both sides.
 */
static int bind_both(struct cm_id *id, const struct ucma_command *command, union ip_address address)
{
	int port = kernel_forward(id->kernel_handle, command, ID_OFFSET(bind)) ?:
			   kernel_bound_port(id);

	if (port < 0)
		return port;
	address.v4.sin_port = htons(port);
	return bind_soft(id, &address, false);
}

int binding_bind(struct cm_id *id, struct ucma_command *command)
{
	const union ip_address *address = (const union ip_address *)&command->bind.addr;
	bool has_kernel = id->sides & SIDE_KERNEL;
	u8 gid[GID_SIZE];
	int error;

	if (!ip_address_is_valid(address) || !(id->sides & SIDE_SOFT)) {
		/*
		 * librdmacm binds an AF_IB address when it starts, to test for the newer commands.
		 */
		if (!has_kernel)
			return address->any.sa_family == AF_IB ? 0 : -EAFNOSUPPORT;
		choose_kernel(id);
		return kernel_forward(id->kernel_handle, command, ID_OFFSET(bind));
	}
	if (id->stage != ID_IDLE)
		return -refuse(EINVAL, "rdma_bind_addr: the id is bound already");
	gid_from_address(gid, address);
	port_events_catch_up();
	if (is_netdev_address(gid))
		return bind_soft(id, address, true);
	/* With --netdev, loopback selects no device, or libfabric would take it for ours. */
	if (!has_kernel)
		return bind_soft(id, address, !gid_is_wildcard(gid) && !softdev.has_netdev);
	if (gid_is_wildcard(gid) || gid_is_loopback(gid))
		return bind_both(id, command, *address);
	error = kernel_forward(id->kernel_handle, command, ID_OFFSET(bind));
	if (error == -ENODEV || error == -EADDRNOTAVAIL)
		return bind_soft(id, address, true);
	if (!error)
		choose_kernel(id);
	return error;
}

/*
 * Finds the source address that the host's routing table selects. Connecting a UDP socket does that
 * without sending anything.
 */
static bool find_source(const u8 destination[GID_SIZE], u32 scope, u8 source[GID_SIZE])
{
	union ip_address address;
	socklen_t length =
		gid_to_address(destination, ROCE_PORT, scope ?: softdev.ports->ifindex, &address);
	bool found;
	int fd;

	memcpy(source, destination, GID_SIZE);
	if (soft_port_is_local(port_for(destination), destination))
		return true;
	if (roce_is_multicast(destination)) {
		memcpy(source,
		       softdev.ports->gids[soft_port_pick_source(softdev.ports, destination)].raw,
		       GID_SIZE);
		return true;
	}
	fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return false;
	found = !connect(fd, &address.any, length) && !getsockname(fd, &address.any, &length);
	close(fd);
	gid_from_address(source, &address);
	return found && soft_port_find_gid(port_for(source), source) >= 0;
}

/* Fills in the two GIDs. Returns whether tussah0 has that source. */
static bool find_ends(const struct cm_id *id, u8 source[GID_SIZE], u8 destination[GID_SIZE])
{
	gid_from_address(destination, &id->destination);
	gid_from_address(source, &id->source);
	if (gid_is_wildcard(destination))
		memcpy(destination,
		       !gid_is_wildcard(source)	 ? source :
		       roce_is_ipv4(destination) ? gid_loopback :
						   in6addr_loopback.s6_addr,
		       GID_SIZE);
	return gid_is_wildcard(source) ?
		       find_source(destination,
				   roce_is_ipv4(destination) ? 0 : id->destination.v6.sin6_scope_id,
				   source) :
		       soft_port_is_local(port_for(source), source);
}

static int resolve(struct cm_id *id)
{
	u8 source[GID_SIZE], destination[GID_SIZE];
	const char *problem = "no route to it starts at an address of tussah0; see --netdev";

	errno = 0;
	if (find_ends(id, source, destination)) {
		choose_soft(id, source);
		problem = link_resolve_av(&id->av, destination, id->av.source_index);
		/* binding_claim() reports a failure to start. */
		if (!problem && !start_device() && faults_have_cut_off(id->av.device))
			problem = "an injected fault has taken the port down";
	} else if (errno == EMFILE || errno == ENFILE) {
		return -refuse(errno, "rdma_resolve_addr: no file descriptor is left");
	}
	if (problem)
		return -refuse(EHOSTUNREACH, "rdma_resolve_addr: dst_addr %s: %s",
			       gid_format(destination).text, problem);
	gid_to_address(source, ntohs(id->source.v4.sin_port), av_port(&id->av)->ifindex,
		       &id->source);
	id->av.hop_limit = ROCE_HOP_LIMIT;
	/* As in the kernel, a route with a gateway gets v2 whatever the preference. */
	id->av.is_v1 = softdev.cm_prefers_v1 && !link_crosses_router(&id->av);
	id->mtu = av_port(&id->av)->mtu;
	return id->claim.port ? 0 : binding_claim(id);
}

void binding_resolve_soft(struct cm_id *id)
{
	int error;

	id->sides |= SIDE_SOFT;
	id->resolving_in_kernel = false;
	error = resolve(id);
	if (!error)
		id->stage = ID_RESOLVED;
	id_raise(id, error ? EVENT_ADDR_ERROR : EVENT_ADDR_RESOLVED, error);
}

int binding_resolve(struct cm_id *id, struct ucma_command *command)
{
	const union ip_address *from = (const union ip_address *)&command->resolve.src_addr;
	const union ip_address *to = (const union ip_address *)&command->resolve.dst_addr;
	u8 source[GID_SIZE], destination[GID_SIZE];

	if (id->sides & SIDE_KERNEL && (!ip_address_is_valid(to) || !(id->sides & SIDE_SOFT))) {
		choose_kernel(id);
		return kernel_expect_events() ?:
			       kernel_forward(id->kernel_handle, command, ID_OFFSET(resolve_addr));
	}
	if (!ip_address_is_valid(to))
		return -refuse(EAFNOSUPPORT, "rdma_resolve_addr: dst_addr is not IPv4 or IPv6");
	if (id->stage > ID_BOUND)
		return -refuse(EINVAL, "rdma_resolve_addr: the id is resolved already, or listens");
	if (id->stage == ID_IDLE)
		id->source = ip_address_is_valid(from) ?
				     *from :
				     (union ip_address){ .any.sa_family = to->any.sa_family };
	if (id->source.any.sa_family != to->any.sa_family)
		return -refuse(EINVAL, "rdma_resolve_addr: src_addr and dst_addr differ in family");
	id->destination = *to;
	port_events_catch_up();
	if (id->sides & SIDE_KERNEL &&
	    !(find_ends(id, source, destination) && is_netdev_address(source)) &&
	    !kernel_expect_events() &&
	    !kernel_forward(id->kernel_handle, command, ID_OFFSET(resolve_addr))) {
		choose_kernel(id);
		id->resolving_in_kernel = true;
		return 0;
	}
	binding_resolve_soft(id);
	return 0;
}

int binding_resolve_route(struct cm_id *id, struct ucma_command *command)
{
	(void)command;
	if (id->stage != ID_RESOLVED)
		return -refuse(EINVAL, "rdma_resolve_route: the id's address is not resolved");
	id->stage = ID_ROUTED;
	id->av.traffic_class = id->type_of_service;
	id_raise(id, EVENT_ROUTE_RESOLVED, 0);
	return 0;
}

static int bind_anywhere(struct cm_id *id)
{
	struct ucma_command bind = {
		.header = { RDMA_USER_CM_CMD_BIND, sizeof(bind.bind), 0 },
		.bind = { .addr_size = sizeof(struct sockaddr_in), .addr.ss_family = AF_INET },
	};

	return binding_bind(id, &bind);
}

int binding_listen(struct cm_id *id, struct ucma_command *command)
{
	int error = id->sides & SIDE_SOFT && id->stage == ID_IDLE ? bind_anywhere(id) : 0;

	if (!error && id->sides & SIDE_KERNEL)
		error = kernel_expect_events() ?:
				kernel_forward(id->kernel_handle, command, ID_OFFSET(listen));
	if (error || !(id->sides & SIDE_SOFT))
		return error;
	if (id->stage != ID_BOUND)
		return -refuse(EINVAL, "rdma_listen: the id listens already, or is connecting");
	id->claim.listening = true;
	error = binding_claim(id);
	id->claim.listening = !error;
	id->stage = error ? ID_BOUND : ID_LISTENING;
	id->backlog = command->listen.backlog - 1 < DEFAULT_BACKLOG ? command->listen.backlog :
								      DEFAULT_BACKLOG;
	return error;
}

int binding_set_option(struct cm_id *id, struct ucma_command *command)
{
	const struct rdma_ucm_set_option *option = &command->option;
	const void *value = (const void *)(uintptr_t)option->optval;
	bool is_flag = option->optname == RDMA_OPTION_ID_REUSEADDR ||
		       option->optname == RDMA_OPTION_ID_AFONLY;
	int error = 0;

	if (id->sides & SIDE_KERNEL)
		error = kernel_forward(id->kernel_handle, command, ID_OFFSET(set_option));
	if (error || !(id->sides & SIDE_SOFT))
		return error;
	if (option->level != RDMA_OPTION_ID || option->optname > OPTION_ACK_TIMEOUT)
		return -refuse(ENOSYS, "rdma_set_option: level %u, optname %u is not supported",
			       option->level, option->optname);
	if (option->optlen != (is_flag ? sizeof(int) : sizeof(u8)))
		return -refuse(EINVAL, "rdma_set_option: optlen %u is wrong", option->optlen);
	if (option->optname == RDMA_OPTION_ID_TOS)
		id->type_of_service = *(const u8 *)value;
	else if (option->optname == OPTION_ACK_TIMEOUT)
		id->ack_timeout = min_u32(*(const u8 *)value, 31);
	else if (option->optname == RDMA_OPTION_ID_REUSEADDR)
		id->claim.reusable = *(const int *)value;
	else
		id->claim.dual_stack = !*(const int *)value;
	return 0;
}
