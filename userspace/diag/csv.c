// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/csv.h"

#include <ctype.h>

#include "userspace/lib/util/text.h"

/* A spreadsheet takes a cell that starts with an apostrophe for text. */
static bool needs_apostrophe(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@'", *text);
}

void csv_write_text(FILE *stream, const char *text)
{
	fputs(needs_apostrophe(text) ? "\"'" : "\"", stream);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', stream);
		fputc(*text, stream);
	}
	fputc('"', stream);
}

static const char *read_cell(const char *text, char separator, char *cell, u32 *lines)
{
	size_t length = 0;
	bool quoted;

	text += strspn(text, " ");
	quoted = *text == '"';
	for (text += quoted; *text && (quoted || (*text != separator && !strchr("\r\n", *text)));
	     text++) {
		if (quoted && *text == '"' && text[1] != '"') {
			quoted = false;
			continue;
		}
		text += quoted && *text == '"';
		*lines += *text == '\n' || (*text == '\r' && text[1] != '\n');
		if (length < CSV_MAX_CELL)
			cell[length++] = (char)(iscntrl((u8)*text) ? ' ' : *text);
	}
	cell[length] = '\0';
	return quoted ? NULL : text;
}

const char *csv_read_row(const char *text, char separator, struct csv_row *row)
{
	char cell[CSV_MAX_CELL + 1];

	while (row->count)
		row->cells[--row->count][0] = '\0';
	row->lines = 1;
	for (;; text++) {
		const char *value;

		text = read_cell(text, separator, cell, &row->lines);
		if (!text)
			return NULL;
		value = text_trim(cell);
		value += *value == '\'' && (needs_apostrophe(value + 1) || isdigit((u8)value[1]));
		if (row->count < CSV_MAX_COLUMNS)
			memcpy(row->cells[row->count++], value, strlen(value) + 1);
		if (*text != separator)
			return text + (*text != '\0') + (text[0] == '\r' && text[1] == '\n');
	}
}
