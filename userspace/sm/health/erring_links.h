/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Takes the routes off a link between switches that keeps making errors, and gives them back when
 * it has been quiet. An idle link hides some errors, so each relapse doubles the time off.
 */
#ifndef TUSSAH_SM_HEALTH_ERRING_LINKS_H
#define TUSSAH_SM_HEALTH_ERRING_LINKS_H

#include "userspace/lib/fabric/fabric.h"

struct erring_link {
	u64 guid; /* with `port`, the end that leads the link */
	u8 port;
	u32 polls;	     /* those with errors, each within ten minutes of the one before */
	u64 last_ms, off_ms; /* when it last had errors, and how long it must then be quiet */
	bool avoided;
};

/* A zeroed struct is empty. */
struct erring_links {
	struct key_map by_place;
};

/* Records that a poll found new errors on a link whose rate of errors is a fault. */
void erring_links_note(struct erring_links *links, const struct fabric_port *port, u64 now_ms);

/* Decides which links to avoid. Returns whether that has changed, so that a sweep is due. */
bool erring_links_decide(struct erring_links *links, const struct fabric *fabric, u64 now_ms);

/* Marks those links in a newly discovered fabric. */
void erring_links_apply(const struct erring_links *links, struct fabric *fabric);

/* Returns the record of the link that `port` leads, or NULL. */
struct erring_link *erring_links_find(const struct erring_links *links,
				      const struct fabric_port *port);

void erring_links_free(struct erring_links *links);

#endif
