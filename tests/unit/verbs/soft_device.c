// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The small parts under the verbs library. */
#include "tests/unit/random.h"
#include "tests/unit/unit.h"
#include "userspace/lib/softdev/port.h"
#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/softdev/fault_list.h"
#include "userspace/softdev/link/shm/ring.h"
#include "userspace/softdev/verbs/ranges.h"

#include <stdio.h>

TEST(a_list_of_faults_is_read_as_people_write_it)
{
	struct faults faults = NO_FAULTS;
	const char *where, *problem;

	assert_int_equal(faults_parse(" Drop=1%, corrupt=.05%,,reorder=100%\tseed=7\r\n", &faults,
				      &where, &problem),
			 0);
	assert_int_equal(faults.chance[FAULT_DROP], FAULT_CERTAIN / 100);
	assert_int_equal(faults.chance[FAULT_CORRUPT], FAULT_CERTAIN / 2000);
	assert_int_equal(faults.chance[FAULT_REORDER], FAULT_CERTAIN);
	assert_int_equal(faults.chance[FAULT_DUPLICATE], 0);
	assert_int_equal(faults.seed, 7);
}

TEST(each_event_has_its_moment_and_its_devices)
{
	static const struct fault_event wanted[] = {
		{ FAULT_FAIL_REQUEST, FAULT_AT_COUNT, 12, ~0u, 100 },
		{ FAULT_FAIL_REQUEST, FAULT_BY_CHANCE, 10, ~0u, FAULT_CERTAIN / 1000 },
		{ FAULT_TIME_OUT_CONNECT, FAULT_AT_TIME, 0, ~0u, 0 },
		{ FAULT_PORT_UP, FAULT_AT_TIME, 0, 2, 1500000000 },
	};
	struct faults faults = NO_FAULTS;
	const char *where, *problem;

	assert_int_equal(
		faults_parse("fail=retry_exc@100 fail=IBV_WC_REM_ACCESS_ERR@.1% delay=200us "
			     "connect=timeout on=tussah1 Port=Up@1.5s",
			     &faults, &where, &problem),
		0);
	assert_int_equal(faults.delay, 200000);
	assert_int_equal(faults.event_count, ARRAY_SIZE(wanted));
	for (u32 i = 0; i < ARRAY_SIZE(wanted); i++) {
		const struct fault_event *event = &faults.events[i];

		assert_true(event->action == wanted[i].action &&
			    event->trigger == wanted[i].trigger &&
			    event->status == wanted[i].status &&
			    event->devices == wanted[i].devices && event->when == wanted[i].when);
	}
	assert_int_equal(faults_parse("none,on=tussah1,drop=1%", &faults, &where, &problem),
			 -EINVAL);
	assert_int_equal(faults.event_count, ARRAY_SIZE(wanted));
	assert_int_equal(faults_parse("none", &faults, &where, &problem), 0);
	assert_int_equal(faults.event_count + faults.delay, 0);
}

TEST(a_doubtful_fault_is_refused_and_pointed_at)
{
	static const char *const lists[] = {
		"seed=1,drop=1",	"seed=1,drop=0,5%",
		"seed=1,drop=100.1%",	"seed=1,drop=%",
		"seed=1,drop=-1%",	"seed=1,lose=1%",
		"seed=1,drop=0.00001%", "seed=1,seed=-1",
		"seed=1,drop=1%x",	"seed=1,drop=4294967297%",
		"seed=1,fail=success",	"seed=1,fail=retry_exc@",
		"seed=1,port=down@1%",	"seed=1,port=sideways",
		"seed=1,delay=5",	"seed=1,delay=11s",
		"seed=1,on=mlx5_0",	"seed=1,device=fatal@-1",
		"seed=1,port",		"seed=1,seed=18446744073709551616",
		"seed=1,on=tussah1",	"seed=1,port=down@00",
	};
	struct faults faults = NO_FAULTS;
	const char *where, *problem;

	for (u32 i = 0; i < ARRAY_SIZE(lists); i++) {
		assert_int_equal(faults_parse(lists[i], &faults, &where, &problem), -EINVAL);
		assert_non_null(problem);
		assert_ptr_equal(where, lists[i] + strlen("seed=1,"));
	}
}

TEST(only_our_listening_sockets_are_found)
{
	struct scope scope;
	u32 slot;

	assert_true(
		rendezvous_parse("0: 02 00 00010000 0005 01 77 @tussah/1/1000/3\n", &scope, &slot));
	assert_true(!scope.is_group && scope.id == 1000 && slot == 3);
	assert_true(
		rendezvous_parse("0: 02 00 00010000 0005 01 77 @tussah/1/g44/3\n", &scope, &slot));
	assert_true(scope.is_group && scope.id == 44);
	assert_false(
		rendezvous_parse("0: 02 00 00000000 0005 03 77 @tussah/1/1000/3\n", &scope, &slot));
	assert_false(rendezvous_parse("0: 02 00 00010000 0005 01 77 @tussah/1/1000/300\n", &scope,
				      &slot));
}

static struct record_shape shape_of(u32 index)
{
	return (struct record_shape){ index % 3 ? index % 60 : index * 977 % 5000,
				      index % 5 ? RECORD_HALF_LINE : 0 };
}

TEST(a_ring_gives_back_each_record_once_across_its_end)
{
	static struct ring ring;
	static u8 wanted[5000];
	struct ring_writer writer = { &ring, 0, 0 };
	struct ring_reader reader = { &ring, 0 };
	struct record_shape shape = { 0 };
	u32 written = 0, taken = 0;
	u64 random = 1;
	u8 *body;

	while (taken < 10000) {
		for (u32 burst = random_below(&random, 600); burst; burst--, written++) {
			body = ring_reserve(&writer, shape_of(written).length + written % 100);
			if (!body)
				break;
			random_fill(written, body, shape_of(written).length);
			ring_commit(&writer, shape_of(written));
		}
		for (u32 burst = random_below(&random, 600); burst; burst--, taken++) {
			while ((body = ring_peek(&reader, &shape)) && shape.flags & RECORD_WRAP)
				ring_consume(&reader, shape);
			assert_int_equal(!body, taken == written);
			if (!body)
				break;
			assert_int_equal(shape.length, shape_of(taken).length);
			random_fill(taken, wanted, shape.length);
			assert_true(!memcmp(body, wanted, shape.length));
			ring_consume(&reader, shape);
		}
	}
}

TEST(old_payload_never_passes_for_a_record)
{
	static struct ring ring;
	struct ring_writer writer = { &ring, 0, 0 };
	struct ring_reader reader = { &ring, 0 };
	struct record_shape shape = { 8, 0 };

	ring_at(&ring, RING_LINE)->stamp = ring_stamp(RING_LINE);
	assert_non_null(ring_reserve(&writer, shape.length));
	ring_commit(&writer, shape);
	assert_non_null(ring_peek(&reader, &shape));
	ring_consume(&reader, shape);
	assert_false(ring_has_record(&reader));
}

#define RANGES 500

static struct range ranges[RANGES];

static void count_visit(struct range *range, void *visits)
{
	((u8 *)visits)[range - ranges]++;
}

TEST(the_tree_of_ranges_finds_what_a_search_of_all_would)
{
	bool is_in[RANGES] = { false };
	struct range *root = NULL;
	u64 random = 1;

	for (u32 step = 0; step < 5000; step++) {
		u32 chosen = random_below(&random, RANGES), start = random_below(&random, 1000);
		u32 end = start + 1 + random_below(&random, 40);
		u8 visits[RANGES] = { 0 };

		if (!is_in[chosen]) {
			ranges[chosen].start = random_below(&random, 1000);
			ranges[chosen].end =
				ranges[chosen].start + 1 + random_below(&random, 1 << step % 9);
		}
		root = (is_in[chosen] ? ranges_remove : ranges_insert)(root, &ranges[chosen]);
		is_in[chosen] = !is_in[chosen];
		ranges_visit(root, start, end, count_visit, visits);
		for (u32 i = 0; i < RANGES; i++)
			assert_int_equal(visits[i], is_in[i] && ranges[i].start < end &&
							    ranges[i].end > start);
	}
}

#define ADDRESSES 40

/* Every third address is IPv4, every third link-local, and the rest global. */
static struct softdev_gid address_number(u32 number)
{
	static const char *const forms[] = { "10.0.0.%u", "fe80::%u", "fd00::%u" };
	struct softdev_gid gid = { .ifindex = 1 };
	char text[32];

	snprintf(text, sizeof(text), forms[number % 3], number + 1);
	assert_int_equal(gid_parse(gid.raw, text), 0);
	return gid;
}

TEST(an_address_keeps_its_gid_index_while_others_come_and_go)
{
	struct softdev_port port = { .gid_count = 2,
				     .gids = { address_number(0), address_number(0) } };
	bool is_present[ADDRESSES] = { true };
	uint64_t seed = 5;

	for (u32 round = 0; round < 3000; round++) {
		struct softdev_port now = { .ifindex = 1 }, before = port;
		u32 toggled = random_below(&seed, ADDRESSES);

		is_present[toggled] = !is_present[toggled];
		for (u32 i = 0; i < ADDRESSES; i++)
			if (is_present[i] && now.gid_count < SOFT_PORT_MAX_GIDS)
				now.gids[now.gid_count++] = address_number(i);
		soft_port_merge(&port, &now);
		assert_false(soft_port_merge(&port, &now));
		for (u32 i = 0; i < ADDRESSES; i++) {
			const struct softdev_gid gid = address_number(i);
			int old = soft_port_find_gid(&before, gid.raw),
			    index = soft_port_find_gid(&port, gid.raw);

			if (soft_port_find_gid(&now, gid.raw) < 0)
				assert_true(index < 0);
			else if (old >= 0)
				assert_int_equal(index, old);
			else
				assert_true(index >= 0 || now.gid_count == SOFT_PORT_MAX_GIDS);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_of_faults_is_read_as_people_write_it),
		cmocka_unit_test(each_event_has_its_moment_and_its_devices),
		cmocka_unit_test(a_doubtful_fault_is_refused_and_pointed_at),
		cmocka_unit_test(an_address_keeps_its_gid_index_while_others_come_and_go),
		cmocka_unit_test(only_our_listening_sockets_are_found),
		cmocka_unit_test(old_payload_never_passes_for_a_record),
		cmocka_unit_test(a_ring_gives_back_each_record_once_across_its_end),
		cmocka_unit_test(the_tree_of_ranges_finds_what_a_search_of_all_would),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
