// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Edits of partitions.conf change what they should, and no other byte. */
#include "tests/unit/unit.h"

#include "userspace/sm/config/partition_edit.h"

#define ONE "\t0x0000000000000001=full"
#define NOTE "\t# tussah-sm: n1"

enum edit {
	ADD,
	REMOVE,
	DELETE
};

/* Returns the new text, or "FAILED: " and the message. */
static struct string edited(const char *text, enum edit edit, const char *name)
{
	const struct partition_port port = { .guid = 1, .type = SMP_ADAPTER, .name = (char *)"n1" };
	struct partition_file file;
	struct string result;
	u16 pkey;
	int error = partition_file_open(&file, "f", text);

	if (!error)
		error = partition_file_find(&file, name, edit == ADD, &pkey);
	if (!error)
		error = edit == ADD    ? partition_file_add(&file, pkey, &port, 1, FULL_MEMBER) :
			edit == REMOVE ? partition_file_remove(&file, pkey, &port, 1) :
					 partition_file_delete(&file, pkey);
	result = string_format(error ? "FAILED: %s" : "%s", error ? file.error.text : file.text);
	partition_file_close(&file);
	return result;
}

TEST(an_edit_keeps_comments_and_layout)
{
	static const struct {
		const char *before;
		enum edit edit;
		const char *name, *after;
	} cases[] = {
		{ "# top", ADD, "a",
		  "# top\nDefault=0x7fff, ipoib : ALL=full;\na=0x0001, ipoib : \n" ONE ";" NOTE
		  "\n" },
		{ "\xef\xbb\xbf"
		  "a=5 : 0x2; # why; 0x1\r\n",
		  ADD, "A",
		  "\xef\xbb\xbf"
		  "a=5 : 0x2, # why; 0x1\r\n" ONE ";" NOTE "\r\n" },
		{ "a=5:0x1,0x2;b=6:0x1;", ADD, "5", "a=5:0x2,\n" ONE ";" NOTE "\nb=6:0x1;" },
		{ "a=5 : mgid=ff12::1,sl=1;\n", ADD, "a=5",
		  "a=5 : mgid=ff12::1,sl=1\n" ONE ";" NOTE "\n" },
		{ "a=5 : ALL=full;", ADD, "a", "a=5 : ALL=full;" },
		{ "a=5 : 0x2,\n" ONE ";" NOTE "\n", REMOVE, "a", "a=5 : 0x2;\n" },
		{ "a : 0x2, # two\n 0x1; # one\n", REMOVE, "a", "a : 0x2; # two\n  # one\n" },
		{ "a=5 : 0x1=full, 0x2;\nb=6 : 0x1;\n0x8005 : \"0x01\";", REMOVE, "a",
		  "a=5 : 0x2;\nb=6 : 0x1;\n0x8005 : ;" },
		{ "# a\na=5 :\n 0x2, # two\n" ONE ";" NOTE "\n\nb=6 : 0x1;\n", DELETE, "a",
		  "# a\n# two\n\nb=6 : 0x1;\n" },
		{ "a=5 : 0x1;\n", DELETE, "a", "Default=0x7fff : ALL=limited, SELF=full;\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(edited(cases[i].before, cases[i].edit, cases[i].name).text,
				    cases[i].after);
}

TEST(an_edit_that_would_not_do_what_it_says_is_refused)
{
	static const struct {
		const char *before;
		enum edit edit;
		const char *name, *words;
	} cases[] = {
		{ "a=5 : ALL_CAS, 0x1;", REMOVE, "a", "a member through" },
		{ "a=5 : 0x1;", REMOVE, "b", "no partition \"b\"" },
		{ "a=5 : 0x1;", DELETE, "Default", "cannot be removed" },
		{ "a : 0x1; b : 0x2;", DELETE, "a", "P_Key of \"b\" could change" },
		{ "a=5 : 0x1;", ADD, "b=5", "belongs to \"a\"" },
		{ "a=5 : 0x1;", ADD, "a=6", "has P_Key 0x0005" },
		{ "a=5 :; a=6 :;", ADD, "a", "Several partitions" },
		{ "", ADD, "b : ALL; c", "needs a name" },
		{ "", ADD, "b=0012", "A P_Key is" },
		{ "\na=5 : 0x1", ADD, "a", "f:2: the last rule" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct string result = edited(cases[i].before, cases[i].edit, cases[i].name);

		if (!strstr(result.text, "FAILED") || !strstr(result.text, cases[i].words))
			fail_msg("case %zu gives: %s", i, result.text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_edit_keeps_comments_and_layout),
		cmocka_unit_test(an_edit_that_would_not_do_what_it_says_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
