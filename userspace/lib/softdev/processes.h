/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How a command finds the processes that have the software device open, and asks them something. */
#ifndef TUSSAH_LIB_SOFTDEV_PROCESSES_H
#define TUSSAH_LIB_SOFTDEV_PROCESSES_H

#include <stdbool.h>

/*
 * Connects to each such process in this network namespace, and calls `visit` with the connection.
 * Root reaches those of all users, and anyone else only their own.
 */
void soft_processes_visit(void (*visit)(int connection, void *context), void *context);

/*
 * Sends a hello with this purpose and a memfd, and waits until the process has written its reply
 * there. Returns false if it has not, as when it is stopped.
 */
bool soft_process_ask(int connection, int purpose, int memory, int timeout_ms);

#endif
