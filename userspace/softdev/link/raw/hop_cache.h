/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A worker's copy of the next hops that it uses. Each is looked up again after a second of use, so
 * it follows the kernel's tables. While the kernel asks for a neighbour's address, the frames for
 * that neighbour wait here, as they would in the kernel.
 */
#ifndef TUSSAH_SOFTDEV_LINK_RAW_HOP_CACHE_H
#define TUSSAH_SOFTDEV_LINK_RAW_HOP_CACHE_H

#include "userspace/lib/util/key_map.h"
#include "userspace/softdev/base/schedule.h"
#include "userspace/softdev/link/raw/next_hop.h"

typedef void held_frame_sender(struct worker *worker, const struct next_hop *hop,
			       const struct roce_path *path, const u8 *frame, u32 length);

struct hop_cache {
	struct key_map hops;
	struct cached_hop *last_used;
	struct list unresolved;
	u32 held_bytes;
	struct task timer;
	held_frame_sender *send;
};

/* Returns 0 or -ENOMEM. */
int hop_cache_init(struct hop_cache *cache, struct worker *worker, held_frame_sender *sender);
void hop_cache_destroy(struct hop_cache *cache);

/*
 * Returns the frame's next hop, which is valid until the next call. Otherwise it returns NULL, and
 * has either counted the frame as undeliverable, or copied it to give it to `send` later.
 */
const struct next_hop *hop_cache_route(struct hop_cache *cache, u32 device,
				       const struct roce_path *path, const u8 *frame, u32 length);

#endif
