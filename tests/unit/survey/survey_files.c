// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Saved runs, dumps and files of M_Keys. */
#include "tests/unit/unit.h"

#include <unistd.h>
#include <zlib.h>

#include "tests/unit/survey/lab_survey.h"
#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/survey/m_keys.h"
#include "userspace/lib/survey/run_file.h"
#include "userspace/lib/util/memory.h"

static char path[] = "/tmp/tussah-run-XXXXXX";
static u8 bytes[1 << 18];

/* Saves the survey, and returns its length without compression. */
static size_t save_to_bytes(const struct survey *survey)
{
	gzFile file;
	int length;

	assert_int_equal(survey_save(survey, path), 0);
	file = gzopen(path, "rb");
	length = gzread(file, bytes, sizeof(bytes));
	gzclose(file);
	assert_in_range(length, 1, sizeof(bytes) - 1);
	return length;
}

static void assert_same_cables(const struct fabric *a, const struct fabric *b)
{
	assert_int_equal(a->node_count, b->node_count);
	assert_int_equal(a->top_lid, b->top_lid);
	fabric_for_all_ports(port, a) {
		const struct fabric_port *same = fabric_same_port(b, port);

		assert_ptr_equal(same->peer, port->peer ? fabric_same_port(b, port->peer) : NULL);
		assert_memory_equal(same->node->description, port->node->description,
				    SMP_DATA_SIZE);
		if (port->end)
			assert_int_equal(fabric_same_end(b, port->end)->lid, port->end->lid);
		if (port->peer)
			assert_int_equal(smp_mode_mbps(fabric_port_mode(same)),
					 smp_mode_mbps(fabric_port_mode(port)));
	}
}

static void assert_same_port(const struct survey *a, const struct survey *b,
			     const struct fabric_port *port)
{
	const struct fabric_port *same = fabric_same_port(b->fabric, port);

	assert_memory_equal(same->info, port->info, SMP_DATA_SIZE);
	assert_int_equal(same->peer_error, port->peer_error);
	assert_int_equal(same->duplicate_guid, port->duplicate_guid);
	assert_int_equal(same->fdr10, port->fdr10);
	if (port->end) {
		assert_int_equal(same->end->has_sm, port->end->has_sm);
		assert_memory_equal(same->end->sm_info, port->end->sm_info, SM_INFO_SIZE);
		assert_int_equal(same->end->pkey_count, port->end->pkey_count);
		assert_memory_equal(same->end->pkeys, port->end->pkeys, 2 * port->end->pkey_count);
	}
	if (!counters_cover(port))
		return;
	assert_memory_equal(counters_of(a->counters, port), counters_of(b->counters, same),
			    sizeof(struct counters_reading));
	assert_memory_equal(counters_of(a->earlier_counters, port),
			    counters_of(b->earlier_counters, same),
			    sizeof(struct counters_reading));
}

TEST(a_saved_run_comes_back_whole)
{
	struct lab *lab = lab_running_tree(NULL, "Default=0x7fff,ipoib:ALL=full;a=0x10:ALL;");
	struct survey taken, loaded;
	struct survey_node *details;
	struct string error;

	lab->silent[lab_node(lab, "H5")] = true;
	lab_port(lab, "S3", 6)->counters[PMA_SYMBOL_ERRORS] = 70000;
	lab_port(lab, "S3", 6)->extended_counters[PMA_EXTENDED_RECEIVE_WORDS] = UINT64_MAX / 3 * 2;
	taken = lab_survey(lab, 1000);
	details = survey_add_node(&taken, taken.fabric->nodes[2]->guid);
	*details = (struct survey_node){ "31.2014.2126", "MT_0000000579", true, SURVEY_YES };
	taken.fabric->nodes[2]->ports[1].fdr10 = 7;
	taken.fabric->nodes[2]->ports[1].duplicate_guid = 9;
	survey_add_gap(&taken, 5, "A gap.")->secondary = true;
	assert_int_equal(survey_save(&taken, path), 0);
	assert_int_equal(survey_load(&loaded, path, &error), 0);

	assert_same_cables(taken.fabric, loaded.fabric);
	fabric_for_all_ports(port, taken.fabric)
		assert_same_port(&taken, &loaded, port);
	assert_int_equal(loaded.fabric->self->guid, taken.fabric->self->guid);
	assert_int_equal(loaded.parts, taken.parts);
	assert_int_equal(loaded.time_ms, taken.time_ms);
	assert_int_equal(loaded.counters->time_ms - loaded.earlier_counters->time_ms, 1000);
	assert_memory_equal(loaded.lfts, taken.lfts,
			    (taken.fabric->top_lid + 1) * (size_t)taken.fabric->switch_count);
	assert_memory_equal(survey_add_node(&loaded, taken.fabric->nodes[2]->guid), details,
			    sizeof(*details));
	assert_int_equal(loaded.group_count, 1);
	assert_int_equal(loaded.groups->mbps, taken.groups->mbps);
	assert_int_equal(loaded.gap_count, 1);
	assert_string_equal(loaded.gaps->sentence, "A gap.");
	assert_true(loaded.gaps->secondary);
	survey_free(&taken);
	survey_free(&loaded);
	lab_free(lab);
}

static struct survey small_survey(void)
{
	struct lab *lab = lab_from_text("Ca 1 \"a\"\n[1] \"s\"[1]\nSwitch 2 \"s\"\n");
	struct survey survey;

	lab_start(lab, NULL, NULL);
	lab_run(lab, 3000);
	survey = lab_survey(lab, 1000);
	lab_free(lab);
	return survey;
}

TEST(no_key_is_saved)
{
	struct survey survey = small_survey();
	size_t length;

	memcpy(survey.fabric->self->port->info, "thesecret", 8);
	memcpy(survey.fabric->self->sm_info + 8, "thesecret", 8);
	length = save_to_bytes(&survey);
	assert_null(memmem(bytes, length, "thesecre", 8));
	survey_free(&survey);
}

TEST(a_run_that_is_cut_short_or_newer_is_refused)
{
	struct survey survey = small_survey(), loaded;
	size_t length = save_to_bytes(&survey);
	struct string error;

	for (size_t cut = 0; cut < length; cut++)
		assert_true(survey_parse(&loaded, "f", bytes, cut, &error) < 0);
	assert_string_equal(error.text, "f is a saved run that is damaged or cut short");
	bytes[strlen(RUN_FILE_MAGIC)]++;
	assert_int_equal(survey_parse(&loaded, "f", bytes, length, &error), -EPROTONOSUPPORT);
	assert_int_equal(truncate(path, 100), 0);
	assert_int_equal(survey_load(&loaded, path, &error), -EBADMSG);
	assert_null(loaded.fabric);
	assert_int_equal(survey_save(&survey, "/dev/full"), -ENOSPC);
	survey_free(&survey);
}

TEST(a_written_dump_reads_as_the_same_fabric)
{
	struct lab *lab = lab_running_tree("lmc 2", NULL);
	struct survey taken = lab_survey(lab, 0), loaded;
	struct topology topology;
	struct string error;
	FILE *file = fopen(path, "w");

	snprintf((char *)taken.fabric->nodes[0]->description, SMP_DATA_SIZE,
		 "a \"lid 9\" 1xSDR # \xc3\xa9");
	topology_from_fabric(&topology, taken.fabric);
	topology_write(&topology, file);
	fclose(file);
	assert_int_equal(survey_load(&loaded, path, &error), 0);
	assert_same_cables(taken.fabric, loaded.fabric);
	topology_free(&topology);
	survey_free(&taken);
	survey_free(&loaded);
	lab_free(lab);
}

TEST(m_keys_are_read_alone_or_from_a_managers_settings)
{
	static const struct {
		const char *text;
		u32 count; /* 0 if it is refused */
	} cases[] = {
		{ "0x12ab", 1 },
		{ "\xef\xbb\xbf# ours\r\n0X12AB # new\r\n\r\n7\r\n", 2 },
		{ "guid 0x5\nm_key_lease_period 60\nm_key\t0x00000000000012ab\n", 1 },
		{ "", 0 },
		{ "12ab", 0 },
		{ "0123", 0 },
		{ "0x5 0x12ab", 0 },
		{ "m_key", 0 },
		{ "1\n2\n3\n4\n5", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct survey_options options = { 0 };
		struct text text;

		text_from_memory(&text, "f", cases[i].text, strlen(cases[i].text));
		assert_int_equal(m_keys_parse(&options, &text), cases[i].count ? 0 : -EINVAL);
		text_close(&text);
		if (cases[i].count) {
			assert_int_equal(options.m_key_count, cases[i].count);
			assert_int_equal(options.m_keys[0], 0x12ab);
		} else {
			assert_null(strstr(text.error, "12"));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_saved_run_comes_back_whole),
		cmocka_unit_test(no_key_is_saved),
		cmocka_unit_test(a_run_that_is_cut_short_or_newer_is_refused),
		cmocka_unit_test(a_written_dump_reads_as_the_same_fabric),
		cmocka_unit_test(m_keys_are_read_alone_or_from_a_managers_settings),
	};
	int failures;

	close(mkstemp(path));
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	unlink(path);
	return failures;
}
