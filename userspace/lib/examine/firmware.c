// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Nodes of one model that run different firmware. A model is a device ID and a PSID. */
#include "userspace/lib/examine/checks.h"

#define NAMED_VERSIONS 4

struct node_firmware {
	const struct fabric_node *node;
	const struct survey_node *facts;
	u64 device; /* with the vendor */
};

static int compare_models(const struct node_firmware *x, const struct node_firmware *y)
{
	return x->device != y->device ? (x->device < y->device ? -1 : 1) :
					strcmp(x->facts->psid, y->facts->psid);
}

static int compare_firmware(const void *a, const void *b)
{
	const struct node_firmware *x = a, *y = b;
	int order = compare_models(x, y);

	if (!order)
		order = strverscmp(y->facts->firmware, x->facts->firmware);
	return order ? order : x->node->guid < y->node->guid ? -1 : 1;
}

static u32 same_version(const struct node_firmware *first, const struct node_firmware *end)
{
	u32 count = 1;

	while (first + count < end && !strcmp(first[count].facts->firmware, first->facts->firmware))
		count++;
	return count;
}

static void examine_model(struct examination *e, const struct node_firmware *first,
			  const struct node_firmware *end)
{
	const struct node_firmware *usual = first;
	struct diag_finding *finding;
	u32 versions = 0;

	for (const struct node_firmware *at = first; at < end; at += same_version(at, end)) {
		if (same_version(at, end) > same_version(usual, end))
			usual = at;
		versions++;
	}
	if (versions < 2)
		return;
	finding = diag_add(&e->result, DIAG_MIXED_FIRMWARE, DIAG_ADVICE,
			   "The %s of model %s run %u versions of firmware.",
			   fabric_is_switch(first->node) ? "switches" : "adapters",
			   string_or(string_printable(first->facts->psid).text,
				     string_format("0x%x", (u16)first->device).text),
			   versions);
	versions = 0;
	for (const struct node_firmware *at = first; at < end && versions++ < NAMED_VERSIONS;
	     at += same_version(at, end))
		finding_evidence(finding, "%s is on %u.",
				 string_printable(at->facts->firmware).text, same_version(at, end));
	for (const struct node_firmware *at = first; at < end; at++)
		if (strcmp(at->facts->firmware, usual->facts->firmware) != 0)
			finding_relate(finding, at->node->ports);
	finding_action(finding, "Bring them to one version. Those that differ from most are %s.",
		       related_text(finding).text);
}

void examine_firmware(struct examination *e)
{
	struct node_firmware *all = memory_alloc(e->fabric->node_count, sizeof(*all)), *end = all;

	fabric_for_each_node(node, e->fabric) {
		const struct survey_node *facts = key_map_get(&e->survey->nodes, node->guid);

		if (facts && *facts->firmware && !fabric_node_is_aggregation(node))
			*end++ = (struct node_firmware){
				node, facts,
				mad_get(node->info, NODE_INFO_VENDOR) << 16 |
					mad_get(node->info, NODE_INFO_DEVICE)
			};
	}
	qsort(all, end - all, sizeof(*all), compare_firmware);
	for (const struct node_firmware *first = all, *next = all; first < end; first = next) {
		while (next < end && !compare_models(first, next))
			next++;
		examine_model(e, first, next);
	}
	free(all);
}
