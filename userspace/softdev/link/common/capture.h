/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `tussah run --capture`: appends frames to the pcap file that the launcher has created. */
#ifndef TUSSAH_SOFTDEV_LINK_COMMON_CAPTURE_H
#define TUSSAH_SOFTDEV_LINK_COMMON_CAPTURE_H

#include "core/wire/roce.h"

/*
 * Identifies the capture file, or is 0 if there is none. A receiver does not write a local frame
 * again if its sender has the same ID.
 */
extern _Atomic u32 capture_id;
/* The file's records start with an Ethernet header, as RoCE v1 needs. Its addresses are zeros. */
extern bool capture_has_ethernet;

/* `path` may be NULL. Logs why it returns false. */
bool capture_open(const char *path);
void capture_close(void);
void capture_frame(const struct roce_path *path, u16 ip_id, const u8 *frame, u32 length);

#endif
