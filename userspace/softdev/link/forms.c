// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/forms.h"

#include <stdatomic.h>

#define SHORT_FLAGS (PACKET_ACK_REQUEST | PACKET_SOLICITED)

/* The sender can still write to the frame, so the compiler must not read it in place of the copy.
 */
static void read_once(void *to, const u8 *frame, size_t length)
{
	memcpy(to, frame, length);
	atomic_signal_fence(memory_order_seq_cst);
}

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

bool burst_decode(const u8 *frame, u32 length, struct incoming *in)
{
	struct burst_head head;

	if (length < sizeof(head))
		return false;
	read_once(&head, frame, sizeof(head));
	*in = (struct incoming){ .payload = frame + sizeof(head), .burst_mtu = head.mtu };
	if (head.header_length > sizeof(head.header) || !head.mtu ||
	    packet_decode(&in->packet, head.header, head.header_length) != head.header_length)
		return false;
	in->packet.payload_length = length - sizeof(head);
	return can_be_burst(&in->packet);
}

static bool is_short_operation(u8 operation)
{
	u32 set = 1u << PACKET_SEND | 1u << PACKET_WRITE | 1u << PACKET_READ |
		  1u << PACKET_READ_RESPONSE | 1u << PACKET_ACK;

	return operation <= PACKET_ACK && set >> operation & 1;
}

static u8 short_syndrome(u8 operation)
{
	return operation >= PACKET_READ_RESPONSE ? PLAIN_ACK : 0;
}

static bool has_target(u8 operation)
{
	return operation == PACKET_WRITE || operation == PACKET_READ;
}

bool short_can_carry(const struct packet *packet)
{
	u8 flags = packet->flags & ~SHORT_FLAGS, operation = packet->operation;

	return packet->service == SERVICE_RC && flags == PACKET_ONLY &&
	       is_short_operation(operation) && packet->syndrome == short_syndrome(operation);
}

static u32 unpadded_size(u8 operation)
{
	return sizeof(struct short_head) +
	       (has_target(operation) ? sizeof(struct short_target) : 0);
}

u32 short_header_size(const struct packet *packet)
{
	return packet->payload_length >= SHORT_ALIGNED_PAYLOAD ? SHORT_PADDED_HEADER :
								 unpadded_size(packet->operation);
}

void short_encode(const struct packet *packet, u8 *frame)
{
	struct short_head *head = (struct short_head *)frame;

	head->operation_and_qpn = (u32)packet->operation << 24 | packet->dest_qpn;
	head->flags_and_psn = (u32)packet->flags << 24 | (packet->psn & PACKET_24_BITS);
	if (has_target(packet->operation))
		*(struct short_target *)(head + 1) =
			(struct short_target){ packet->address, packet->rkey, packet->dma_length };
}

bool short_decode(const u8 *frame, u32 length, struct incoming *in)
{
	struct short_target target = { 0 };
	struct short_head head;
	u32 header;
	u8 operation;

	if (length < sizeof(head))
		return false;
	read_once(&head, frame, sizeof(head));
	operation = head.operation_and_qpn >> 24;
	header = length >= SHORT_PADDED_HEADER + SHORT_ALIGNED_PAYLOAD ? SHORT_PADDED_HEADER :
									 unpadded_size(operation);
	if (length < header || !is_short_operation(operation) ||
	    (length > header && (operation == PACKET_READ || operation == PACKET_ACK)))
		return false;
	if (has_target(operation))
		read_once(&target, frame + sizeof(head), sizeof(target));
	*in = (struct incoming){
		.packet = { .service = SERVICE_RC,
			    .operation = operation,
			    .flags = PACKET_ONLY | (head.flags_and_psn >> 24 & SHORT_FLAGS),
			    .syndrome = short_syndrome(operation),
			    .payload_length = length - header,
			    .dest_qpn = head.operation_and_qpn & PACKET_24_BITS,
			    .psn = head.flags_and_psn & PACKET_24_BITS,
			    .rkey = target.rkey,
			    .dma_length = target.dma_length,
			    .address = target.address },
		.payload = frame + header,
	};
	return true;
}
