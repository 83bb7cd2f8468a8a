/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A host on which no program has the device open has nothing on port 4791 to reject a connection
 * request. It answers with ICMP's "port unreachable" instead. So a request leaves from a socket of
 * its own, which receives those errors. All of this needs the engine's lock.
 */
#ifndef TUSSAH_SOFTDEV_LINK_UDP_REQUEST_SOCKET_H
#define TUSSAH_SOFTDEV_LINK_UDP_REQUEST_SOCKET_H

#include "userspace/softdev/link/common/frame.h"

/*
 * Sends a CM message, and later gives it to envelope->on_refusal if that error comes. Returns false
 * if it could not be sent in this way.
 */
bool request_socket_send(const struct link_envelope *envelope, const u8 *frame);
void request_sockets_close(void);

#endif
