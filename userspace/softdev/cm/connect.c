// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Connections on tussah0. This file turns librdmacm's commands into calls on the state machine in
 * core/cm, and its outcomes into CM messages and events. All CM messages arrive through the broker.
 */
#include "core/cm/ip_header.h"
#include "userspace/softdev/cm/id.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/link/common/slot.h"
#include "userspace/softdev/verbs/injection.h"
#include "userspace/softdev/verbs/verbs.h"

#include <endian.h>
#include <stdlib.h>

#define MAX_RETRY 7

/*
 * The IDs by local communication ID, and by request_key. A destroyed ID stays until its timewait
 * ends.
 */
static struct key_map by_connection, by_request;

static void send_message(const struct soft_av *av, const struct cm_message *message)
{
	struct link_envelope envelope = link_envelope(av, CM_QPN);
	u8 frame[CM_FRAME_SIZE];

	if (!av->local && (message->type == CM_REQ || message->type == CM_SIDR_REQ))
		envelope.on_refusal = unanswered_refusal;
	cm_encode_frame(message, &envelope.path, frame);
	link_send(control_worker, &envelope, frame, sizeof(frame));
}

/*
 * Gives the broker the REJ or DREQ to send if this process dies. The kernel's CM does the same for
 * its own clients.
 */
static void update_teardown(struct cm_id *id)
{
	struct broker_message message = { .request = BROKER_CLEAR_TEARDOWN,
					  .id = id->connection.id };
	struct cm_message teardown;
	bool had_teardown = id->has_teardown;

	id->has_teardown = cm_teardown_message(&id->connection, &teardown);
	if (id->has_teardown) {
		message.request = BROKER_SET_TEARDOWN;
		message.frame.path = link_envelope(&id->av, CM_QPN).path;
		message.frame.local = id->av.local;
		cm_encode_frame(&teardown, &message.frame.path, message.frame.bytes);
	}
	if (id->has_teardown || had_teardown)
		broker_post(&message);
}

static void free_id(struct cm_id *id)
{
	key_map_remove(&by_connection, id->connection.id);
	key_map_remove(&by_request, id->request_key);
	task_destroy(&id->timer);
	free(id);
}

/* Sends the message and sets the timer. Frees the ID if it is destroyed and has now closed. */
static int apply_outcome(struct cm_id *id, const struct cm_outcome *outcome)
{
	update_teardown(id);
	if (outcome->sends)
		send_message(&id->av, &outcome->message);
	if (id->connection.deadline)
		task_wake_by(&id->timer, id->connection.deadline);
	if (id->destroyed && id->connection.state == CM_CLOSED)
		free_id(id);
	return 0;
}

static void show_private_data(u8 *to, u8 *length, const struct cm_message *message)
{
	u32 skip = message->type == CM_REQ || message->type == CM_SIDR_REQ ? CM_IP_HEADER_SIZE : 0;

	*length = cm_private_size(message->type) - skip;
	memcpy(to, message->private_data + skip, *length);
}

static void show_message(struct id_event *event, const struct cm_id *id,
			 const struct cm_message *message)
{
	struct rdma_ucm_conn_param *conn = &event->response.param.conn;
	struct rdma_ucm_ud_param *ud = &event->response.param.ud;

	if (id_is_datagram(id)) {
		ud->qp_num = message->qpn;
		ud->qkey = message->qkey;
		ud->ah_attr = query_address_vector(&id->av);
		show_private_data(ud->private_data, &ud->private_data_len, message);
		return;
	}
	conn->qp_num = id->connection.peer_qpn;
	conn->srq = message->has_srq;
	conn->responder_resources = message->initiator_depth;
	conn->initiator_depth = message->responder_resources;
	conn->flow_control = message->flow_control;
	conn->retry_count = message->retry_count;
	conn->rnr_retry_count = message->rnr_retry_count;
	show_private_data(conn->private_data, &conn->private_data_len, message);
}

static void take_peer_params(struct cm_id *id, const struct cm_message *message)
{
	id->peer_psn = message->psn;
	id->responder_resources = min_u32(message->initiator_depth, QP_MAX_RD_ATOMIC);
	id->initiator_depth = min_u32(message->responder_resources, QP_MAX_RD_ATOMIC);
	id->rnr_retry_count = message->rnr_retry_count;
}

/* Raises the rdma_cm event for a CM event. `message` is the one that caused it, or NULL. */
static void report(struct cm_id *id, enum cm_event what, const struct cm_message *message)
{
	static const u8 types[] = {
		[CM_EVENT_REPLY] = EVENT_CONNECT_RESPONSE,
		[CM_EVENT_ESTABLISHED] = EVENT_ESTABLISHED,
		[CM_EVENT_REJECTED] = EVENT_REJECTED,
		[CM_EVENT_UNREACHABLE] = EVENT_UNREACHABLE,
		[CM_EVENT_DISCONNECTED] = EVENT_DISCONNECTED,
		[CM_EVENT_TIMEWAIT_EXIT] = EVENT_TIMEWAIT_EXIT,
		[CM_EVENT_SIDR_REPLY] = EVENT_ESTABLISHED,
	};
	int status = message ? (int)message->reason : 0;
	u8 type = what == CM_EVENT_SIDR_REPLY && status ? EVENT_UNREACHABLE : types[what];
	struct id_event *event;

	if (what == CM_EVENT_NONE)
		return;
	if (what == CM_EVENT_UNREACHABLE)
		status = -ETIMEDOUT;
	if (explaining && ((what == CM_EVENT_REJECTED && status == CM_REJECT_NO_SERVICE) ||
			   (what == CM_EVENT_SIDR_REPLY && status == CM_SIDR_NO_SERVICE)))
		explain_no_listener(id);
	if (message && what == CM_EVENT_REPLY)
		take_peer_params(id, message);
	event = id_raise(id, type, what == CM_EVENT_DISCONNECTED ? 0 : status);
	if (event && message && what != CM_EVENT_ESTABLISHED && what != CM_EVENT_DISCONNECTED)
		show_message(event, id, message);
}

void connect_timeout(struct task *task)
{
	struct cm_id *id = container_of(task, struct cm_id, timer);
	struct cm_outcome outcome;

	if (unanswered_must_wait(id))
		return;
	cm_timeout(&id->connection, control_worker->now, &outcome);
	report(id, outcome.event, NULL);
	apply_outcome(id, &outcome);
}

struct cm_id *connect_find(u32 connection)
{
	return key_map_get(&by_connection, connection);
}

void connect_receive(struct cm_id *id, const struct cm_message *message)
{
	struct cm_outcome outcome;

	cm_receive(&id->connection, message, control_worker->now, &outcome);
	report(id, outcome.event, message);
	apply_outcome(id, &outcome);
}

void connect_abandon(struct cm_id *id)
{
	struct cm_outcome outcome;

	id->destroyed = true;
	connect_take_excess(id);
	cm_abandon(&id->connection, control_worker->now, &outcome);
	apply_outcome(id, &outcome);
}

static int number_connection(struct cm_id *id)
{
	do
		id->connection.id = softdev.slot << 24 | (softdev_random() & PACKET_24_BITS);
	while (key_map_get(&by_connection, id->connection.id));
	id->connection.guid = be64toh(soft_guid(id->av.device));
	id->stage = ID_IN_USE;
	return key_map_try_put(&by_connection, id->connection.id, id);
}

static int put_private_data(struct cm_message *params, u32 type, u32 skip, const u8 *bytes,
			    u32 length, const char *call)
{
	if (length > cm_private_size(type) - skip)
		return -refuse(EINVAL, "%s: private_data_len %u is more than %u", call, length,
			       cm_private_size(type) - skip);
	params->type = type;
	memcpy(params->private_data + skip, bytes, length);
	return 0;
}

static struct cm_message params_from(struct cm_id *id, const struct rdma_ucm_conn_param *param)
{
	bool receives_xrc = id->qp_type == IBV_QPT_XRC_RECV;

	if (param->qkey)
		id->qkey = param->qkey;
	return (struct cm_message){
		.service_id =
			(u64)id->claim.space << 16 |
			ntohs((id->request_key ? &id->source : &id->destination)->v4.sin_port),
		.qpn = receives_xrc ? 0 : param->qp_num,
		.xrc_qpn = receives_xrc ? param->qp_num : 0,
		.qkey = id_is_datagram(id) ? id->qkey : 0,
		.psn = id->psn,
		.responder_resources = param->responder_resources,
		.initiator_depth = param->initiator_depth,
		.transport = id->qp_type == IBV_QPT_UC ? CM_TRANSPORT_UC : CM_TRANSPORT_RC,
		.is_xrc = id->qp_type == IBV_QPT_XRC_SEND,
		.has_srq = !!param->srq,
		.flow_control = !!param->flow_control,
		.retry_count = min_u32(param->retry_count, MAX_RETRY),
		.rnr_retry_count = min_u32(param->rnr_retry_count, MAX_RETRY),
		.ack_timeout = id->ack_timeout,
		.pkey = PACKET_DEFAULT_PKEY,
		.mtu = mtu_to_verbs(id->mtu ? id->mtu : av_port(&id->av)->mtu),
		.traffic_class = id->av.traffic_class,
		.hop_limit = id->av.hop_limit,
	};
}

/* Ends a connect whose request was never sent, as the peer or its silence would have. */
static int fail_connect(struct cm_id *id, enum fault_action how, struct cm_outcome *outcome)
{
	struct cm_message refusal = { .type = CM_REJ, .reason = CM_REJECT_CONSUMER };

	if (id_is_datagram(id))
		refusal = (struct cm_message){ .type = CM_SIDR_REP, .reason = CM_SIDR_REJECTED };
	explain("rdma_connect: this fault was injected");
	id->connection.tries_left = 0;
	id->connection.deadline = control_worker->now;
	if (how == FAULT_REJECT_CONNECT)
		cm_receive(&id->connection, &refusal, control_worker->now, outcome);
	else
		cm_timeout(&id->connection, control_worker->now, outcome);
	report(id, outcome->event, how == FAULT_REJECT_CONNECT ? &refusal : NULL);
	outcome->sends = false;
	return apply_outcome(id, outcome);
}

int connect_request(struct cm_id *id, struct ucma_command *command)
{
	const struct rdma_ucm_conn_param *param = &command->connect.conn_param;
	struct cm_ip_header header = { .source_port = id->claim.port };
	struct cm_message params = params_from(id, param);
	struct cm_outcome outcome;
	enum fault_action how;
	int error;

	if (id->stage != ID_ROUTED || roce_is_multicast(id->av.gid))
		return -refuse(EINVAL,
			       "rdma_connect: the id has no resolved route, or is connected");
	error = put_private_data(&params, id_is_datagram(id) ? CM_SIDR_REQ : CM_REQ, CM_IP_HEADER_SIZE, param->private_data, param->private_data_len, "rdma_connect") ?:
			number_connection(id);
	if (error)
		return error;
	gid_from_address(header.source, &id->source);
	memcpy(header.destination, id->av.gid, GID_SIZE);
	cm_ip_encode(&header, params.private_data);
	memcpy(params.sender_gid, av_source(&id->av), GID_SIZE);
	memcpy(params.receiver_gid, id->av.gid, GID_SIZE);
	id->retry_count = params.retry_count;
	id->held_until = control_worker->now + CM_HOLD_NS;
	error = cm_connect(&id->connection, &params, control_worker->now, &outcome);
	if (!error && faults_on && injection_count_connect(id->av.device, &how))
		return fail_connect(id, how, &outcome);
	return error ?: apply_outcome(id, &outcome);
}

static int accept_in_kernel(struct cm_id *id, struct ucma_command *command)
{
	if (command->accept.conn_param.valid) {
		id->uid = command->accept.uid;
		command->accept.uid = (uintptr_t)id;
	}
	return kernel_forward(id->kernel_handle, command, ID_OFFSET(accept));
}

int connect_accept(struct cm_id *id, struct ucma_command *command)
{
	const struct rdma_ucm_conn_param *param = &command->accept.conn_param;
	struct cm_outcome outcome;
	struct cm_message params;

	if (!(id->sides & SIDE_SOFT))
		return accept_in_kernel(id, command);
	params = params_from(id, param);
	if (put_private_data(&params, id_is_datagram(id) ? CM_SIDR_REP : CM_REP, 0,
			     param->private_data, param->private_data_len, "rdma_accept"))
		return -EINVAL;
	if (cm_accept(&id->connection, &params, control_worker->now, &outcome))
		return -refuse(
			EINVAL,
			"rdma_accept: the id has no request waiting; its peer may have given up");
	if (param->valid) {
		id->uid = command->accept.uid;
		id->responder_resources = param->responder_resources;
		id->initiator_depth = param->initiator_depth;
	}
	return apply_outcome(id, &outcome);
}

int connect_reject(struct cm_id *id, struct ucma_command *command)
{
	const struct rdma_ucm_reject *reject = &command->reject;
	/* The reason follows the length; older headers call that byte reserved. */
	struct cm_message params = { .reason = command->bytes[sizeof(reject->id) + 1] };
	struct cm_outcome outcome;

	if (put_private_data(&params, id_is_datagram(id) ? CM_SIDR_REP : CM_REJ, 0,
			     reject->private_data, reject->private_data_len, "rdma_reject"))
		return -EINVAL;
	if (cm_reject(&id->connection, &params, control_worker->now, &outcome))
		return -refuse(EINVAL, "rdma_reject: the id has no request waiting");
	return apply_outcome(id, &outcome);
}

int connect_disconnect(struct cm_id *id, struct ucma_command *command)
{
	struct cm_outcome outcome;

	(void)command;
	if (cm_disconnect(&id->connection, control_worker->now, &outcome))
		return -refuse(EINVAL, "rdma_disconnect: the id was never connected");
	return apply_outcome(id, &outcome);
}

int connect_notify(struct cm_id *id, struct ucma_command *command)
{
	struct cm_outcome outcome;
	int error = command->notify.event == IBV_EVENT_COMM_EST ?
			    cm_establish(&id->connection, &outcome) :
			    -EINVAL;

	if (error)
		return -refuse(-error, "rdma_notify: the id is not waiting for IBV_EVENT_COMM_EST");
	report(id, outcome.event, NULL);
	return apply_outcome(id, &outcome);
}

static bool av_for_reply(struct soft_av *av, const struct cm_frame *frame, const u8 peer[GID_SIZE])
{
	u32 device = softdev_device_for(frame->path.destination);
	const struct softdev_port *port = &softdev.ports[device];
	int index = soft_port_find_gid(port, frame->path.destination);

	av->device = device;
	av->traffic_class = frame->path.traffic_class;
	av->hop_limit = ROCE_HOP_LIMIT;
	av->is_v1 = softdev.has_raw_link && frame->path.is_v1;
	if (!frame->local || softdev.is_infiniband)
		peer = frame->path.source;
	else if (!soft_port_is_local(softdev.has_netdev ? port : softdev.ports, peer))
		peer = gid_loopback;
	if (link_resolve_av(av, peer, index < 0 ? soft_port_pick_source(port, peer) : (u32)index))
		return false;
	av->local = frame->local;
	return !roce_is_multicast(peer);
}

static void reject_unmatched(const struct cm_frame *frame, const struct cm_message *unmatched,
			     u32 reason)
{
	struct cm_message reply;
	struct soft_av av = { 0 };

	if (!cm_reply_to_unmatched(unmatched, &reply) ||
	    !av_for_reply(&av, frame, frame->path.source))
		return;
	if (reason && reply.type == CM_REJ)
		reply.reason = reason;
	send_message(&av, &reply);
}

static u8 requested_type(const struct cm_message *request)
{
	if (request->type == CM_SIDR_REQ)
		return IBV_QPT_UD;
	if (request->transport == CM_TRANSPORT_RC)
		return request->is_xrc ? IBV_QPT_XRC_RECV : IBV_QPT_RC;
	return request->transport == CM_TRANSPORT_UC ? IBV_QPT_UC : 0;
}

/* Returns 0, or the reason for a REJ. */
static u32 reject_reason(const struct cm_id *listener, const struct cm_frame *frame,
			 const struct cm_message *request)
{
	u32 mtu = mtu_from_verbs(request->mtu);
	u32 our_mtu = softdev.ports[softdev_device_for(frame->path.destination)].mtu;

	if (!listener || listener->stage != ID_LISTENING ||
	    request->service_id != ((u64)listener->claim.space << 16 | listener->claim.port))
		return CM_REJECT_NO_SERVICE;
	if (requested_type(request) != listener->qp_type)
		return CM_REJECT_TRANSPORT;
	if (request->type == CM_REQ && (!mtu || (mtu > our_mtu && !frame->local))) {
		explain("a connection request's MTU of %u is above our %u", mtu, our_mtu);
		return CM_REJECT_MTU;
	}
	return 0;
}

static void accept_request(struct cm_id *listener, const struct cm_frame *frame,
			   const struct cm_message *request, const struct cm_ip_header *header,
			   u64 key)
{
	struct cm_id *id = id_new(NULL, listener->claim.space, listener->qp_type);
	struct id_event *event = NULL;
	struct cm_outcome outcome;

	if (!id)
		return;
	id->request_key = key;
	if (av_for_reply(&id->av, frame, header->source) && !number_connection(id) &&
	    !key_map_try_put(&by_request, key, id))
		event = id_raise(listener, EVENT_CONNECT_REQUEST, 0);
	if (!event) {
		id_destroy(id);
		return;
	}
	gid_to_address(header->destination, listener->claim.port, av_port(&id->av)->ifindex,
		       &id->source);
	gid_to_address(header->source, header->source_port, av_port(&id->av)->ifindex,
		       &id->destination);
	id->on_device = true;
	id->mtu = mtu_from_verbs(request->mtu);
	id->retry_count = request->retry_count;
	id->ack_timeout = request->ack_timeout;
	take_peer_params(id, request);
	cm_receive(&id->connection, request, control_worker->now, &outcome);
	event->new_id = id;
	listener->unreported_requests++;
	show_message(event, id, request);
	apply_outcome(id, &outcome);
}

static void receive_request(const struct cm_frame *frame, const struct cm_message *request, u64 key)
{
	struct cm_id *listener = id_find(frame->listener);
	u32 reason = reject_reason(listener, frame, request);
	struct cm_ip_header header;

	if (reason || cm_ip_decode(&header, request->private_data))
		reject_unmatched(frame, request, reason ? reason : CM_REJECT_CONSUMER);
	else if (listener->unreported_requests < listener->backlog)
		accept_request(listener, frame, request, &header, key);
	else
		backlog_keep(listener, frame, key);
}

static bool is_from_peer(const struct cm_id *id, const struct cm_frame *frame)
{
	return id->av.local == frame->local &&
	       (frame->local || !memcmp(id->av.gid, frame->path.source, GID_SIZE));
}

static void dispatch_message(const struct cm_frame *frame, const struct cm_message *message)
{
	u64 key = (u64)(host_crc32(0, frame->path.source, GID_SIZE) | 1) << 32 | message->sender_id;
	struct cm_id *id = message->receiver_id ?
				   key_map_get(&by_connection, message->receiver_id) :
				   key_map_get(&by_request, key);

	if (id && is_from_peer(id, frame))
		connect_receive(id, message);
	else if (!id && (message->type == CM_REQ || message->type == CM_SIDR_REQ))
		receive_request(frame, message, key);
	else if (message->type == CM_REJ)
		backlog_withdraw(key);
	else
		reject_unmatched(frame, message, 0);
}

void connect_take_excess(struct cm_id *listener)
{
	struct cm_message request;
	struct cm_frame frame;

	while ((listener->destroyed || listener->unreported_requests < listener->backlog) &&
	       backlog_take(listener, &frame))
		if (!cm_decode_frame(&request, frame.bytes, CM_FRAME_SIZE))
			dispatch_message(&frame, &request);
}

static void receive(const struct cm_frame *frame)
{
	struct link_arrival arrival = {
		.path = &frame->path,
		.frame = frame->bytes,
		.length = CM_FRAME_SIZE,
		.capture_id = frame->capture_id,
		.has_icrc = true,
	};
	struct cm_message message;

	if (!frame->local && !softdev_accepts_from(frame->path.source)) {
		count(control_worker, COUNT_WRONG_SOURCE, 1);
		return;
	}
	if (faults_have_cut_off(softdev_device_for(frame->path.destination)))
		return;
	if (!link_check_frame(control_worker, &arrival) ||
	    cm_decode_frame(&message, frame->bytes, CM_FRAME_SIZE))
		return;
	/* A DREQ must not overtake the last data packet or its ACK. */
	engine_catch_up();
	dispatch_message(frame, &message);
}

/*
 * Acts as if the dead peer's teardown message had arrived. The caller is iterating over the IDs, so
 * a destroyed ID is left for its timer to free.
 */
static void handle_peer_death(struct cm_id *id)
{
	struct cm_message teardown = { .type = CM_REJ, .reason = CM_REJECT_CONSUMER };
	struct cm_outcome outcome;

	if (id->connection.state == CM_ESTABLISHED)
		teardown.type = CM_DREQ;
	id->peer_teardown_lost = false;
	cm_receive(&id->connection, &teardown, control_worker->now, &outcome);
	report(id, outcome.event, &teardown);
	if (id->connection.deadline)
		task_wake_by(&id->timer, id->connection.deadline);
}

static void handle_slot_death(u32 slot)
{
	struct cm_id *id;

	for (size_t at = 0; (id = key_map_next(&by_connection, &at));)
		if (id->peer_teardown_lost && SLOT_OF_CM_ID(id->connection.peer_id) == slot)
			handle_peer_death(id);
}

/*
 * The old broker took the peers' teardown messages with it. A local peer may die before it gives
 * the new broker its own, so we watch that process ourselves.
 */
static void restore_connection(struct cm_id *id)
{
	update_teardown(id);
	id->peer_teardown_lost = id->av.local && id->connection.peer_id;
	if (id->peer_teardown_lost &&
	    !slot_watch(SLOT_OF_CM_ID(id->connection.peer_id), handle_slot_death))
		handle_peer_death(id);
}

static void restore(void)
{
	struct cm_id *id;

	for (size_t at = 0; (id = id_next(&at));)
		if (id->claim.port && binding_claim(id) && id->stage == ID_LISTENING)
			id_raise(id, EVENT_DEVICE_REMOVAL, 0);
	for (size_t at = 0; (id = key_map_next(&by_connection, &at));)
		restore_connection(id);
}

static void forget_connections(void)
{
	struct cm_id *id;

	for (size_t at = 0; (id = key_map_next(&by_connection, &at));)
		task_cancel(&id->timer);
	key_map_clear(&by_connection);
	key_map_clear(&by_request);
}

/* At the last close only destroyed IDs remain, and the broker has their teardown messages. */
static void end_connections(void)
{
	struct cm_id *id;

	for (size_t at = 0; (id = key_map_next(&by_connection, &at));)
		task_destroy(&id->timer);
	key_map_free_values(&by_connection);
	key_map_clear(&by_request);
}

static void list_listeners(u16 ports[SOFT_REPORT_MAX_PORTS])
{
	const struct cm_id *id;

	for (size_t at = 0, found = 0; found < SOFT_REPORT_MAX_PORTS && (id = id_next(&at));)
		if (id->stage == ID_LISTENING)
			ports[found++] = id->claim.port;
}

void connect_start(void)
{
	static struct softdev_hooks hooks = { .in_child = forget_connections,
					      .at_last_close = end_connections };

	softdev_add_hooks(&hooks);
	broker_hooks.deliver = receive;
	broker_hooks.located = unanswered_listener_found;
	broker_hooks.restore_connections = restore;
	status_list_listeners = list_listeners;
}
