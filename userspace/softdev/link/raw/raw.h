/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The raw link of `tussah run --link raw`, which carries RoCE v1 and v2 in whole Ethernet frames.
 * raw_sender.h and raw_ring.h are its two sides.
 *
 * The UDP link stays open beside it, with sockets that drop all they get. They keep other users
 * from the address, keep the kernel from answering RoCEv2 with ICMP errors, and join multicast
 * groups. The broker gets a packet socket of its own for CM messages.
 */
#ifndef TUSSAH_SOFTDEV_LINK_RAW_RAW_H
#define TUSSAH_SOFTDEV_LINK_RAW_RAW_H

#include "userspace/softdev/link/common/frame.h"

/* The UDP link must be opened first. */
extern const struct link_ops raw_link;

/* Follows a device's interface, which may have a new index. This needs the engine's lock. */
void raw_follow_interface(u32 device, const struct softdev_port *before);

#endif
