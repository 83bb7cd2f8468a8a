// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/preload/sysfs_counters.h"

#include "userspace/lib/softdev/devices.h"
#include "userspace/lib/softdev/processes.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/link/common/broker_protocol.h"
#include "userspace/softdev/preload/sysfs_tree.h"
#include "userspace/softdev/verbs/verbs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A program that is stopped does not answer. Its counts are added when it continues. */
#define ANSWER_TIMEOUT_NS 1000000000
#define BYTES_IN_WORD 4

const char *const sysfs_counter_names[PORT_COUNTERS] = {
	[PORT_PACKETS_SENT] = "port_xmit_packets",
	[PORT_BYTES_SENT] = "port_xmit_data",
	[PORT_PACKETS_RECEIVED] = "port_rcv_packets",
	[PORT_BYTES_RECEIVED] = "port_rcv_data",
};

struct counter_round {
	int any_fd; /* every hello must pass a descriptor, which here is not used */
	u64 deadline;
};

static void ask_to_save(int connection, void *context)
{
	const struct counter_round *round = context;
	u64 left = round->deadline - min_u64(round->deadline, clock_ns());

	soft_process_ask(connection, SOFT_HELLO_SAVE_COUNTERS, round->any_fd,
			 (int)(left / 1000000));
}

/*
 * Returns the device whose counters are in that directory, or -1. The directory may be that of
 * another process, such as a shell that has entered it.
 */
static int device_of_directory(int directory)
{
	const size_t random_part = strlen("XXXXXX");
	char link[32], path[PATH_MAX] = "", prefix[] = "/" SCRATCH_TEMPLATE;
	const char *rest;
	struct stat found;
	int device;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", directory);
	prefix[strlen(prefix) - random_part] = '\0';
	if (readlink(link, path, sizeof(path) - 1) < 0 || !(rest = strstr(path, prefix)) ||
	    !(rest = strstr(rest, "/" DEVICE_CLASS "/")) || fstat(directory, &found) ||
	    found.st_uid != geteuid())
		return -1;
	device = soft_device_number(rest + strlen("/" DEVICE_CLASS "/"));
	return device < (int)soft_configure() ? device : -1;
}

/* The first read creates the file that the processes save into. */
static int write_counter(int directory, u32 device, enum port_counter counter)
{
	char text[32];
	u64 value;
	int error = port_counters_read(device, counter, &value);

	if (!error) {
		soft_processes_visit(
			ask_to_save,
			&(struct counter_round){ directory, clock_ns() + ANSWER_TIMEOUT_NS });
		error = port_counters_read(device, counter, &value);
	}
	if (error) {
		log_error("cannot keep the counters of " SOFT_PREFIX "%u in /dev/shm: %s", device,
			  strerror(-error));
		return error;
	}
	if (counter == PORT_BYTES_SENT || counter == PORT_BYTES_RECEIVED)
		value /= BYTES_IN_WORD;
	snprintf(text, sizeof(text), "%" PRIu64, value);
	return sysfs_tree_replace(directory, sysfs_counter_names[counter], text);
}

/* This is not inlined, since its callers may have a small stack. */
RARE static bool refresh(int at, const char *path, int parent_length, enum port_counter counter)
{
	int before = errno, error = 0, cancel_state, directory, device;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	directory =
		openat(at, string_format("%.*s.", parent_length, path).text, O_PATH | O_CLOEXEC);
	device = directory < 0 ? -1 : device_of_directory(directory);
	if (device >= 0)
		error = write_counter(directory, device, counter);
	if (directory >= 0)
		close(directory);
	pthread_setcancelstate(cancel_state, NULL);
	errno = -error ?: before;
	return !error;
}

bool sysfs_counters_refresh(int at, const char *path)
{
	const char *slash = path ? strrchr(path, '/') : NULL, *name = slash ? slash + 1 : path;

	for (u32 i = 0; name && *name == 'p' && i < PORT_COUNTERS; i++)
		if (!strcmp(name, sysfs_counter_names[i]))
			return refresh(at, path, (int)(name - path), i);
	return true;
}
