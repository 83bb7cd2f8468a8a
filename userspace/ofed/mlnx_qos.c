// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* mlnx_qos: the vendor's options for an interface's DCB settings, carried out as one change. */
#include <stdio.h>

#include "userspace/lib/roce/change.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/text.h"
#include "userspace/ofed/qos_report.h"

#define LIST_ITEMS 8
#define MAX_GBPS 1000000

static const char usage[] =
	"usage: mlnx_qos -i IF [OPTION...]\n"
	"\n"
	"Sets an interface's DCB settings, and prints them. A LIST has eight values with\n"
	"commas between them, one for each priority, traffic class or buffer.\n"
	"\n"
	"  -i, --interface IF    the network interface\n"
	"  --trust pcp|dscp      which field gives a packet its priority\n"
	"  --dscp2prio CHANGE    set,DSCP,PRIORITY or del,DSCP,PRIORITY or flush\n"
	"  -f, --pfc LIST        1 for each priority that has PFC, and 0 for the others\n"
	"  -d, --dcbx os|fw      whether the host or the firmware decides\n"
	"  --cable_len N         the cable's length in metres, for the buffers' thresholds\n"
	"  --prio2buffer LIST    the receive buffer of each priority\n"
	"  --buffer_size LIST    the bytes of each receive buffer\n"
	"  -p, --prio_tc LIST    the traffic class of each priority\n"
	"  -s, --tsa LIST        strict, ets or vendor for each traffic class\n"
	"  -t, --tcbw LIST       the percentage of each ets class; they add up to 100\n"
	"  -r, --ratelimit LIST  the Gb/s of each traffic class; 0 is no limit\n"
	"  -a, --all             also print the traffic classes that have no priority\n"
	"  --force               change PFC although the port is in use\n"
	"\n"
	"Examples:\n"
	"  mlnx_qos -i eth2\n"
	"  sudo mlnx_qos -i eth2 --trust dscp --pfc 0,0,0,1,0,0,0,0\n";

/* An option whose list goes into a setting's values, from `first` on. */
static struct qos_list {
	const char *option;
	enum roce_setting_kind kind;
	size_t first;
	u64 most, scale;
	const char *text;
} lists[] = {
	{ "--prio2buffer", ROCE_SET_BUFFERS, 0, DCBX_MAX_BUFFERS - 1, 1, NULL },
	{ "--buffer_size", ROCE_SET_BUFFER_SIZES, 0, UINT32_MAX, 1, NULL },
	{ "--prio_tc", ROCE_SET_ETS, ROCE_ETS_CLASS, IEEE_8021QAZ_MAX_TCS - 1, 1, NULL },
	{ "--tsa", ROCE_SET_ETS, ROCE_ETS_ALGORITHM, 0, 1, NULL },
	{ "--tcbw", ROCE_SET_ETS, ROCE_ETS_SHARE, 100, 1, NULL },
	{ "--ratelimit", ROCE_SET_MAXRATE, 0, MAX_GBPS, QOS_KBPS_PER_GBPS, NULL },
};

static struct qos_options {
	const char *interface, *trust, *pfc, *dcbx, *cable;
	const char **mappings;
	size_t mapping_count;
	bool all_classes, force;
} options;

static struct roce_change change;

static void take_mapping(const char *text)
{
	*MEMORY_APPEND(options.mappings, options.mapping_count) = text;
}

/* A `most` of 0 stands for the names of the algorithms. */
static bool parse_item(const char *item, u64 most, u64 *value)
{
	uint64_t number = 0;
	bool valid = !most || text_number(item, most, &number);

	*value = number;
	if (most)
		return valid;
	if (!strcmp(item, "ets"))
		*value = IEEE_8021QAZ_TSA_ETS;
	else if (!strcmp(item, "vendor"))
		*value = IEEE_8021QAZ_TSA_VENDOR;
	return *value != IEEE_8021QAZ_TSA_STRICT || !strcmp(item, "strict");
}

static void parse_list(const char *option, const char *text, u64 most, u64 values[LIST_ITEMS])
{
	struct string copy = string_format("%s", text);
	char *rest = copy.text;
	size_t count = 0;

	while (rest && count < LIST_ITEMS &&
	       parse_item(text_trim(strsep(&rest, ",")), most, &values[count]))
		count++;
	if (rest || count < LIST_ITEMS)
		exit(message_usage(
			"%s takes eight values, each %s; not '%s'", option,
			most ? string_format("from 0 to %llu", (unsigned long long)most).text :
			       "strict, ets or vendor",
			text));
}

/* Nothing has been written yet, so a setting that cannot be read simply ends the command. */
static struct roce_setting *edit(enum roce_setting_kind kind)
{
	struct roce_setting *setting = roce_change_edit(&change, kind, options.interface, 0);

	if (!setting)
		exit(EXIT_FAILURE);
	return setting;
}

/* Returns whether the value is the second of the two words. */
static bool choice(const char *option, const char *value, const char *first, const char *second)
{
	if (strcmp(value, first) != 0 && strcmp(value, second) != 0)
		exit(message_usage("%s takes %s or %s, not '%s'", option, first, second, value));
	return !strcmp(value, second);
}

static void plan_mapping(const char *text)
{
	struct roce_setting *dscps = edit(ROCE_SET_DSCPS);
	struct string copy = string_format("%s", text);
	char *rest = copy.text, *action = strsep(&rest, ","), *first = strsep(&rest, ",");
	uint64_t dscp, priority;

	if (!strcmp(text, "flush"))
		memset(dscps->values, 0, sizeof(dscps->values));
	else if (!rest || !text_number(first, ROCE_DSCPS - 1, &dscp) ||
		 !text_number(rest, ROCE_PRIORITIES - 1, &priority))
		exit(message_usage("--dscp2prio takes a change such as set,26,3; not '%s'", text));
	else if (choice("--dscp2prio", action, "del", "set"))
		dscps->values[dscp] = 1 << priority;
	else
		dscps->values[dscp] &= ~(1u << priority);
}

static void plan_pfc(void)
{
	u64 values[LIST_ITEMS];
	u8 mask = 0;

	parse_list("--pfc", options.pfc, 1, values);
	for (int priority = 0; priority < LIST_ITEMS; priority++)
		mask |= values[priority] << priority;
	if (roce_change_pfc(&change, options.interface, mask))
		exit(EXIT_FAILURE);
}

static void plan(void)
{
	uint64_t metres;

	if (options.dcbx && strcmp(options.dcbx, "get") != 0)
		edit(ROCE_SET_DCBX)->values[0] = choice("--dcbx", options.dcbx, "os", "fw");
	if (options.trust && choice("--trust", options.trust, "pcp", "dscp"))
		roce_trust_dscp(edit(ROCE_SET_DSCPS));
	else if (options.trust)
		plan_mapping("flush");
	array_for_each(mapping, options.mappings, options.mapping_count)
		plan_mapping(*mapping);
	if (options.pfc)
		plan_pfc();
	if (options.cable && !text_number(options.cable, UINT16_MAX, &metres))
		exit(message_usage("--cable_len takes a number, not '%s'", options.cable));
	if (options.cable)
		edit(ROCE_SET_CABLE)->values[0] = metres;
	for (const struct qos_list *list = lists; list < lists + ARRAY_SIZE(lists); list++) {
		u64 values[LIST_ITEMS];

		if (!list->text)
			continue;
		parse_list(list->option, list->text, list->most, values);
		for (size_t i = 0; i < LIST_ITEMS; i++)
			edit(list->kind)->values[list->first + i] = values[i] * list->scale;
	}
}

static int carry_out(void)
{
	struct host_info host = { 0 };
	struct roce_host roce;
	int error;

	host_read_devices(&host);
	roce_read(&roce, &host);
	if (roce.lldpad)
		message_print("lldpad is running, and may overwrite these settings");
	error = roce_change_check_users(&change, &roce, options.force);
	array_for_each(step, change.steps, change.count)
		if (!error && roce_step_interrupts(step))
			message_print("the link of %s will drop for some seconds",
				      step->after.owner);
	roce_free(&roce);
	host_free(&host);
	return error ?: roce_change_run(&change);
}

int main(int argc, char **argv)
{
	const struct argument_syntax syntax = {
		"mlnx_qos",
		usage,
		.options = { { "interface", 'i', .value = &options.interface },
			     { "trust", .value = &options.trust },
			     { "dscp2prio", .take = take_mapping },
			     { "pfc", 'f', .value = &options.pfc },
			     { "dcbx", 'd', .value = &options.dcbx },
			     { "cable_len", .value = &options.cable },
			     { "prio2buffer", .value = &lists[0].text },
			     { "buffer_size", .value = &lists[1].text },
			     { "prio_tc", 'p', .value = &lists[2].text },
			     { "tsa", 's', .value = &lists[3].text },
			     { "tcbw", 't', .value = &lists[4].text },
			     { "ratelimit", 'r', .value = &lists[5].text },
			     { "all", 'a', .flag = &options.all_classes },
			     { "force", .flag = &options.force } },
	};
	struct dcb_settings dcb;
	int error;

	arguments_parse(&syntax, argc, argv);
	if (!options.interface)
		return message_usage("name an interface with -i");
	plan();
	/* The first plan has checked the options. The one that counts is made under the lock. */
	if (change.count) {
		if (roce_change_lock())
			return EXIT_FAILURE;
		change.count = 0;
		plan();
		if (carry_out())
			return EXIT_FAILURE;
	}
	error = dcb_read(options.interface, &dcb);
	if (error)
		return message_error(EXIT_FAILURE, "%s: cannot read the DCB settings: %s",
				     options.interface, strerror(-error));
	qos_report(&dcb, options.all_classes);
	return message_flush(EXIT_SUCCESS);
}
