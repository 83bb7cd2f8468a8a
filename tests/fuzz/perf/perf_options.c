// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A command line, with one argument on each line: sizes, times, lists and networks. */
#include <getopt.h>
#include <setjmp.h>

#include "tests/fuzz/offline.h"
#include "userspace/perf/clients.h"
#include "userspace/perf/fail.h"
#include "userspace/perf/options.h"

#define MAX_ARGUMENTS 16

static jmp_buf refused;
static bool is_parsing;

/* A refusal leaves the copy of a list and an array behind. Over a long run, they would add up. */
static void *held_copy, *held_array;

char *__real_memory_strdup(const char *text);
void *__real_memory_grow_by_one(void *array, size_t count, size_t size);
void __real_free(void *memory);
_Noreturn void __real_exit(int status);

char *__wrap_memory_strdup(const char *text)
{
	return held_copy = __real_memory_strdup(text);
}

void *__wrap_memory_grow_by_one(void *array, size_t count, size_t size)
{
	return held_array = __real_memory_grow_by_one(array, count, size);
}

void __wrap_free(void *memory)
{
	if (memory == held_copy)
		held_copy = NULL;
	if (memory == held_array)
		held_array = NULL;
	__real_free(memory);
}

/* A refusal ends the program. The linker sends exit(), libFuzzer's too, and fail() here. */
_Noreturn void __wrap_exit(int status)
{
	if (!is_parsing)
		__real_exit(status);
	longjmp(refused, 1);
}

_Noreturn void __wrap_fail(const char *format, ...)
{
	(void)format;
	longjmp(refused, 1);
}

static void parse(struct options *options, int argc, char **argv)
{
	options_parse(options, argc, argv);
	if (options->sizes.count > RUN_MAX_ROWS)
		abort();
	free(clients_parse(options->from).networks);
	if (options->ssh)
		free(split_command(options->ssh, 0, &(size_t){ 0 }));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	static struct options options;
	char *text = strndup((const char *)bytes, length), *rest = text;
	char *argv[MAX_ARGUMENTS + 1] = { 0 };
	int argc = 1;

	while (rest && argc < MAX_ARGUMENTS)
		argv[argc++] = strsep(&rest, "\n");
	optind = 0;
	is_parsing = true;
	if (!setjmp(refused))
		parse(&options, argc, argv);
	is_parsing = false;
	__wrap_free(held_copy);
	__wrap_free(held_array);
	free(options.operands);
	free(text);
	return 0;
}
