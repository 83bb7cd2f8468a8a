// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/roce.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"
#include "userspace/lib/util/crc.h"

static const struct roce_path ipv4 = {
	.source = { [10] = 0xff, 0xff, 192, 0, 2, 1 },
	.destination = { [10] = 0xff, 0xff, 192, 0, 2, 2 },
	.source_port = 49152,
	.traffic_class = 8,
	.hop_limit = 64,
};
static const struct roce_path ipv6 = {
	.source = { 0xfd, [15] = 1 },
	.destination = { 0xfd, [15] = 2 },
	.traffic_class = 0x68,
	.hop_limit = 9,
};

TEST(a_write_has_the_layout_of_the_specification)
{
	static const u8 expected[] = { 0x0b, 0xd0, 0xff, 0xff, 0, 1, 2, 3, 0x80, 4, 5,
				       6,    1,	   2,	 3,    4, 5, 6, 7, 8,	 9, 8,
				       7,    6,	   0,	 0,    0, 3, 5, 4, 3,	 2 };
	struct packet packet = {
		.operation = PACKET_WRITE,
		.flags = PACKET_ONLY | PACKET_IMMEDIATE | PACKET_SOLICITED | PACKET_ACK_REQUEST,
		.pkey = 0xffff,
		.payload_length = 3,
		.dest_qpn = 0x010203,
		.psn = 0xaa040506,
		.address = 0x0102030405060708,
		.rkey = 0x09080706,
		.dma_length = 3,
		.immediate = 0x05040302,
	};
	u8 header[PACKET_MAX_HEADER];

	assert_int_equal(packet_encode(&packet, header), sizeof(expected));
	assert_memory_equal(header, expected, sizeof(expected));
}

TEST(every_opcode_survives_a_round_trip)
{
	u32 known = 0;

	for (u32 opcode = 0; opcode < 256; opcode++) {
		u8 bytes[64], again[64] = { 0 };
		struct packet first, second;
		size_t length = sizeof(bytes);
		int header;

		random_fill(opcode, bytes, sizeof(bytes));
		bytes[0] = opcode;
		bytes[1] = 0;
		while ((header = packet_decode(&first, bytes, length)) == -EBADMSG && length)
			length -= 4;
		if (header < 0)
			continue;
		known++;
		assert_int_equal(packet_encode(&first, again), header);
		assert_int_equal(again[0], opcode);
		assert_int_equal(packet_decode(&second, again, length), header);
		assert_memory_equal(&first, &second, sizeof(first));
		assert_int_equal(packet_decode(&second, bytes, header - 4), -EBADMSG);
	}
	assert_int_equal(known, 24 + 12 + 2 + 23); /* RC, UC, UD and XRC */
}

TEST(the_ip_identification_is_recovered_from_the_icrc)
{
	u8 frame[ROCE_MAX_FRAME];
	u64 random = 1;

	for (u32 i = 0; i < 300; i++) {
		u32 length = 16 + 4 * random_below(&random, 1025),
		    id = random_below(&random, 65536);

		random_fill(i, frame, length);
		roce_append_icrc(&ipv4, id, frame, length);
		assert_int_equal(roce_verify(&ipv4, 0, frame, length), id);
	}
}

TEST(the_icrc_covers_every_bit_but_the_variant_ones)
{
	const struct roce_path *paths[] = { &ipv4, &ipv6 };
	u8 frame[96];

	for (u32 i = 0; i < ARRAY_SIZE(paths); i++) {
		struct roce_path routed = *paths[i];

		random_fill(7, frame, sizeof(frame));
		roce_append_icrc(paths[i], 0, frame, sizeof(frame));
		routed.hop_limit--;
		routed.traffic_class |= 3;
		for (u32 bit = 0; bit < 8 * sizeof(frame); bit++) {
			frame[bit / 8] ^= 1 << bit % 8;
			assert_int_equal(roce_verify(&routed, 0, frame, sizeof(frame)),
					 bit / 8 == 4 ? 0 : -EBADMSG);
			frame[bit / 8] ^= 1 << bit % 8;
		}
	}
}

TEST(the_crc_is_right_at_every_length_and_alignment)
{
	static u8 bytes[ROCE_MAX_FRAME + 32], copy[ROCE_MAX_FRAME + 1];

	random_fill(3, bytes, sizeof(bytes));
	for (u32 start = 0; start < 32; start += 13) {
		u32 wanted = ~start;

		for (u32 length = 0; length < ROCE_MAX_FRAME; length++) {
			assert_int_equal(host_crc32(start, bytes + start, length), (u32)~wanted);
			memset(copy, 0, length + 1);
			assert_int_equal(crc32_copy(start, copy, bytes + start, length),
					 (u32)~wanted);
			assert_true(!memcmp(copy, bytes + start, length) && !copy[length]);
			wanted ^= bytes[start + length];
			for (int bit = 0; bit < 8; bit++)
				wanted = wanted >> 1 ^ (wanted & 1 ? 0xedb88320 : 0);
		}
	}
}

TEST(a_wrong_guess_at_the_identification_does_no_harm)
{
	u8 frame[100];

	random_fill(5, frame, sizeof(frame));
	roce_append_icrc(&ipv4, 0x1207, frame, sizeof(frame));
	assert_int_equal(roce_verify(&ipv4, 0x1207, frame, sizeof(frame)), 0x1207);
	assert_int_equal(roce_verify(&ipv4, 0x3405, frame, sizeof(frame)), 0x1207);
}

TEST(a_grh_gives_back_its_path)
{
	const struct roce_path *paths[] = { &ipv4, &ipv6 };
	u8 grh[PACKET_GRH_SIZE] = { 0 };
	struct roce_path parsed;

	assert_false(roce_parse_grh(grh, &parsed));
	for (u32 i = 0; i < ARRAY_SIZE(paths); i++) {
		roce_grh(paths[i], 100, grh);
		assert_true(roce_parse_grh(grh, &parsed));
		parsed.source_port = paths[i]->source_port;
		assert_memory_equal(&parsed, paths[i], sizeof(parsed));
	}
}

TEST(the_path_mtu_leaves_room_for_the_headers)
{
	assert_int_equal(roce_path_mtu(1500), 1024);
	assert_int_equal(roce_path_mtu(9000), 4096);
	assert_int_equal(roce_path_mtu(4096), 2048);
	assert_int_equal(roce_path_mtu(300), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_write_has_the_layout_of_the_specification),
		cmocka_unit_test(every_opcode_survives_a_round_trip),
		cmocka_unit_test(the_ip_identification_is_recovered_from_the_icrc),
		cmocka_unit_test(the_icrc_covers_every_bit_but_the_variant_ones),
		cmocka_unit_test(the_crc_is_right_at_every_length_and_alignment),
		cmocka_unit_test(a_wrong_guess_at_the_identification_does_no_harm),
		cmocka_unit_test(a_grh_gives_back_its_path),
		cmocka_unit_test(the_path_mtu_leaves_room_for_the_headers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
