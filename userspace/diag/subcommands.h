/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Each of these gets the arguments from its own name on, and returns the exit status. */
#ifndef TUSSAH_DIAG_SUBCOMMANDS_H
#define TUSSAH_DIAG_SUBCOMMANDS_H

int diag_diff_command(int argc, char **argv);
int diag_monitor_command(int argc, char **argv);
int diag_topology_command(int argc, char **argv);

#endif
