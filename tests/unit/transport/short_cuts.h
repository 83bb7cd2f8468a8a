/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Each of these takes a short cut of core/transport/fast_path.h if it applies, and the general path
 * from the same state. It fails the test unless the two agree, and returns whether the short cut
 * applied.
 */
#ifndef TUSSAH_TESTS_UNIT_TRANSPORT_SHORT_CUTS_H
#define TUSSAH_TESTS_UNIT_TRANSPORT_SHORT_CUTS_H

#include "tests/unit/transport/endpoint.h"

/* This also checks that the short cut would change nothing if the WQE had a bad lkey. */
bool compare_send(struct endpoint *end, u64 now);
bool compare_acknowledge(struct endpoint *end);
bool compare_take_ack(struct endpoint *end, const u8 *bytes, size_t length, u64 now);
/* This also checks a bad rkey in the same way. */
bool compare_serve_read(struct endpoint *end, const u8 *bytes, size_t length, u64 now);
/* This delivers the packet in any case. It returns its operation if a short cut applied, or -1. */
int compare_receive(struct endpoint *end, const u8 *bytes, size_t length, u64 now);

#endif
