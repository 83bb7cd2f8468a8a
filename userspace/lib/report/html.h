/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The frame, the style sheet and the escaping of every HTML report. A page is self-contained: it
 * fetches nothing.
 */
#ifndef TUSSAH_LIB_REPORT_HTML_H
#define TUSSAH_LIB_REPORT_HTML_H

#include <stdio.h>

/* Writes text so that it is safe in an element or a quoted attribute. */
void html_text(FILE *page, const char *text);

/* Writes <tag>text</tag>, with the text escaped. */
void html_element(FILE *page, const char *tag, const char *text);

/* Starts a page with its title as the heading. `more_style` is CSS that follows the common rules.
 */
void html_begin(FILE *page, const char *title, const char *more_style);
void html_end(FILE *page);

/* Writes a table row of `count` cells. `tag` is "td" or "th". */
void html_row(FILE *page, const char *tag, size_t count, const char *const *cells);

#endif
