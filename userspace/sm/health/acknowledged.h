/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The findings that the admin has accepted. Each is dropped when it is gone, so that it counts
 * again if it comes back. */
#ifndef TUSSAH_SM_HEALTH_ACKNOWLEDGED_H
#define TUSSAH_SM_HEALTH_ACKNOWLEDGED_H

#include "userspace/lib/examine/examine.h"

#define ACKNOWLEDGED_FILE "acknowledged"

/* A zeroed struct is empty. */
struct acknowledged {
	struct key_map by_identity;
};

void acknowledged_add(struct acknowledged *accepted, const struct diag_finding *finding);
bool acknowledged_has(const struct acknowledged *accepted, const struct diag_finding *finding);

/*
 * Drops those that `result` lacks, and returns whether there were any. One whose link is down, as
 * while its host reboots, stays.
 */
bool acknowledged_prune(struct acknowledged *accepted, const struct diag_result *result,
			const struct fabric *fabric);

/* Returns 0, or -EINVAL with the text's error set. */
int acknowledged_parse(struct acknowledged *accepted, struct text *text);
void acknowledged_write(const struct acknowledged *accepted, FILE *stream);
void acknowledged_free(struct acknowledged *accepted);

#endif
