// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/config/rule_text.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "userspace/lib/util/memory.h"

#define WHITE_SPACE " \t\r\n\f\v"

static void blank_out_comments(char *code)
{
	while (*code) {
		size_t length = *code == '#'			  ? strcspn(code, "\r\n") :
				!strncmp(code, "\xef\xbb\xbf", 3) ? 3 :
				!strncmp(code, "\xc2\xa0", 2)	  ? 2 :
								    0;

		memset(code, ' ', length);
		code += length ? length : 1;
	}
}

/* Returns a copy of the bytes at `at`, up to any of `stops`. */
static char *copy_rule_word(const char *at, const char *stops)
{
	size_t length = strcspn(at, stops);

	return memcpy(memory_alloc(length + 1, 1), at, length);
}

static void read_rule_name(struct rule_span *rule, const char *at)
{
	char *word = copy_rule_word(at, ",:\r\n"), *value = word;
	const char *name = text_trim(strsep(&value, "="));
	u64 pkey = 0;

	if (value)
		text_number(text_unquote(text_trim(value)), UINT16_MAX, &pkey);
	else if (text_number(name, UINT16_MAX, &pkey))
		name = "";
	rule->name = memory_strdup(name);
	rule->pkey = pkey & PKEY_BASE;
	free(word);
}

void rule_text_scan(struct rule_text *rules, const char *text)
{
	const char *first_end = text + strcspn(text, "\r\n");
	char *code = memory_strdup(text);

	*rules = (struct rule_text){ .text = text, .code = code, .length = strlen(text) };
	rules->cut = memory_alloc(rules->length + 1, sizeof(bool));
	rules->ends = memory_alloc(rules->length + 1, sizeof(bool));
	rules->newline = *first_end != '\r' ? "\n" : first_end[1] == '\n' ? "\r\n" : "\r";
	blank_out_comments(code);
	for (size_t at = 0; code[at += strspn(code + at, WHITE_SPACE ";")];) {
		struct rule_span rule = { .start = at,
					  .colon = at + strcspn(code + at, ":;"),
					  .semicolon = at + strcspn(code + at, ";") };

		read_rule_name(&rule, code + at);
		*MEMORY_APPEND(rules->rules, rules->count) = rule;
		at = rule.semicolon;
	}
}

void rule_text_free(struct rule_text *rules)
{
	array_for_each(rule, rules->rules, rules->count)
		free(rule->name);
	free(rules->rules);
	free(rules->code);
	free(rules->cut);
	free(rules->ends);
}

/* Cuts the code from `start` up to `end`. Comments and line ends stay. */
static void cut_code(struct rule_text *rules, size_t start, size_t end)
{
	for (size_t at = start; at < end; at++) {
		if (rules->text[at] == '#')
			at += strcspn(rules->text + at, "\r\n");
		else if (!strchr("\r\n", rules->text[at]))
			rules->cut[at] = true;
	}
}

void rule_text_cut_rule(struct rule_text *rules, const struct rule_span *rule)
{
	cut_code(rules, rule->start, rule->semicolon + 1);
}

/* Returns the position of the last code before `at` that stays. The rule's ":" always does. */
static size_t last_code_before(const struct rule_text *rules, size_t at)
{
	do
		at--;
	while (rules->cut[at] || isspace((u8)rules->code[at]));
	return at;
}

static bool is_group_item(const char *item)
{
	return !strncasecmp(item, "mgid", strlen("mgid"));
}

/* OpenSM misreads a ";" that is alone on its line, so the ";" moves up to the last member. */
static void close_up_rule(struct rule_text *rules, const struct rule_span *rule)
{
	size_t last = last_code_before(rules, rule->semicolon);

	for (; rules->code[last] == ','; last = last_code_before(rules, last))
		rules->cut[last] = true;
	if (last + strcspn(rules->code + last, "\r\n;") < rule->semicolon) {
		rules->cut[rule->semicolon] = true;
		rules->ends[last] = true;
	}
}

void rule_text_cut_members(struct rule_text *rules, const struct rule_span *rule,
			   const struct key_map *guids)
{
	const char *code = rules->code;
	size_t at = rule->colon + 1;
	bool any = false;

	while ((at += strspn(code + at, WHITE_SPACE ",")) < rule->semicolon) {
		size_t end = at + strcspn(code + at, is_group_item(code + at) ? ";\r\n" : ",;\r\n");
		char *word = copy_rule_word(code + at, "=,;\r\n");
		u64 guid;

		if (text_number(text_unquote(text_trim(word)), UINT64_MAX, &guid) &&
		    key_map_get(guids, guid)) {
			cut_code(rules, at,
				 code[end] == ',' ? end + 1 + (rules->text[end + 1] == ' ') : end);
			any = true;
		}
		free(word);
		at = end;
	}
	if (any)
		close_up_rule(rules, rule);
}

/* Copies the line at `at` to `*out`, unless the cuts have emptied it. Returns the next line. */
static size_t copy_uncut_line(const struct rule_text *rules, size_t at, char **out)
{
	const char *text = rules->text;
	size_t end = at + strcspn(text + at, "\r\n"), comment = at + strcspn(text + at, "#\r\n");
	size_t next = end + (text[end] != 0) + !strncmp(text + end, "\r\n", 2);
	bool was_cut = false, has_code = false;

	for (size_t i = at; i < end; i++) {
		was_cut |= rules->cut[i];
		has_code |= !rules->cut[i] && !isspace((u8)rules->code[i]);
	}
	if (was_cut && !has_code &&
	    (comment == end ||
	     !strncmp(text + comment, RULE_TEXT_COMMENT, strlen(RULE_TEXT_COMMENT))))
		return next;
	for (; at < next; at++) {
		if (!rules->cut[at])
			*(*out)++ = text[at];
		if (rules->ends[at])
			*(*out)++ = ';';
	}
	return next;
}

char *rule_text_without_cuts(const struct rule_text *rules)
{
	char *result = memory_alloc(rules->length + 1, 1), *out = result;

	for (size_t at = 0; at < rules->length;)
		at = copy_uncut_line(rules, at, &out);
	return result;
}

/* Whether the rule's last line has an mgid, which takes the rest of its line as its flags. */
static bool ends_with_group(const struct rule_text *rules, const struct rule_span *rule)
{
	for (size_t at = rule->semicolon; at > rule->colon && !strchr("\r\n", rules->code[at]);
	     at--)
		if (is_group_item(rules->code + at))
			return true;
	return false;
}

char *rule_text_with_members(const struct rule_text *rules, const struct rule_span *rule,
			     const char *lines)
{
	const char *text = rules->text;
	size_t last = last_code_before(rules, rule->semicolon), after = rule->semicolon + 1;
	size_t rest = strcspn(text + after, "\r\n");
	/* A comment after the rule stays on its line, but another rule there has to move down. */
	bool shares_line = strspn(rules->code + after, " \t") < rest;
	bool comma = !strchr(":,", rules->code[last]) && !ends_with_group(rules, rule) &&
		     last + strcspn(rules->code + last, "\r\n;") == rule->semicolon;
	char *result = memory_alloc(rules->length + strlen(lines) + sizeof("\r\n"), 1);

	if (shares_line)
		rest = 0;
	sprintf(result, "%.*s%s%.*s%s%s%s", (int)rule->semicolon, text, comma ? "," : "", (int)rest,
		text + after, lines, shares_line ? rules->newline : "", text + after + rest);
	return result;
}

char *rule_text_with_rule(const struct rule_text *rules, const char *line)
{
	char *result = memory_alloc(rules->length + strlen(line) + sizeof("\r\n\r\n"), 1);
	bool open_line = rules->length && !strchr("\r\n", rules->text[rules->length - 1]);

	sprintf(result, "%s%s%s%s", rules->text, open_line ? rules->newline : "", line,
		rules->newline);
	return result;
}
