/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An interface's IEEE 802.1Qaz settings, through DCB netlink (the kernel's net/dcb/dcbnl.c).
 * Each function returns 0 or -errno. -EOPNOTSUPP means that the driver lacks the setting.
 */
#ifndef TUSSAH_LIB_ROCE_DCB_H
#define TUSSAH_LIB_ROCE_DCB_H

#include <linux/dcbnl.h>

#include "userspace/lib/roce/roce.h"

struct dcb_settings {
	int dcbx; /* the DCB_CAP_DCBX_ flags, or -1 */
	bool has_pfc, has_ets, has_maxrate, has_buffer;
	struct ieee_pfc pfc;
	struct ieee_ets ets;
	struct ieee_maxrate maxrate;
	struct dcbnl_buffer buffer;
	/* A mask of priorities for each DSCP. A driver trusts DSCP while any is set. */
	u8 dscps[ROCE_DSCPS];
};

/*
 * mlx4 has no operation for the table of DSCPs, so the kernel accepts entries for it that have no
 * effect. dcb_read() leaves those out.
 */
bool dcb_ignores_dscps(const char *interface);

int dcb_read(const char *interface, struct dcb_settings *settings);

/* mlx5 shows firmware DCBX by the lack of the flag HOST, and bnxt and ice by LLD_MANAGED. */
static inline bool dcb_firmware_decides(const struct dcb_settings *settings)
{
	return settings->dcbx >= 0 &&
	       (settings->dcbx & DCB_CAP_DCBX_LLD_MANAGED || !(settings->dcbx & DCB_CAP_DCBX_HOST));
}

/* Writes one struct. `attribute` says which, such as DCB_ATTR_IEEE_PFC. */
int dcb_write(const char *interface, int attribute, const void *value, size_t size);

/* Deletes and adds the entries in which the two tables differ. */
int dcb_write_dscps(const char *interface, const u8 now[ROCE_DSCPS], const u8 wanted[ROCE_DSCPS]);

int dcb_write_dcbx(const char *interface, u8 flags);

#endif
