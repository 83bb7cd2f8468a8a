/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The receiving side of the raw link. The kernel copies each worker's frames into a ring that we
 * map (PACKET_RX_RING), so polling needs no system call.
 */
#ifndef TUSSAH_SOFTDEV_LINK_RAW_RAW_RING_H
#define TUSSAH_SOFTDEV_LINK_RAW_RAW_RING_H

#include "userspace/softdev/link/common/frame.h"

/* These two return 0 or -errno. */
int raw_ring_open(struct worker *worker);
/* Selects the worker's frames from the interfaces that the ports have now. */
int raw_ring_listen(struct worker *worker);
void raw_ring_close(struct worker *worker);

/* This is an operation of struct link_ops. */
bool raw_receive(struct worker *worker, bool polling, struct link_arrival *arrival);

#endif
