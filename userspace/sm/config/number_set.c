// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/config/number_set.h"

#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/text.h"
#include "userspace/sm/config/octal.h"

void number_set_add(struct number_set *set, u64 first, u64 last)
{
	*MEMORY_APPEND(set->spans, set->count) = first <= last ?
							 (struct number_span){ first, last } :
							 (struct number_span){ last, first };
}

bool number_read(char *word, u64 max, u64 *number)
{
	word = text_trim(word);
	return !looks_octal(word) && text_number(word, max, number);
}

bool number_span_read(char *text, u64 max, struct number_span *span)
{
	char *first = strsep(&text, "-");

	return number_read(first, max, &span->first) &&
	       number_read(text ? text : first, max, &span->last);
}

static int compare_spans(const void *a, const void *b)
{
	const struct number_span *x = a, *y = b;

	return x->first < y->first ? -1 : x->first > y->first;
}

void number_set_finish(struct number_set *set)
{
	u32 last = 0;

	if (!set->count)
		return;
	qsort(set->spans, set->count, sizeof(*set->spans), compare_spans);
	for (u32 i = 1; i < set->count; i++) {
		if (set->spans[i].first > set->spans[last].last)
			set->spans[++last] = set->spans[i];
		else if (set->spans[i].last > set->spans[last].last)
			set->spans[last].last = set->spans[i].last;
	}
	set->count = last + 1;
}

bool number_set_has(const struct number_set *set, u64 number)
{
	for (u32 low = 0, high = set->count; low < high;) {
		u32 middle = low + (high - low) / 2;

		if (number < set->spans[middle].first)
			high = middle;
		else if (number > set->spans[middle].last)
			low = middle + 1;
		else
			return true;
	}
	return false;
}
