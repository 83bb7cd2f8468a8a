// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds the columns of a table of cables by their headings, and reads its rows. */
#include "userspace/diag/plan.h"

#include <ctype.h>
#include <strings.h>

#include "userspace/diag/csv.h"
#include "userspace/lib/fabric/topology.h"
#include "userspace/lib/util/memory.h"

#define MAX_ROWS_ABOVE_TABLE 50
#define NO_COLUMN (-1)

enum plan_column {
	COLUMN_NAME,
	COLUMN_PORT,
	COLUMN_GUID,
	COLUMN_KINDS
};

struct plan_table {
	struct plan *plan;
	struct text *text;
	struct csv_row row;
	char separator;
	int columns[COLUMN_KINDS][2]; /* for each end of a cable */
	struct string first_heading;
};

/* Lists of words have a space before and after each. */
static const char side_words[] =
	" from to source src destination dest dst target local remote peer near far a b z 1 2 end side ";
static const char node_words[] = " node device switch host hostname name nodename description desc "
				 "system server leaf spine adapter hca ";

/* Splits a heading such as "srcPort", "Port_2" or "A-side port" into such a list. */
static struct string words_of(const char *heading)
{
	struct string words = { " " };
	size_t length = 1;

	for (const u8 *at = (const u8 *)heading; *at; at++) {
		if (!isalnum(*at))
			continue;
		words.text[length++] = (char)tolower(*at);
		if (!isalnum(at[1]) || (islower(*at) && isupper(at[1])) ||
		    !isdigit(*at) != !isdigit(at[1]))
			words.text[length++] = ' ';
	}
	return words;
}

/* Counts the words of one list that are in another. */
static u32 shared_words(const char *words, const char *others)
{
	u32 count = 0;

	for (const char *next; (next = strchr(words + 1, ' ')); words = next)
		count += !!memmem(others, strlen(others), words, next + 1 - words);
	return count;
}

/* Returns COLUMN_KINDS for a column of something else, such as "Source rack" or "Port speed". */
static enum plan_column classify_heading(const char *heading)
{
	struct string list = words_of(heading);
	const char *words = list.text;
	u32 all = shared_words(words, words);
	u32 known = shared_words(words, side_words) + shared_words(words, node_words);

	if (!all)
		return COLUMN_KINDS;
	if (known == all)
		return shared_words(words, " description desc ") == all ? COLUMN_KINDS :
									  COLUMN_NAME;
	if (known + shared_words(words, " port guid number num no nr ib ") != all)
		return COLUMN_KINDS;
	if (strstr(words, " guid "))
		return COLUMN_GUID;
	return strstr(words, " port ") ? COLUMN_PORT : COLUMN_KINDS;
}

static u32 likeness(const struct plan_table *table, int column, int other)
{
	if (column == NO_COLUMN || other == NO_COLUMN)
		return 0;
	return shared_words(words_of(table->row.cells[column]).text,
			    words_of(table->row.cells[other]).text);
}

/* "Host port" belongs to "Host", wherever it stands. Otherwise the first belongs to the first. */
static void pair_columns(const struct plan_table *table, int *columns, const int *nodes)
{
	int first = columns[0];

	if (likeness(table, first, nodes[1]) + likeness(table, columns[1], nodes[0]) >
	    likeness(table, first, nodes[0]) + likeness(table, columns[1], nodes[1])) {
		columns[0] = columns[1];
		columns[1] = first;
	}
}

/* Returns 1 if the row has the headings of a table of cables, 0 if not, or -EINVAL. */
static int read_headings(struct plan_table *table)
{
	static const char *const kinds[COLUMN_KINDS] = { "node", "port", "GUID" };
	u32 counts[COLUMN_KINDS + 1] = { 0 };
	const int *nodes;

	memset(table->columns, NO_COLUMN, sizeof(table->columns));
	for (u32 i = 0; i < table->row.count; i++) {
		enum plan_column kind = classify_heading(table->row.cells[i]);

		if (counts[kind]++ < 2 && kind != COLUMN_KINDS)
			table->columns[kind][counts[kind] - 1] = (int)i;
	}
	if (counts[COLUMN_NAME] < 2 && counts[COLUMN_GUID] < 2)
		return 0;
	for (u32 kind = 0; kind < COLUMN_KINDS; kind++)
		if (counts[kind] > 2)
			return text_fail(table->text,
					 "%u headings name a %s; keep one for each end of a cable",
					 counts[kind], kinds[kind]);
	nodes = table->columns[counts[COLUMN_NAME] == 2 ? COLUMN_NAME : COLUMN_GUID];
	for (u32 kind = 0; kind < COLUMN_KINDS; kind++)
		if (table->columns[kind] != nodes)
			pair_columns(table, table->columns[kind], nodes);
	table->first_heading = string_format("%s", table->row.cells[0]);
	return 1;
}

/* Takes "17", "17.0", "P17" and "port 17". */
static bool read_port_number(const char *cell, u8 *port)
{
	char *end;
	unsigned long number;

	cell += !strncasecmp(cell, "port", 4) ? 4 : tolower((u8)*cell) == 'p';
	cell += strspn(cell, " ");
	if (!isdigit((u8)*cell))
		return false;
	number = strtoul(cell, &end, 10);
	if (*end == '.' || *end == ',')
		end += 1 + strspn(end + 1, "0");
	*port = (u8)number;
	return !*end && number && number <= TOPOLOGY_MAX_PORTS;
}

/* A table without headings has the columns node, port, node and port. */
static bool is_bare_cable(struct plan_table *table)
{
	const struct csv_row *row = &table->row;
	const int columns[COLUMN_KINDS][2] = { { 0, 2 }, { 1, 3 }, { NO_COLUMN, NO_COLUMN } };
	u8 port;

	memcpy(table->columns, columns, sizeof(columns));
	return *row->cells[0] && *row->cells[2] && read_port_number(row->cells[1], &port) &&
	       read_port_number(row->cells[3], &port);
}

/* Returns the start of the first row of cables, or NULL with `*error` set. */
static const char *find_table(struct plan_table *table, int *error)
{
	const char *at = table->text->next;

	for (u32 rows = 0; *at && rows < MAX_ROWS_ABOVE_TABLE; rows++) {
		table->text->line++;
		for (const char *separator = ",;\t|"; *separator; separator++) {
			const char *next = csv_read_row(at, *separator, &table->row);

			table->separator = *separator;
			*error = next ? read_headings(table) : 0;
			if (*error) {
				table->text->line += table->row.lines - 1;
				return *error < 0 ? NULL : next;
			}
			if (next && *at != '#' && is_bare_cable(table)) {
				table->text->line--;
				return at;
			}
		}
		at += strcspn(at, "\r\n");
		at += (*at != '\0') + (at[0] == '\r' && at[1] == '\n');
	}
	*error = -ENOMSG;
	return NULL;
}

static char *cell_of(struct plan_table *table, enum plan_column kind, u32 side)
{
	static char none[1];
	int column = table->columns[kind][side];

	return column == NO_COLUMN ? none : table->row.cells[column];
}

static bool read_guid_cell(const char *cell, u64 *guid)
{
	bool prefixed = !strncasecmp(cell, "0x", 2);

	return (prefixed || strlen(cell) == 16) &&
	       text_number(string_format("0x%s", cell + 2 * (size_t)prefixed).text, UINT64_MAX,
			   guid);
}

static int read_cable_end(struct plan_table *table, u32 side, struct plan_end *end)
{
	char *name = cell_of(table, COLUMN_NAME, side), *colon = strrchr(name, ':');
	const char *port = cell_of(table, COLUMN_PORT, side),
		   *guid_cell = cell_of(table, COLUMN_GUID, side);
	struct plan_node *node;
	bool assumed = false;
	u64 guid = 0;

	if (*guid_cell && !read_guid_cell(guid_cell, &guid))
		return text_fail(table->text,
				 "\"%.40s\" is not a GUID; write it as 0x and hexadecimal digits",
				 guid_cell);
	if (!*port && colon && read_port_number(colon + 1, &end->port))
		*colon = '\0';
	else if ((assumed = table->columns[COLUMN_PORT][side] == NO_COLUMN &&
			    table->columns[COLUMN_PORT][!side] != NO_COLUMN))
		end->port = 1;
	else if (!read_port_number(port, &end->port))
		return text_fail(
			table->text,
			"the port of \"%.60s\" must be a number from 1 to %d, as iblinkinfo "
			"shows it, and not \"%.40s\"",
			string_or(name, guid_cell), TOPOLOGY_MAX_PORTS, port);
	if (!*name && !guid)
		return text_fail(table->text, "port %u has no node", end->port);
	end->node = plan_add_node(table->plan, name, guid, table->text->line);
	node = &table->plan->nodes[end->node];
	node->port_assumed |= assumed;
	node->top_port = end->port > node->top_port ? end->port : node->top_port;
	return 0;
}

/* A row with nothing at one end is an unused port, or a remark. */
static bool row_has_cable(struct plan_table *table)
{
	const char *first = table->row.cells[0];

	for (u32 side = 0; side < 2; side++)
		if (!*cell_of(table, COLUMN_NAME, side) && !*cell_of(table, COLUMN_PORT, side) &&
		    !*cell_of(table, COLUMN_GUID, side))
			return false;
	/* Tables that were joined repeat their headings. */
	return strcmp(first, table->first_heading.text) != 0 ||
	       classify_heading(cell_of(table, COLUMN_PORT, 0)) != COLUMN_PORT;
}

static int read_cable_rows(struct plan_table *table, const char *at)
{
	struct plan *plan = table->plan;

	while (*at) {
		struct plan_cable cable = { .line = ++table->text->line };
		bool is_comment = at[0] == '#' && !isdigit((u8)at[1]);

		at = csv_read_row(at, table->separator, &table->row);
		if (!at)
			return text_fail(table->text, "a quote is not closed");
		if (!is_comment && row_has_cable(table)) {
			if (read_cable_end(table, 0, &cable.ends[0]) ||
			    read_cable_end(table, 1, &cable.ends[1]))
				return -EINVAL;
			if (plan->cable_count == PLAN_MAX_CABLES)
				return text_fail(table->text, "there are more than %d cables",
						 PLAN_MAX_CABLES);
			*MEMORY_APPEND(plan->cables, plan->cable_count) = cable;
		}
		table->text->line += table->row.lines - 1;
	}
	return plan->cable_count ? 0 : text_fail(table->text, "the table has no cables");
}

int plan_parse_csv(struct plan *plan, struct text *text)
{
	struct plan_table *table = memory_alloc(1, sizeof(*table));
	const char *rows;
	int error;

	*plan = (struct plan){ 0 };
	table->plan = plan;
	table->text = text;
	rows = find_table(table, &error);
	if (rows)
		error = read_cable_rows(table, rows);
	if (error)
		plan_free(plan);
	free(table);
	return error;
}
