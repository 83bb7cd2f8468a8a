// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The packet sockets that clients with --link raw give us, one for each interface. They bring the
 * CM messages for those clients, and let us send RoCE v1.
 */
#include "core/wire/ip_id.h"
#include "userspace/softdev/broker/broker.h"
#include "userspace/softdev/link/raw/packet_socket.h"

#include <stdlib.h>
#include <sys/epoll.h>

struct raw_port {
	struct list link;
	struct broker_watch socket;
	u32 ifindex;
	bool has_slot[SLOT_LIMIT];
};

static struct list raw_ports = LIST_EMPTY(raw_ports);

static struct raw_port *raw_port_on(u32 ifindex)
{
	list_for_each(link, &raw_ports)
		if (container_of(link, struct raw_port, link)->ifindex == ifindex)
			return container_of(link, struct raw_port, link);
	return NULL;
}

bool raw_port_has_address(const u8 gid[GID_SIZE])
{
	return raw_port_on(udp_group_interface(gid, 0));
}

static bool is_own_address(const struct raw_port *port, const u8 gid[GID_SIZE])
{
	return gid_is_loopback(gid) || udp_group_interface(gid, port->ifindex) == port->ifindex;
}

/* A client checks the ICRC again without the true headers, so we give it one that needs none. */
static void dispatch_batch(struct ethernet_packet *packet, bool is_from_this_host)
{
	struct cm_frame frame = { .path = packet->path, .audience = FOR_RAW_CLIENTS };
	u8 headers[ROCE_MAX_HEADERS];

	if (is_from_this_host && !frame.path.is_v1)
		frame.audience = FOR_ALL_CLIENTS;
	while (packet->length) {
		memcpy(frame.bytes, ethernet_cut_frame(packet, CM_FRAME_SIZE, headers),
		       CM_FRAME_SIZE);
		if (!roce_icrc_is_right(&frame.path, packet->headers, frame.bytes, CM_FRAME_SIZE))
			continue;
		roce_append_icrc(&frame.path, 0, frame.bytes, CM_FRAME_SIZE);
		dispatch_to_client(&frame);
	}
}

/* A GSO batch crosses a veth or the loopback interface in one piece. */
static void receive_raw(struct broker_watch *source, u32 events)
{
	const struct raw_port *port = container_of(source, struct raw_port, socket);
	u8 bytes[ETHERNET_MAX_HEADERS + IP_ID_BATCH * CM_FRAME_SIZE];
	struct sockaddr_ll from = { 0 };
	ssize_t size = recvfrom(source->fd, bytes, sizeof(bytes), 0, (struct sockaddr *)&from,
				&(socklen_t){ sizeof(from) });
	bool is_from_this_host = from.sll_ifindex == LOOPBACK_IFINDEX;
	struct ethernet_packet packet;

	(void)events;
	if (size < 0 || !ethernet_parse(&packet, bytes, size) || packet.length % CM_FRAME_SIZE ||
	    udp_group_interface(packet.path.destination, port->ifindex) != port->ifindex)
		return;
	if (is_from_this_host || !is_own_address(port, packet.path.source))
		dispatch_batch(&packet, is_from_this_host);
}

void raw_port_join(struct broker_client *client, u32 ifindex, int *socket)
{
	struct raw_port *port = raw_port_on(ifindex);

	if (!client->slot || !ifindex || *socket < 0 || broker_scope.is_group)
		return;
	if (!port) {
		port = calloc(1, sizeof(*port));
		if (!port)
			return;
		port->ifindex = ifindex;
		port->socket = (struct broker_watch){ *socket, receive_raw };
		*socket = -1;
		list_append(&raw_ports, &port->link);
		broker_watch(&port->socket, EPOLLIN);
	}
	port->has_slot[client->slot] = client->is_raw = true;
}

void raw_ports_leave(const struct broker_client *client)
{
	list_for_each(link, &raw_ports) {
		struct raw_port *port = container_of(link, struct raw_port, link);

		port->has_slot[client->slot] = false;
		if (memchr(port->has_slot, true, sizeof(port->has_slot)))
			continue;
		broker_close(&port->socket);
		list_remove(link);
		free(port);
	}
}

/* If the neighbour is not known yet, the frame is lost. The peer's next try then gets its answer.
 */
void raw_port_send(const struct roce_path *path, const u8 *frame, u32 length)
{
	const struct raw_port *port = raw_port_on(udp_group_interface(path->source, 0));
	u8 bytes[ETHERNET_MAX_HEADERS + CM_FRAME_SIZE], *copy = bytes + ETHERNET_MAX_HEADERS,
							*start;
	struct sockaddr_ll address;
	struct next_hop hop;

	if (!port || length > CM_FRAME_SIZE || next_hop_find(path, port->ifindex, &hop))
		return;
	memcpy(copy, frame, length);
	start = ethernet_wrap(&hop.macs, path, copy, length);
	address = packet_socket_address(hop.ifindex, path);
	sendto(port->socket.fd, start, copy + length - start, 0, (struct sockaddr *)&address,
	       sizeof(address));
}
