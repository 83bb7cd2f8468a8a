/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads the settings that `tussah run` puts in the environment, and opens and closes the links. */
#ifndef TUSSAH_SOFTDEV_ENGINE_SETUP_H
#define TUSSAH_SOFTDEV_ENGINE_SETUP_H

#include "userspace/softdev/link/common/slot.h"

/* Reads the settings of `tussah run`. Logs why it returns false. */
bool setup_read_environment(void);

/* Takes a slot, and opens the workers in use. Returns 0 or -errno. setup_close() must follow. */
int setup_open(hello_handler *handler);
/* Opens one more worker. Returns 0 or -errno. */
int setup_open_worker(struct worker *worker);
void setup_close(void);

#endif
