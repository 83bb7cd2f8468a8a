// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdlib.h>

#include "userspace/diag/cabling.h"
#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/fabric/fat_tree.h"

/* Reads a table of cables, and compares a small tree with it. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	static struct fabric *fabric;
	struct cabling cabling = { 0 };
	struct plan plan = { 0 };
	struct string error;
	struct text text;

	if (!fabric) {
		struct topology topology = { 0 };

		fat_tree_build(&topology, (struct fat_tree_shape){ .hosts = 8, .radix = 4 });
		fabric = fabric_from_topology(&topology);
		topology_free(&topology);
	}
	if (!text_from_memory(&text, "plan", bytes, length) && !plan_parse_csv(&plan, &text) &&
	    !cabling_compare(&cabling, &plan, fabric, &error))
		for (u32 i = 0; i < cabling.count; i++)
			cabling_cables_text(cabling.changes[i].planned,
					    cabling.changes[i].planned_count);
	cabling_free(&cabling);
	plan_free(&plan);
	text_close(&text);
	return 0;
}
