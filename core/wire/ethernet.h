/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * RoCE in whole Ethernet frames: v1 (IBA Annex A16) has a GRH after the EtherType 0x8915, and v2
 * has IP and UDP headers there. roce.h calls those the headers, and what follows them the frame.
 */
#ifndef TUSSAH_CORE_WIRE_ETHERNET_H
#define TUSSAH_CORE_WIRE_ETHERNET_H

#include "core/wire/roce.h"

#define MAC_SIZE 6
#define ETHERNET_TYPE_OFFSET 12
#define ETHERNET_HEADER_SIZE 14
#define ETHERNET_TYPE_IPV4 0x0800
#define ETHERNET_TYPE_IPV6 0x86dd
#define ETHERNET_TYPE_ROCE 0x8915
#define ETHERNET_UDP_CHECKSUM_OFFSET 6 /* in the UDP header */
#define ETHERNET_MAX_HEADERS (ETHERNET_HEADER_SIZE + ROCE_MAX_HEADERS)

/* The first 12 bytes of an Ethernet header. */
struct mac_pair {
	u8 destination[MAC_SIZE], source[MAC_SIZE];
};

/* What ethernet_parse() finds. The pointers are into its input. */
struct ethernet_packet {
	struct roce_path path;
	const u8 *headers, *frame;
	u32 length; /* of the frame, without Ethernet's padding */
	u16 ip_id;
};

u16 ethernet_type(const struct roce_path *path);

/* Writes all that comes before `length` bytes of frames, with no UDP checksum. Returns its size. */
u32 ethernet_headers(const struct mac_pair *macs, const struct roce_path *path, u32 length,
		     u8 *out);
/* Puts the pseudo-header's sum into those headers, for a device that finishes the UDP checksum. */
void ethernet_begin_udp_checksum(const struct roce_path *path, u32 length, u8 *start);

/*
 * Writes all that comes before a finished frame, into the ETHERNET_MAX_HEADERS bytes of room that
 * precede it. Returns where the Ethernet frame starts. Its IPv4 ID is 0.
 */
u8 *ethernet_wrap(const struct mac_pair *macs, const struct roce_path *path, u8 *frame, u32 length);

/*
 * Parses an Ethernet frame that has no VLAN tag. Returns false unless it holds RoCE with room for a
 * BTH and an ICRC. It does not check the ICRC.
 */
bool ethernet_parse(struct ethernet_packet *packet, const u8 *bytes, u32 size);

/*
 * A GSO batch from a UDP socket crosses a virtual interface in one piece, with one set of headers.
 * Returns the length of the frames in it, or packet->length if it is no batch. A length is accepted
 * only if the first frame then has the right ICRC.
 */
u32 ethernet_batch_frame_length(const struct ethernet_packet *packet);
/*
 * Takes the next frame out of a packet, and returns it. packet->headers are then that frame's own,
 * which for a batch are written into `room`. `length` is at most packet->length.
 */
const u8 *ethernet_cut_frame(struct ethernet_packet *packet, u32 length, u8 room[ROCE_MAX_HEADERS]);

void ethernet_multicast_mac(const u8 group[GID_SIZE], u8 mac[MAC_SIZE]);
/* Gives the MAC address from which a link-local GID was made. Returns false for any other GID. */
bool ethernet_mac_in_gid(const u8 gid[GID_SIZE], u8 mac[MAC_SIZE]);

#endif
