// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/base/checkers.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

/* TSan's runtime defines these. Despite their names, the last two cover writes too. */
void tsan_start(void) __asm__("__tsan_init") __attribute__((weak));
void AnnotateIgnoreReadsBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreReadsEnd(const char *file, int line) __attribute__((weak));

#if defined(__SANITIZE_THREAD__)
#define IS_INSTRUMENTED true
#elif defined(__has_feature)
#define IS_INSTRUMENTED __has_feature(thread_sanitizer)
#else
#define IS_INSTRUMENTED false
#endif

bool under_valgrind, under_tsan;

__attribute__((constructor(101))) static void find_checkers(void)
{
	under_valgrind = strstr(getenv("LD_PRELOAD") ?: "", "/vgpreload_");
	under_tsan = !IS_INSTRUMENTED && tsan_start && AnnotateIgnoreReadsBegin;
}

void checkers_begin_device_work(void)
{
	if (under_tsan)
		AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
}

void checkers_end_device_work(void)
{
	if (under_tsan)
		AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
}

/* The kernel copies the bytes onto themselves, so that we need none of valgrind's headers. */
__attribute__((cold, noinline)) void checkers_define(void *bytes, size_t length)
{
	struct iovec all = { bytes, length };

	process_vm_readv(getpid(), &all, 1, &all, 1, 0);
}
