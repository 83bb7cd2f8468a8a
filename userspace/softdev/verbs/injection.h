/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The faults of `tussah run --fault` and `tussah fault`. This file keeps the list, and carries out
 * those that happen to requests, connects, ports and devices. link/faults.c has those of packets.
 */
#ifndef TUSSAH_SOFTDEV_VERBS_INJECTION_H
#define TUSSAH_SOFTDEV_VERBS_INJECTION_H

#include "userspace/softdev/link/faults.h"
#include "userspace/softdev/verbs/objects.h"

/* Reads the list in the environment. Call it once. Logs why it returns false. */
bool injection_configure(void);

/* The rest needs the engine's lock, but for injection_count_request(). */

/* Puts that list into force, unless it is already. It stays so until the last close. */
int injection_start(void);
/* Answers the struct fault_request in a memfd. */
void injection_answer(int memory);

/* Call these only while faults_on is set. The first returns the status to fail with, or 0. */
u8 injection_count_request(const struct soft_qp *qp);
/* Returns whether the connect must fail, and then sets *how. */
bool injection_count_connect(u32 device, enum fault_action *how);

#endif
