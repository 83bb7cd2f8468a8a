/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The baseline is the switches, and the links between them, that the SM has seen. Whatever it holds
 * and the fabric lacks is lost. It has no hosts, since those come and go.
 */
#ifndef TUSSAH_SM_HEALTH_BASELINE_H
#define TUSSAH_SM_HEALTH_BASELINE_H

#include "userspace/lib/fabric/topology.h"
#include "userspace/sm/drains.h"

#define BASELINE_FILE "baseline"

struct baseline {
	struct topology topology;
	struct key_map by_guid;
};

/*
 * Adds what is new in `fabric`. With `forget`, it also drops what the fabric lacks, unless that is
 * drained. Returns whether the baseline has changed.
 */
bool baseline_update(struct baseline *baseline, const struct fabric *fabric,
		     const struct drains *drains, bool forget);

/* The file is a dump, as ibnetdiscover writes it. Returns 0, or -EINVAL with the text's error. */
int baseline_parse(struct baseline *baseline, struct text *text);
void baseline_write(const struct baseline *baseline, FILE *stream);

void baseline_free(struct baseline *baseline);

#endif
