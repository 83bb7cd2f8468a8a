/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Short names for nodes, where there is no room for a description and a GUID. */
#ifndef TUSSAH_LIB_VIEWS_LABELS_H
#define TUSSAH_LIB_VIEWS_LABELS_H

#include "userspace/lib/fabric/names.h"

/*
 * Returns a node's name without what a managed switch adds to it: "MF0;leaf7:MQM9701/U1" gives
 * "leaf7", and the part "MF0;core:IS5600/L23/U1" of a chassis gives "core/L23".
 */
struct string label_of_name(const char *name);

/*
 * Returns a label for each of the fabric's first `count` nodes, which is its GUID if another has
 * the same label or it has none. labels_free() frees them.
 */
char **labels_unique(const struct fabric *fabric, u32 count);
void labels_free(char **labels, u32 count);

#endif
