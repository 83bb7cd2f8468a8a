// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/ethernet.h"

#include "core/wire/bytes.h"

#define SMALLEST_FRAME (PACKET_BTH_SIZE + ROCE_ICRC_SIZE)
#define IPV4_MORE_FRAGMENTS_AND_OFFSET 0x3fff
#define IPV4_ADDRESS_SIZE 4
#define BTH_PKEY_OFFSET 2

u16 ethernet_type(const struct roce_path *path)
{
	if (path->is_v1)
		return ETHERNET_TYPE_ROCE;
	return roce_is_ipv4(path->destination) ? ETHERNET_TYPE_IPV4 : ETHERNET_TYPE_IPV6;
}

u32 ethernet_headers(const struct mac_pair *macs, const struct roce_path *path, u32 length, u8 *out)
{
	memcpy(out, macs, sizeof(*macs));
	store_be16(out + ETHERNET_TYPE_OFFSET, ethernet_type(path));
	return ETHERNET_HEADER_SIZE + roce_headers(path, length, 0, out + ETHERNET_HEADER_SIZE);
}

/* Both versions of IP have the two addresses last, just before the UDP header. */
void ethernet_begin_udp_checksum(const struct roce_path *path, u32 length, u8 *start)
{
	u8 *udp = start + ETHERNET_HEADER_SIZE + roce_headers_size(path) - ROCE_UDP_SIZE;
	u32 addresses =
		2 * (ethernet_type(path) == ETHERNET_TYPE_IPV4 ? IPV4_ADDRESS_SIZE : GID_SIZE);

	store_be16(udp + ETHERNET_UDP_CHECKSUM_OFFSET,
		   (u16)~roce_ip_checksum(ROCE_NEXT_HEADER_UDP + ROCE_UDP_SIZE + length,
					  udp - addresses, addresses));
}

/* RoCEv2 needs no UDP checksum, but by default Linux drops an IPv6 datagram that has none. */
u8 *ethernet_wrap(const struct mac_pair *macs, const struct roce_path *path, u8 *frame, u32 length)
{
	u8 *start = frame - roce_headers_size(path) - ETHERNET_HEADER_SIZE;
	u8 *udp = frame - ROCE_UDP_SIZE;
	u16 sum;

	ethernet_headers(macs, path, length, start);
	if (ethernet_type(path) != ETHERNET_TYPE_IPV6)
		return start;
	ethernet_begin_udp_checksum(path, length, start);
	sum = roce_ip_checksum(0, udp, ROCE_UDP_SIZE + length);
	store_be16(udp + ETHERNET_UDP_CHECKSUM_OFFSET, sum ? sum : 0xffff);
	return start;
}

/* These two return the length of what follows the IP header or the GRH, or 0. */
static u32 parse_ipv4(struct ethernet_packet *packet, const u8 *ip, u32 size)
{
	u32 total = load_be16(ip + 2);

	if (!roce_parse_ipv4(ip, &packet->path) || ip[9] != ROCE_NEXT_HEADER_UDP ||
	    load_be16(ip + 6) & IPV4_MORE_FRAGMENTS_AND_OFFSET || total < ROCE_IPV4_SIZE ||
	    total > size)
		return 0;
	packet->ip_id = load_be16(ip + 4);
	return total - ROCE_IPV4_SIZE;
}

static u32 parse_ipv6_or_grh(struct ethernet_packet *packet, const u8 *ip, u32 size, u8 next_header)
{
	u32 payload = load_be16(ip + 4);

	if (PACKET_GRH_SIZE + payload > size || ip[0] >> 4 != 6 || ip[6] != next_header)
		return 0;
	roce_parse_grh(ip, &packet->path);
	/* In IPv6, an IPv4-mapped address would pass for the GID of an IPv4 host. */
	if (!packet->path.is_v1 &&
	    (roce_is_ipv4(packet->path.source) || roce_is_ipv4(packet->path.destination)))
		return 0;
	return payload;
}

bool ethernet_parse(struct ethernet_packet *packet, const u8 *bytes, u32 size)
{
	const u8 *udp;
	u32 length = 0;
	u16 type;

	if (size < ETHERNET_HEADER_SIZE + ROCE_IPV4_SIZE + ROCE_UDP_SIZE + SMALLEST_FRAME)
		return false;
	type = load_be16(bytes + ETHERNET_TYPE_OFFSET);
	size -= ETHERNET_HEADER_SIZE;
	packet->headers = bytes + ETHERNET_HEADER_SIZE;
	packet->ip_id = 0;
	if (type == ETHERNET_TYPE_IPV4)
		length = parse_ipv4(packet, packet->headers, size);
	else if (type == ETHERNET_TYPE_IPV6)
		length = parse_ipv6_or_grh(packet, packet->headers, size, ROCE_NEXT_HEADER_UDP);
	else if (type == ETHERNET_TYPE_ROCE)
		length = parse_ipv6_or_grh(packet, packet->headers, size, ROCE_NEXT_HEADER_BTH);
	if (length < SMALLEST_FRAME + (type == ETHERNET_TYPE_ROCE ? 0 : ROCE_UDP_SIZE))
		return false;
	packet->frame = packet->headers + roce_headers_size(&packet->path);
	packet->length = length;
	if (packet->path.is_v1)
		return true;
	udp = packet->frame - ROCE_UDP_SIZE;
	packet->path.source_port = load_be16(udp);
	packet->length -= ROCE_UDP_SIZE;
	return load_be16(udp + 2) == ROCE_PORT && load_be16(udp + 4) == length;
}

/* The frames of a batch have the same P_Key, and the same top byte in their QP numbers. */
u32 ethernet_batch_frame_length(const struct ethernet_packet *packet)
{
	const u8 *frame = packet->frame;
	u8 headers[ROCE_MAX_HEADERS];
	u32 length;

	for (length = SMALLEST_FRAME;
	     length <= ROCE_MAX_FRAME && length + SMALLEST_FRAME <= packet->length; length += 4) {
		if (memcmp(frame + length + BTH_PKEY_OFFSET, frame + BTH_PKEY_OFFSET, 4) != 0)
			continue;
		roce_headers(&packet->path, length, packet->ip_id, headers);
		if (roce_icrc_is_right(&packet->path, headers, frame, length))
			return length;
	}
	return packet->length;
}

const u8 *ethernet_cut_frame(struct ethernet_packet *packet, u32 length, u8 room[ROCE_MAX_HEADERS])
{
	if (length < packet->length || packet->headers == room) {
		roce_headers(&packet->path, length, packet->ip_id, room);
		packet->headers = room;
	}
	packet->ip_id++;
	packet->frame += length;
	packet->length -= length;
	return packet->frame - length;
}

/* RFC 1112 for IPv4, and RFC 2464 for all others. */
void ethernet_multicast_mac(const u8 group[GID_SIZE], u8 mac[MAC_SIZE])
{
	memcpy(mac + 2, group + GID_SIZE - 4, 4);
	mac[0] = mac[1] = 0x33;
	if (roce_is_ipv4(group)) {
		store_be24(mac, 0x01005e);
		mac[3] &= 0x7f;
	}
}

/* The modified EUI-64 of RFC 4291 has ff:fe in its middle, and the second bit inverted. */
bool ethernet_mac_in_gid(const u8 gid[GID_SIZE], u8 mac[MAC_SIZE])
{
	if (load_be64(gid) != (u64)0xfe80 << 48 || load_be16(gid + 11) != 0xfffe)
		return false;
	memcpy(mac, gid + 8, 3);
	memcpy(mac + 3, gid + 13, 3);
	mac[0] ^= 2;
	return true;
}
