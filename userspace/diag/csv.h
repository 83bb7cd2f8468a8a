/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads and writes CSV (RFC 4180), with the separators and the quirks of spreadsheets. */
#ifndef TUSSAH_DIAG_CSV_H
#define TUSSAH_DIAG_CSV_H

#include <stdio.h>

#include "core/platform.h"

#define CSV_MAX_COLUMNS 128
#define CSV_MAX_CELL 255

/* Longer cells are cut, and later ones are dropped. The cells from `count` on are empty. */
struct csv_row {
	char cells[CSV_MAX_COLUMNS][CSV_MAX_CELL + 1];
	u32 count;
	u32 lines; /* more than 1 if a quoted cell has line breaks */
};

/*
 * Reads the row at `text`, and trims its cells. Returns the start of the next row, or NULL if a
 * quote is never closed.
 */
const char *csv_read_row(const char *text, char separator, struct csv_row *row);

/* Writes a cell so that a spreadsheet shows it as text, and never runs it as a formula. */
void csv_write_text(FILE *stream, const char *text);

#endif
