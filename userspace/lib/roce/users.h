/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the programs and kernel modules that have queue pairs on a port, as `rdma resource` does.
 */
#ifndef TUSSAH_LIB_ROCE_USERS_H
#define TUSSAH_LIB_ROCE_USERS_H

#include "userspace/lib/roce/roce.h"

/* Sets `users` to a list such as "lmp (pid 712), nvme_rdma", or to "". Returns 0 or -errno. */
int roce_port_users(const struct roce_port *port, struct string *users);

#endif
