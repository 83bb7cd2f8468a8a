// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Two causes of an unanswered CM message that a kernel's CM never has: the peer's process is
 * stopped, or no program on the peer's host has the device open.
 */
#include "userspace/softdev/cm/id.h"
#include "userspace/softdev/link/common/broker_client.h"

static bool awaits_listener(const struct cm_id *id)
{
	return id->connection.state == CM_REQ_SENT || id->connection.state == CM_SIDR_SENT;
}

/* As in the broker, a listener that starts within CM_HOLD_NS is in time. */
void unanswered_refusal(const u8 *frame)
{
	struct cm_message request, rejection;
	struct cm_id *id;

	if (cm_decode_frame(&request, frame, CM_FRAME_SIZE))
		return;
	id = connect_find(request.sender_id);
	if (!id || !awaits_listener(id))
		return;
	if (control_worker->now < id->held_until) {
		cm_resend_by(&id->connection, id->held_until);
		task_wake_by(&id->timer, id->connection.deadline);
	} else if (cm_reply_to_unmatched(&request, &rejection)) {
		connect_receive(id, &rejection);
	}
}

void unanswered_listener_found(u32 connection, u32 slot)
{
	struct cm_id *id = connect_find(connection);

	if (id)
		id->listeners_slot = slot;
}

/* Only the broker knows which process has our request. We use its answer at the next timeout. */
static void locate_listener(const struct cm_id *id)
{
	struct broker_message message = {
		.request = BROKER_LOCATE,
		.frame = { .path = link_envelope(&id->av, CM_QPN).path, .local = id->av.local },
	};

	cm_encode_frame(&id->connection.last, &message.frame.path, message.frame.bytes);
	broker_post(&message);
}

/* A DREQ may time out, as it does on an adapter when the peer's program does not answer it. */
bool unanswered_must_wait(struct cm_id *id)
{
	struct cm_connection *connection = &id->connection;
	enum peer_liveness peer;
	u64 wait;

	if ((!awaits_listener(id) && connection->state != CM_REP_SENT) ||
	    control_worker->now < connection->deadline)
		return false;
	peer = link_liveness(&id->av,
			     awaits_listener(id) ? id->listeners_slot :
						   SLOT_OF_CM_ID(connection->peer_id),
			     &wait);
	if (peer == PEER_IS_STOPPED) {
		task_wake_by(&id->timer, control_worker->now + wait);
		return true;
	}
	if (peer == PEER_HAS_RESUMED)
		cm_renew_retries(connection);
	if (awaits_listener(id) && link_stays_on_host(&id->av))
		locate_listener(id);
	return false;
}
