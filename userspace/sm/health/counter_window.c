// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/health/counter_window.h"

#include "userspace/lib/util/memory.h"

/* The counters that a bad cable raises at its own ends. */
#define LINK_ERROR_COUNTERS                                                               \
	(1u << PMA_SYMBOL_ERRORS | 1u << PMA_LINK_RECOVERIES | 1u << PMA_RECEIVE_ERRORS | \
	 1u << PMA_INTEGRITY_ERRORS | 1u << PMA_BUFFER_OVERRUNS)

static struct counters_reading *reading_in(const struct counters_sample *sample, u64 guid, u32 port)
{
	struct counters_node *node = sample ? key_map_get(&sample->nodes, guid) : NULL;

	return node && port <= node->port_count && node->ports[port].known ? &node->ports[port] :
									     NULL;
}

static struct counters_sample *copy_sample(const struct counters_sample *sample)
{
	struct counters_sample *copy = memory_alloc(1, sizeof(*copy));
	const struct counters_node *node;

	copy->time_ms = sample->time_ms;
	for (size_t cursor = 0; (node = key_map_next(&sample->nodes, &cursor));)
		memcpy(counters_add_node(copy, node->guid, node->port_count)->ports, node->ports,
		       (node->port_count + 1) * sizeof(*node->ports));
	return copy;
}

static void set_earlier_reading(struct counters_sample *sample, const struct counters_node *node,
				u32 port, const struct counters_reading *reading)
{
	struct counters_node *earlier = counters_add_node(sample, node->guid, node->port_count);

	if (port <= earlier->port_count)
		earlier->ports[port] = *reading;
}

/* `node` is in the new totals, and holds what was read. */
static void carry_port_over(struct counter_window *window, struct counters_node *node, u32 port)
{
	const struct counters_reading *read = reading_in(window->read, node->guid, port);
	const struct counters_reading *total = reading_in(window->totals, node->guid, port);
	struct counters_reading *earlier = reading_in(window->earlier, node->guid, port);
	struct counters_reading *next = reading_in(window->next_earlier, node->guid, port);
	struct counters_reading *now = &node->ports[port];

	now->cleared = 0;
	if (!read || !total || !earlier || !next) {
		set_earlier_reading(window->earlier, node, port, now);
		set_earlier_reading(window->next_earlier, node, port, now);
		return;
	}
	for (u32 counter = 0; counter < PMA_COUNTERS; counter++) {
		u64 increase = counters_increase(read, now, counter);

		if (!((read->known & now->known) >> counter & 1)) {
			earlier->values[counter] = next->values[counter] = now->values[counter];
			continue;
		}
		if (increase && LINK_ERROR_COUNTERS >> counter & 1)
			key_map_put(&window->erring, fabric_place_key(node->guid, port), window);
		/* Someone else has cleared it, or the node was reset. */
		if (now->values[counter] < read->values[counter] && !(read->cleared >> counter & 1))
			earlier->values[counter] = next->values[counter] = 0;
		else
			now->values[counter] = total->values[counter] + increase;
	}
}

void counter_window_restart(struct counter_window *window)
{
	if (!window->totals)
		return;
	counters_sample_free(window->earlier);
	counters_sample_free(window->next_earlier);
	window->earlier = copy_sample(window->totals);
	window->next_earlier = copy_sample(window->totals);
}

void counter_window_add(struct counter_window *window, struct counters_sample *sample, u64 now_ms)
{
	struct counters_sample *totals = copy_sample(sample);
	struct counters_node *node;

	totals->time_ms = now_ms;
	key_map_clear(&window->erring);
	if (!window->earlier) {
		window->earlier =
			memory_dup(&(struct counters_sample){ .time_ms = now_ms }, sizeof(*sample));
		window->next_earlier = copy_sample(window->earlier);
	}
	/* The last totals become a starting point only now, so that they are not the present. */
	if (window->totals &&
	    window->totals->time_ms >= window->next_earlier->time_ms + COUNTER_WINDOW_MS) {
		counters_sample_free(window->earlier);
		window->earlier = window->next_earlier;
		window->next_earlier = copy_sample(window->totals);
	}
	for (size_t cursor = 0; (node = key_map_next(&totals->nodes, &cursor));)
		for (u32 port = 1; port <= node->port_count; port++)
			if (node->ports[port].known)
				carry_port_over(window, node, port);
	counters_sample_free(window->read);
	counters_sample_free(window->totals);
	window->read = sample;
	window->totals = totals;
}

void counter_window_forget(struct counter_window *window, const struct fabric_port *port)
{
	struct counters_reading *total = reading_in(window->totals, port->node->guid, port->number);

	if (total)
		total->known = 0;
}

bool counter_window_is_blind(const struct counter_window *window, const struct fabric_port *port)
{
	const struct counters_reading *total = counters_of(window->totals, port);

	return total &&
	       total->saturated & ~counters_of(window->read, port)->cleared & LINK_ERROR_COUNTERS;
}

void counter_window_free(struct counter_window *window)
{
	counters_sample_free(window->read);
	counters_sample_free(window->totals);
	counters_sample_free(window->earlier);
	counters_sample_free(window->next_earlier);
	key_map_clear(&window->erring);
	*window = (struct counter_window){ 0 };
}
