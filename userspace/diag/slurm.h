/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes the topology.conf of Slurm's tree plugin. */
#ifndef TUSSAH_DIAG_SLURM_H
#define TUSSAH_DIAG_SLURM_H

#include <stdio.h>

#include "userspace/lib/fabric/fabric.h"
#include "userspace/lib/util/nodeset.h"

/*
 * `wanted` is NULL, or the only hosts to list. Returns 0, or -ENOENT after a message if one of
 * those is not in the fabric, or if the fabric has no host with a name.
 */
int slurm_write_topology(FILE *stream, const struct fabric *fabric, const struct nodeset *wanted);

#endif
