// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/forms.h"

void burst_encode(const struct packet *packet, u32 mtu, u8 *frame)
{
	struct burst_head *head = (struct burst_head *)frame;
	struct packet bare = *packet;

	bare.payload_length = 0;
	head->mtu = mtu;
	head->header_length = packet_encode(&bare, head->header);
}

static bool can_be_burst(const struct packet *packet)
{
	return (packet->service == SERVICE_RC || packet->service == SERVICE_UC) &&
	       (packet->operation == PACKET_SEND || packet->operation == PACKET_WRITE ||
		packet->operation == PACKET_READ_RESPONSE);
}

/* The sender can still write to the frame, so both decoders work on a copy of the head. */
bool burst_decode(const u8 *frame, u32 length, struct incoming *in)
{
	struct burst_head head;

	if (length < sizeof(head))
		return false;
	memcpy(&head, frame, sizeof(head));
	*in = (struct incoming){ .payload = frame + sizeof(head), .burst_mtu = head.mtu };
	if (head.header_length > sizeof(head.header) || !head.mtu ||
	    packet_decode(&in->packet, head.header, head.header_length) != head.header_length)
		return false;
	in->packet.payload_length = length - sizeof(head);
	return can_be_burst(&in->packet);
}

bool short_decode(const u8 *frame, u32 length, struct incoming *in)
{
	struct short_head head;
	bool is_ack;

	if (length < sizeof(head))
		return false;
	memcpy(&head, frame, sizeof(head));
	is_ack = head.psn_and_flags & SHORT_IS_ACK;
	*in = (struct incoming){
		.packet = { .service = SERVICE_RC,
			    .operation = is_ack ? PACKET_ACK : PACKET_SEND,
			    .flags = PACKET_ONLY | PACKET_ACK_REQUEST |
				     (head.psn_and_flags & SHORT_SOLICITED ? PACKET_SOLICITED : 0),
			    .syndrome = is_ack ? PLAIN_ACK : 0,
			    .payload_length = length - sizeof(head),
			    .dest_qpn = head.qpn & PACKET_24_BITS,
			    .psn = head.psn_and_flags & PACKET_24_BITS },
		.payload = frame + sizeof(head),
	};
	return true;
}
