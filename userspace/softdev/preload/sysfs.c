// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/preload/sysfs.h"

#include "userspace/lib/softdev/settings.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/softdev.h"
#include "userspace/softdev/cm/ucma.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/verbs/verbs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CLASS "/sys/class/infiniband"
#define PORT SOFT_DEVICE "/ports/1/"
#define UVERBS_PATH "/dev/infiniband/" SOFT_UVERBS
/* Our connection to the broker avoids the low descriptors, which shell scripts use. */
#define MIN_BROKER_FD 200

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char directory[PATH_MAX];
static int broker_fd = -1;
static ino_t broker_fd_inode;
static int fill_error; /* the first errno value from writing the files */
static bool shown_up;  /* the port state that the files show */

static const struct {
	const char *name, *text;
} constants[] = {
	{ SOFT_DEVICE "/node_type", "1: CA" },
	{ SOFT_DEVICE "/node_desc", SOFT_DEVICE },
	{ SOFT_DEVICE "/fw_ver", TUSSAH_VERSION },
	{ SOFT_DEVICE "/device/numa_node", "-1" },
	{ PORT "link_layer", "Ethernet" },
	{ PORT "rate", "40 Gb/sec (4X QDR)" },
	{ PORT "cap_mask", "0x04010000" },
	{ PORT "lid", "0x0" },
	{ PORT "lid_mask_count", "0" },
	{ PORT "sm_lid", "0x0" },
	{ PORT "sm_sl", "0" },
	{ PORT "pkeys/0", "0xffff" },
};

static const char *after(const char *path, const char *prefix)
{
	size_t length = strlen(prefix);

	if (strncmp(path, prefix, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length + strspn(path + length, "/");
}

bool sysfs_is_ours(const char *path)
{
	const char *rest = path ? after(path, CLASS) : NULL;

	if (rest)
		return !*rest || after(rest, SOFT_DEVICE);
	return path && (!strcmp(path, UVERBS_PATH) || !strcmp(path, UCMA_PATH));
}

static void check_step(bool succeeded)
{
	if (!succeeded && !fill_error)
		fill_error = errno ?: EIO;
}

static void make_parents(int root, const char *name)
{
	for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
		mkdirat(root, string_format("%.*s", (int)(slash - name), name).text, 0755);
}

static void put(int root, const char *text, const char *name)
{
	int fd;

	make_parents(root, name);
	fd = openat(root, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	check_step(fd >= 0);
	if (fd < 0)
		return;
	check_step(dprintf(fd, "%s\n", text) >= 0);
	check_step(!close(fd));
}

static void put_link(int root, const char *from_directory, const char *to_directory,
		     const char *name)
{
	struct string from = string_format("./%s/%s", from_directory, name);

	make_parents(root, from.text);
	check_step(!symlinkat(string_format("%s/%s", to_directory, name).text, root, from.text));
}

static const char *in_groups_of_four(char *text, const u8 *bytes, u32 count)
{
	char *at = text;

	for (u32 i = 0; i < count; i += 2)
		at += sprintf(at, "%s%02x%02x", i ? ":" : "", bytes[i], bytes[i + 1]);
	return text;
}

/* opendir() would reach our own wrapper, and be redirected. */
static void link_kernel_devices(int root)
{
	int fd = (int)syscall(SYS_openat, AT_FDCWD, CLASS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *devices = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	check_step(devices || errno == ENOENT || errno == EACCES);
	if (!devices)
		return;
	while ((entry = readdir(devices)))
		if (entry->d_name[0] != '.' && strcmp(entry->d_name, SOFT_DEVICE) != 0)
			put_link(root, ".", CLASS, entry->d_name);
	closedir(devices);
}

/* uDAPL needs a line that names the interface. The host's own lines follow it. */
static void put_dat_conf(int root, const char *interface)
{
	static const char *const hosts[] = { "/etc/dat.conf", "/etc/rdma/dat.conf" };
	int fd = openat(root, SOFT_DEVICE "/dat.conf", O_WRONLY | O_CREAT | O_CLOEXEC, 0444);
	char line[1024];

	check_step(fd >= 0);
	if (fd < 0)
		return;
	check_step(dprintf(fd,
			   SOFT_DEVICE
			   " u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 \"%s 0\" \"\"\n",
			   interface) >= 0);
	for (u32 i = 0; i < ARRAY_SIZE(hosts); i++) {
		FILE *file = fopen(hosts[i], "re");

		while (file && fgets(line, sizeof(line), file))
			check_step(dprintf(fd, "%s", line) >= 0);
		if (file)
			fclose(file);
	}
	check_step(!close(fd));
}

/* A reader gets the old file or the new one, and never half of either. */
static void replace(int root, const char *text, const char *name)
{
	char partial[32];

	snprintf(partial, sizeof(partial), ".%ld", syscall(SYS_gettid));
	put(root, text, partial);
	if (!fill_error)
		check_step(!renameat(root, partial, root, name));
	unlinkat(root, partial, 0);
}

static void put_state(int root, bool up)
{
	replace(root, up ? "4: ACTIVE" : "1: DOWN", PORT "state");
	replace(root, up ? "5: LinkUp" : "3: Disabled", PORT "phys_state");
	shown_up = up;
}

static void fill(int root)
{
	const struct softdev_port *port = &softdev.ports[0];
	const char *interface = *port->netdev ? port->netdev : "lo";
	__be64 guid = soft_guid(0);
	char text[64];

	for (u32 i = 0; i < ARRAY_SIZE(constants); i++)
		put(root, constants[i].text, constants[i].name);
	in_groups_of_four(text, (const u8 *)&guid, sizeof(guid));
	put(root, text, SOFT_DEVICE "/node_guid");
	put(root, text, SOFT_DEVICE "/sys_image_guid");
	put_state(root, soft_port_is_up(port, -1));
	for (u32 i = 0; i < port->gid_count; i++) {
		put(root, in_groups_of_four(text, port->gids[i].raw, GID_SIZE),
		    string_format(PORT "gids/%u", i).text);
		put(root, "RoCE v2", string_format(PORT "gid_attrs/types/%u", i).text);
		put(root, if_indextoname(port->gids[i].ifindex, text) ?: interface,
		    string_format(PORT "gid_attrs/ndevs/%u", i).text);
	}
	put_link(root, SOFT_DEVICE "/device/net", "/sys/class/net", interface);
	put_dat_conf(root, interface);
	link_kernel_devices(root);
}

/* The broker removes the directory when this connection closes, as it does at exit or exec. */
static bool register_with_broker(const char *place)
{
	struct broker_message message = { .request = BROKER_SCRATCH };
	int parent = open(place, O_PATH | O_CLOEXEC), moved;
	struct stat found;

	check_step(parent >= 0);
	if (parent < 0)
		return false;
	memcpy(message.directory, directory + strlen(place) + 1, sizeof(message.directory));
	broker_fd = broker_call_standalone(&message, parent);
	close(parent);
	if (broker_fd < 0) {
		fill_error = -broker_fd;
		return false;
	}
	moved = fcntl(broker_fd, F_DUPFD_CLOEXEC, MIN_BROKER_FD);
	if (moved >= 0) {
		close(broker_fd);
		broker_fd = moved;
	}
	broker_fd_inode = fstat(broker_fd, &found) ? 0 : found.st_ino;
	return true;
}

/* The program may have closed the descriptor, and its number may now belong to another file. */
static bool has_broker_fd(void)
{
	struct stat found;

	return !fstat(broker_fd, &found) && found.st_ino == broker_fd_inode;
}

static bool make_directory_in(const char *place)
{
	int root;

	fill_error = 0;
	if (has_broker_fd())
		close(broker_fd);
	broker_fd = -1;
	snprintf(directory, sizeof(directory), "%s/" SCRATCH_TEMPLATE, place);
	check_step(mkdtemp(directory));
	if (fill_error)
		return false;
	if (!register_with_broker(place)) {
		rmdir(directory);
		return false;
	}
	root = open(directory, O_PATH | O_CLOEXEC);
	check_step(root >= 0);
	if (root >= 0) {
		fill(root);
		close(root);
	}
	return !fill_error;
}

/* A directory that could not be written in full is never shown to the program. */
static bool make_directory(void)
{
	static const char *const places[] = { "/dev/shm", "/tmp", "/var/tmp" };
	static int last_reported;

	for (u32 i = 0; i < ARRAY_SIZE(places) && (!i || fill_error != ETIMEDOUT); i++)
		if (make_directory_in(places[i]))
			return true;
	if (has_broker_fd())
		close(broker_fd);
	broker_fd = -1;
	*directory = '\0';
	if (fill_error != last_reported)
		log_error("cannot write the files of " CLASS "/" SOFT_DEVICE
			  " in /dev/shm, /tmp or /var/tmp: %s",
			  strerror(fill_error));
	last_reported = fill_error;
	return false;
}

/*
 * If the program has closed our connection, the directory is gone, and another user may have taken
 * its name.
 */
static bool directory_is_ours(void)
{
	struct stat found;

	return !lstat(directory, &found) && S_ISDIR(found.st_mode) && found.st_uid == geteuid();
}

/* Updates the port's state files. Returns false if they are out of date and cannot be written. */
static bool is_up_to_date(void)
{
	int root = softdev.has_netdev ? open(directory, O_PATH | O_CLOEXEC) : -1;
	bool up = root < 0 ? shown_up : soft_port_is_up(&softdev.ports[0], -1);

	fill_error = 0;
	if (up != shown_up)
		put_state(root, up);
	if (root >= 0)
		close(root);
	return !fill_error;
}

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
	pthread_mutex_unlock(&lock);
}

static void guard_forks(void)
{
	pthread_atfork(take_lock, release_lock, release_lock);
}

const char *sysfs_redirect(const char *path, char buffer[PATH_MAX])
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *rest = after(path, CLASS);
	int error = errno, cancel_state;

	if (!soft_configure())
		return path;
	if (!rest)
		return "/dev/null";
	pthread_once(&once, guard_forks);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	take_lock();
	if (((directory_is_ours() && is_up_to_date()) || make_directory()) &&
	    snprintf(buffer, PATH_MAX, "%s/%s", directory, rest) < PATH_MAX)
		path = buffer;
	release_lock();
	pthread_setcancelstate(cancel_state, NULL);
	errno = error;
	return path;
}

void sysfs_keep_across_exec(void)
{
	take_lock();
	if (has_broker_fd())
		fcntl(broker_fd, F_SETFD, 0);
	release_lock();
}
