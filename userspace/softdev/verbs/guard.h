/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Guarded copies to and from registered memory, which survive a fault.
 *
 * An adapter pins registered memory, so a program may unmap it and come to no harm. We pin nothing.
 * stale.h learns of most unmappings in time; for the rest, a handler for SIGSEGV and SIGBUS makes
 * the copy return false. Any other such signal goes to the program's own handler.
 */
#ifndef TUSSAH_SOFTDEV_VERBS_GUARD_H
#define TUSSAH_SOFTDEV_VERBS_GUARD_H

#include "core/wire/packet.h"

#include <signal.h>

/* Installs the signal handlers, under the engine's lock. The last close restores the program's. */
void guard_install(void);

/* Any thread may call these. guard_pause() waits for the current copies, and makes later ones fail.
 */
void guard_pause(void);
void guard_resume(void);

/* While the guard handles a signal, the program's sigaction() only sets the handler behind ours. */
bool guard_has_signal(int number);
int guard_set_programs_action(int number, const struct sigaction *action, struct sigaction *before);

/*
 * These return false if the registered memory faults, during a pause, and if *barred is set. They
 * read that flag within the copy, so a flag that is set during a pause stops every later copy.
 * `length` is at least 1.
 */
bool guard_read(u8 *to, const u8 *registered, u32 length, const _Atomic bool *barred);
/* This also continues a CRC-32 over the bytes, unless it fails. */
bool guard_read_with_crc(u8 *to, const u8 *registered, u32 length, u32 *crc,
			 const _Atomic bool *barred);
bool guard_write(u8 *registered, const u8 *from, u32 length, const _Atomic bool *barred);
bool guard_atomic(u64 *registered, const struct packet *request, u64 *original,
		  const _Atomic bool *barred);

#endif
