/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Looks in the fabric for what its present master maintains and this SM does not, and so what a
 * takeover would drop. It only sends Gets.
 */
#ifndef TUSSAH_SM_TAKEOVER_H
#define TUSSAH_SM_TAKEOVER_H

#include "userspace/sm/sm.h"

enum takeover_feature {
	TAKEOVER_ALIAS_GUIDS,
	TAKEOVER_VIRTUAL_PORTS,
	TAKEOVER_ADAPTIVE_ROUTING,
	TAKEOVER_CONGESTION_CONTROL,
	TAKEOVER_PLANES,
	TAKEOVER_FEATURES
};

struct takeover {
	const struct fabric_end_port *master; /* a master that answers, or NULL */
	struct takeover_use {
		u32 in_use, unknown; /* how many switches or host ports */
		const struct fabric_end_port *first_in_use;
	} features[TAKEOVER_FEATURES];
};

/* Reads every feature, with or without a master. `takeover` points into `fabric`. */
void takeover_inspect(struct sm *sm, struct fabric *fabric, struct takeover *takeover);

/* Whether a master answers and a feature is known to be in use. */
bool takeover_drops_features(const struct takeover *takeover);

/* Such as "adaptive routing". */
const char *takeover_feature_name(enum takeover_feature feature);

/* A sentence on a feature that is in use or unknown, or else an empty text. */
struct string takeover_describe(const struct takeover *takeover, enum takeover_feature feature);

/*
 * Call this after a discovery, before the election. It acts on `sm->guard` once. If it refuses, it
 * logs why, sets `sm->error` to -ECANCELED, and returns false.
 */
bool takeover_guard(struct sm *sm, struct fabric *fabric);

#endif
