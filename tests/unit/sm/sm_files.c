// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The files that the SM reads, both clean and as editors save them, and the utilities under them.
 */
#include "tests/unit/unit.h"

#include <arpa/inet.h>
#include <sys/resource.h>
#include <signal.h>
#include <unistd.h>

#include "tests/unit/random.h"
#include "tests/unit/sm/lab.h"
#include "userspace/lib/util/atomic_file.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/same_file.h"
#include "userspace/sm/log.h"

static const char dump[] =
	"[root@host /]# ibnetdiscover\n"
	"vendid=0x2c9\ndevid=0xd2f2\nsysimgguid=0x77\nswitchguid=0x10(10)\n"
	"Switch\t65 \"S-0000000000000010\"\t# \"lid \"9\" spine\" enhanced port 0 lid 73 lmc 0\n"
	"[1][ext 7]\t\"H-0000000000000020\"[2](29) \t# \"host 4xSDR\" lid 8 2xNDR s=4 w=2\n\n"
	"Ca\t2 \"H-0000000000000020\"\t# \"host 4xSDR\"\n"
	"[2](29) \t\"S-0000000000000010\"[1]\t# lid 8 lmc 2 \"spine\" lid 73 2xNDR\n";

static struct text text_of(const char *string)
{
	struct text text;

	assert_int_equal(text_from_memory(&text, "f", string, strlen(string)), 0);
	return text;
}

static void expect_error(struct text *text, int result, const char *words)
{
	text_close(text);
	if (result != -EINVAL || !strstr(text->error, words))
		fail_msg("got %d, \"%s\"; wanted \"%s\"", result, text->error, words);
}

static void lines_read_alike_however_they_are_saved(void **state)
{
	static const struct {
		const char *bytes;
		size_t length;
	} forms[] = {
		{ "a b\n\nc\n", 7 },
		{ "a b\r\n\r\nc", 8 },
		{ "a b\r\rc\r", 7 },
		{ "\xef\xbb\xbf\ta\xc2\xa0"
		  "b \n \nc",
		  13 },
	};
	struct text text;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_int_equal(text_from_memory(&text, "f", forms[i].bytes, forms[i].length), 0);
		assert_string_equal(text_line(&text), "a b");
		assert_string_equal(text_line(&text), "");
		assert_string_equal(text_line(&text), "c");
		assert_null(text_line(&text));
		assert_int_equal(text.line, 3);
		text_close(&text);
	}
	assert_int_equal(text_from_memory(&text, "f", "a\0b", 3), -EILSEQ);
	assert_int_equal(text_from_memory(&text, "f", "\xff\xfex\0\n\0", 6), -EILSEQ);
	assert_string_equal(text.error,
			    "f: this is not plain text; if it is UTF-16, save it as UTF-8");
	assert_int_equal(text_from_memory(&text, "f", "\xfe\xff\0x\0\n", 6), -EILSEQ);
	assert_int_equal(text_open(&text, "/dev/zero", 100000), -EFBIG);
	assert_int_equal(text_open(&text, "/", 100), -EISDIR);
}

static void a_failed_write_leaves_the_old_file(void **state)
{
	char directory[] = "/tmp/tussah-test.XXXXXX", path[64];
	struct rlimit limit, tight;
	struct atomic_file file;
	struct text text;
	int result;

	(void)state;
	snprintf(path, sizeof(path), "%s/f", mkdtemp(directory));
	assert_int_equal(atomic_file_open(&file, path, 0600), 0);
	fputs("old", file.stream);
	assert_int_equal(atomic_file_commit(&file), 0);

	getrlimit(RLIMIT_FSIZE, &limit);
	tight = (struct rlimit){ 4, limit.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	assert_int_equal(atomic_file_open(&file, path, 0600), 0);
	fputs("too long", file.stream);
	setrlimit(RLIMIT_FSIZE, &tight);
	result = atomic_file_commit(&file);
	setrlimit(RLIMIT_FSIZE, &limit);
	assert_int_equal(result, -EFBIG);
	assert_int_equal(text_open(&text, path, 3), 0);
	assert_string_equal(text_line(&text), "old");
	text_close(&text);
	unlink(path);
	assert_int_equal(rmdir(directory), 0);
}

static void a_file_is_known_under_any_name(void **state)
{
	static const char *const inputs[] = { NULL, "/dev/null", "in", "new" };
	static const char *const cases[][2] = {
		{ "in", "in" },	    { "./in", "in" },	   { "hard", "in" },
		{ "soft", "in" },   { "./new", "new" },	   { "other", NULL },
		{ "newer", NULL },  { "/dev/null", NULL }, { "missing/new", NULL },
		{ "../new", NULL }, { NULL, NULL },
	};
	char directory[] = "/tmp/tussah-test.XXXXXX", *before = getcwd(NULL, 0);

	(void)state;
	assert_int_equal(chdir(mkdtemp(directory)), 0);
	fclose(fopen("in", "w"));
	fclose(fopen("other", "w"));
	assert_false(link("in", "hard") || symlink("in", "soft"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *found = same_file_among(cases[i][0], inputs, ARRAY_SIZE(inputs));

		assert_string_equal(found ? found : "none", cases[i][1] ? cases[i][1] : "none");
	}
	assert_false(unlink("in") || unlink("other") || unlink("hard") || unlink("soft") ||
		     chdir(before) || rmdir(directory));
	free(before);
}

static void the_map_agrees_with_an_array(void **state)
{
	bool present[300] = { false };
	struct key_map map = { 0 };
	u64 random = 1;

	(void)state;
	for (u32 i = 0; i < 20000; i++) {
		u64 key = random_below(&random, ARRAY_SIZE(present));

		assert_ptr_equal(key_map_get(&map, key << 8), present[key] ? &present[key] : NULL);
		present[key] = random_below(&random, 2);
		if (present[key])
			key_map_put(&map, key << 8, &present[key]);
		else
			key_map_remove(&map, key << 8);
	}
	key_map_clear(&map);
}

static void a_dump_gives_nodes_cables_and_lids(void **state)
{
	struct text text = text_of(dump);
	struct topology_node *node, *host;
	struct topology topology;
	u8 port;

	(void)state;
	assert_int_equal(topology_parse(&topology, &text), 0);
	text_close(&text);
	node = topology.nodes[0];
	host = topology.nodes[1];
	assert_string_equal(node->description, "lid \"9\" spine");
	assert_int_equal(node->system_guid, 0x77);
	assert_int_equal(node->device_id, 0xd2f2);
	assert_int_equal(node->ports[0].lid, 73);
	assert_ptr_equal(node->ports[1].peer, host);
	assert_int_equal(smp_mode_mbps(node->ports[1].mode), 200000);
	assert_int_equal(host->ports[2].guid, 0x29);
	assert_int_equal(host->ports[2].lid, 8);
	assert_int_equal(host->ports[2].lmc, 2);
	assert_int_equal(topology_find(&topology, "0x20:2", &node, &port), 0);
	assert_true(node == host && port == 2);
	assert_int_equal(topology_find(&topology, "\"S-0000000000000010\"[65]", &node, &port), 0);
	assert_int_equal(topology_find(&topology, "host 4xSDR:3", &node, &port), -ERANGE);
	topology_free(&topology);
}

static void a_bad_dump_is_refused_with_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "hello\n", "f:1: no Switch or Ca line" },
		{ "Switch 255 \"s\"", "f:1: a node needs" },
		{ "Switch 2 \"s\"\n[3] \"s\"[1]", "f:2: \"s\" has no port 3" },
		{ "Switch 2 \"s\"\n[1] \"t\"[1]\n\n", "f:2: \"t\" is not described" },
		{ "Switch 2 \"s\"\n[1] \"s\"[1]", "f:2: a port of this cable" },
		{ "Switch 3 \"s\"\n[1] \"s\"[2]\n[3] \"s\"[2]", "f:3: a port of this cable" },
		{ "Switch 2 \"s\"\n[1] \"s\"[2] # 4xZDR", "f:2: 4xZDR is not a link" },
		{ "Ca 1 \"a\"\nCa 1 \"a\"", "f:2: \"a\" was already described on line 1" },
		{ "Ca 1 \"a\"\nnonsense", "f:2: \"nonsense\" is not a line" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct text text = text_of(cases[i][0]);
		struct topology topology;

		expect_error(&text, topology_parse(&topology, &text), cases[i][1]);
	}
}

static enum membership member(const struct config *config, u16 pkey, u64 guid, u8 type, bool self)
{
	return partition_rule(key_map_get(&config->partitions.by_pkey, pkey), guid, type, self)
		.membership;
}

static void partitions_merge_and_the_last_rule_counts(void **state)
{
	struct config *config = lab_config(
		NULL,
		"Share = 0x8001 , defmember=full :\n 0x11,\n 0x12=limited, ALL_SWITCHES ;\n"
		"auto , ipoib : 0x11=full, 18=limi; # gets the first free P_Key\n"
		"Share=1: 0x11; x=9,ipoib,mtu=4096,rate=100G,scope=2:\n"
		" mgid=ff12:601b::16, sl=1\n mgid=ff12::1,Q_Key=0xDEADBEEF,rate=2.5 Gb/s,mtu=2,scope=5\n ALL=both;");
	static const struct {
		const char *mgid;
		u32 qkey, mtu, rate;
	} groups[] = {
		{ "ff12:401b:8002::ffff:ffff", 0xb1b, 4, 3 },
		{ "ff12:401b:8009::ffff:ffff", 0xb1b, 5, 16 },
		{ "ff12:601b:8009::16", 0xb1b, 5, 16 },
		{ "ff12::1", 0xdeadbeef, 2, 2 },
		{ "ff15::1", 0xdeadbeef, 2, 2 },
	};
	char name[INET6_ADDRSTRLEN];

	(void)state;
	assert_int_equal(member(config, 0x7fff, 0x11, SMP_ADAPTER, false), LIMITED_MEMBER);
	assert_int_equal(member(config, 0x7fff, 0x11, SMP_ADAPTER, true), FULL_MEMBER);
	assert_int_equal(member(config, 2, 0x12, SMP_ADAPTER, false), LIMITED_MEMBER);
	assert_int_equal(member(config, 1, 0x11, SMP_ADAPTER, false), LIMITED_MEMBER);
	assert_int_equal(member(config, 1, 0x12, SMP_SWITCH, false), FULL_MEMBER);
	assert_int_equal(member(config, 1, 0x13, SMP_ADAPTER, true), NOT_MEMBER);
	assert_int_equal(member(config, 9, 0x13, SMP_ROUTER, false), BOTH_MEMBER);
	assert_int_equal(config->partitions.group_count, ARRAY_SIZE(groups));
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		const struct group_settings *group = &config->partitions.groups[i];

		assert_string_equal(inet_ntop(AF_INET6, group->mgid, name, sizeof(name)),
				    groups[i].mgid);
		assert_int_equal(group->qkey, groups[i].qkey);
		assert_int_equal(group->mtu, groups[i].mtu);
		assert_int_equal(group->rate, groups[i].rate);
	}
	config_free(config);
}

static void bad_partitions_are_refused_with_their_line(void **state)
{
	static const char *const cases[][2] = {
		{ "a=1: ALL", "f:1: the last rule has no \";\"" },
		{ "a=1: ALL\nb=2: ALL;", "f:2: membership is" },
		{ "a=1 ALL;", "f:1: a P_Key is" },
		{ "a=0x8000: ALL;", "f:1: a P_Key is" },
		{ "\na=1, mtu=1500: ALL;", "f:2: mtu must be" },
		{ "a=1, rate=100: ALL;", "f:1: rate must be" },
		{ "a=1, rate=99G: ALL;", "f:1: rate must be" },
		{ "a=1: ALL=ful1;", "f:1: membership is" },
		{ "a=1: 0002000300040005;", "f:1: a member is" },
		{ "a=1: mgid=fe80::1\n;", "f:1: an mgid looks like" },
		{ "a=1: mgid=ff12:401b:8002::1\n;", "f:1: this mgid holds" },
		/* OpenSM would go on, and do something else. */
		{ "a=0012: ALL;", "f:1: a P_Key must be written with 0x" },
		{ "0012: ALL;", "f:1: a P_Key must be written with 0x" },
		{ "a=1, sl=010: ALL;", "f:1: sl must be written with 0x" },
		{ "a=1: ALL=FULL;", "f:1: write \"full\"" },
		{ "a=1: ALL=\"full\";", "f:1: membership is" },
		{ "a=1, IPoIB: ALL;", "f:1: write \"ipoib\"" },
		{ "a=1, MTU=5: ALL;", "f:1: write \"mtu\"" },
		{ "default: ALL=full;", "f:1: to OpenSM, \"default\" is not" },
		{ "a: ALL;\nb=1: ALL;", "f:2: P_Key 0x0001 has gone to \"a\"" },
		{ "a: ALL;\na=5: ALL;", "f:2: \"a\" has an earlier rule" },
		{ "a=1:; a=2:; a: ALL;", "f:1: the name \"a\" does not tell" },
		{ "a=1: mgid=ff12::1, ALL;", "f:1: OpenSM ignores \"ALL\"" },
		{ "a=1: mgid=ff12:401b::1\n;", "f:1: an IP group needs a broadcast" },
		{ "a=1, ipoib: mgid=ff12:401b::1, mtu=5\n;", "f:1: an IP group must have the mtu" },
		{ "a=1: mgid=ff32::1\n;", "f:1: this mgid has a reserved" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct text text = text_of(cases[i][0]);
		struct partitions partitions;

		expect_error(&text, partitions_parse(&partitions, &text, false), cases[i][1]);
		partitions_free(&partitions);
	}
}

static char *written(const struct config *config)
{
	char *buffer;
	size_t size;
	FILE *stream = open_memstream(&buffer, &size);

	config_write(config, stream);
	fclose(stream);
	return buffer;
}

static void settings_survive_being_written_and_read(void **state)
{
	struct config *first = lab_config(
		"lmc = 3 # three\nm_key 0xABC\nqos TRUE\nlog_file \"/a b#c\"\nsm_priority (null)\n"
		"routing_engine ftree, updn,no_fallback\nqos_high_limit -1\nqos_swe_vlarb_low 1:2,3:4\npart_enforce in",
		NULL);
	char *once = written(first), *twice;
	struct config *second = lab_config(once, NULL);

	(void)state;
	twice = written(second);
	assert_string_equal(once, twice);
	assert_true(second->lmc == 3 && second->m_key == 0xabc && second->qos &&
		    second->part_enforce == SMP_ENFORCE_IN);
	assert_string_equal(second->log_file, "/a b#c");
	assert_memory_equal(second->routing.engines,
			    ((u8[]){ ENGINE_FTREE, ENGINE_UPDN, ENGINE_AUTO }), 3);
	assert_memory_equal(second->qos_by_scope[QOS_SWITCH_EXTERNAL].arbitration_low.bytes,
			    "\1\2\3\4", 4);
	free(once);
	free(twice);
	config_free(first);
	config_free(second);
}

static void bad_settings_are_refused_with_their_line(void **state)
{
	static const char *const cases[][2] = {
		{ "\nlmc 8", "f:2: lmc must be a number from 0 to 7" },
		{ "lmc", "f:1: lmc has no value" },
		{ "qos maybe", "f:1: qos must be TRUE or FALSE" },
		{ "qos_vlarb_low 1:2:3", "f:1: qos_vlarb_low must be" },
		{ "routing_engine best", "f:1: routing_engine must be" },
		{ "[section]", "f:1: a line is a key and a value" },
		{ "sm_inactive TRUE", "f:1: sm_inactive TRUE is not supported" },
		{ "qos=TRUE", "f:1: write qos in lower case and with a blank" },
		{ "QOS TRUE", "f:1: write qos in lower case and with a blank" },
		{ "m_key 0012", "f:1: m_key must be written with 0x" },
		{ "qos_vlarb_low 1:064", "f:1: qos_vlarb_low must be written with 0x" },
		{ "qos_vlarb_low 15:1", "f:1: qos_vlarb_low must be" },
		{ "qos_sl2vl 1,,2", "f:1: qos_sl2vl must be" },
		{ "no_partition_enforcement true",
		  "f:1: write no_partition_enforcement another way" },
		{ "qos = TRUE", "f:1: write qos another way" },
		{ "part_enforce OFF", "f:1: write part_enforce another way" },
		{ "partition_config_file = /p", "f:1: write partition_config_file another way" },
		{ "partition_config_file /p#2", "f:1: write partition_config_file another way" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct text text = text_of(cases[i][0]);
		struct config *config = config_new();

		expect_error(&text, config_parse(config, &text, &(struct config_source){ 0 }),
			     cases[i][1]);
		config_free(config);
	}
}

static void the_lid_cache_is_obeyed_and_checked(void **state)
{
	static const char *const cases[][2] = {
		{ "0x1 0x2", "f:1: a line is" },
		{ "0x1 0xc000 0xc000", "f:1: a line is" },
		{ "0x1 3 2", "f:1: a line is" },
		{ "# tussah-sm guid2lid version 2", "f:1: a newer" },
	};
	struct text text = text_of("0x0200000000000201 0x0123 0x0123\n\n0x99 1 2\n");
	struct lab *lab = lab_fat_tree(4, 8);

	(void)state;
	lab_start(lab, NULL, NULL);
	assert_int_equal(lid_cache_parse(&lab->sm->lids, &text), 0);
	text_close(&text);
	lab_run(lab, 1000);
	assert_int_equal(lab_lid(lab, "H1"), 0x123);
	assert_int_equal(lab_lid(lab, "S0"), 3);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		text = text_of(cases[i][0]);
		expect_error(&text, lid_cache_parse(&lab->sm->lids, &text), cases[i][1]);
	}
	lab_free(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_read_alike_however_they_are_saved),
		cmocka_unit_test(a_failed_write_leaves_the_old_file),
		cmocka_unit_test(a_file_is_known_under_any_name),
		cmocka_unit_test(the_map_agrees_with_an_array),
		cmocka_unit_test(a_dump_gives_nodes_cables_and_lids),
		cmocka_unit_test(a_bad_dump_is_refused_with_its_line),
		cmocka_unit_test(partitions_merge_and_the_last_rule_counts),
		cmocka_unit_test(bad_partitions_are_refused_with_their_line),
		cmocka_unit_test(settings_survive_being_written_and_read),
		cmocka_unit_test(bad_settings_are_refused_with_their_line),
		cmocka_unit_test(the_lid_cache_is_obeyed_and_checked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
