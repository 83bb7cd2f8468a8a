/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A piece of a program's memory, pinned and mapped for an adapter. */
#ifndef TUSSAH_KERNEL_SDP_PAGES_H
#define TUSSAH_KERNEL_SDP_PAGES_H

#include <linux/uio.h>
#include <rdma/ib_verbs.h>

#define SDP_MAX_PAGES 256u

struct sdp_pages {
	struct page **pages; /* NULL while nothing is pinned */
	u32 count, length;
	struct sg_table table;
	int mapped; /* entries of the table */
	enum dma_data_direction direction;
};

/* Pins as much at the iterator as the limits allow, and leaves it where it is. 0 or -errno. */
int sdp_pages_pin(struct sdp_pages *pages, struct ib_device *device, const struct iov_iter *iter,
		  size_t max_length, u32 max_pages, enum dma_data_direction direction);
void sdp_pages_release(struct sdp_pages *pages, struct ib_device *device);

#endif
