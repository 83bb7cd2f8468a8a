// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/sdp/handshake.h"

#include <net/addrconf.h>
#include <net/route.h>
#include <rdma/ib_cache.h>

#include "kernel/sdp/address.h"
#include "kernel/sdp/listener.h"
#include "kernel/sdp/ports.h"
#include "kernel/sdp/proc.h"
#include "kernel/sdp/pump.h"

#define RESOLVE_MS 5000
#define CM_TIMEOUT 19 /* 4.096 us times two to this: 2 s */
#define CM_RETRIES 15
#define RC_RETRIES 7
#define READ_DEPTH 4
/* From a request's handler, this drops it without a rejection, so that the client asks again. */
#define IGNORE_REQUEST (-ENOMEM)

static const struct sdp_hello greeting = {
	.buffers = SDP_OPEN_POSTED,
	.buffer_size = SDP_BUFFER_SIZE,
};

static int move_qp(struct sdp_link *link, enum ib_qp_state state)
{
	struct ib_qp_attr attributes = { .qp_state = state };
	int mask, error = ib_cm_init_qp_attr(link->cm, &attributes, &mask);

	/* ib_cm learns it only from the reply, which goes after we can receive. */
	attributes.rq_psn = link->first_psn;
	attributes.max_rd_atomic = min_t(u8, attributes.max_rd_atomic, READ_DEPTH);
	attributes.max_dest_rd_atomic = min_t(u8, attributes.max_dest_rd_atomic, READ_DEPTH);
	return error ?: ib_modify_qp(link->qp, &attributes, mask);
}

/* The receives come before the peer can send, since SDP allows it no retry for want of one. */
static int start_stream(struct sdp_link *link, const struct sdp_hello *peer)
{
	int error = move_qp(link, IB_QPS_INIT);

	if (!error)
		error = sdp_post_receives(link);
	if (!error)
		error = move_qp(link, IB_QPS_RTR);
	if (error)
		return error;
	sdp_stream_start(&link->stream, &greeting, peer, sdp_now());
	link->started = true;
	return 0;
}

static void write_hello(const struct sock *sk, u8 *bytes)
{
	struct in6_addr source = sdp_local_address(sk), destination = sdp_peer_address(sk);
	struct sdp_hello hello = greeting;

	hello.port = sk->sk_num;
	memcpy(hello.source, &source, sizeof(source));
	memcpy(hello.destination, &destination, sizeof(destination));
	sdp_hello_encode(&hello, bytes);
}

static int send_request(struct sdp_link *link)
{
	struct rdma_route *route = &link->resolver->route;
	u8 hello[SDP_HELLO_SIZE];
	struct ib_cm_req_param request = {
		.primary_path = route->path_rec,
		.ppath_sgid_attr = route->addr.dev_addr.sgid_attr,
		.service_id = cpu_to_be64(SDP_SERVICE_BASE + ntohs(link->sk->sk_dport)),
		.qp_type = IB_QPT_RC,
		.starting_psn = link->first_psn,
		.private_data = hello,
		.private_data_len = sizeof(hello),
		.responder_resources = READ_DEPTH,
		.initiator_depth = READ_DEPTH,
		.remote_cm_response_timeout = CM_TIMEOUT,
		.local_cm_response_timeout = CM_TIMEOUT,
		.retry_count = RC_RETRIES,
		.max_cm_retries = CM_RETRIES,
	};
	int error = sdp_link_open(link, link->resolver->device);
	struct ib_cm_id *id;

	if (error)
		return error;
	id = ib_create_cm_id(link->device, sdp_handshake_event, link);
	if (IS_ERR(id))
		return PTR_ERR(id);
	link->cm = id;
	request.qp_num = link->qp->qp_num;
	write_hello(link->sk, hello);
	return ib_send_cm_req(id, &request);
}

static void take_source(struct sdp_link *link)
{
	struct rdma_cm_id *id = link->resolver;
	struct in6_addr source = sdp_address_from_sockaddr((void *)&id->route.addr.src_addr);

	sdp_address_set_local(link->sk, &source);
}

static int resolve_further(struct sdp_link *link, enum rdma_cm_event_type event)
{
	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		take_source(link);
		return 0;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return send_request(link);
	case RDMA_CM_EVENT_ADDR_ERROR:
		return -ENETUNREACH;
	case RDMA_CM_EVENT_ROUTE_ERROR:
		return -ETIMEDOUT;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return -ENETRESET;
	default:
		return 0;
	}
}

static int resolver_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	enum rdma_cm_event_type type = event->event;
	struct sdp_link *link = id->context;
	int error;

	/* On RoCE this may take the RTNL, which comes before a socket's lock. */
	if (type == RDMA_CM_EVENT_ADDR_RESOLVED &&
	    (!rdma_cap_ib_cm(id->device, id->port_num) || rdma_resolve_route(id, RESOLVE_MS)))
		type = RDMA_CM_EVENT_ADDR_ERROR;
	lock_sock(link->sk);
	error = link->ended ? 0 : resolve_further(link, type);
	if (error)
		sdp_link_end(link, error);
	release_sock(link->sk);
	return 0;
}

static int resolve(struct sdp_link *link)
{
	struct sock *sk = link->sk;
	struct in6_addr local = sdp_local_address(sk), peer = sdp_peer_address(sk);
	union sdp_sockaddr from, to;
	struct rdma_cm_id *id =
		rdma_create_id(sock_net(sk), resolver_event, link, RDMA_PS_TCP, IB_QPT_RC);

	if (IS_ERR(id))
		return PTR_ERR(id);
	sdp_address_to_sockaddr(&from, &local, 0, sk->sk_bound_dev_if);
	sdp_address_to_sockaddr(&to, &peer, sk->sk_dport, sk->sk_bound_dev_if);
	link->resolver = id;
	if (rdma_resolve_addr(id, sdp_address_is_wildcard(&local) ? NULL : &from.any, &to.any,
			      RESOLVE_MS))
		return -ENETUNREACH;
	return 0;
}

int sdp_handshake_start(struct sock *sk)
{
	int error = sdp_link_create(sk);

	if (error)
		return error;
	sk->sk_err = 0;
	WRITE_ONCE(sk->sk_shutdown, 0);
	sdp_set_state(sk, TCP_SYN_SENT);
	error = resolve(sdp_sk(sk)->link);
	if (error)
		sdp_link_end(sdp_sk(sk)->link, error);
	/* connect() finds the error in the socket, as it does a later one. */
	return 0;
}

static int take_reply(struct sdp_link *link, const u8 *hello_ack)
{
	struct sdp_hello peer;
	int error = sdp_hello_ack_decode(&peer, hello_ack);

	if (!error)
		error = start_stream(link, &peer);
	if (!error)
		error = move_qp(link, IB_QPS_RTS);
	if (!error)
		error = ib_send_cm_rtu(link->cm, NULL, 0);
	if (!error)
		sdp_count(link->sk, SDP_COUNT_CONNECTED, 1);
	return error;
}

static int send_reply(struct sdp_link *link, const struct ib_cm_req_event_param *request,
		      const struct sdp_hello *peer)
{
	u8 hello_ack[SDP_HELLO_ACK_SIZE];
	struct ib_cm_rep_param reply = {
		.starting_psn = link->first_psn,
		.private_data = hello_ack,
		.private_data_len = sizeof(hello_ack),
		.responder_resources = min_t(u8, request->responder_resources, READ_DEPTH),
		.initiator_depth = min_t(u8, request->initiator_depth, READ_DEPTH),
	};
	int error = sdp_link_open(link, link->cm->device);

	if (error)
		return error;
	reply.qp_num = link->qp->qp_num;
	sdp_hello_ack_encode(&greeting, hello_ack);
	error = start_stream(link, peer);
	if (!error)
		error = ib_send_cm_rep(link->cm, &reply);
	return error ?: move_qp(link, IB_QPS_RTS);
}

/* The interface, held, that a request came in on. It decides the network namespace. */
static struct net_device *find_netdev(struct ib_device *device,
				      const struct ib_cm_req_event_param *request,
				      const struct in6_addr *destination)
{
	union sdp_sockaddr address;
	struct net_device *netdev;

	sdp_address_to_sockaddr(&address, destination, 0, 0);
	if (!rdma_protocol_roce(device, request->port))
		return ib_get_net_dev_by_params(device, request->port, request->bth_pkey,
						&request->primary_path->sgid, &address.any);
	if (!request->ppath_sgid_attr)
		return NULL;
	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(request->ppath_sgid_attr);
	if (IS_ERR(netdev))
		netdev = NULL;
	else
		dev_hold(netdev);
	rcu_read_unlock();
	return netdev;
}

static bool is_own_address(struct net_device *netdev, const struct in6_addr *address)
{
	if (ipv6_addr_v4mapped(address))
		return inet_addr_type(dev_net(netdev), address->s6_addr32[3]) == RTN_LOCAL;
	return ipv6_mod_enabled() && ipv6_chk_addr(dev_net(netdev), address, netdev, false);
}

static struct sock *find_listener(struct ib_cm_id *id, const struct ib_cm_req_event_param *request,
				  struct sdp_caller *caller)
{
	struct net_device *netdev;
	struct sock *listener = NULL;

	/* A peer must not reach, or pass for, what is meant for this host alone. */
	if (!sdp_address_is_routable(&caller->source) ||
	    !sdp_address_is_routable(&caller->destination))
		return NULL;
	netdev = find_netdev(id->device, request, &caller->destination);
	if (!netdev)
		return NULL;
	caller->interface = netdev->ifindex;
	if (is_own_address(netdev, &caller->destination))
		listener = sdp_port_find_listener(netdev, &caller->destination,
						  be64_to_cpu(id->service_id) - SDP_SERVICE_BASE);
	dev_put(netdev);
	return listener;
}

/* Returns 0 once a link owns the ID, whatever becomes of that link. */
static int answer(struct sock *listener, struct ib_cm_id *id, const struct ib_cm_event *event,
		  const struct sdp_hello *hello, const struct sdp_caller *caller)
{
	struct sdp_link *link;
	struct sock *child;
	int error;

	if (listener->sk_state != TCP_LISTEN)
		return -ECONNREFUSED;
	child = sdp_listener_spawn(listener, caller);
	if (!child)
		return IGNORE_REQUEST;
	if (sdp_link_create(child)) {
		sdp_listener_discard(child);
		return IGNORE_REQUEST;
	}
	link = sdp_sk(child)->link;
	link->cm = id;
	id->context = link;
	error = send_reply(link, &event->param.req_rcvd, hello);
	if (error)
		sdp_listener_discard(child);
	else
		sdp_listener_adopt(listener, child);
	return 0;
}

static int take_request(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct sdp_caller caller;
	struct sdp_hello hello;
	struct sock *listener;
	int result;

	if (event->param.req_rcvd.qp_type != IB_QPT_RC ||
	    sdp_hello_decode(&hello, event->private_data))
		return -EPROTO;
	memcpy(&caller.source, hello.source, sizeof(hello.source));
	memcpy(&caller.destination, hello.destination, sizeof(hello.destination));
	caller.port = hello.port;
	listener = find_listener(id, &event->param.req_rcvd, &caller);
	if (!listener)
		return -ECONNREFUSED;
	lock_sock(listener);
	result = answer(listener, id, event, &hello, &caller);
	release_sock(listener);
	sock_put(listener);
	return result;
}

static int take_event(struct sdp_link *link, const struct ib_cm_event *event)
{
	int error;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		error = take_reply(link, event->private_data);
		if (error)
			return error;
		fallthrough;
	case IB_CM_RTU_RECEIVED:
	case IB_CM_USER_ESTABLISHED:
		link->confirmed = true;
		sdp_pump(link->sk);
		return 0;
	case IB_CM_DREQ_RECEIVED:
		sdp_pump_last(link);
		return 0;
	case IB_CM_REJ_RECEIVED:
		return link->started ? -ECONNRESET : -ECONNREFUSED;
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
		return -ETIMEDOUT;
	default:
		return 0;
	}
}

static bool is_farewell(enum ib_cm_event_type event)
{
	return event == IB_CM_DREQ_RECEIVED || event == IB_CM_DREP_RECEIVED ||
	       event == IB_CM_DREQ_ERROR || event == IB_CM_REJ_RECEIVED;
}

int sdp_handshake_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct sdp_link *link = id->context;
	int error;

	if (!link)
		return event->event == IB_CM_REQ_RECEIVED ? take_request(id, event) : -EINVAL;
	lock_sock(link->sk);
	error = link->ended ? 0 : take_event(link, event);
	if (error)
		sdp_link_end(link, error);
	/* Destroying the ID answers a disconnect request. */
	if (link->ended && is_farewell(event->event))
		sdp_link_reap_now(link);
	release_sock(link->sk);
	return 0;
}
