// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/base/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

bool explaining;

/* This avoids `stderr`, because a thread that waits for the engine's lock may hold its lock. */
void log_error(const char *format, ...)
{
	int error = errno;
	va_list arguments;
	char line[512];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "tussah[%d]: %s\n", getpid(), line);
	errno = error;
}

void log_error_once(const char *text)
{
	static const char *_Atomic said;

	if (atomic_exchange(&said, text) != text)
		log_error("%s", text);
}
