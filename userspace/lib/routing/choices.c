// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/routing/choices.h"

#include "userspace/lib/util/memory.h"

/* Whether a switch's shortest legal paths to the target start upwards, downwards or either way. */
enum way {
	CAN_GO_UP = 1,
	CAN_GO_DOWN = 2,
	EITHER_WAY = 3
};

void choices_init(struct choices *choices, const struct routes *routes)
{
	u32 switches = routes->graph.switch_count, channels = routes->graph.channel_count;

	*choices = (struct choices){
		.routes = routes,
		.order = memory_alloc(switches, sizeof(u32)),
		.hop = memory_alloc(switches, sizeof(u32)),
		.outs = memory_alloc(switches, sizeof(struct span)),
		.ins = memory_alloc(switches, sizeof(struct span)),
		.out_list = memory_alloc(channels, sizeof(struct choice)),
		.in_list = memory_alloc(channels, sizeof(struct choice)),
		.carries_hosts = memory_alloc(switches, sizeof(bool)),
		.steps = memory_alloc(channels, sizeof(struct step)),
		.distance = memory_alloc(switches, sizeof(u32)),
		.ways = memory_alloc(switches, 1),
	};
	for (u32 c = 0; c < channels; c++)
		choices->steps[c] =
			(struct step){ routes->graph.channels[c].to, !routes_goes_up(routes, c),
				       routes->graph.channels[c].port };
}

void choices_free(struct choices *choices)
{
	free(choices->order);
	free(choices->hop);
	free(choices->outs);
	free(choices->ins);
	free(choices->out_list);
	free(choices->in_list);
	free(choices->carries_hosts);
	free(choices->steps);
	free(choices->distance);
	free(choices->ways);
}

/* Searches breadth first from the target, following legal paths backwards. */
void choices_search(struct choices *choices, u32 target, bool any_turn)
{
	const struct graph *graph = &choices->routes->graph;
	u32 *restrict distance = choices->distance, *restrict order = choices->order, count = 1;
	const struct step *steps = choices->steps;
	u8 *restrict ways = choices->ways;

	memset(distance, 0xff, graph->switch_count * sizeof(*distance));
	memset(ways, 0, graph->switch_count);
	order[0] = target;
	distance[target] = 0;
	ways[target] = CAN_GO_DOWN;
	for (u32 i = 0; i < count; i++) {
		u32 s = order[i], next = distance[s] + 1;
		bool open_from_above = ways[s] & CAN_GO_DOWN;

		/* Every switch has been reached, and the farthest ones have no more to add. */
		if (count == graph->switch_count && next > distance[order[count - 1]])
			break;
		graph_for_each_channel(c, graph, s) {
			u32 from = steps[c].to;
			u8 way = steps[c].goes_down && !any_turn ? CAN_GO_UP : CAN_GO_DOWN;

			if (distance[from] < next || ways[from] & way ||
			    (way == CAN_GO_DOWN && !open_from_above))
				continue;
			if (!ways[from])
				order[count++] = from;
			if (!ways[from] || way == CAN_GO_DOWN)
				choices->hop[from] = graph->channels[c].reverse;
			distance[from] = next;
			ways[from] |= way;
		}
	}
}

/*
 * Lists the next hops of `s`, and returns their number. A packet that comes down to a switch must
 * go on down. So `s` does not go down to a switch that could go either way, unless it has no other
 * choice. That switch is then restricted to going down.
 */
static u32 list_outs(struct choices *choices, u32 s, bool any_turn, u32 *outs)
{
	u32 count = 0, doubtful = 0, narrowing[LFT_NO_PORT], nearer = choices->distance[s] - 1;
	bool may_go_up = choices->ways[s] & CAN_GO_UP;

	graph_for_each_channel(c, &choices->routes->graph, s) {
		struct step step = choices->steps[c];

		if (choices->distance[step.to] != nearer)
			continue;
		if (any_turn ||
		    (step.goes_down ? choices->ways[step.to] == CAN_GO_DOWN : may_go_up))
			outs[count++] = c;
		else if (step.goes_down && choices->ways[step.to] == EITHER_WAY)
			narrowing[doubtful++] = c;
	}
	if (count)
		return count;
	for (u32 i = 0; i < doubtful; i++) {
		outs[i] = narrowing[i];
		choices->ways[choices->steps[outs[i]].to] = CAN_GO_DOWN;
	}
	return doubtful;
}

u32 choices_list(struct choices *choices, u32 target, bool any_turn)
{
	const struct graph *graph = &choices->routes->graph;
	u32 used = 0;

	choices_search(choices, target, any_turn);
	for (u32 s = 0; s < graph->switch_count; s++) {
		choices->ins[s] = (struct span){ graph->switches[s].first_channel, 0 };
		choices->carries_hosts[s] = graph->switches[s].hosts;
	}
	for (u32 i = graph->switch_count; i-- > 1;) {
		u32 s = choices->order[i], outs[LFT_NO_PORT];
		u32 count = list_outs(choices, s, any_turn, outs);

		choices->outs[s] = (struct span){ used, count };
		for (u32 out = 0; out < count; out++) {
			struct step step = choices->steps[outs[out]];
			struct span *ins = &choices->ins[step.to];

			choices->out_list[used++] =
				(struct choice){ outs[out], step.to, step.port };
			if (!choices->carries_hosts[s])
				continue;
			choices->in_list[ins->first + ins->count++] =
				(struct choice){ outs[out], s, step.port };
			choices->carries_hosts[step.to] = true;
		}
	}
	return used;
}
