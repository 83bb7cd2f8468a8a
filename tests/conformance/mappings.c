// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What ibv_reg_mr() must find out about the process's mappings, and what that may cost. */
#include "tests/conformance/cm_fixture.h"

#include <stdio.h>
#include <sys/mman.h>

#define CROWD 30000
#define HUGE_PAGE (2 << 20)

static size_t page;

static uint8_t *map_pages(size_t count, int protection, int flags)
{
	uint8_t *pages = mmap(NULL, count * page, protection, flags | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(pages, MAP_FAILED);
	return pages;
}

static bool can_register(void *address, size_t length, int access)
{
	struct ibv_mr *mr = ibv_reg_mr(a.pd, address, length, access);

	if (!mr)
		assert_int_equal(errno, EFAULT);
	return mr && !ibv_dereg_mr(mr);
}

/* The least CPU time of many tries. Each is in a new mapping, so that no cache can help. */
static uint64_t cost_ns(uint8_t *place, int flags, int access)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 30; i++) {
		uint64_t start, used;

		assert_ptr_equal(mmap(place, 8 * page, PROT_READ | PROT_WRITE,
				      flags | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
				 place);
		start = thread_cpu_ns();
		assert_true(can_register(place + page, page, access));
		used = thread_cpu_ns() - start;
		least = used < least ? used : least;
	}
	return least;
}

/* Reading the list of this many mappings would take a hundred times as long. */
static void registering_costs_the_same_among_many_mappings(void **state)
{
	uint8_t *crowd = map_pages(CROWD + 10, PROT_NONE, MAP_PRIVATE);
	uint8_t *place = crowd + (CROWD + 1) * page;
	uint64_t alone[4];

	(void)state;
	for (int i = 0; i < 4; i++)
		alone[i] =
			cost_ns(place, i % 2 ? MAP_SHARED : MAP_PRIVATE, i / 2 ? FULL_ACCESS : 0);
	for (size_t i = 0; i < CROWD; i += 2)
		OK(mprotect(crowd + i * page, page, PROT_READ));
	for (int i = 0; i < 4; i++)
		assert_in_range(
			cost_ns(place, i % 2 ? MAP_SHARED : MAP_PRIVATE, i / 2 ? FULL_ACCESS : 0),
			0, 4 * alone[i]);
	OK(munmap(crowd, (CROWD + 10) * page));
}

TEST(every_mapping_in_a_range_needs_the_access)
{
	enum {
		PAGES = 40
	};
	uint8_t *pages = map_pages(PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	int rights[PAGES];
	uint64_t random = 1;

	memset(pages, 0x5a, PAGES * page);
	for (int i = 0; i < PAGES; i++) {
		static const int kinds[] = { -1, PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE };
		uint32_t kind = random_below(&random, 12);

		rights[i] = kinds[kind < 3 ? kind : 3];
		OK(rights[i] < 0 ? munmap(pages + i * page, page) :
				   mprotect(pages + i * page, page, rights[i]));
	}
	for (int first = 0; first < PAGES; first++) {
		for (int last = first, all = ~0; last < PAGES && last < first + 8; last++) {
			uint8_t *start = pages + first * page + page - 1;
			size_t length = last == first ? 1 : (last - first - 1) * page + 2;

			all &= rights[last] < 0 ? 0 : rights[last];
			assert_int_equal(can_register(start, length, 0), !!(all & PROT_READ));
			assert_int_equal(can_register(start, length, FULL_ACCESS),
					 !!(all & PROT_WRITE));
		}
	}
	for (size_t i = 0; i < PAGES * page; i++)
		assert_true(rights[i / page] <= 0 || pages[i] == 0x5a);
	assert_false(can_register(NULL, SIZE_MAX, 0));
	OK(munmap(pages, PAGES * page));
}

static uint8_t *parents_page;

static void register_in_child(int socket)
{
	uint8_t *own_page = map_pages(1, PROT_READ | PROT_WRITE, MAP_PRIVATE);

	(void)socket;
	end_open(&a);
	OK(mprotect(parents_page, page, PROT_NONE));
	assert_false(can_register(parents_page, page, FULL_ACCESS));
	assert_true(can_register(own_page, page, FULL_ACCESS));
}

TEST(a_child_registers_by_its_own_mappings)
{
	parents_page = map_pages(1, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	assert_true(can_register(parents_page, page, FULL_ACCESS));
	child_finish(child_start(register_in_child));
	OK(munmap(parents_page, page));
}

/* Returns the length of the mapping that starts there. */
static size_t mapping_length(const void *start)
{
	FILE *maps = REQUIRE(fopen("/proc/self/maps", "re"));
	size_t length = 0, room = 0;
	char *line = NULL, *rest;

	while (getline(&line, &room, maps) > 0)
		if (strtoull(line, &rest, 16) == (uintptr_t)start)
			length = strtoull(rest + 1, NULL, 16) - (uintptr_t)start;
	free(line);
	fclose(maps);
	return length;
}

/* A split would use up vm.max_map_count, and make the program's mremap() fail. */
static void registering_neither_splits_a_mapping_nor_fills_it(void **state)
{
	uint64_t random = 2;

	(void)state;
	for (int round = 0; round < 40; round++) {
		size_t count = 1 + random_below(&random, 1u << round % 14), resident = 0;
		uint8_t *pages = map_pages(count + 2, PROT_NONE, MAP_PRIVATE) + page;
		size_t first = random_below(&random, count);
		static uint8_t flags[1 << 14];

		OK(mprotect(pages, count * page, PROT_READ | PROT_WRITE));
		madvise(pages, count * page, MADV_NOHUGEPAGE);
		assert_true(can_register(pages + first * page,
					 (1 + random_below(&random, count - first)) * page,
					 FULL_ACCESS));
		assert_int_equal(mapping_length(pages), count * page);
		OK(mincore(pages, count * page, flags));
		for (size_t i = 0; i < count; i++)
			resident += flags[i] & 1;
		assert_in_range(resident, 0, 1);
		OK(munmap(pages - page, (count + 2) * page));
	}
}

TEST(huge_pages_in_a_region_or_beside_it_are_left_as_they_were)
{
	uint8_t *room = map_pages(4 * HUGE_PAGE / page, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	uint8_t *huge = room + HUGE_PAGE + -(uintptr_t)room % HUGE_PAGE;

	if (mmap(huge, HUGE_PAGE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_HUGETLB, -1, 0) != huge) {
		print_message("no huge page of 2 MiB is free\n");
		skip();
	}
	memset(huge, 0x5a, HUGE_PAGE);
	assert_true(can_register(huge + HUGE_PAGE, page, FULL_ACCESS));
	assert_true(can_register(huge, HUGE_PAGE, FULL_ACCESS));
	assert_true(can_register(huge - page, HUGE_PAGE + 2 * page, FULL_ACCESS));
	assert_int_equal(mapping_length(huge), HUGE_PAGE);
	assert_int_equal(huge[0] & huge[HUGE_PAGE - 1], 0x5a);
	OK(munmap(room, 4 * (size_t)HUGE_PAGE));
}

static int open_one(void **state)
{
	(void)state;
	page = getpagesize();
	connect_both(IBV_QPT_RC);
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, 8)));
	expect(a.cq, IBV_WC_SUCCESS);
	return 0;
}

/* An argument leaves out the tests whose names match it. */
int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(registering_costs_the_same_among_many_mappings),
		cmocka_unit_test(every_mapping_in_a_range_needs_the_access),
		cmocka_unit_test(a_child_registers_by_its_own_mappings),
		cmocka_unit_test(registering_neither_splits_a_mapping_nor_fills_it),
		cmocka_unit_test(huge_pages_in_a_region_or_beside_it_are_left_as_they_were),
	};

	if (argc > 1)
		cmocka_set_skip_filter(argv[1]);
	return cmocka_run_group_tests(tests, open_one, close_both);
}
