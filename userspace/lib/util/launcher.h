/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* For the commands that run a user's program with one of our libraries preloaded. */
#ifndef TUSSAH_LIB_UTIL_LAUNCHER_H
#define TUSSAH_LIB_UTIL_LAUNCHER_H

/* The launcher's own failure, as for env(1). A function here that fails exits with it. */
#define EXIT_LAUNCHER 125

/* Sets a variable, or prints how to. */
typedef void export_function(const char *name, const char *value);

void launcher_setenv(const char *name, const char *value);

/* Adds `item` at the front of the list in a variable, unless it is in it. */
void launcher_prepend(export_function *export, const char *name, const char *item,
		      const char *separator);

/* `package` is the one to reinstall if the library is missing. */
void launcher_preload(export_function *export, const char *library, const char *package);

/* Returns only if the program cannot be run, with a shell's exit status for that. */
int launcher_exec(char **argv);

#endif
