/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The options of `tussah run`, which reach the library through the environment. */
#ifndef TUSSAH_LIB_SOFTDEV_SETTINGS_H
#define TUSSAH_LIB_SOFTDEV_SETTINGS_H

#include "core/platform.h"

#define SOFT_PREFIX "tussah"
#define SOFT_DEVICE SOFT_PREFIX "0"

#define ENV_NETDEV "TUSSAH_NETDEV"
#define ENV_PEER "TUSSAH_PEER"
#define ENV_SHARE "TUSSAH_SHARE" /* the number of a group */
#define ENV_LINK "TUSSAH_LINK"
#define ENV_ROCE_VERSION "TUSSAH_ROCE_VERSION"
#define ENV_EXPLAIN "TUSSAH_EXPLAIN"
#define ENV_FAULT "TUSSAH_FAULT"
#define ENV_CAPTURE "TUSSAH_CAPTURE"
#define ENV_CAPTURE_ETHERNET "TUSSAH_CAPTURE_ETHERNET"
#define ENV_NO_USERFAULTFD "TUSSAH_NO_USERFAULTFD"
#define ENV_TALLY "TUSSAH_TALLY"

#endif
