// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds the process for a CM message: a request by its service ID, and any other by its slot. */
#include "core/cm/connection.h"
#include "userspace/softdev/broker/broker.h"

/*
 * The clients by the communication IDs of their peers. A repeated request must reach the process
 * that has the first one, even if that has stopped listening since.
 */
static struct key_map clients_by_peer_id;

/*
 * Messages from the network must not reach a process that was started without --netdev, nor RoCE v1
 * one without --link raw.
 */
static bool can_reach(const struct broker_client *client, const struct cm_frame *frame)
{
	return client && (frame->local || (udp_group_has_client(client, frame->path.destination) &&
					   (client->is_raw || !frame->path.is_v1)));
}

/* A client that is not in the audience gets the other copy, if its firewall lets that pass. */
static void deliver_if_in_audience(struct broker_client *client, const struct cm_frame *frame)
{
	if (frame->audience != (client->is_raw ? FOR_UDP_CLIENTS : FOR_RAW_CLIENTS))
		client_deliver(client, frame);
}

static bool is_request(const struct cm_message *message)
{
	return message->type == CM_REQ || message->type == CM_SIDR_REQ;
}

static struct broker_client *taker_of(const struct cm_frame *frame,
				      const struct cm_message *request, u32 *listener)
{
	return claim_holder(request->service_id, frame->path.destination, listener) ?:
		       key_map_get(&clients_by_peer_id, request->sender_id);
}

static bool deliver(const struct cm_frame *frame, const struct cm_message *message)
{
	u32 slot = SLOT_OF_CM_ID(message->receiver_id);
	struct cm_frame addressed = *frame;
	struct broker_client *client = NULL;

	if (is_request(message)) {
		client = taker_of(frame, message, &addressed.listener);
	} else if (message->type == CM_REJ && !message->receiver_id) {
		/*
		 * Its sender gave up before it learnt who had its request, so every process gets a
		 * copy.
		 */
		held_withdraw(frame->path.source, message->sender_id);
		for (slot = SLOT_FIRST; slot < SLOT_LIMIT; slot++)
			if (can_reach(clients_by_slot[slot], frame))
				deliver_if_in_audience(clients_by_slot[slot], frame);
	} else if (slot < SLOT_LIMIT) {
		client = clients_by_slot[slot];
	}
	if (!can_reach(client, frame))
		return false;
	deliver_if_in_audience(client, &addressed);
	return true;
}

void dispatch_reject(const struct cm_frame *frame)
{
	struct cm_frame back = { .local = frame->local, .path = roce_reverse(&frame->path) };
	struct cm_message message, reply;

	if (frame->audience == FOR_UDP_CLIENTS ||
	    cm_decode_frame(&message, frame->bytes, CM_FRAME_SIZE) ||
	    !cm_reply_to_unmatched(&message, &reply))
		return;
	cm_encode_frame(&reply, &back.path, back.bytes);
	dispatch_to_peer(&back);
}

void dispatch_to_client(const struct cm_frame *frame)
{
	struct cm_message message;

	if (roce_verify(&frame->path, 0, frame->bytes, CM_FRAME_SIZE) < 0 ||
	    cm_decode_frame(&message, frame->bytes, CM_FRAME_SIZE) || deliver(frame, &message))
		return;
	if (!is_request(&message) || !held_add(frame, &message))
		dispatch_reject(frame);
}

bool dispatch_held(const struct cm_frame *frame)
{
	struct cm_message request;

	return !cm_decode_frame(&request, frame->bytes, CM_FRAME_SIZE) && deliver(frame, &request);
}

/* If the asker's socket is full, it asks again at its next timeout. */
void dispatch_locate(const struct broker_client *asker, const struct cm_frame *frame)
{
	struct broker_message answer = { .request = BROKER_LOCATE };
	const struct broker_client *taker;
	struct cm_message request;
	u32 listener;

	if (cm_decode_frame(&request, frame->bytes, CM_FRAME_SIZE))
		return;
	taker = taker_of(frame, &request, &listener);
	answer.id = request.sender_id;
	answer.slot = can_reach(taker, frame) ? taker->slot : 0;
	rendezvous_send(asker->deliveries.fd, &answer, sizeof(answer), -1);
}

void dispatch_note_connection(struct broker_client *client, const struct cm_frame *teardown,
			      bool exists)
{
	struct cm_message message;

	if (!teardown || cm_decode_frame(&message, teardown->bytes, CM_FRAME_SIZE) ||
	    !message.receiver_id)
		return;
	if (exists)
		key_map_try_put(&clients_by_peer_id, message.receiver_id, client);
	else if (key_map_get(&clients_by_peer_id, message.receiver_id) == client)
		key_map_remove(&clients_by_peer_id, message.receiver_id);
}

void dispatch_to_wire(const struct roce_path *path, const u8 *frame, u32 length)
{
	if (path->is_v1)
		raw_port_send(path, frame, length);
	else
		udp_group_send(path, frame, length);
}

void dispatch_to_peer(const struct cm_frame *frame)
{
	if (frame->local)
		dispatch_to_client(frame);
	else
		dispatch_to_wire(&frame->path, frame->bytes, sizeof(frame->bytes));
}
