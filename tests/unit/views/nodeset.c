// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/util/nodeset.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/random.h"
#include "tests/unit/unit.h"
#include "userspace/lib/util/string.h"

/* Checks a set against the names that ClusterShell gives for it. */
static void assert_clustershell_agrees(const char *text, const struct nodeset *set)
{
	// NOLINTNEXTLINE(cert-env33-c): the text is the test's own
	FILE *peer = popen(string_format("nodeset -e '%s' 2>/dev/null", text).text, "r");
	char name[256];
	size_t count = 0;
	int missing = 0;

	for (; fscanf(peer, "%255s", name) == 1; count++)
		missing += nodeset_find(set, name) < 0;
	if (WEXITSTATUS(pclose(peer)) == 127) {
		print_message("ClusterShell's nodeset is not installed\n");
		skip();
	}
	assert_int_equal(missing, 0);
	assert_int_equal(count, set->count);
}

TEST(sets_expand_as_in_clustershell)
{
	const char *text = "n[01-08,12],gpu[1-2]x[1-4],login,a[8-11]-ib0,s[1-9/3],n03,p[098-101]";
	static struct nodeset set;

	assert_int_equal(nodeset_expand(&set, text), 0);
	assert_int_equal(set.count, 29);
	assert_int_equal(nodeset_find(&set, "n1"), -1);
	assert_clustershell_agrees(text, &set);
	nodeset_free(&set);
}

TEST(names_fold)
{
	const char *names[] = { "n10", "login", "n09", "g10", "n12", "g9", "n10", "r1n1", "r2n1" };
	char *text = nodeset_fold(names, 9);

	assert_string_equal(text, "g[9-10],login,n[09-10,12],r1n1,r2n1");
	free(text);
}

TEST(clustershell_reads_what_was_folded)
{
	static struct nodeset set;
	struct string list = { "" };
	static char *text;
	uint64_t seed = 1;

	for (int i = 0; i < 500; i++)
		string_append(&list, "%c%0*u ", 'a' + random_below(&seed, 2),
			      (int)random_below(&seed, 4), random_below(&seed, 120));
	assert_int_equal(nodeset_expand(&set, list.text), 0);
	text = nodeset_fold((const char *const *)set.names, set.count);
	assert_clustershell_agrees(text, &set);
	free(text);
	nodeset_free(&set);
}

TEST(bad_sets_are_refused)
{
	static const char *const wrong[] = { "",     " , ",	 "n[",	 "n[]",	  "n[3-1]", "n]",
					     "n[a]", "n[1-4/0]", "@all", "n1!n2", "n[1[2]]" };
	struct nodeset set;

	for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++) {
		assert_int_equal(nodeset_expand(&set, wrong[i]), -EINVAL);
		assert_true(*set.error && !set.count);
	}
	assert_int_equal(nodeset_expand(&set, "n[1-999999999999]x[1-999999999999]"), -E2BIG);
	assert_int_equal(nodeset_expand(&set, string_format("%0255d[1]", 0).text), -E2BIG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sets_expand_as_in_clustershell),
		cmocka_unit_test(names_fold),
		cmocka_unit_test(clustershell_reads_what_was_folded),
		cmocka_unit_test(bad_sets_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
