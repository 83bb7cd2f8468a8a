/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Going into the background, so that whoever started us still learns of a failed start. */
#ifndef TUSSAH_SM_CLI_BACKGROUND_H
#define TUSSAH_SM_CLI_BACKGROUND_H

/* Returns in the child: 0, with a pipe in `parent`, or -errno. The parent waits for its end. */
int background_enter(int *parent);
/* Lets the parent exit with success, and gives up its terminal. */
void background_release(int parent);

#endif
