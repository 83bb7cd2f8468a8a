// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/roce.h"

#include "core/wire/bytes.h"

#define IPV4_ID_OFFSET 4
#define IPV4_DONT_FRAGMENT 0x4000
#define IPV4_IN_GID 12
#define IPV6_SIZE 40
#define MASKED_LRH_SIZE 8
#define MASKED_SIZE (MASKED_LRH_SIZE + ROCE_MAX_HEADERS + PACKET_MAX_HEADER)
#define BTH_VARIANT_BYTE 4

/* Polynomials are bit-reversed, as in the CRC itself: 1 is the top bit. */
#define CRC_POLYNOMIAL 0xedb88320u
#define POLYNOMIAL_ONE 0x80000000u
#define POLYNOMIAL_INVERSE_X (CRC_POLYNOMIAL << 1 | 1)

static const u8 ipv4_prefix[IPV4_IN_GID] = { [10] = 0xff, [11] = 0xff };

bool roce_is_ipv4(const u8 gid[GID_SIZE])
{
	return !memcmp(gid, ipv4_prefix, sizeof(ipv4_prefix));
}

bool roce_is_multicast(const u8 gid[GID_SIZE])
{
	return roce_is_ipv4(gid) ? gid[IPV4_IN_GID] >> 4 == 0xe : gid[0] == 0xff;
}

struct roce_path roce_reverse(const struct roce_path *path)
{
	struct roce_path back = {
		.source_port = ROCE_PORT,
		.traffic_class = path->traffic_class,
		.hop_limit = ROCE_HOP_LIMIT,
		.is_v1 = path->is_v1,
	};

	memcpy(back.source, path->destination, GID_SIZE);
	memcpy(back.destination, path->source, GID_SIZE);
	return back;
}

u32 roce_path_mtu(u32 interface_mtu)
{
	u32 mtu;

	for (mtu = PACKET_MAX_PAYLOAD; mtu >= 256; mtu /= 2)
		if (mtu + ROCE_MAX_HEADERS + PACKET_MAX_HEADER + ROCE_ICRC_SIZE <= interface_mtu)
			return mtu;
	return 0;
}

u16 roce_ip_checksum(u32 sum, const u8 *bytes, u32 size)
{
	u32 i;

	for (i = 0; i + 1 < size; i += 2)
		sum += load_be16(bytes + i);
	if (i < size)
		sum += (u32)bytes[i] << 8;
	sum = (sum & 0xffff) + (sum >> 16);
	return (u16) ~(sum + (sum >> 16));
}

static bool has_ipv4_header(const struct roce_path *path)
{
	return !path->is_v1 && roce_is_ipv4(path->destination);
}

u32 roce_headers_size(const struct roce_path *path)
{
	if (path->is_v1)
		return PACKET_GRH_SIZE;
	return (has_ipv4_header(path) ? ROCE_IPV4_SIZE : IPV6_SIZE) + ROCE_UDP_SIZE;
}

static u32 ipv4_header(const struct roce_path *path, u32 length, u16 ip_id, u8 *out)
{
	out[0] = 0x45;
	out[1] = path->traffic_class;
	store_be16(out + 2, (u16)(ROCE_IPV4_SIZE + ROCE_UDP_SIZE + length));
	store_be16(out + IPV4_ID_OFFSET, ip_id);
	store_be16(out + 6, IPV4_DONT_FRAGMENT);
	out[8] = path->hop_limit;
	out[9] = ROCE_NEXT_HEADER_UDP;
	store_be16(out + 10, 0);
	memcpy(out + 12, path->source + IPV4_IN_GID, 4);
	memcpy(out + 16, path->destination + IPV4_IN_GID, 4);
	return ROCE_IPV4_SIZE;
}

static void add_ipv4_checksum(u8 *header)
{
	store_be16(header + 10, roce_ip_checksum(0, header, ROCE_IPV4_SIZE));
}

/* A GRH has the same layout. */
static u32 ipv6_header(const struct roce_path *path, u32 length, u8 *out)
{
	store_be32(out, 6u << 28 | (u32)path->traffic_class << 20);
	store_be16(out + 4, (u16)(path->is_v1 ? length : ROCE_UDP_SIZE + length));
	out[6] = path->is_v1 ? ROCE_NEXT_HEADER_BTH : ROCE_NEXT_HEADER_UDP;
	out[7] = path->hop_limit;
	memcpy(out + 8, path->source, GID_SIZE);
	memcpy(out + 24, path->destination, GID_SIZE);
	return IPV6_SIZE;
}

static u32 unsummed_headers(const struct roce_path *path, u32 length, u16 ip_id, u8 *out)
{
	u32 size = has_ipv4_header(path) ? ipv4_header(path, length, ip_id, out) :
					   ipv6_header(path, length, out);

	if (path->is_v1)
		return size;
	store_be16(out + size, path->source_port);
	store_be16(out + size + 2, ROCE_PORT);
	store_be16(out + size + 4, (u16)(ROCE_UDP_SIZE + length));
	store_be16(out + size + 6, 0);
	return size + ROCE_UDP_SIZE;
}

u32 roce_headers(const struct roce_path *path, u32 length, u16 ip_id, u8 *out)
{
	u32 size = unsummed_headers(path, length, ip_id, out);

	if (has_ipv4_header(path))
		add_ipv4_checksum(out);
	return size;
}

void roce_grh(const struct roce_path *path, u32 length, u8 grh[PACKET_GRH_SIZE])
{
	memset(grh, 0, PACKET_GRH_SIZE);
	if (has_ipv4_header(path)) {
		ipv4_header(path, length, 0, grh + PACKET_GRH_SIZE - ROCE_IPV4_SIZE);
		add_ipv4_checksum(grh + PACKET_GRH_SIZE - ROCE_IPV4_SIZE);
	} else {
		ipv6_header(path, length, grh);
	}
}

bool roce_parse_ipv4(const u8 ipv4[ROCE_IPV4_SIZE], struct roce_path *path)
{
	memset(path, 0, sizeof(*path));
	path->traffic_class = ipv4[1];
	path->hop_limit = ipv4[8];
	memcpy(path->source, ipv4_prefix, IPV4_IN_GID);
	memcpy(path->source + IPV4_IN_GID, ipv4 + 12, 4);
	memcpy(path->destination, ipv4_prefix, IPV4_IN_GID);
	memcpy(path->destination + IPV4_IN_GID, ipv4 + 16, 4);
	return ipv4[0] == 0x45 && !roce_ip_checksum(0, ipv4, ROCE_IPV4_SIZE);
}

bool roce_parse_grh(const u8 grh[PACKET_GRH_SIZE], struct roce_path *path)
{
	if (grh[0] >> 4 != 6)
		return roce_parse_ipv4(grh + PACKET_GRH_SIZE - ROCE_IPV4_SIZE, path);
	memset(path, 0, sizeof(*path));
	path->traffic_class = (u8)(load_be16(grh) >> 4);
	path->is_v1 = grh[6] == ROCE_NEXT_HEADER_BTH;
	path->hop_limit = grh[7];
	memcpy(path->source, grh + 8, GID_SIZE);
	memcpy(path->destination, grh + 24, GID_SIZE);
	return true;
}

/*
 * The ICRC treats an LRH, and the fields that a router may change, as all ones. `masked` holds the
 * headers after room for that LRH.
 */
static u32 masked_crc(const struct roce_path *path, u8 masked[MASKED_SIZE], const u8 *frame,
		      u32 header)
{
	u8 *ip = masked + MASKED_LRH_SIZE, *bth = ip + roce_headers_size(path);

	memset(masked, 0xff, MASKED_LRH_SIZE);
	if (has_ipv4_header(path)) {
		ip[1] = ip[8] = ip[10] = ip[11] = 0xff;
	} else {
		store_be32(ip, 0x6fffffff);
		ip[7] = 0xff;
	}
	if (!path->is_v1)
		store_be16(bth - 2, 0xffff);
	memcpy(bth, frame, header);
	bth[BTH_VARIANT_BYTE] = 0xff;
	return host_crc32(0, masked, (size_t)(bth - masked) + header);
}

u32 roce_icrc_begin(const struct roce_path *path, u16 ip_id, const u8 *frame, u32 header,
		    u32 length)
{
	u8 masked[MASKED_SIZE];

	unsummed_headers(path, length, ip_id, masked + MASKED_LRH_SIZE);
	return masked_crc(path, masked, frame, header);
}

/* A short frame is copied whole, since that is faster than a second call of host_crc32(). */
static u32 whole_crc(const struct roce_path *path, u8 masked[MASKED_SIZE], const u8 *frame,
		     u32 length)
{
	u32 covered = length - ROCE_ICRC_SIZE;

	if (covered <= PACKET_MAX_HEADER)
		return masked_crc(path, masked, frame, covered);
	return host_crc32(masked_crc(path, masked, frame, PACKET_BTH_SIZE), frame + PACKET_BTH_SIZE,
			  covered - PACKET_BTH_SIZE);
}

static u32 icrc(const struct roce_path *path, u16 ip_id, const u8 *frame, u32 length)
{
	u8 masked[MASKED_SIZE];

	unsummed_headers(path, length, ip_id, masked + MASKED_LRH_SIZE);
	return whole_crc(path, masked, frame, length);
}

static u32 stored_icrc(const u8 *frame, u32 length)
{
	u32 crc = 0, i;

	for (i = 0; i < ROCE_ICRC_SIZE; i++)
		crc |= (u32)frame[length - ROCE_ICRC_SIZE + i] << 8 * i;
	return crc;
}

static bool has_frame_length(u32 length)
{
	return length >= PACKET_BTH_SIZE + ROCE_ICRC_SIZE && length <= ROCE_MAX_FRAME;
}

bool roce_icrc_is_right(const struct roce_path *path, const u8 *headers, const u8 *frame,
			u32 length)
{
	u8 masked[MASKED_SIZE];

	if (!has_frame_length(length))
		return false;
	memcpy(masked + MASKED_LRH_SIZE, headers, roce_headers_size(path));
	return whole_crc(path, masked, frame, length) == stored_icrc(frame, length);
}

void roce_icrc_store(u32 crc, u8 *frame, u32 length)
{
	u32 i;

	for (i = 0; i < ROCE_ICRC_SIZE; i++)
		frame[length - ROCE_ICRC_SIZE + i] = (u8)(crc >> 8 * i);
}

void roce_append_icrc(const struct roce_path *path, u16 ip_id, u8 *frame, u32 length)
{
	roce_icrc_store(icrc(path, ip_id, frame, length), frame, length);
}

static u32 multiply(u32 a, u32 b)
{
	u32 product = 0;

	for (; a; a <<= 1) {
		product ^= a & POLYNOMIAL_ONE ? b : 0;
		b = b >> 1 ^ (b & 1 ? CRC_POLYNOMIAL : 0);
	}
	return product;
}

/* Runs a difference between two CRCs backwards over `bytes` bytes of equal data. */
static u32 rewind_crc(u32 difference, u32 bytes)
{
	u32 power = POLYNOMIAL_INVERSE_X, bits;

	for (bits = bytes * 8; bits; bits >>= 1) {
		if (bits & 1)
			difference = multiply(difference, power);
		power = multiply(power, power);
	}
	return difference;
}

int roce_verify(const struct roce_path *path, u16 likely_id, const u8 *frame, u32 length)
{
	u32 difference;

	if (!has_frame_length(length))
		return -EBADMSG;
	difference = icrc(path, likely_id, frame, length) ^ stored_icrc(frame, length);
	if (!difference)
		return likely_id;
	if (!has_ipv4_header(path))
		return -EBADMSG;
	/*
	 * The CRC is linear. Run back to the ID field, the difference is the error in that field.
	 */
	difference = rewind_crc(difference, ROCE_IPV4_SIZE - IPV4_ID_OFFSET + ROCE_UDP_SIZE +
						    length - ROCE_ICRC_SIZE);
	if (difference >> 16)
		return -EBADMSG;
	return (int)((difference & 0xff) << 8 | difference >> 8) ^ likely_id;
}
