/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The limit on locked memory, of which an MPI library that runs into it may say little. */
#ifndef TUSSAH_PERF_MPI_MEMLOCK_H
#define TUSSAH_PERF_MPI_MEMLOCK_H

/* In a rank: notes the limit and its fix, once for each node on which it applies. */
void memlock_warn(void);

#endif
