/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A set of numbers that a file gives as "1, 0x10-0x1f". A zeroed struct is an empty set. */
#ifndef TUSSAH_SM_CONFIG_NUMBER_SET_H
#define TUSSAH_SM_CONFIG_NUMBER_SET_H

#include "core/platform.h"

struct number_set {
	struct number_span {
		u64 first, last;
	} * spans;
	u32 count;
};

void number_set_add(struct number_set *set, u64 first, u64 last);

/* Reads one number of at most `max`. Refuses one that OpenSM would take for octal. */
bool number_read(char *word, u64 max, u64 *number);

/* Reads "N" or "N-M", each at most `max`. As in OpenSM, the two may come in either order. */
bool number_span_read(char *text, u64 max, struct number_span *span);

/* Sorts and merges the spans, which number_set_has() needs. Nothing may be added afterwards. */
void number_set_finish(struct number_set *set);
bool number_set_has(const struct number_set *set, u64 number);

#endif
