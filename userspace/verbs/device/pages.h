/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The program's memory, as the process's mappings show it. */
#ifndef TUSSAH_VERBS_DEVICE_PAGES_H
#define TUSSAH_VERBS_DEVICE_PAGES_H

#include "core/platform.h"

/* Whether all of it is mapped, and writable if asked. It touches no page. */
bool pages_are_mapped(const void *address, size_t length, bool writable);

#endif
