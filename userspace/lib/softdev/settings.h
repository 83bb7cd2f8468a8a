/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The options of `tussah run`, which reach the library through the environment. */
#ifndef TUSSAH_LIB_SOFTDEV_SETTINGS_H
#define TUSSAH_LIB_SOFTDEV_SETTINGS_H

#include "core/platform.h"

#define SOFT_PREFIX "tussah"
#define SOFT_DEVICE SOFT_PREFIX "0"
#define SOFT_UVERBS "uverbs_tussah0"

#define ENV_NETDEV "TUSSAH_NETDEV"
#define ENV_PEER "TUSSAH_PEER"
#define ENV_LINK "TUSSAH_LINK"
#define ENV_EXPLAIN "TUSSAH_EXPLAIN"
#define ENV_FAULT "TUSSAH_FAULT"
#define ENV_CAPTURE "TUSSAH_CAPTURE"
#define ENV_NO_USERFAULTFD "TUSSAH_NO_USERFAULTFD"
#define ENV_TALLY "TUSSAH_TALLY"

enum fault_kind {
	FAULT_DROP,
	FAULT_DUPLICATE,
	FAULT_REORDER,
	FAULT_CORRUPT,
	FAULT_KINDS
};

#define FAULT_CERTAIN 1000000u

struct faults {
	u32 chance[FAULT_KINDS]; /* out of FAULT_CERTAIN */
	u64 seed;
};

/*
 * Parses a list such as "drop=1%,seed=7". Returns 0 or -EINVAL. On an error, *where points at the
 * bad item and *problem says what is wrong with it.
 */
int faults_parse(const char *text, struct faults *faults, const char **where, const char **problem);

#endif
