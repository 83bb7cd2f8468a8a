/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One setting that can be read, written and compared, whichever kernel interface it has. */
#ifndef TUSSAH_LIB_ROCE_SETTING_H
#define TUSSAH_LIB_ROCE_SETTING_H

#include "userspace/lib/roce/roce.h"

/* A change writes them in this order. Each comment says what `values` holds. */
enum roce_setting_kind {
	ROCE_SET_DCBX,	       /* 1 if the firmware decides, 0 if the host does */
	ROCE_SET_MTU,	       /* bytes */
	ROCE_SET_DSCPS,	       /* a mask of priorities for each DSCP; all 0 means trust of PCP */
	ROCE_SET_PFC,	       /* a mask of priorities */
	ROCE_SET_PAUSE,	       /* global pause, received and sent */
	ROCE_SET_CABLE,	       /* the delay allowance of PFC, which mlx5 takes as metres of cable */
	ROCE_SET_BUFFERS,      /* the receive buffer of each priority */
	ROCE_SET_BUFFER_SIZES, /* the bytes of each receive buffer */
	ROCE_SET_MAXRATE,      /* the limit of each traffic class, in kb/s */
	ROCE_SET_ETS,	       /* three rows; see below */
	ROCE_SET_TOS,	       /* rdma_cm's */
	ROCE_SET_VERSION,      /* rdma_cm's */
};

/* Where the rows of ETS start: each priority's class, and each class's algorithm and share. */
enum {
	ROCE_ETS_CLASS = 0,
	ROCE_ETS_ALGORITHM = 8,
	ROCE_ETS_SHARE = 16,
	ROCE_ETS_VALUES = 24
};

extern const char *const roce_setting_names[ROCE_SET_VERSION + 1];

struct roce_setting {
	enum roce_setting_kind kind;
	char owner[ROCE_DEVICE_NAME_SIZE]; /* an interface, or for rdma_cm's settings a device */
	int port;			   /* 0 for an interface */
	u64 values[ROCE_DSCPS];		   /* the unused ones are 0 */
};

struct roce_setting roce_setting(enum roce_setting_kind kind, const char *owner, int port);

/* Returns how many of `values` a kind uses. */
size_t roce_setting_length(enum roce_setting_kind kind);

/* Tells whether the two are the same setting of the same owner, whatever their values. */
bool roce_setting_same(const struct roce_setting *one, const struct roce_setting *other);

static inline bool roce_setting_equal(const struct roce_setting *a, const struct roce_setting *b)
{
	return !memcmp(a->values, b->values, sizeof(a->values));
}

/* Tells whether a driver may store a nearby value in place of the one that was written. */
bool roce_setting_is_rounded(enum roce_setting_kind kind);

/* Tells whether DCBX negotiates the kind. */
bool roce_setting_is_dcb(enum roce_setting_kind kind);

/* Both return 0 or -errno. */
int roce_setting_read(struct roce_setting *setting);
int roce_setting_write(const struct roce_setting *setting);

/* These give "eth2" or "mlx5_0/1", then "PFC", and then "3". */
struct string roce_setting_subject(const struct roce_setting *setting);
const char *roce_setting_title(const struct roce_setting *setting);
struct string roce_setting_value(const struct roce_setting *setting);

/* Gives DSCPs 0 to 7 priority 0, 8 to 15 priority 1 and so on, unless DSCP is trusted already. */
void roce_trust_dscp(struct roce_setting *dscps);

#endif
