/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which entry of a RoCE port's GID table is the best one to use. */
#ifndef TUSSAH_LIB_RDMA_GID_RANK_H
#define TUSSAH_LIB_RDMA_GID_RANK_H

#include <netinet/in.h>
#include <stdbool.h>

/* The rank of a GID is the sum of these. A higher rank is better. */
enum hca_gid_rank {
	HCA_GID_VALID = 1 << 0,
	HCA_GID_IPV4 = 1 << 1,
	HCA_GID_ROCE_V2 = 1 << 2,
	HCA_GID_ROUTABLE = 1 << 3, /* it is not link-local */
	HCA_GID_WANTED = 1 << 4,
};

static inline int hca_rank_gid(const struct in6_addr *gid, bool roce_v2)
{
	return HCA_GID_VALID | (IN6_IS_ADDR_V4MAPPED(gid) ? HCA_GID_IPV4 : 0) |
	       (roce_v2 ? HCA_GID_ROCE_V2 : 0) |
	       (IN6_IS_ADDR_LINKLOCAL(gid) ? 0 : HCA_GID_ROUTABLE);
}

#endif
