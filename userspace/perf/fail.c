// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/perf/fail.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool (*fail_hook)(const char *message);

void fail(const char *format, ...)
{
	/* Never released: of two threads that fail, only the first speaks. */
	static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&first);
	if (!fail_hook || fail_hook(message))
		note("%s", message);
	_exit(EXIT_FAILURE);
}
