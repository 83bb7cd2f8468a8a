/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finds the rules and their members in the bytes of a partitions.conf that partitions_parse() has
 * accepted, and cuts them out or adds to them. It knows nothing of what they mean.
 */
#ifndef TUSSAH_SM_CONFIG_RULE_TEXT_H
#define TUSSAH_SM_CONFIG_RULE_TEXT_H

#include "userspace/sm/config/partitions.h"

/* A comment that starts with this was written for its line's member, and goes with it. */
#define RULE_TEXT_COMMENT "# tussah-sm: "

struct rule_span {
	size_t start, colon, semicolon;
	char *name;
	u16 pkey; /* as written, without the membership bit, or 0 */
};

struct rule_text {
	const char *text;
	char *code; /* `text` with spaces in place of comments, BOMs and no-break spaces */
	bool *cut;  /* by byte */
	bool *ends; /* by byte: a ";" is to follow it */
	size_t length;
	const char *newline;
	struct rule_span *rules;
	u32 count;
};

/* `text` must stay until rule_text_free(). */
void rule_text_scan(struct rule_text *rules, const char *text);
void rule_text_free(struct rule_text *rules);

void rule_text_cut_rule(struct rule_text *rules, const struct rule_span *rule);

/* Cuts out the members whose GUIDs are keys of `guids`. */
void rule_text_cut_members(struct rule_text *rules, const struct rule_span *rule,
			   const struct key_map *guids);

/* These three return a new text, which the caller frees. The first applies the cuts. */
char *rule_text_without_cuts(const struct rule_text *rules);

/* `lines` are members, each after a newline and a tab. The last of them ends the rule with ";". */
char *rule_text_with_members(const struct rule_text *rules, const struct rule_span *rule,
			     const char *lines);
char *rule_text_with_rule(const struct rule_text *rules, const char *line);

#endif
