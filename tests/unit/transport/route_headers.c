// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The route headers and the tunnel's, against bytes written out from the specification's tables. */
#include "core/wire/tunnel.h"
#include "tests/unit/unit.h"

#define TRANSPORT 20 /* a BTH and a DETH */

TEST(local_header_has_its_fields_in_place)
{
	static const u8 expected[LRH_SIZE] = { 0xf0, 0x52, 0x12, 0x34, 0x00, 0x08, 0xab, 0xcd };
	struct lrh lrh = { .dlid = 0x1234, .slid = 0xabcd, .vl = 15, .sl = 5 }, read;
	u8 bytes[LRH_SIZE + TRANSPORT] = { 0 };

	lrh_encode(&lrh, TRANSPORT, bytes);
	assert_memory_equal(bytes, expected, LRH_SIZE);
	assert_int_equal(lrh_decode(&read, bytes, sizeof(bytes)), LRH_SIZE);
	assert_true(read.dlid == 0x1234 && read.slid == 0xabcd && read.vl == 15 && read.sl == 5);
	assert_int_equal(lrh_decode(&read, bytes, sizeof(bytes) - 4), -EBADMSG);
	bytes[1] = 0x51; /* raw IPv6 follows */
	assert_int_equal(lrh_decode(&read, bytes, sizeof(bytes)), -EBADMSG);
}

TEST(global_header_must_agree_with_the_local_one)
{
	static const u8 expected[] = { 0x6a, 0xb1, 0x23, 0x45, 0x00, 0x18, 0x1b, 0x07, 0xfe };
	struct grh grh = { { 0xfe }, { 0xff }, 0x12345, 0xab, 7 };
	u8 bytes[LRH_SIZE + PACKET_GRH_SIZE + TRANSPORT] = { 0 };
	struct lrh lrh = { .global = true };

	lrh_encode(&lrh, TRANSPORT, bytes);
	grh_encode(&grh, TRANSPORT, bytes + LRH_SIZE);
	assert_memory_equal(bytes + LRH_SIZE, expected, sizeof(expected));
	assert_int_equal(bytes[LRH_SIZE + 24], 0xff);
	assert_int_equal(lrh_decode(&lrh, bytes, sizeof(bytes)), LRH_SIZE + PACKET_GRH_SIZE);
	grh_encode(&grh, TRANSPORT + 4, bytes + LRH_SIZE);
	assert_int_equal(lrh_decode(&lrh, bytes, sizeof(bytes)), -EBADMSG);
}

/* Hosts of different releases must understand each other. */
TEST(hello_keeps_its_format)
{
	static const char expected[] = "TIB\1\1\0\0\0\0\0\0\7\0\0\1\0\3\7\17";
	struct tunnel_hello hello = { 7, 256, { 3, 7, 15 } };
	u8 bytes[TUNNEL_HELLO_SIZE], hops;

	tunnel_encode_hello(&hello, bytes);
	assert_memory_equal(bytes, expected, TUNNEL_HELLO_SIZE);
	assert_int_equal(tunnel_decode(bytes, sizeof(bytes), &hello, &hops), TUNNEL_HELLO);
	assert_int_equal(tunnel_decode(bytes, sizeof(bytes) - 1, &hello, &hops), -EBADMSG);
	bytes[3] = 2;
	assert_int_equal(tunnel_decode(bytes, sizeof(bytes), &hello, &hops), -EBADMSG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(local_header_has_its_fields_in_place),
		cmocka_unit_test(global_header_must_agree_with_the_local_one),
		cmocka_unit_test(hello_keeps_its_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
