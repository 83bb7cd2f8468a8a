/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * RoCE framing: the headers before a packet, and its ICRC. RoCE v1 (IBA Annex A16) has a GRH, and
 * RoCEv2 (Annex A17) has IP and UDP headers. For a UDP socket the kernel builds the real ones, and
 * we rebuild them for the ICRC, for GRHs and for captures.
 */
#ifndef TUSSAH_CORE_WIRE_ROCE_H
#define TUSSAH_CORE_WIRE_ROCE_H

#include "core/wire/packet.h"

#define ROCE_PORT 4791
#define ROCE_ICRC_SIZE 4
#define ROCE_IPV4_SIZE 20
#define ROCE_UDP_SIZE 8
#define ROCE_NEXT_HEADER_UDP 17
#define ROCE_NEXT_HEADER_BTH 0x1b
#define ROCE_MAX_HEADERS 48 /* IPv6 and UDP */
#define ROCE_MAX_FRAME (PACKET_MAX_HEADER + PACKET_MAX_PAYLOAD + ROCE_ICRC_SIZE)
#define ROCE_HOP_LIMIT 64
#define GID_SIZE 16

/* The GID of an IPv4 address is ::ffff:a.b.c.d. */
struct roce_path {
	u8 source[GID_SIZE];
	u8 destination[GID_SIZE];
	u16 source_port;
	u8 traffic_class;
	u8 hop_limit;
	u32 is_v1; /* 0 or 1; a whole word, so that paths have no padding and can be compared */
};

/* Continues a CRC-32 as zlib's crc32() does. The host defines it. */
u32 host_crc32(u32 crc, const u8 *bytes, size_t length);

bool roce_is_ipv4(const u8 gid[GID_SIZE]);
bool roce_is_multicast(const u8 gid[GID_SIZE]);

/* Returns the path for a reply, with port 4791 as its source port. */
struct roce_path roce_reverse(const struct roce_path *path);

/* Returns the largest path MTU that fits an interface's MTU, or 0 if none does. */
u32 roce_path_mtu(u32 interface_mtu);

/* Returns the Internet checksum (RFC 1071) of the bytes, with `sum` added to their words. */
u16 roce_ip_checksum(u32 sum, const u8 *bytes, u32 size);

/* A frame goes from the BTH to the end of the ICRC. `length` is a frame's length. */

u32 roce_headers_size(const struct roce_path *path);
/* Writes the GRH, or the IP and UDP headers, and returns their size. */
u32 roce_headers(const struct roce_path *path, u32 length, u16 ip_id, u8 *out);
/* Writes the GRH, or the 40 bytes that a UD receiver gets in its place (IBA A17.4.5.2). */
void roce_grh(const struct roce_path *path, u32 length, u8 grh[PACKET_GRH_SIZE]);
/* Parses those 40 bytes. Returns false if they hold no GRH, IPv4 header or IPv6 header. */
bool roce_parse_grh(const u8 grh[PACKET_GRH_SIZE], struct roce_path *path);
/* Returns false if the header has options or a wrong checksum. */
bool roce_parse_ipv4(const u8 ipv4[ROCE_IPV4_SIZE], struct roce_path *path);

/* Computes the ICRC and stores it in the frame's last four bytes. */
void roce_append_icrc(const struct roce_path *path, u16 ip_id, u8 *frame, u32 length);
/*
 * These do the same in steps. The first returns the CRC up to byte `header` of the frame. The
 * caller continues it with host_crc32(), and the second stores it.
 */
u32 roce_icrc_begin(const struct roce_path *path, u16 ip_id, const u8 *frame, u32 header,
		    u32 length);
void roce_icrc_store(u32 crc, u8 *frame, u32 length);

/* Checks all of the ICRC, given the headers that the frame arrived with. */
bool roce_icrc_is_right(const struct roce_path *path, const u8 *headers, const u8 *frame,
			u32 length);

/*
 * Checks the ICRC of a frame whose IPv4 ID is unknown, because a socket does not show it. Returns
 * the ID that makes the ICRC correct, or -EBADMSG. A damaged frame may also yield an ID, so the
 * caller must pass the result to ip_id_check().
 *
 * The check is much faster if the ID is `likely_id`.
 */
int roce_verify(const struct roce_path *path, u16 likely_id, const u8 *frame, u32 length);

#endif
