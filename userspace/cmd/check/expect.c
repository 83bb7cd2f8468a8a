// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/check/expect.h"

#include <errno.h>
#include <strings.h>

#define DIGITS "0123456789"
#define GROUP_SEPARATORS ",+ \t"
#define MAX_GBPS 100000

/* Reads a rate such as "400G" or "2.5Gb/s". Returns it in Mb/s, or 0 if it is something else. */
static int64_t parse_rate(const char *text)
{
	static const char *const units[] = { "G", "Gb", "Gb/s", "Gbps", "GbE" };
	char *unit;
	double gbps = strtod(text, &unit);

	if (unit != text + strspn(text, DIGITS ".") || !(gbps > 0 && gbps <= MAX_GBPS) ||
	    !strncmp(unit, "GB", 2))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(unit, units[i]))
			return (int64_t)(gbps * 1000 + 0.5);
	return 0;
}

static int add_group(struct expectation *expectation, const char *word)
{
	const char *rest = word + strspn(word, DIGITS);
	struct expected_ports group = { .count = rest > word ? strtoul(word, NULL, 10) : 0 };
	size_t at = expectation->count;

	if (*rest == 'x' || *rest == 'X')
		group.rate_mbps = parse_rate(rest + 1);
	if (!group.count || group.count > EXPECT_MAX_PORTS || (*rest && !group.rate_mbps) ||
	    at == EXPECT_MAX_GROUPS)
		return -EINVAL;
	for (; at && expectation->groups[at - 1].rate_mbps < group.rate_mbps; at--)
		expectation->groups[at] = expectation->groups[at - 1];
	expectation->groups[at] = group;
	expectation->count++;
	return 0;
}

int expect_parse(struct expectation *expectation, const char *list)
{
	char *copy = memory_strdup(list), *rest, *word = strtok_r(copy, GROUP_SEPARATORS, &rest);
	int error = word ? 0 : -EINVAL;

	for (; word && !error; word = strtok_r(NULL, GROUP_SEPARATORS, &rest))
		error = add_group(expectation, word);
	free(copy);
	return error;
}

static bool is_fast_enough(const struct check_link *link, int64_t rate_mbps)
{
	return link->active && (!rate_mbps || link->rate_mbps >= rate_mbps);
}

static struct string format_expectation(const struct expectation *expectation)
{
	struct string text = { "" };

	array_for_each(group, &expectation->groups[0], expectation->count) {
		string_append(&text, "%s%zu", *text.text ? "," : "", group->count);
		if (group->rate_mbps)
			string_append(&text, "x%gG", group->rate_mbps / 1e3);
	}
	return text;
}

static struct string list_shortfalls(const struct check_links *links, int64_t rate_mbps)
{
	struct string text = { "" };

	array_for_each(link, links->items, links->count) {
		if (is_fast_enough(link, rate_mbps))
			continue;
		string_append(&text, "%s %s ", *text.text ? "," : ";", link->name);
		if (!link->active)
			string_append(&text, "is not active");
		else if (link->rate_mbps < 0)
			string_append(&text, "has an unknown rate");
		else
			string_append(&text, "runs at %g Gb/s", link->rate_mbps / 1e3);
	}
	return text;
}

void expect_diagnose(struct findings *findings, const struct expectation *expectation,
		     const struct check_links *links)
{
	struct finding_subject subject = finding_subject(findings, "host");
	struct string wanted = format_expectation(expectation);
	size_t needed = 0; /* by this group and the faster ones */

	array_for_each(group, &expectation->groups[0], expectation->count) {
		struct string rate = { "" };
		size_t found = 0;

		needed += group->count;
		array_for_each(link, links->items, links->count)
			found += is_fast_enough(link, group->rate_mbps);
		if (found >= needed)
			continue;
		if (group->rate_mbps)
			rate = string_format(" at %g Gb/s or more", group->rate_mbps / 1e3);
		finding_fix(finding_add(&subject, "expect", FINDING_FAIL,
					"expected %s, but found %zu active port%s%s%s", wanted.text,
					found, found == 1 ? "" : "s", rate.text,
					list_shortfalls(links, group->rate_mbps).text),
			    links->count < needed ?
				    "an adapter or its driver is missing: see `lspci` and `dmesg`" :
				    "check those ports' cables and switch ports");
		return;
	}
	finding_add(&subject, "expect", FINDING_OK, "the host has %s", wanted.text);
}
