/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The nodes and cables that the admin has drained. Routes leave their links, so that they can be
 * powered off or unplugged without loss. A drained switch keeps one link for its own LID.
 */
#ifndef TUSSAH_SM_DRAINS_H
#define TUSSAH_SM_DRAINS_H

#include <stdio.h>

#include "userspace/lib/routing/routes.h"
#include "userspace/lib/fabric/fabric.h"
#include "userspace/lib/util/string.h"
#include "userspace/lib/util/text.h"

#define DRAINS_FILE "drained"

/* A port, or a whole node if `port` is 0. It keeps the description, since the node may go away. */
struct drain_end {
	u64 guid;
	u8 port;
	char description[SMP_DATA_SIZE + 1];
};

struct drain {
	struct drain_end ends[2]; /* the second has GUID 0 unless it is a cable's known far end */
};

struct drains {
	struct drain *list;
	u32 count;
	struct key_map places; /* the ends in `list`, by fabric_place_key() */
};

enum drain_state {
	DRAIN_IDLE,
	DRAIN_IN_USE, /* some host has no other way */
	DRAIN_ABSENT,
	DRAIN_STATES
};

extern const char *const drain_state_names[DRAIN_STATES];

void drains_add(struct drains *drains, const struct drain *drain);
void drains_free(struct drains *drains);

/* Returns 0, or -EINVAL with the text's error set. Free `drains` either way. */
int drains_parse(struct drains *drains, struct text *text);
void drains_write(const struct drains *drains, FILE *stream);

/* Whether this port, or its whole node, is drained. */
bool drains_cover(const struct drains *drains, u64 guid, u8 port);

/* Whether either end of the port's link is. */
bool drains_cover_link(const struct drains *drains, const struct fabric_port *port);

/* Marks the drained links of a newly discovered fabric as avoided. */
void drains_apply(const struct drains *drains, struct fabric *fabric);

/*
 * Lists the hosts that could not reach the largest part of the fabric if all that is drained were
 * gone. The caller frees the result, which is by index in fabric->ends.
 */
bool *drains_cut_off(const struct drains *drains, const struct fabric *fabric);

enum drain_state drain_state(const struct drain *drain, const struct fabric *fabric,
			     const struct routes *routes);

/* Such as `"spine1" (0x…)` or `the cable between port 1 of … and port 5 of …`. */
struct string drain_name(const struct drain *drain);

#endif
