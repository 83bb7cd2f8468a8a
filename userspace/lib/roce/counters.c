// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Picks the pause, discard and congestion counters from hw_counters and ethtool's statistics. */
#include <ctype.h>

#include <linux/ethtool.h>

#include "userspace/lib/roce/netdev.h"

/*
 * The kernel writes as many statistics as the driver has at that moment, whatever room we state.
 * So the buffers hold far more than any driver has. Their untouched pages cost nothing.
 */
#define MAX_STATISTICS (1 << 18)

/* The first word that a name contains decides. They cover mlx5, mlx4, bnxt, ice, irdma and rxe. */
static const struct counter_word {
	const char *word;
	enum roce_counter_kind kind;
} counter_words[] = {
	{ "discard", ROCE_DISCARD },	{ "out_of_buffer", ROCE_DISCARD },
	{ "out_of_seq", ROCE_DISCARD }, { "seq_err", ROCE_DISCARD },
	{ "rx_dropped", ROCE_DISCARD }, { "pause", ROCE_PAUSE },
	{ "pfc", ROCE_PAUSE },		{ "xoff", ROCE_PAUSE },
	{ "_xon", ROCE_PAUSE },		{ "cnp", ROCE_CONGESTION },
	{ "ecn", ROCE_CONGESTION },	{ "marked", ROCE_CONGESTION },
};

/* mlx5 names the counters of one queue as in rx0_ecn_mark, and bnxt as in "[0]: rx_discards". */
static bool counts_one_queue(const char *name)
{
	return *name == '[' || (*name && name[1] == 'x' && isdigit((unsigned char)name[2]));
}

/* Returns false for a counter that is of no interest. */
static bool name_counter(struct roce_counter *counter, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(counter_words) && !counts_one_queue(name); i++)
		if (strcasestr(name, counter_words[i].word)) {
			SET_TEXT(counter->name, name);
			counter->kind = counter_words[i].kind;
			return true;
		}
	return false;
}

static void read_statistics(struct roce_link *link)
{
	struct ethtool_gstrings *names =
		memory_alloc(1, sizeof(*names) + (size_t)MAX_STATISTICS * ETH_GSTRING_LEN);
	struct ethtool_stats *values =
		memory_alloc(1, sizeof(*values) + MAX_STATISTICS * sizeof(u64));
	bool have_both;

	names->cmd = ETHTOOL_GSTRINGS;
	names->string_set = ETH_SS_STATS;
	values->cmd = ETHTOOL_GSTATS;
	have_both = !netdev_ethtool(link->name, names) && !netdev_ethtool(link->name, values) &&
		    names->len == values->n_stats;
	for (size_t i = 0; have_both && i < names->len; i++) {
		struct roce_counter counter = { .value = (int64_t)values->data[i] };
		char name[ETH_GSTRING_LEN + 1] = "";

		memcpy(name, names->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
		if (name_counter(&counter, name))
			*MEMORY_APPEND(link->counters, link->counter_count) = counter;
	}
	free(names);
	free(values);
}

void roce_read_counters(struct roce_port *port)
{
	struct string dir = string_format(SYSFS_RDMA_DEVICES "/%s/ports/%d/hw_counters",
					  port->device, port->number);
	glob_t found = sysfs_list(dir.text, "*");

	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct roce_counter counter;

		if (!name_counter(&counter, basename(found.gl_pathv[i])))
			continue;
		counter.value = sysfs_number(dir.text, counter.name);
		*MEMORY_APPEND(port->counters, port->counter_count) = counter;
	}
	globfree(&found);
	array_for_each(link, port->links, port->link_count)
		if (netdev_is_reachable(link->name))
			read_statistics(link);
}
