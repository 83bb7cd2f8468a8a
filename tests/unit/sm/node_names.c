// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The node name map, and the lookup of nodes by name. */
#include "tests/unit/unit.h"

#include "userspace/lib/fabric/name_map.h"
#include "userspace/lib/fabric/names.h"
#include "userspace/lib/fabric/node_index.h"

/* Returns the parser's message, which is empty if it took the map. */
static struct string use_map(const char *lines)
{
	struct key_map map = { 0 };
	struct text text;

	assert_int_equal(text_from_memory(&text, "f", lines, strlen(lines)), 0);
	name_map_parse(&map, &text);
	text_close(&text);
	name_map_use(&map);
	key_map_free_values(&map);
	return string_format("%s", text.error);
}

TEST(a_map_reads_alike_however_it_is_saved)
{
	static const char *const forms[] = {
		"# comment\n\n0x10 \"leaf 1\"\n",	  "0X0010\tleaf 1 # rack 4",
		"\xef\xbb\xbfGUID,Name\r\n16,leaf 1\r\n", "\"0x10\";\"leaf 1\"",
		"0x10 \u201cleaf 1\u201d\n0x10 'leaf 1'",
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_string_equal(use_map(forms[i]).text, "");
		assert_string_equal(fabric_name_of(0x10, "SwitchX").text, "leaf 1");
		assert_string_equal(fabric_name_of(0x11, "SwitchX").text, "SwitchX");
	}
	use_map("0x10 \"a\033[0m #1\"");
	assert_string_equal(fabric_name_of(0x10, "").text, "a?[0m #1");
}

TEST(a_mistake_in_a_map_names_its_line)
{
	static const char *const cases[][2] = {
		{ "\nleaf 0x10", "f:2: a line starts with a GUID" },
		{ "0010 a", "f:1: a line starts with a GUID" },
		{ "0x10 \"a", "f:1: the name has no closing quote" },
		{ "0x10 # a", "f:1: 0x10 has no name" },
		{ "0x10 a\n0x10 b", "f:2: 0x10 already has the name \"a\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_non_null(strstr(use_map(cases[i][0]).text, cases[i][1]));
		assert_null(name_map_get(0x10));
	}
}

TEST(a_node_is_found_by_any_name_that_is_unambiguous)
{
	static const char *const descriptions[] = {
		"MF0;leaf1:MQM8700/U1",
		"Quantum",
		"n10 mlx5_0",
		"n2 mlx5_0",
		"n2 mlx5_1",
		"MT4123 ConnectX6",
		"MT4123 ConnectX6",
		"login3.site HCA-1",
	};
	static const struct {
		const char *name;
		u32 flags;
		int result;
		u32 node, count;
		u8 port;
	} cases[] = {
		{ "0x0200000000000100:2", 0, 0, 0, 1, 2 },
		{ "0x0200000000000302", 0, 0, 2, 1, 2 },
		{ "Spine1[1]", 0, 0, 1, 1, 1 },
		{ "Quantum", 0, 0, 1, 1, 0 },
		{ "leaf1:2", 0, 0, 0, 1, 2 },
		{ "leaf1:MQM", 0, 0, 0, 1, 0 },
		{ "N10", NODE_FIND_NO_PARTS, 0, 2, 1, 0 },
		{ "login3", NODE_FIND_NO_PARTS, 0, 7, 1, 0 },
		{ "n2", NODE_FIND_HOST, 0, 3, 2, 0 },
		{ "n2", 0, -ENOTUNIQ, 0, 0, 0 },
		{ "MT4123", NODE_FIND_HOST, -ENOTUNIQ, 0, 0, 0 },
		{ "n1", 0, -ENOENT, 0, 0, 0 },
		{ "n3", NODE_FIND_NO_PARTS, -ENOENT, 0, 0, 0 },
		{ "n3", 0, -ENOENT, 0, 0, 0 },
		{ "", 0, -ENOENT, 0, 0, 0 },
		{ "leaf1:3", 0, -ERANGE, 0, 0, 0 },
	};
	struct topology topology = { 0 };
	struct node_index *index;
	struct node_match match;
	struct string error;

	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++)
		topology_add_node(&topology, i < 2 ? SMP_SWITCH : SMP_ADAPTER, 2, descriptions[i]);
	use_map("0x0200000000000200 spine1");
	index = node_index_of_topology(&topology);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int result = node_index_find(index, cases[i].name, cases[i].flags, &match, &error);

		if (result != cases[i].result ||
		    (!result && (match.nodes[0] != cases[i].node || match.count != cases[i].count ||
				 match.port != cases[i].port)))
			fail_msg("\"%s\" gives %d", cases[i].name, result);
	}
	node_index_find(index, "n2", 0, &match, &error);
	assert_non_null(strstr(error.text, "\"n2 mlx5_0\" (0x200000000000400), \"n2 mlx5_1\""));
	node_index_free(index);
	topology_free(&topology);
	name_map_use(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_reads_alike_however_it_is_saved),
		cmocka_unit_test(a_mistake_in_a_map_names_its_line),
		cmocka_unit_test(a_node_is_found_by_any_name_that_is_unambiguous),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
