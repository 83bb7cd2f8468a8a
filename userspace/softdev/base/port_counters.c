// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/base/port_counters.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The number is the format's version. The user, the network namespace and the port follow. */
#define COUNTERS_PATH "/dev/shm/tussah-counters-1.%u.%llu.%s%s"
#define COUNTERS_SIZE (PORT_COUNTERS * sizeof(u64))

/* Programs may number their interfaces differently, so a port with one is known by its name. */
static int open_counters(u32 device, int flags)
{
	const char *netdev = softdev.ports[device].netdev, number[] = { (char)('0' + device), 0 };
	struct stat network;
	char path[128];

	if (stat("/proc/self/ns/net", &network))
		return -1;
	snprintf(path, sizeof(path), COUNTERS_PATH, geteuid(), (unsigned long long)network.st_ino,
		 *netdev ? "netdev." : "local.", *netdev ? netdev : number);
	return open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | flags, 0600);
}

/* Any user can take the name. A file that has no memory behind it would raise SIGBUS. */
static int check_counters(int fd)
{
	struct stat file;

	if (fstat(fd, &file))
		return errno;
	if (!S_ISREG(file.st_mode) || file.st_uid != geteuid() || file.st_nlink != 1)
		return EACCES;
	return posix_fallocate(fd, 0, COUNTERS_SIZE);
}

/* Returns NULL, and sets errno, on a failure. */
static _Atomic u64 *map_counters(u32 device, int flags)
{
	int fd = open_counters(device, flags), error = fd < 0 ? errno : check_counters(fd);
	void *mapped = MAP_FAILED;

	if (!error)
		mapped = mmap(NULL, COUNTERS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	error = error ?: errno;
	if (fd >= 0)
		close(fd);
	errno = error;
	return mapped == MAP_FAILED ? NULL : mapped;
}

void port_counters_save(struct worker *worker)
{
	for (u32 device = 0; device < softdev.device_count; device++) {
		u64 *own = worker->port_counts[device];
		_Atomic u64 *shared = own[PORT_PACKETS_SENT] || own[PORT_PACKETS_RECEIVED] ?
					      map_counters(device, 0) :
					      NULL;

		if (!shared)
			continue;
		for (u32 i = 0; i < PORT_COUNTERS; i++) {
			atomic_fetch_add(&shared[i], own[i]);
			own[i] = 0;
		}
		munmap(shared, COUNTERS_SIZE);
	}
}

int port_counters_read(u32 device, enum port_counter counter, u64 *value)
{
	_Atomic u64 *shared = map_counters(device, O_CREAT);

	if (!shared)
		return -errno;
	*value = shared[counter];
	munmap(shared, COUNTERS_SIZE);
	return 0;
}
