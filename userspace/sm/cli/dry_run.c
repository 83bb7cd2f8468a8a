// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Prints what a dry run found. */
#include "userspace/sm/cli/commands.h"

#include <inttypes.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/log.h"
#include "userspace/sm/report/json.h"
#include "userspace/sm/sweep/dry_run.h"
#include "userspace/sm/sweep/sweep.h"

static void print_changes(const struct dry_run *plan)
{
	for (u32 i = 0; i < plan->count; i++) {
		const struct planned_change *change = &plan->changes[i];

		if (!i || change->port != change[-1].port)
			printf("%s: ", fabric_port_name(change->port).text);
		if (change->entries)
			printf("%s, %u %s", change->what, change->entries,
			       plural(change->entries, "entry", "entries"));
		else
			printf("%s %s -> %s", change->what, change->from, change->to);
		fputs(i + 1 < plan->count && change->port == change[1].port ? "; " : "\n", stdout);
	}
}

/* Prints one line for each setting or table that would change, with the number of ports. */
static void print_totals(const struct dry_run *plan)
{
	struct change_total {
		const char *what;
		u32 ports;
		u64 entries;
	} *totals = NULL;
	u32 count = 0, at;

	array_for_each(change, plan->changes, plan->count) {
		for (at = 0; at < count && strcmp(totals[at].what, change->what) != 0;)
			at++;
		if (at == count)
			MEMORY_APPEND(totals, count)->what = change->what;
		totals[at].ports++;
		totals[at].entries += change->entries;
	}
	array_for_each(total, totals, count) {
		printf("  %s: %u %s", total->what, total->ports,
		       plural(total->ports, "port", "ports"));
		if (total->entries)
			printf(", %" PRIu64 " %s", total->entries,
			       plural(total->entries, "entry", "entries"));
		putchar('\n');
	}
	free(totals);
}

static void print_takeover(const struct sm *sm, const struct dry_run *plan)
{
	fabric_for_each_end(end, sm->fabric)
		if (fabric_port_has(end->port, SMP_IS_SM))
			printf("A subnet manager runs on %s; priority decides who would be the master.\n",
			       fabric_port_name(end->port).text);
	for (u32 i = 0; i < TAKEOVER_FEATURES; i++)
		if (*takeover_describe(&plan->takeover, i).text)
			puts(takeover_describe(&plan->takeover, i).text);
	if (plan->refused)
		puts("tussah-sm would refuse to start beside this master. --allow-unsupported starts anyway.");
}

static void print_dry_run(const struct sm *sm, const struct dry_run *plan)
{
	printf("%u %s; %u running %s would get another LID. Nothing was written.\n", plan->count,
	       plural(plan->count, "change", "changes"), plan->active_lids_changed,
	       plural(plan->active_lids_changed, "port", "ports"));
	print_totals(plan);
	printf("Routes: %s\n", status_routes_text(status_describe_routes(sm->routes)).text);
	print_takeover(sm, plan);
	if (plan->count)
		putchar('\n');
	print_changes(plan);
}

int dry_run_command(struct sm *sm, bool json)
{
	struct dry_run plan = { 0 };

	sm->dry_run = &plan;
	sweep_run(sm);
	sm->dry_run = NULL;
	if (sm->fabric) {
		dry_run_finish(&plan, sm->fabric);
		plan.refused =
			sm->guard == GUARD_REFUSES && takeover_drops_features(&plan.takeover);
		if (json)
			sm_json_write_dry_run(stdout, sm, &plan);
		else
			print_dry_run(sm, &plan);
	}
	dry_run_free(&plan);
	return !sm->fabric ? EXIT_FAILURE : plan.refused ? EXIT_USAGE : EXIT_SUCCESS;
}
