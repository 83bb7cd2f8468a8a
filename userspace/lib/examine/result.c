// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The list of findings: adding to it, wording it, sorting it and freeing it. */
#include "userspace/lib/examine/checks.h"
#include "userspace/lib/util/nodeset.h"

#define NAMED_RELATED 4

const char *const diag_kind_names[DIAG_KINDS] = {
	[DIAG_NO_MASTER] = "no-master",
	[DIAG_TWO_MASTERS] = "two-masters",
	[DIAG_DUPLICATE_GUID] = "duplicate-guid",
	[DIAG_DUPLICATE_LID] = "duplicate-lid",
	[DIAG_LOST_SWITCH] = "lost-switch",
	[DIAG_SILENT_NODE] = "silent-node",
	[DIAG_FORWARDING_LOOP] = "forwarding-loop",
	[DIAG_UNREACHABLE] = "unreachable",
	[DIAG_CREDIT_LOOP] = "credit-loop",
	[DIAG_LOST_LINK] = "lost-link",
	[DIAG_MISPLACED_CABLE] = "misplaced-cable",
	[DIAG_MISSING_CABLE] = "missing-cable",
	[DIAG_EXTRA_CABLE] = "extra-cable",
	[DIAG_STUCK_PORT] = "stuck-port",
	[DIAG_LINK_FLAPS] = "link-flaps",
	[DIAG_ERRORS] = "errors",
	[DIAG_DISCARDS] = "discards",
	[DIAG_DEGRADED_LINK] = "degraded-link",
	[DIAG_SLOW_LINK] = "slow-link",
	[DIAG_PARTITION] = "partition",
	[DIAG_IPOIB_GROUP] = "ipoib-group",
	[DIAG_CONGESTION] = "congestion",
	[DIAG_IMBALANCE] = "imbalance",
	[DIAG_MIXED_FIRMWARE] = "mixed-firmware",
	[DIAG_OLD_ERRORS] = "old-errors",
	[DIAG_UNPROVEN_ROUTES] = "unproven-routes",
	[DIAG_UNREAD] = "unread",
};

const char *const diag_severity_names[DIAG_SEVERITIES] = { "fault", "unknown", "advice" };

const struct field diag_place_fields[] = {
	FIELD_STRING(diag_place, node),
	FIELD_TEXT(diag_place, guid),
	FIELD_NUMBER(diag_place, port, UINT8_MAX),
	{ 0 },
};

const struct field diag_finding_fields[] = {
	FIELD_ENUM(diag_finding, kind, diag_kind_names),
	FIELD_ENUM(diag_finding, severity, diag_severity_names),
	FIELD_STRING(diag_finding, summary),
	FIELD_OBJECT(diag_finding, from, diag_place_fields),
	FIELD_OBJECT(diag_finding, to, diag_place_fields),
	FIELD_ARRAY(diag_finding, related, related_count, diag_place_fields),
	FIELD_STRING(diag_finding, evidence),
	FIELD_FLAG(diag_finding, rising),
	FIELD_INTEGER(diag_finding, routes),
	FIELD_INTEGER(diag_finding, hosts),
	FIELD_STRING(diag_finding, action),
	{ 0 },
};

struct diag_place diag_place(const char *node, u64 guid, u8 port)
{
	struct string text = fabric_guid_text(guid);
	struct diag_place place = { .node = memory_strdup(string_or(node, text.text)),
				    .port = port,
				    .node_guid = guid };

	if (guid)
		SET_TEXT(place.guid, text.text);
	return place;
}

struct diag_place diag_place_of(const struct fabric_port *port)
{
	return diag_place(fabric_node_description(port->node).text, port->node->guid, port->number);
}

struct fabric_port *place_port(const struct fabric *fabric, const struct diag_place *place)
{
	struct fabric_node *node =
		place->node ? key_map_get(&fabric->nodes_by_guid, place->node_guid) : NULL;

	return node && place->port <= node->port_count ? &node->ports[place->port] : NULL;
}

struct string place_text(const struct fabric_port *port)
{
	struct string text =
		fabric_distinct_name(fabric_node_description(port->node).text, port->node->guid);

	if (port->number)
		string_append(&text, " port %u", port->number);
	return text;
}

struct string cable_text(const struct fabric_port *port)
{
	return string_format("%s and %s", place_text(port).text,
			     port->peer ? place_text(port->peer).text : "an unknown node");
}

struct string related_text(const struct diag_finding *finding)
{
	u32 named = min_u32(finding->related_count, NAMED_RELATED);
	struct string text = { "" };

	for (u32 i = 0; i < named; i++) {
		const struct diag_place *place = &finding->related[i];

		if (i)
			string_append(&text, i + 1 == finding->related_count ? " and " : ", ");
		string_append(&text, "%s",
			      fabric_distinct_name(place->node, place->node_guid).text);
		if (place->port)
			string_append(&text, " port %u", place->port);
	}
	if (named < finding->related_count)
		string_append(&text, " and %u more", finding->related_count - named);
	return text;
}

static struct diag_finding *append_finding(struct diag_result *result, enum diag_kind kind,
					   enum diag_severity severity, const char *summary)
{
	struct diag_finding *finding = MEMORY_APPEND(result->findings, result->finding_count);

	*finding = (struct diag_finding){ .kind = kind,
					  .severity = severity,
					  .summary = memory_strdup(summary),
					  .routes = -1,
					  .hosts = -1 };
	return finding;
}

/* Sets `text` from a function's last named parameter and the arguments after it. */
#define FORMAT_ARGUMENTS(text, format)                      \
	do {                                                \
		va_list arguments;                          \
		va_start(arguments, format);                \
		(text) = string_vformat(format, arguments); \
		va_end(arguments);                          \
	} while (0)

struct diag_finding *diag_add(struct diag_result *result, enum diag_kind kind,
			      enum diag_severity severity, const char *summary, ...)
{
	struct string text;

	FORMAT_ARGUMENTS(text, summary);
	return append_finding(result, kind, severity, text.text);
}

struct diag_finding *finding_at(struct examination *e, const struct fabric_port *port,
				enum diag_kind kind, enum diag_severity severity,
				const char *summary, ...)
{
	struct diag_finding *finding;
	struct string text;

	FORMAT_ARGUMENTS(text, summary);
	finding = append_finding(&e->result, kind, severity, text.text);
	finding->from = diag_place_of(port);
	if (port->peer)
		finding->to = diag_place_of(port->peer);
	return finding;
}

static void add_sentence(char **sentences, const char *sentence)
{
	char *old = *sentences;

	*sentences = memory_strdup(old ? string_format("%s %s", old, sentence).text : sentence);
	free(old);
}

void finding_evidence(struct diag_finding *finding, const char *format, ...)
{
	struct string text;

	FORMAT_ARGUMENTS(text, format);
	add_sentence(&finding->evidence, text.text);
}

void finding_action(struct diag_finding *finding, const char *format, ...)
{
	struct string text;

	FORMAT_ARGUMENTS(text, format);
	add_sentence(&finding->action, text.text);
}

void finding_relate(struct diag_finding *finding, const struct fabric_port *port)
{
	*MEMORY_APPEND(finding->related, finding->related_count) = diag_place_of(port);
}

void finding_drop(struct diag_finding *finding)
{
	fields_free(diag_finding_fields, finding);
	*finding = (struct diag_finding){ 0 };
}

static int compare_findings(const void *a, const void *b)
{
	const struct diag_finding *x = a, *y = b;

	if (x->severity != y->severity)
		return x->severity - y->severity;
	if (x->kind != y->kind)
		return x->kind - y->kind;
	if (x->rising != y->rising)
		return y->rising - x->rising;
	if (x->weight != y->weight)
		return x->weight > y->weight ? -1 : 1;
	if (x->routes != y->routes)
		return x->routes > y->routes ? -1 : 1;
	return nodeset_compare(x->summary, y->summary);
}

void diag_sort(struct diag_result *result)
{
	u32 kept = 0;

	memset(result->counts, 0, sizeof(result->counts));
	array_for_each(finding, result->findings, result->finding_count) {
		if (finding->summary) {
			result->counts[finding->severity]++;
			result->findings[kept++] = *finding;
		}
	}
	result->finding_count = kept;
	if (kept)
		qsort(result->findings, kept, sizeof(*result->findings), compare_findings);
}

s64 diag_routes_on(const struct diag_result *result, const struct fabric_port *port)
{
	if (!result->load)
		return -1;
	return graph_load_at(&result->graph, result->load, port->node->guid, port->number);
}

u64 diag_identity(const struct diag_finding *finding)
{
	u64 key[] = { finding->kind, finding->rising, finding->from.node_guid, finding->from.port };

	/* These name the worst place, which may change while the cause stays. */
	if (finding->kind >= DIAG_CONGESTION)
		key[2] = key[3] = 0;
	return key_map_hash(key, sizeof(key));
}

void diag_result_free(struct diag_result *result)
{
	array_for_each(finding, result->findings, result->finding_count)
		finding_drop(finding);
	free(result->findings);
	graph_free(&result->graph);
	free(result->load);
	*result = (struct diag_result){ 0 };
}
