// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The ring is TPACKET_V2, because V3 hands over only whole blocks, after a timeout. A frame that is
 * too long for a cell, such as a GSO batch, leaves a mark there and waits in the socket's queue.
 */
#include "userspace/softdev/link/raw/raw_ring.h"

#include "userspace/softdev/link/raw/packet_socket.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#define RING_BLOCK_SIZE (64u << 10)
/* The kernel puts the IP header or the GRH at this offset of a cell. */
#define CELL_HEAD_SIZE TPACKET_ALIGN(TPACKET2_HDRLEN + 16)
#define CELL_ALIGNMENT 64
#define FRAMES_IN_ROUND 64
#define LONGEST_PACKET (ETHERNET_HEADER_SIZE + PACKET_GRH_SIZE + UINT16_MAX)

struct raw_ring {
	struct fd_watch watch;
	u8 *cells;
	u32 size, cell_size;
	u32 next;		   /* the offset of the next cell to read */
	struct tpacket2_hdr *held; /* the cell that `packet` came from */
	u32 frames_in_round;

	/* `packet` is what is left of the last one, which may be a batch of several frames. */
	struct ethernet_packet packet;
	u32 frame_length;
	u8 device;
	u8 headers[ROCE_MAX_HEADERS];
	u8 long_packet[LONGEST_PACKET];
};

static _Atomic u32 *status_of(struct tpacket2_hdr *cell)
{
	return (_Atomic u32 *)&cell->tp_status;
}

/* Returns the device that the packet is addressed to, or SOFT_NO_DEVICE. */
static u32 addressed_device(const struct roce_path *path, u32 ifindex)
{
	bool is_multicast = roce_is_multicast(path->destination);

	for (u32 device = 0; device < softdev.device_count; device++) {
		const struct softdev_port *port = &softdev.ports[device];
		bool is_on_interface = port->ifindex == ifindex;

		if (!is_on_interface && ifindex != LOOPBACK_IFINDEX)
			continue;
		if (is_multicast ? is_on_interface || soft_port_find_gid(port, path->source) >= 0 :
				   soft_port_find_gid(port, path->destination) >= 0)
			return device;
	}
	return SOFT_NO_DEVICE;
}

/* Returns false if the cell's packet is dropped. */
static bool take_packet(struct worker *worker, struct raw_ring *ring, u32 status)
{
	const u8 *cell = (const u8 *)ring->held, *bytes = cell + ring->held->tp_mac;
	const struct sockaddr_ll *from = (const void *)(cell + TPACKET_ALIGN(sizeof(*ring->held)));
	struct ethernet_packet *packet = &ring->packet;
	ssize_t size = ring->held->tp_snaplen;

	if (status & TP_STATUS_COPY) {
		bytes = ring->long_packet;
		size = recv(ring->watch.fd, ring->long_packet, sizeof(ring->long_packet), 0);
	}
	/* The socket's queue had no room for it, which is a loss and no fault of the sender. */
	if (size < (ssize_t)ring->held->tp_len)
		return false;
	if (!ethernet_parse(packet, bytes, size)) {
		count(worker, COUNT_MALFORMED, 1);
		return false;
	}
	ring->device = addressed_device(&packet->path, from->sll_ifindex);
	if (ring->device == SOFT_NO_DEVICE)
		return false;
	/* As in the kernel's IPv4, nothing from the network may pass for this host's own. */
	if (!softdev_accepts_from(packet->path.source) ||
	    (from->sll_ifindex != LOOPBACK_IFINDEX &&
	     soft_port_is_local(&softdev.ports[ring->device], packet->path.source))) {
		count(worker, COUNT_WRONG_SOURCE, 1);
		return false;
	}
	/* Only a packet whose UDP checksum was left to the hardware can be a batch. */
	ring->frame_length = status & TP_STATUS_CSUMNOTREADY ? ethernet_batch_frame_length(packet) :
							       packet->length;
	return true;
}

/* Returns the last cell to the kernel, and finds the next packet for us. */
static bool next_packet(struct worker *worker, struct raw_ring *ring)
{
	for (;;) {
		struct tpacket2_hdr *cell = (void *)(ring->cells + ring->next);
		u32 status;

		if (ring->held)
			atomic_store_explicit(status_of(ring->held), TP_STATUS_KERNEL,
					      memory_order_release);
		ring->held = NULL;
		ring->packet.length = 0;
		status = atomic_load_explicit(status_of(cell), memory_order_acquire);
		if (!(status & TP_STATUS_USER) || ring->frames_in_round++ >= FRAMES_IN_ROUND) {
			ring->frames_in_round = 0;
			return false;
		}
		ring->held = cell;
		ring->next += ring->cell_size;
		/* No cell crosses the end of a block. */
		if (-ring->next % RING_BLOCK_SIZE < ring->cell_size)
			ring->next = (ring->next + -ring->next % RING_BLOCK_SIZE) % ring->size;
		if (take_packet(worker, ring, status))
			return true;
	}
}

bool raw_receive(struct worker *worker, bool polling, struct link_arrival *arrival)
{
	struct raw_ring *ring = worker->raw_ring;
	struct ethernet_packet *packet = &ring->packet;

	(void)polling;
	if (!packet->length && !next_packet(worker, ring))
		return false;
	*arrival = (struct link_arrival){
		.path = &packet->path,
		.length = min_u32(packet->length, ring->frame_length),
		.ip_id = packet->ip_id,
		.device = ring->device,
		.has_icrc = true,
	};
	arrival->frame = ethernet_cut_frame(packet, arrival->length, ring->headers);
	arrival->headers = packet->headers;
	ring->frames_in_round += packet->length > 0;
	return true;
}

/* The watch only wakes the progress thread, whose round then reads the ring. */
static void leave_to_round(struct fd_watch *watch)
{
	(void)watch;
}

static int map_cells(struct raw_ring *ring)
{
	u32 mtu = 0, cells_in_block;
	struct tpacket_req layout = { .tp_block_size = RING_BLOCK_SIZE };
	int fd = ring->watch.fd;
	void *cells;

	for (u32 device = 0; device < softdev.device_count; device++)
		if (softdev.ports[device].mtu > mtu)
			mtu = softdev.ports[device].mtu;
	ring->cell_size =
		CELL_HEAD_SIZE + ROCE_MAX_HEADERS + PACKET_MAX_HEADER + mtu + ROCE_ICRC_SIZE;
	ring->cell_size += -ring->cell_size % CELL_ALIGNMENT;
	cells_in_block = RING_BLOCK_SIZE / ring->cell_size;
	layout.tp_block_nr = MAX_WINDOW_PACKETS / cells_in_block + 1;
	layout.tp_frame_size = ring->cell_size;
	layout.tp_frame_nr = layout.tp_block_nr * cells_in_block;
	ring->size = layout.tp_block_nr * RING_BLOCK_SIZE;
	if (setsockopt(fd, SOL_PACKET, PACKET_VERSION, &(int){ TPACKET_V2 }, sizeof(int)) ||
	    setsockopt(fd, SOL_PACKET, PACKET_COPY_THRESH, &(int){ 1 }, sizeof(int)) ||
	    setsockopt(fd, SOL_PACKET, PACKET_RX_RING, &layout, sizeof(layout)))
		return -errno;
	cells = mmap(NULL, ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (cells == MAP_FAILED)
		return -errno;
	ring->cells = cells;
	return 0;
}

int raw_ring_listen(struct worker *worker)
{
	struct frame_filter wanted = {
		.interface_count = softdev.device_count,
		.qpn = ENDPOINT(softdev.slot, worker->index) * QPS_IN_WORKER,
		.qpn_mask = -QPS_IN_WORKER,
		.takes_multicast = !worker->index,
	};

	for (u32 device = 0; device < softdev.device_count; device++)
		wanted.ifindexes[device] = softdev.ports[device].ifindex;
	return packet_socket_listen(worker->raw_ring->watch.fd, &wanted);
}

int raw_ring_open(struct worker *worker)
{
	struct raw_ring *ring = calloc(1, sizeof(*ring));

	if (!ring)
		return -ENOMEM;
	ring->watch = (struct fd_watch){ packet_socket_open(), leave_to_round, NULL };
	worker->raw_ring = ring;
	if (ring->watch.fd < 0)
		return ring->watch.fd;
	return map_cells(ring) ?: raw_ring_listen(worker) ?: watch_add(worker, &ring->watch);
}

void raw_ring_close(struct worker *worker)
{
	struct raw_ring *ring = worker->raw_ring;

	if (!ring)
		return;
	watch_close(&ring->watch);
	if (ring->cells)
		munmap(ring->cells, ring->size);
	free(ring);
	worker->raw_ring = NULL;
}
