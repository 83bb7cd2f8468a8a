// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/report/html.h"

#include <string.h>

/* Two reports show the plots of `tussah perf` (.plots), and two the map and its search (#matches).
 */
static const char style[] =
	"body{font:15px/1.5 system-ui,sans-serif;color:#1c2330;background:#fff;max-width:75em;"
	"margin:2em auto;padding:0 1em}\n"
	"h1{font-size:1.5em;overflow-wrap:anywhere}h2{font-size:1.15em;margin-top:1.8em}\n"
	"table{border-collapse:collapse}\n"
	"td,th{text-align:left;padding:.25em 1.5em .25em 0;border-bottom:1px solid #dde1e8}\n"
	"svg{width:100%;height:auto}svg text{fill:#1c2330}\n"
	"small{font-weight:400;color:#556}summary{cursor:pointer}.wide{overflow-x:auto}\n"
	".plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(19em,1fr));gap:1em;"
	"margin:1em 0}\n"
	".plots figure{margin:0}.plots svg{font-size:11px}.plots path{fill:none}\n"
	".plots .grid{stroke:#e3e6ec}.plots .curve{stroke-width:2}\n"
	".plots .tail{stroke-dasharray:4 3;opacity:.7}\n"
	"input,button{font:inherit}#matches button{display:block;border:0;background:none;padding:0;"
	"color:#0a7d3c;cursor:pointer;text-align:left}\n";

void html_text(FILE *page, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			fprintf(page, "&#%d;", *text);
		else
			fputc(*text, page);
	}
}

void html_element(FILE *page, const char *tag, const char *text)
{
	fprintf(page, "<%s>", tag);
	html_text(page, text);
	fprintf(page, "</%s>", tag);
}

void html_begin(FILE *page, const char *title, const char *more_style)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width\">\n",
	      page);
	html_element(page, "title", title);
	fprintf(page, "\n<style>\n%s%s</style></head><body>\n", style, more_style);
	html_element(page, "h1", title);
	fputc('\n', page);
}

void html_end(FILE *page)
{
	fputs("</body></html>\n", page);
}

void html_row(FILE *page, const char *tag, size_t count, const char *const *cells)
{
	fputs("<tr>", page);
	for (size_t i = 0; i < count; i++)
		html_element(page, tag, cells[i]);
	fputs("</tr>\n", page);
}
