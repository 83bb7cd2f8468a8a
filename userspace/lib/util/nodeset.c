// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/util/nodeset.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "userspace/lib/util/memory.h"

#define NODESET_DIGITS "0123456789"
#define NODESET_SEPARATORS ", \t\r\n"
#define NODESET_MAX_DIGITS 18

struct nodeset_range {
	unsigned long long first, last, step;
	int width;
};

/* Literal text, and the ranges in the brackets after it, if there are any. */
struct nodeset_part {
	const char *text;
	size_t length, range_count;
	struct nodeset_range *ranges;
};

struct nodeset_pattern {
	struct nodeset_part *parts;
	size_t part_count;
};

int nodeset_compare(const char *a, const char *b)
{
	while (*a && *b) {
		size_t length = strspn(a, NODESET_DIGITS), other = strspn(b, NODESET_DIGITS);

		if (!length || !other)
			length = 1;
		else if (length != other)
			return length < other ? -1 : 1;
		int order = memcmp(a, b, length);

		if (order)
			return order;
		a += length;
		b += length;
	}
	return !!*a - !!*b;
}

static int compare_node_names(const void *a, const void *b)
{
	return nodeset_compare(*(const char *const *)a, *(const char *const *)b);
}

__attribute__((format(printf, 3, 4))) static int refuse_nodeset(struct nodeset *set, int error,
								const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(set->error, sizeof(set->error), format, arguments);
	va_end(arguments);
	return error;
}

/* Returns the number of digits, or 0 if there is no number. */
static int take_range_number(const char **text, unsigned long long *value)
{
	size_t digits = strspn(*text, NODESET_DIGITS);

	if (!digits || digits > NODESET_MAX_DIGITS)
		return 0;
	*value = strtoull(*text, NULL, 10);
	*text += digits;
	return (int)digits;
}

/* `*text` is at an opening bracket, and is moved past the closing one. */
static int take_ranges(struct nodeset *set, const char **text, struct nodeset_part *part)
{
	const char *bracket = *text;

	do {
		struct nodeset_range *range = MEMORY_APPEND(part->ranges, part->range_count);
		bool valid;

		*text += 1 + strspn(*text + 1, " ");
		range->step = 1;
		valid = (range->width = take_range_number(text, &range->first));
		range->last = range->first;
		if (valid && **text == '-') {
			++*text;
			valid = take_range_number(text, &range->last);
			if (valid && **text == '/') {
				++*text;
				valid = take_range_number(text, &range->step) && range->step;
			}
		}
		if (!valid || (**text != ',' && **text != ']'))
			return refuse_nodeset(set, -EINVAL,
					      "expected ranges such as [01-08,12] at \"%.40s\"",
					      bracket);
		if (range->last < range->first)
			return refuse_nodeset(set, -EINVAL, "the range %llu-%llu runs backwards",
					      range->first, range->last);
	} while (**text == ',');
	++*text;
	return 0;
}

static int take_pattern(struct nodeset *set, const char **text, struct nodeset_pattern *pattern)
{
	while (**text && !strchr(NODESET_SEPARATORS, **text)) {
		struct nodeset_part *part = MEMORY_APPEND(pattern->parts, pattern->part_count);

		part->text = *text;
		part->length = strcspn(*text, NODESET_SEPARATORS "[]!&^@");
		*text += part->length;
		if (**text == '[') {
			if (take_ranges(set, text, part))
				return -EINVAL;
		} else if (**text == ']') {
			return refuse_nodeset(set, -EINVAL, "a ] has no [ before it");
		} else if (**text && !strchr(NODESET_SEPARATORS, **text)) {
			return refuse_nodeset(set, -EINVAL,
					      "ClusterShell's %c is not supported; `nodeset -f` "
					      "writes a set without it",
					      **text);
		}
	}
	return 0;
}

static int check_pattern_size(struct nodeset *set, const struct nodeset_pattern *pattern)
{
	double names = 1;
	size_t length = 0;

	array_for_each(part, pattern->parts, pattern->part_count) {
		double choices = !part->range_count;
		int widest = 0;

		array_for_each(range, part->ranges, part->range_count) {
			unsigned long long steps = (range->last - range->first) / range->step;
			int width = snprintf(NULL, 0, "%0*llu", range->width, range->last);

			choices += (double)steps + 1;
			widest = width > widest ? width : widest;
		}
		names *= choices;
		length += part->length + widest;
	}
	if (length > NODESET_MAX_NAME_LENGTH)
		return refuse_nodeset(set, -E2BIG, "a name is longer than %d characters",
				      NODESET_MAX_NAME_LENGTH);
	if (names + (double)set->count > NODESET_MAX_NAMES)
		return refuse_nodeset(set, -E2BIG, "the set has more than %d names",
				      NODESET_MAX_NAMES);
	return 0;
}

/* `name` holds what the parts before `part` gave, up to `end`. */
// NOLINTNEXTLINE(misc-no-recursion): each level lengthens a name, whose length has been checked
static void expand_parts(struct nodeset *set, const struct nodeset_part *part, size_t count,
			 const char *name, char *end)
{
	*end = '\0';
	if (!count) {
		*MEMORY_APPEND(set->names, set->count) = memory_strdup(name);
		return;
	}
	end = mempcpy(end, part->text, part->length);
	if (!part->range_count)
		expand_parts(set, part + 1, count - 1, name, end);
	array_for_each(range, part->ranges, part->range_count)
		for (unsigned long long n = range->first; n <= range->last; n += range->step)
			expand_parts(set, part + 1, count - 1, name,
				     end + sprintf(end, "%0*llu", range->width, n));
}

static int add_pattern(struct nodeset *set, const char **text)
{
	struct nodeset_pattern pattern = { 0 };
	char name[NODESET_MAX_NAME_LENGTH + 1];
	int error = take_pattern(set, text, &pattern);

	if (!error)
		error = check_pattern_size(set, &pattern);
	if (!error)
		expand_parts(set, pattern.parts, pattern.part_count, name, name);
	array_for_each(part, pattern.parts, pattern.part_count)
		free(part->ranges);
	free(pattern.parts);
	return error;
}

int nodeset_expand(struct nodeset *set, const char *text)
{
	size_t kept = 0;

	*set = (struct nodeset){ 0 };
	while (*(text += strspn(text, NODESET_SEPARATORS))) {
		int error = add_pattern(set, &text);

		if (error) {
			nodeset_free(set);
			return error;
		}
	}
	if (!set->count)
		return refuse_nodeset(set, -EINVAL, "the set has no names");
	qsort(set->names, set->count, sizeof(char *), compare_node_names);
	for (size_t i = 0; i < set->count; i++)
		if (kept && !strcmp(set->names[kept - 1], set->names[i]))
			free(set->names[i]);
		else
			set->names[kept++] = set->names[i];
	set->count = kept;
	return 0;
}

void nodeset_free(struct nodeset *set)
{
	array_for_each(name, set->names, set->count)
		free(*name);
	free(set->names);
	set->names = NULL;
	set->count = 0;
}

long nodeset_find(const struct nodeset *set, const char *name)
{
	if (!set->count)
		return -1;
	char **found = bsearch(&name, set->names, set->count, sizeof(char *), compare_node_names);

	return found ? found - set->names : -1;
}

/* A name, split before the number at its end. It has no digits if there is none. */
struct numbered_name {
	const char *text;
	int stem, digits;
	unsigned long long number;
};

static struct numbered_name split_node_name(const char *text)
{
	int length = (int)strlen(text), stem = length;

	while (stem && isdigit((unsigned char)text[stem - 1]))
		stem--;
	if (length - stem > NODESET_MAX_DIGITS)
		stem = length;
	return (struct numbered_name){ text, stem, length - stem, strtoull(text + stem, NULL, 10) };
}

static bool have_same_stem(const struct numbered_name *a, const struct numbered_name *b)
{
	return a->digits && b->digits && a->stem == b->stem && !memcmp(a->text, b->text, a->stem);
}

/* Returns the last name of the range that starts at `first`. */
static const struct numbered_name *end_of_range(const struct numbered_name *first,
						const struct numbered_name *end)
{
	const struct numbered_name *last = first;

	for (const struct numbered_name *next = first + 1; next < end; last = next++) {
		bool padded = (first->text[first->stem] == '0' && first->digits > 1) ||
			      next->text[next->stem] == '0';

		if (next->number != last->number + 1 || (padded && next->digits != first->digits))
			break;
	}
	return last;
}

/* The names from `first` up to `end` have the same stem. */
static void write_pattern(FILE *out, const struct numbered_name *first,
			  const struct numbered_name *end)
{
	if (end == first + 1) {
		fputs(first->text, out);
		return;
	}
	fprintf(out, "%.*s[", first->stem, first->text);
	while (first < end) {
		const struct numbered_name *last = end_of_range(first, end);

		fputs(first->text + first->stem, out);
		if (last != first)
			fprintf(out, "-%s", last->text + last->stem);
		first = last + 1;
		fputc(first < end ? ',' : ']', out);
	}
}

char *nodeset_fold(const char *const *names, size_t count)
{
	const char **sorted = memory_dup(names, count * sizeof(*names));
	struct numbered_name *split = memory_alloc(count, sizeof(*split));
	size_t kept = 0, length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		errx(1, "out of memory");
	qsort(sorted, count, sizeof(*sorted), compare_node_names);
	for (size_t i = 0; i < count; i++)
		if (!i || strcmp(sorted[i - 1], sorted[i]) != 0)
			split[kept++] = split_node_name(sorted[i]);
	for (size_t first = 0, end; first < kept; first = end) {
		for (end = first + 1; end < kept && have_same_stem(&split[first], &split[end]);)
			end++;
		fputs(first ? "," : "", out);
		write_pattern(out, split + first, split + end);
	}
	if (fclose(out))
		errx(1, "out of memory");
	free(split);
	free(sorted);
	return text;
}
