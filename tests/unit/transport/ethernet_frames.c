// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/ethernet.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#define IPV4(last)                                 \
	{                                          \
		[10] = 0xff, 0xff, 192, 0, 2, last \
	}
#define LENGTH 96

static const struct roce_path paths[] = {
	{ IPV4(1), IPV4(2), 16400, 8, 64, false },
	{ { 0xfd, [15] = 1 }, { 0xfd, [15] = 2 }, 16400, 0x68, 9, false },
	{ IPV4(1), IPV4(2), 0, 0x68, 1, true },
};
static const struct mac_pair macs = { { 2, 0, 0, 0, 0, 2 }, { 2, 0, 0, 0, 0, 1 } };
static u8 room[ETHERNET_MAX_HEADERS + 4 * LENGTH], *const frame = room + ETHERNET_MAX_HEADERS;

static u8 *wrapped(const struct roce_path *path, u32 *size)
{
	u8 *start;

	random_fill(1, frame, LENGTH);
	roce_append_icrc(path, 0, frame, LENGTH);
	start = ethernet_wrap(&macs, path, frame, LENGTH);
	*size = frame + LENGTH - start;
	return start;
}

static bool is_taken(const u8 *start, u32 size)
{
	struct ethernet_packet packet;

	return ethernet_parse(&packet, start, size) &&
	       roce_icrc_is_right(&packet.path, packet.headers, packet.frame, packet.length);
}

TEST(a_frame_gives_back_its_path_if_it_is_padded_but_not_if_it_is_cut)
{
	for (u32 i = 0; i < ARRAY_SIZE(paths); i++) {
		struct ethernet_packet packet;
		u32 size;
		const u8 *start = wrapped(&paths[i], &size);

		assert_true(ethernet_parse(&packet, start, size + 7));
		assert_memory_equal(&packet.path, &paths[i], sizeof(packet.path));
		assert_ptr_equal(packet.frame, frame);
		assert_int_equal(packet.length, LENGTH);
		while (size--)
			assert_false(ethernet_parse(&packet, start, size));
	}
}

/* Beside the BTH's fifth byte: traffic class, flow label and hop limit; and the UDP checksum. */
TEST(only_the_variant_bits_of_a_frame_may_change)
{
	static const u32 variant_bits[] = { 8 + 16, 8 + 36 + 16, 8 + 36 };

	for (u32 i = 0; i < ARRAY_SIZE(paths); i++) {
		u32 size, taken = 0;
		u8 *start = wrapped(&paths[i], &size);

		assert_true(is_taken(start, size));
		for (u32 bit = 8 * ETHERNET_TYPE_OFFSET; bit < 8 * size; bit++) {
			start[bit / 8] ^= 1 << bit % 8;
			taken += is_taken(start, size);
			start[bit / 8] ^= 1 << bit % 8;
		}
		assert_int_equal(taken, variant_bits[i]);
	}
}

TEST(a_batch_is_cut_where_the_icrc_is_right_and_not_where_the_payload_looks_like_a_bth)
{
	struct ethernet_packet packet = { paths[0], NULL, frame, 3 * LENGTH + 16, 0 };

	memset(frame, 0x11, packet.length);
	assert_int_equal(ethernet_batch_frame_length(&packet), packet.length);
	roce_append_icrc(&paths[0], 0, frame, LENGTH);
	assert_int_equal(ethernet_batch_frame_length(&packet), LENGTH);
}

TEST(groups_and_link_local_gids_give_their_mac_addresses)
{
	u8 mac[MAC_SIZE];

	ethernet_multicast_mac((const u8[GID_SIZE]){ [10] = 0xff, 0xff, 239, 129, 2, 3 }, mac);
	assert_memory_equal(mac, "\x01\x00\x5e\x01\x02\x03", MAC_SIZE);
	ethernet_multicast_mac((const u8[GID_SIZE]){ 0xff, 0x0e, [12] = 239, 129, 2, 3 }, mac);
	assert_memory_equal(mac, "\x33\x33\xef\x81\x02\x03", MAC_SIZE);
	assert_true(ethernet_mac_in_gid(
		(const u8[GID_SIZE]){ 0xfe, 0x80, [8] = 0x26, 0x8a, 7, 0xff, 0xfe, 1, 2, 3 }, mac));
	assert_memory_equal(mac, "\x24\x8a\x07\x01\x02\x03", MAC_SIZE);
	assert_false(ethernet_mac_in_gid((const u8[GID_SIZE]){ 0xfe, 0x80, [15] = 1 }, mac));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_gives_back_its_path_if_it_is_padded_but_not_if_it_is_cut),
		cmocka_unit_test(only_the_variant_bits_of_a_frame_may_change),
		cmocka_unit_test(
			a_batch_is_cut_where_the_icrc_is_right_and_not_where_the_payload_looks_like_a_bth),
		cmocka_unit_test(groups_and_link_local_gids_give_their_mac_addresses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
