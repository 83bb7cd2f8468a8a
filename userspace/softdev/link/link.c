// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The sending side of the link layer. An address vector selects one of two links: shared memory
 * (shm/) for this user's processes on this host, and the wire for other hosts. The wire is UDP
 * (udp/), or with --link raw, Ethernet (raw/).
 *
 * link_transmit() builds a packet in place, in the room that its link has reserved. With --fault or
 * --capture, and for local multicast, it builds the packet in a private buffer with its ICRC, and
 * passes it to link_send(). CM messages take that way too.
 *
 * Only a full ring pushes back, with -EAGAIN. Any other packet that cannot be sent is counted and
 * dropped, and the transport recovers as it would from loss. Doorbells and GSO batches stay queued
 * until link_flush().
 */
#include "userspace/softdev/link/link.h"

#include "core/transport/psn.h"
#include "userspace/softdev/base/checkers.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/link/common/capture.h"
#include "userspace/softdev/link/common/delayed_ack.h"
#include "userspace/softdev/link/common/liveness.h"
#include "userspace/softdev/link/common/slot.h"
#include "userspace/softdev/link/udp/request_socket.h"
#include "userspace/softdev/link/faults.h"
#include "userspace/softdev/link/raw/next_hop.h"
#include "userspace/softdev/link/raw/raw.h"
#include "userspace/softdev/link/shm/shm.h"
#include "userspace/softdev/link/udp/udp.h"

#include <stdlib.h>

#define MAX_BURST (32u << 10)
/* A full ring already blocks the sender, so this window only bounds the wait for an ACK. */
#define LOSSLESS_WINDOW_BYTES (16u << 20)
#define LOSSLESS_READ_PART (1u << 30)
#define FAULTY_WINDOW_BYTES (128u << 10)
#define MAX_UDP_WINDOW_BYTES (2u << 20)
/* A packet takes up at least this many bytes of a socket's buffer, however small it is. */
#define MIN_PACKET_COST 1024
/* The shortest ACK timeout, since a peer may be descheduled. It matches local_ca_ack_delay 16. */
#define MIN_TIMEOUT_NS (4096u << 16)
#define MIN_SEALED_PAYLOAD 512
#define LOSSY_PROBE_NS 4000000
#define LOSSLESS_PROBE_NS 50000000

static_assert(sizeof(struct burst_head) + MAX_BURST <= SHM_MAX_FRAME, "a burst is one frame");

THREAD_LOCAL u32 *link_payload_crc;

static const struct link_ops *wire_link(void)
{
	return softdev.has_raw_link ? &raw_link : &udp_link;
}

int link_open(struct worker *worker)
{
	int error = faults_open(worker) ?: shm_link.open(worker);

	if (!error && softdev.has_netdev)
		error = udp_link.open(worker);
	if (!error && softdev.has_raw_link)
		error = raw_link.open(worker);
	return error;
}

void link_close(struct worker *worker)
{
	if (worker == control_worker) {
		request_sockets_close();
		liveness_close();
	}
	raw_link.close(worker);
	udp_link.close(worker);
	shm_link.close(worker);
	faults_close(worker);
	free(worker->ip_ids);
	worker->ip_ids = NULL;
	worker->has_output = false;
}

void link_accept(int socket, int memory, const struct soft_hello *hello)
{
	shm_accept(&workers[hello->to_worker], socket, memory, hello);
}

void link_follow_addresses(u32 device, const struct softdev_port *before)
{
	udp_follow_addresses(device, before);
	if (softdev.has_raw_link)
		raw_follow_interface(device, before);
}

int link_join(u32 device, const u8 group[GID_SIZE])
{
	bool found[SLOT_LIMIT];

	if (softdev.has_netdev)
		return udp_join(device, group);
	shm_find_all(&workers[0], found);
	return 0;
}

void link_leave(u32 device, const u8 group[GID_SIZE])
{
	udp_leave(device, group);
}

void link_stand_by(struct worker *worker)
{
	shm_stand_by(worker);
}

bool link_arm(struct worker *worker)
{
	return shm_arm(worker);
}

bool link_needs_arming(const struct worker *worker)
{
	return shm_needs_arming(worker);
}

void link_flush(struct worker *worker)
{
	shm_link.flush(worker);
	if (worker->udp)
		wire_link()->flush(worker);
	worker->has_output = false;
}

void link_release_ack(struct worker *worker)
{
	delayed_ack_queue(worker);
}

int link_local_error(const struct worker *worker, u32 dest_qpn)
{
	return shm_local_error(worker, SLOT_OF_QPN(dest_qpn));
}

bool link_stays_on_host(const struct soft_av *av)
{
	return av->local ||
	       soft_port_find_gid(&softdev.ports[softdev_device_for(av->gid)], av->gid) >= 0;
}

enum peer_liveness link_liveness(const struct soft_av *av, u32 slot, u64 *wait)
{
	return link_stays_on_host(av) ? liveness_of(slot, wait) : PEER_HAS_HAD_TIME;
}

bool link_is_stalled(const struct worker *worker, u32 dest_qpn)
{
	return shm_is_stalled(worker, ENDPOINT_OF_QPN(dest_qpn));
}

const char *link_resolve_av(struct soft_av *av, const u8 gid[GID_SIZE], u32 source_index)
{
	const struct softdev_port *port = av_port(av);
	const u8 *source = port->gids[source_index].raw;
	bool same_family =
		roce_is_ipv4(gid) == roce_is_ipv4(source) || (av->is_v1 && roce_is_multicast(gid));

	memcpy(av->gid, gid, GID_SIZE);
	if (!soft_port_has_gid(port, source_index))
		return "our own GID is empty, because its address has left the interface";
	av->source_index = soft_port_find_gid(port, source);
	av->peer_device = gid_to_local_device(gid);
	if (gid_is_wildcard(gid))
		return "it is empty; RoCE needs the peer's GID (for ibv_*_pingpong, add -g 0)";
	if (roce_is_multicast(gid))
		av->local = !*port->netdev;
	else
		av->local =
			soft_port_is_local(*port->netdev ? port : softdev.ports, gid) &&
			!(softdev.force_wire && same_family && soft_port_find_gid(port, gid) >= 0);
	if (av->local)
		return NULL;
	if (!*port->netdev)
		return "it is not on this host; to reach others, use `tussah run --netdev IF`";
	return same_family ? NULL : "one of it and our GID is IPv4, and the other IPv6";
}

bool link_crosses_router(const struct soft_av *av)
{
	struct roce_path path = link_envelope(av, 0).path;

	return !av->local && next_hop_is_gateway(&path, av_port(av)->ifindex);
}

void link_select(struct soft_av *av, u32 dest_qpn)
{
	if (softdev.force_wire && !av->local && soft_port_find_gid(av_port(av), av->gid) >= 0)
		av->local = !slot_has_our_link(SLOT_OF_QPN(dest_qpn));
}

struct qp_tuning link_tuning(const struct soft_av *av, const struct qp *qp)
{
	u32 mtu = qp->attributes.mtu ?: av_port(av)->mtu;
	u32 bytes = av->local ? FAULTY_WINDOW_BYTES : min_u32(udp_capacity(), MAX_UDP_WINDOW_BYTES);

	if (av->local && !faults_on)
		return (struct qp_tuning){
			.window = LOSSLESS_WINDOW_BYTES / mtu,
			.min_timeout = MIN_TIMEOUT_NS,
			.min_probe = LOSSLESS_PROBE_NS,
			.read_part = qp->service == SERVICE_RC ? LOSSLESS_READ_PART : 0,
			.lossless = true,
		};
	return (struct qp_tuning){
		.window = min_u32(bytes / (mtu > MIN_PACKET_COST ? mtu : MIN_PACKET_COST) ?: 1,
				  MAX_WINDOW_PACKETS),
		.min_timeout = MIN_TIMEOUT_NS,
		.min_probe = LOSSY_PROBE_NS,
	};
}

/*
 * A capture must show real packets, and XRC may relay a packet to another process, so neither gets
 * bursts. Under valgrind, every payload must pass through build().
 */
u32 link_burst(const struct worker *worker, const struct qp *qp)
{
	if (!qp->tuning.lossless || capture_id || under_valgrind ||
	    (qp->service != SERVICE_RC && qp->service != SERVICE_UC))
		return 0;
	return shm_accepts_all_forms(worker, ENDPOINT_OF_QPN(qp->attributes.dest_qpn)) ? MAX_BURST :
											 0;
}

/* A copy of the result would have to wait until the last frame's stores have reached the peer. */
static void fill_envelope(struct link_envelope *envelope, const struct soft_av *av, u32 dest_qpn)
{
	*envelope = (struct link_envelope){
		.path = { .source_port = ROCE_PORT + av->port_offset,
			  .traffic_class = av->traffic_class,
			  .hop_limit = av->hop_limit ? av->hop_limit : ROCE_HOP_LIMIT,
			  .is_v1 = av->is_v1 },
		.endpoint = ENDPOINT_OF_QPN(dest_qpn),
		.device = av->device,
		.source_index = av->source_index,
		.peer_device = av->peer_device,
		.local = av->local,
	};
	memcpy(envelope->path.source, av_source(av), GID_SIZE);
	memcpy(envelope->path.destination, av->gid, GID_SIZE);
}

struct link_envelope link_envelope(const struct soft_av *av, u32 dest_qpn)
{
	struct link_envelope envelope;

	fill_envelope(&envelope, av, dest_qpn);
	return envelope;
}

static const struct link_ops *link_of(const struct link_envelope *envelope)
{
	return envelope->local ? &shm_link : wire_link();
}

bool link_is_full(struct worker *worker, const struct link_envelope *envelope, u32 length)
{
	u8 *room;

	return link_of(envelope)->reserve(worker, envelope, length, &room) == -EAGAIN;
}

static void put_copy(struct worker *worker, const struct link_envelope *envelope, const u8 *frame,
		     u32 length)
{
	u8 *room;

	if (link_of(envelope)->reserve(worker, envelope, length, &room)) {
		count(worker, COUNT_UNDELIVERABLE, 1);
		return;
	}
	memcpy(room, frame, length);
	link_of(envelope)->commit(worker, envelope, length);
}

static bool is_local_multicast(const struct link_envelope *envelope)
{
	return envelope->local && envelope->endpoint == ENDPOINT_OF_QPN(PACKET_MULTICAST_QPN);
}

static void put_in_every_process(struct worker *worker, struct link_envelope envelope,
				 const u8 *frame, u32 length)
{
	bool found[SLOT_LIMIT];

	shm_find_all(worker, found);
	for (u32 slot = SLOT_FIRST; slot < SLOT_LIMIT; slot++) {
		envelope.endpoint = ENDPOINT(slot, 0);
		if (found[slot])
			put_copy(worker, &envelope, frame, length);
	}
}

void link_put(struct worker *worker, const struct link_envelope *envelope, const u8 *frame,
	      u32 length)
{
	if (is_local_multicast(envelope)) {
		put_in_every_process(worker, *envelope, frame, length);
	} else if (envelope->local && SLOT_OF_ENDPOINT(envelope->endpoint) == SLOT_BROKER &&
		   length == CM_FRAME_SIZE) {
		struct broker_message message = {
			.request = BROKER_FRAME,
			.frame = { .path = envelope->path,
				   .local = true,
				   .capture_id = capture_id },
		};

		memcpy(message.frame.bytes, frame, length);
		broker_post(&message);
	} else if (!envelope->on_refusal || envelope->is_damaged || softdev.has_raw_link ||
		   !request_socket_send(envelope, frame)) {
		put_copy(worker, envelope, frame, length);
	}
}

void link_send(struct worker *worker, struct link_envelope *envelope, u8 *frame, u32 length)
{
	envelope->has_icrc = true;
	count(worker, COUNT_PACKETS_SENT, 1);
	if (capture_id)
		capture_frame(&envelope->path, 0, frame, length);
	if (faults_on)
		faults_apply(worker, envelope, frame, length);
	else
		link_put(worker, envelope, frame, length);
}

static bool copy_payload(struct qp *qp, const struct outgoing *out, u8 *to)
{
	if (out->bytes)
		memcpy(to, out->bytes, out->packet.payload_length);
	return out->bytes || !out->packet.payload_length || memory_gather(qp, &out->payload, to);
}

/*
 * Builds a packet or a burst. Returns its length without the ICRC, or 0 if its payload cannot be
 * read.
 */
static u32 build(struct qp *qp, const struct outgoing *out, enum frame_form form, u8 *frame)
{
	u32 length = out->packet.payload_length, header = sizeof(struct burst_head), padding = 0;

	if (form == FORM_BURST) {
		burst_encode(&out->packet, qp->attributes.mtu, frame);
	} else {
		header = packet_encode(&out->packet, frame);
		padding = packet_padding(&out->packet);
	}
	if (!copy_payload(qp, out, frame + header))
		return 0;
	if (under_valgrind)
		checkers_define(frame + header, length);
	while (padding--)
		frame[header + length++] = 0;
	return header + length;
}

static bool can_seal(const struct link_envelope *envelope, const struct outgoing *out)
{
	return !envelope->local && !out->bytes &&
	       out->packet.payload_length >= MIN_SEALED_PAYLOAD && !packet_padding(&out->packet) &&
	       !under_valgrind;
}

/* Does the same for the wire, and computes the ICRC in the pass that copies the payload. */
static u32 build_sealed(struct worker *worker, struct link_envelope *envelope, struct qp *qp,
			const struct outgoing *out, u8 *frame)
{
	u32 header = packet_encode(&out->packet, frame);
	u32 length = header + out->packet.payload_length + ROCE_ICRC_SIZE;
	u32 crc;

	envelope->ip_id = wire_link()->place(worker, &envelope->path, envelope->endpoint, length);
	crc = roce_icrc_begin(&envelope->path, envelope->ip_id, frame, header, length);
	link_payload_crc = &crc;
	envelope->is_sealed = memory_gather(qp, &out->payload, frame + header);
	link_payload_crc = NULL;
	roce_icrc_store(crc, frame, length);
	return envelope->is_sealed ? length - ROCE_ICRC_SIZE : 0;
}

/* The slow way: for faults, captures and local multicast, and for a peer that is unreachable. */
RARE static int transmit_with_icrc(struct worker *worker, struct link_envelope *envelope,
				   struct qp *qp, const struct outgoing *out)
{
	u8 frame[ROCE_MAX_FRAME];
	u32 length;

	if (envelope->form == FORM_BURST) {
		count(worker, COUNT_UNDELIVERABLE, 1);
		return 0;
	}
	if (faults_are_backed_up(worker))
		return -EAGAIN;
	length = build(qp, out, FORM_PACKET, frame);
	if (!length)
		return -EFAULT;
	roce_append_icrc(&envelope->path, 0, frame, length + ROCE_ICRC_SIZE);
	count(worker, COUNT_BYTES_SENT, link_data_length(&out->packet));
	link_send(worker, envelope, frame, length + ROCE_ICRC_SIZE);
	return 0;
}

static bool is_ack(const struct packet *packet)
{
	return packet->operation == PACKET_ACK &&
	       (packet->syndrome & SYNDROME_KIND) == SYNDROME_ACK;
}

u8 *link_reserve_short(struct worker *worker, const struct packet *packet)
{
	struct link_envelope envelope = { .endpoint = ENDPOINT_OF_QPN(packet->dest_qpn),
					  .form = FORM_SHORT };
	u32 header = short_header_size(packet);
	u8 *frame;

	if (shm_reserve(worker, &envelope, header + packet->payload_length, &frame))
		return NULL;
	return frame + header;
}

void link_send_short(struct worker *worker, const struct soft_av *av, const struct packet *packet,
		     u8 *payload, bool is_stream)
{
	u32 header = short_header_size(packet);
	struct link_envelope envelope = {
		.endpoint = ENDPOINT_OF_QPN(packet->dest_qpn),
		.peer_device = av->peer_device,
		.form = FORM_SHORT,
		.is_ack = packet->operation == PACKET_ACK,
		.is_stream = is_stream,
	};

	short_encode(packet, payload - header);
	shm_commit(worker, &envelope, header + packet->payload_length);
	count(worker, COUNT_PACKETS_SENT, 1);
	count(worker, COUNT_BYTES_SENT, packet->payload_length);
}

RARE static int transmit_in_full(struct worker *worker, const struct soft_av *av, struct qp *qp,
				 const struct outgoing *out, bool may_delay_ack)
{
	struct link_envelope envelope;
	u32 payload = out->packet.payload_length, mtu = qp->attributes.mtu;
	u32 length = sizeof(struct burst_head) + payload + 3 + ROCE_ICRC_SIZE;
	u8 *frame = NULL;
	int error;

	fill_envelope(&envelope, av, out->packet.dest_qpn);
	envelope.form = payload > mtu ? FORM_BURST : FORM_PACKET;
	envelope.has_path = out->address;
	envelope.is_ack = is_ack(&out->packet);
	envelope.has_icrc = faults_on || capture_id || is_local_multicast(&envelope);
	if (may_delay_ack && envelope.is_ack && !envelope.local && !envelope.has_icrc &&
	    delayed_ack_hold(worker, wire_link(), &envelope, &out->packet)) {
		count(worker, COUNT_PACKETS_SENT, 1);
		return 0;
	}
	error = link_of(&envelope)->reserve(worker, &envelope, length, &frame);
	/* A UD QP has other peers too, so it drops its packets for one that is stopped. */
	if (error == -EAGAIN && !(out->address && link_is_stalled(worker, out->packet.dest_qpn)))
		return error;
	if (error || envelope.has_icrc)
		return transmit_with_icrc(worker, &envelope, qp, out);

	length = can_seal(&envelope, out) ? build_sealed(worker, &envelope, qp, out, frame) :
					    build(qp, out, envelope.form, frame);
	if (!length)
		return -EFAULT;
	link_of(&envelope)->commit(worker, &envelope,
				   length + (envelope.local ? 0 : ROCE_ICRC_SIZE));
	count(worker, COUNT_PACKETS_SENT, payload > mtu ? psn_count(payload, mtu) : 1);
	count(worker, COUNT_BYTES_SENT, link_data_length(&out->packet));
	return 0;
}

int link_transmit(struct worker *worker, const struct soft_av *av, struct qp *qp,
		  const struct outgoing *out, bool may_delay_ack)
{
	const struct packet *packet = &out->packet;
	bool is_short = qp->tuning.burst && packet->payload_length <= qp->attributes.mtu &&
			short_can_carry(packet);
	u8 *payload = is_short ? link_reserve_short(worker, packet) : NULL;

	if (!payload)
		return transmit_in_full(worker, av, qp, out, may_delay_ack);
	if (!copy_payload(qp, out, payload))
		return -EFAULT;
	link_send_short(worker, av, packet, payload, false);
	return 0;
}

int link_send_xrc_relay(struct worker *worker, u32 slot, const void *head, u32 head_length,
			const void *rest, u32 rest_length)
{
	struct link_envelope envelope = { .endpoint = ENDPOINT(slot, 0), .form = FORM_XRC_RELAY };
	u8 *frame;
	int error = shm_link.reserve(worker, &envelope, head_length + rest_length, &frame);

	if (error)
		return error;
	memcpy(frame, head, head_length);
	if (rest_length)
		memcpy(frame + head_length, rest, rest_length);
	shm_link.commit(worker, &envelope, head_length + rest_length);
	return 0;
}
