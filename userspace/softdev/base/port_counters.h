/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The traffic counters of each port, as sysfs shows them. They cover all of a user's programs in
 * one network namespace, and must outlast those programs. So each port has a small file in
 * /dev/shm, which the first reader creates. A worker counts on its own, and adds its counts to that
 * file when a reader asks, at the last close, and at exit.
 */
#ifndef TUSSAH_SOFTDEV_BASE_PORT_COUNTERS_H
#define TUSSAH_SOFTDEV_BASE_PORT_COUNTERS_H

#include "userspace/softdev/base/softdev.h"

static inline void port_count_sent(struct worker *worker, u32 device, u32 packets, u32 bytes)
{
	worker->port_counts[device][PORT_PACKETS_SENT] += packets;
	worker->port_counts[device][PORT_BYTES_SENT] += bytes;
}

static inline void port_count_received(struct worker *worker, u32 device, u32 packets, u32 bytes)
{
	worker->port_counts[device][PORT_PACKETS_RECEIVED] += packets;
	worker->port_counts[device][PORT_BYTES_RECEIVED] += bytes;
}

/* Moves the worker's counts into the files that exist. It needs the worker's lock. */
void port_counters_save(struct worker *worker);

/* Creates the device's file if it is missing, and reads one counter. Returns 0 or -errno. */
int port_counters_read(u32 device, enum port_counter counter, u64 *value);

#endif
