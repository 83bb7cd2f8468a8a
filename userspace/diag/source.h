/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gets a survey from where the options say: a live fabric, a saved run or a dump. */
#ifndef TUSSAH_DIAG_SOURCE_H
#define TUSSAH_DIAG_SOURCE_H

#include "userspace/lib/survey/survey.h"

/* Besides EXIT_SUCCESS and EXIT_USAGE. */
#define DIAG_EXIT_FAULTS 1
#define DIAG_EXIT_UNKNOWN 3

/* The values of the options that every subcommand has; NULL if one was not given. */
struct diag_source {
	const char *from, *device, *port, *m_key_file, *node_name_map;
};

/* Their rows in a struct argument_syntax, and their lines in --help. */
// clang-format off
#define DIAG_SOURCE_OPTIONS(source)				\
	{ "from", .value = &(source)->from },			\
	{ "device", 'C', .value = &(source)->device },		\
	{ "port", 'P', .value = &(source)->port },		\
	{ "m-key-file", .value = &(source)->m_key_file },	\
	{ "node-name-map", .value = &(source)->node_name_map }
// clang-format on
#define DIAG_SOURCE_HELP                                                                          \
	"      --from FILE           read a saved run or an ibnetdiscover dump, not the fabric\n" \
	"  -C, --device NAME         the adapter to use (the first with an InfiniBand link)\n"    \
	"  -P, --port NUMBER         its port\n"                                                  \
	"      --m-key-file FILE     the fabric's M_Key, if it has one\n"                         \
	"      --node-name-map FILE  names for nodes, by GUID\n"

/*
 * `scope` is what to read from a live fabric; a file gives all that it has. Returns 0, or an exit
 * status after a message. Call survey_free() in either case. It may be called repeatedly.
 */
int diag_read(const struct diag_source *source, struct survey_scope scope, struct survey *survey);

/* The same for a saved run or a dump. "-" is standard input. */
int diag_read_file(const char *path, struct survey *survey);

/* diag_read() does this itself. `path` may be NULL. Returns 0, or an exit status. */
int diag_use_name_map(const char *path);

#endif
