/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What RoCE needs of a network interface, apart from DCB. */
#ifndef TUSSAH_LIB_ROCE_NETDEV_H
#define TUSSAH_LIB_ROCE_NETDEV_H

#include "userspace/lib/roce/roce.h"

/* Returns the interface's directory in sysfs. */
struct string netdev_dir(const char *interface);

/* Tells whether netlink means the same interface by this name as sysfs. In a container it may not.
 */
bool netdev_is_reachable(const char *interface);

/* Runs the ethtool command that `command` starts with. Returns 0 or -errno. */
int netdev_ethtool(const char *interface, void *command);

/* Returns false if the interface is no VLAN. `tos` is rdma_cm's, or -1. */
bool netdev_read_vlan(const char *interface, int tos, struct roce_vlan *vlan);

#endif
