/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Parses the command line of a command whose options each set one variable. */
#ifndef TUSSAH_LIB_UTIL_ARGUMENTS_H
#define TUSSAH_LIB_UTIL_ARGUMENTS_H

#include <stdbool.h>

#define ARGUMENTS_MAX_OPTIONS 24

/* Exactly one of `flag`, `value` and `take` is set. The last two are for options with a value. */
struct argument_option {
	const char *name;
	char letter; /* of its short form, or 0 */
	bool *flag;
	const char **value;
	void (*take)(const char *value);
};

struct argument_syntax {
	const char *command; /* starts each message; NULL leaves the name as it is */
	const char *usage;   /* the text of --help and -h, which need no row */
	struct argument_option options[ARGUMENTS_MAX_OPTIONS];
	bool has_operands;
};

/* Returns the index of the first operand. Exits after --help, or if the command line is wrong. */
int arguments_parse(const struct argument_syntax *syntax, int argc, char **argv);

#endif
