/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Back-off for polling. A thread that keeps finding nothing yields its CPU, because the process
 * that it waits for may need that CPU.
 */
#ifndef TUSSAH_SOFTDEV_ENGINE_BACKOFF_H
#define TUSSAH_SOFTDEV_ENGINE_BACKOFF_H

#include "core/platform.h"

/* Call this after each poll, without the engine's lock. Returns whether it yielded. */
bool backoff_after_poll(bool found_any, u64 now);

#endif
