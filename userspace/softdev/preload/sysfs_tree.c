// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/preload/sysfs_tree.h"

#include "userspace/lib/softdev/devices.h"
#include "userspace/softdev/preload/sysfs_counters.h"
#include "userspace/softdev/verbs/infiniband.h"
#include "userspace/softdev/verbs/verbs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PORT "ports/1/"
#define UVERBS_ABI_VERSION "6"

struct sysfs_writer {
	int root;
	int error;	    /* the first errno value */
	char directory[64]; /* ends in a slash; names are relative to it */
};

struct port_view {
	struct softdev_port port;
	bool is_up;
};

/* What the files show. */
static struct port_view shown[SOFT_MAX_DEVICES];

static const struct {
	const char *name, *text, *on_infiniband;
} constants[] = {
	{ "node_type", "1: CA", NULL },
	{ "fw_ver", TUSSAH_VERSION, NULL },
	{ "device/numa_node", "-1", NULL },
	{ PORT "link_layer", "Ethernet", "InfiniBand" },
	{ PORT "rate", "40 Gb/sec (4X QDR)", NULL },
	{ PORT "cap_mask", "0x04010000", "0x00010000" },
	{ PORT "lid_mask_count", "0", NULL },
	{ PORT "sm_lid", "0x0", "0x1" },
	{ PORT "sm_sl", "0", NULL },
	{ PORT "pkeys/0", "0xffff", NULL },
};

static void check_step(struct sysfs_writer *tree, bool succeeded)
{
	if (!succeeded && !tree->error)
		tree->error = errno ?: EIO;
}

static void enter(struct sysfs_writer *tree, const char *prefix, u32 device)
{
	snprintf(tree->directory, sizeof(tree->directory), "%s" SOFT_PREFIX "%u/", prefix, device);
}

/* Returns the path from the root, and makes the directories that lead to it. */
static struct string prepare(const struct sysfs_writer *tree, const char *name)
{
	struct string path = string_format("%s%s", tree->directory, name);

	for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdirat(tree->root, path.text, 0755);
		*slash = '/';
	}
	return path;
}

static int write_file(int directory, const char *name, const char *text)
{
	int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444), error;

	if (fd < 0)
		return -errno;
	error = dprintf(fd, "%s\n", text) < 0 ? -errno : 0;
	return close(fd) && !error ? -errno : error;
}

int sysfs_tree_replace(int directory, const char *name, const char *text)
{
	char partial[32];
	int error;

	snprintf(partial, sizeof(partial), ".%ld", syscall(SYS_gettid));
	error = write_file(directory, partial, text);
	if (!error && renameat(directory, partial, directory, name))
		error = -errno;
	if (error)
		unlinkat(directory, partial, 0);
	return error;
}

/* A text of NULL removes the file. */
static void put(struct sysfs_writer *tree, const char *name, const char *text)
{
	struct string path = prepare(tree, name);

	if (!text)
		unlinkat(tree->root, path.text, 0);
	else if (!tree->error)
		tree->error = -sysfs_tree_replace(tree->root, path.text, text);
}

static void put_link(struct sysfs_writer *tree, const char *name, const char *target)
{
	check_step(tree, !symlinkat(target, tree->root, prepare(tree, name).text));
}

static const char *in_groups_of_four(char *text, const u8 *bytes, u32 count)
{
	char *at = text;

	for (u32 i = 0; i < count; i += 2)
		at += sprintf(at, "%s%02x%02x", i ? ":" : "", bytes[i], bytes[i + 1]);
	return text;
}

static const char *interface_of(const struct softdev_port *port)
{
	return string_or(port->netdev, "lo");
}

/* An empty entry has a GID of zeros. The kernel's files for its attributes cannot be read. */
static void put_gid(struct sysfs_writer *tree, const struct softdev_port *port, u32 index)
{
	u32 address = gid_index_to_address(index);
	bool is_used = soft_port_has_gid(port, address);
	union ibv_gid gid = is_used ? visible_gid(port->gids[address].raw) : (union ibv_gid){ 0 };
	const char *type =
		softdev.is_infiniband || gid_index_is_v1(index) ? "IB/RoCE v1" : "RoCE v2";
	const char *interface = NULL;
	char name[64], text[64];

	snprintf(name, sizeof(name), PORT "gids/%u", index);
	put(tree, name, in_groups_of_four(text, gid.raw, GID_SIZE));
	snprintf(name, sizeof(name), PORT "gid_attrs/types/%u", index);
	put(tree, name, is_used ? type : NULL);
	if (is_used && !softdev.is_infiniband)
		interface = if_indextoname(port->gids[address].ifindex, text) ?: interface_of(port);
	snprintf(name, sizeof(name), PORT "gid_attrs/ndevs/%u", index);
	put(tree, name, interface);
}

static bool shows_gid(const struct softdev_port *old, const struct softdev_port *now, u32 index)
{
	return soft_port_has_gid(old, index) == soft_port_has_gid(now, index) &&
	       !memcmp(old->gids[index].raw, now->gids[index].raw, GID_SIZE);
}

static struct port_view view_of(u32 device)
{
	ENGINE_LOCKED;

	if (!device)
		port_events_catch_up();
	return (struct port_view){ softdev.ports[device], port_events_is_up(device) };
}

static void put_port(struct sysfs_writer *tree, u32 device, bool is_new)
{
	const struct port_view now = view_of(device);

	if (is_new || now.is_up != shown[device].is_up) {
		put(tree, PORT "state", now.is_up ? "4: ACTIVE" : "1: DOWN");
		put(tree, PORT "phys_state", now.is_up ? "5: LinkUp" : "3: Disabled");
	}
	for (u32 i = 0; i < visible_table_length(&now.port); i++)
		if (is_new || !shows_gid(&shown[device].port, &now.port, gid_index_to_address(i)))
			put_gid(tree, &now.port, i);
	shown[device] = now;
}

static void put_device(struct sysfs_writer *tree, u32 device)
{
	const char *name = soft_devices[device].device.name, *interface;
	__be64 guid = soft_guid(device);
	char text[64];

	enter(tree, DEVICE_CLASS "/", device);
	for (u32 i = 0; i < ARRAY_SIZE(constants); i++)
		put(tree, constants[i].name,
		    softdev.is_infiniband && constants[i].on_infiniband ?
			    constants[i].on_infiniband :
			    constants[i].text);
	put(tree, "node_desc", name);
	put(tree, "node_guid", in_groups_of_four(text, (const u8 *)&guid, sizeof(guid)));
	put(tree, "sys_image_guid", text);
	snprintf(text, sizeof(text), "0x%x", softdev.is_infiniband ? infiniband_lid(device) : 0);
	put(tree, PORT "lid", text);
	put_port(tree, device, true);
	/* sysfs_counters.c writes a counter when it is opened. */
	for (u32 i = 0; i < PORT_COUNTERS; i++)
		put(tree, string_format(PORT "counters/%s", sysfs_counter_names[i]).text, "");
	interface = interface_of(&shown[device].port);
	put_link(tree, string_format("device/net/%s", interface).text,
		 string_format(SYSFS_CLASSES "net/%s", interface).text);
	put_link(tree, string_format("device/" VERBS_CLASS "/" UVERBS_PREFIX "%s", name).text,
		 string_format("../../../../" VERBS_CLASS "/" UVERBS_PREFIX "%s", name).text);

	enter(tree, VERBS_CLASS "/" UVERBS_PREFIX, device);
	put(tree, "ibdev", name);
	put(tree, "abi_version", "1");
}

/* Returns whether the kernel has that class. opendir() would reach our wrapper, and be redirected.
 */
static bool link_kernel_entries(struct sysfs_writer *tree, const char *class)
{
	struct string path = string_format(SYSFS_CLASSES "%s", class);
	int fd = (int)syscall(SYS_openat, AT_FDCWD, path.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	snprintf(tree->directory, sizeof(tree->directory), "%s/", class);
	check_step(tree, entries || errno == ENOENT || errno == EACCES);
	if (!entries)
		return false;
	while ((entry = readdir(entries)))
		if (entry->d_name[0] != '.' && !soft_is_device_name(entry->d_name))
			put_link(tree, entry->d_name,
				 string_format("%s/%s", path.text, entry->d_name).text);
	closedir(entries);
	return true;
}

/* uDAPL needs a line for each device that names its interface or address. The host's lines follow.
 */
static void put_dat_conf(struct sysfs_writer *tree)
{
	static const char *const hosts[] = { "/etc/dat.conf", "/etc/rdma/dat.conf" };
	int fd = openat(tree->root, DEVICE_CLASS "/" SOFT_DEVICE "/dat.conf",
			O_WRONLY | O_CREAT | O_CLOEXEC, 0444);
	char line[1024];

	check_step(tree, fd >= 0);
	if (fd < 0)
		return;
	for (u32 i = 0; i < softdev.device_count; i++) {
		const struct softdev_port *port = &shown[i].port;

		check_step(
			tree,
			dprintf(fd,
				SOFT_PREFIX
				"%u u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 \"%s 0\" \"\"\n",
				i,
				i && !*port->netdev ? gid_format(port->gids[0].raw).text :
						      interface_of(port)) >= 0);
	}
	for (u32 i = 0; i < ARRAY_SIZE(hosts); i++) {
		FILE *file = fopen(hosts[i], "re");

		while (file && fgets(line, sizeof(line), file))
			check_step(tree, dprintf(fd, "%s", line) >= 0);
		if (file)
			fclose(file);
	}
	check_step(tree, !close(fd));
}

/* These are only for listing. A node's own path is never redirected to them. */
static void put_nodes(struct sysfs_writer *tree)
{
	snprintf(tree->directory, sizeof(tree->directory), NODE_DIRECTORY "/");
	put_link(tree, "rdma_cm", "/dev/null");
	for (u32 device = 0; device < softdev.device_count; device++)
		put_link(tree, string_format(UVERBS_PREFIX SOFT_PREFIX "%u", device).text,
			 "/dev/null");
}

int sysfs_tree_fill(int root)
{
	struct sysfs_writer tree = { .root = root };

	for (u32 device = 0; device < softdev.device_count; device++)
		put_device(&tree, device);
	put_dat_conf(&tree);
	put_nodes(&tree);
	link_kernel_entries(&tree, DEVICE_CLASS);
	if (!link_kernel_entries(&tree, VERBS_CLASS))
		put(&tree, "abi_version", UVERBS_ABI_VERSION);
	return -tree.error;
}

int sysfs_tree_update(int root)
{
	struct sysfs_writer tree = { .root = root };

	for (u32 device = 0; device < softdev.device_count; device++) {
		enter(&tree, DEVICE_CLASS "/", device);
		put_port(&tree, device, false);
	}
	return -tree.error;
}
