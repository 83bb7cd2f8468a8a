/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * This host's RDMA hardware and software, as sysfs and /proc describe it. Reading it needs no root
 * and changes nothing. Start with a zeroed struct host_info, read the parts that you need, and
 * call host_free().
 *
 * No string is NULL. A string that is unknown is empty, and a number that is unknown is -1.
 */
#ifndef TUSSAH_LIB_HOST_HOST_H
#define TUSSAH_LIB_HOST_HOST_H

#include <sys/types.h>

#include "userspace/lib/host/models.h"
#include "userspace/lib/host/modules.h"
#include "userspace/lib/host/sysfs.h"
#include "userspace/lib/report/fields.h"
#include "userspace/lib/softdev/settings.h"
#include "userspace/lib/util/memory.h"

enum host_driver_state {
	HOST_DRIVER_RUNNING, /* the adapter has an RDMA device */
	HOST_DRIVER_BONDED,  /* it is in a bond, and uses the device of the card's other function */
	HOST_DRIVER_GUEST,   /* the adapter is reserved for a virtual machine */
	HOST_DRIVER_UNSUPPORTED, /* we know no driver for this model */
	HOST_DRIVER_IDLE,	 /* the module is loaded, but has registered no RDMA device */
	HOST_DRIVER_UNLOADED,
	HOST_DRIVER_MISSING, /* the kernel does not have the module */
	HOST_DRIVER_UNKNOWN, /* the kernel's modules are not in /lib/modules */
};

extern const char *const host_driver_state_names[HOST_DRIVER_UNKNOWN + 1];

/* Virtual functions and PCI-X cards have no PCIe link, so their `width` is unknown. */
struct host_pcie {
	int64_t width, max_width;
	int64_t speed_mts, max_speed_mts; /* megatransfers a second on each lane */
};

/* An RDMA adapter on a bus, with or without a driver. */
struct host_adapter {
	char *address, *id; /* such as "0000:03:00.0" and "15b3:1017" */
	struct adapter_model model;
	bool rdma_optional; /* it is an Ethernet NIC, which many hosts use without RDMA */
	enum host_driver_state driver_state;
	bool provider_installed;
	char *device, *firmware; /* empty unless the driver is running */
	char *bond_device;	 /* the device that it uses, if it is HOST_DRIVER_BONDED */
	struct host_pcie pcie;
	int64_t numa_node;
	char **port_types; /* "ib", "eth" or "auto" for each port, under mlx4 only */
	size_t port_type_count;
};

/* `mode` is "datagram" or "connected", and is empty if the interface is not IPoIB. */
struct host_ipoib {
	char *mode, *pkey;
	bool has_connected_mode;
};

struct host_interface {
	char *name;
	bool up;
	int64_t mtu;
	struct host_ipoib ipoib;
};

struct host_bond_member {
	char *name;
	bool up;
	int64_t rate_mbps;
};

/* The bond that an Ethernet port's interface is, or belongs to. Without one, `name` is empty. */
struct host_bond {
	char *name;
	struct host_bond_member *members;
	size_t member_count;
};

struct host_port {
	int number;
	char *state, *physical_state, *link_layer; /* the kernel's words, such as "ACTIVE" */
	int64_t rate_mbps;
	char *width, *speed; /* such as "4X" and "EDR" */
	int64_t lid, sm_lid;
	struct host_interface *interfaces;
	size_t interface_count;
	struct host_bond bond;
	bool omni_path; /* its `link_layer` reads "InfiniBand" all the same */
};

/* One of the kernel's RDMA devices. `address` is that of its adapter, if it has one. */
struct host_device {
	char *name, *address, *guid, *description, *firmware;
	struct host_port *ports;
	size_t port_count;
	bool smi; /* it only manages the planes of another device's port, and has no verbs */
	bool virtual_function; /* of an adapter that this host has too */
};

/* An upper-layer protocol. One that runs in user space has no module. */
struct host_ulp {
	const char *name, *module;
	const char *state; /* "loaded", "unloaded", "installed", "missing" or "unknown" */
	const char *unit;  /* what `count` counts, such as "session" */
	int64_t count;
};

/* A limit on locked memory, which limits how much memory a process can register. */
struct host_memlock {
	const char *owner;  /* "shell" for this process, or the batch system's daemon */
	const char *source; /* "process", or "unit" if systemd was asked */
	int64_t bytes;	    /* -1 means unlimited */
};

struct host_info {
	struct host_adapter *adapters;
	struct host_device *devices;
	struct host_ulp *ulps;
	struct host_memlock *memlocks;
	size_t adapter_count, device_count, ulp_count, memlock_count;
};

void host_read_adapters(struct host_info *host);
/* The software device is not among these, even under `tussah run`. */
void host_read_devices(struct host_info *host);
/* Under `tussah run`, these include the software devices. */
void host_read_all_devices(struct host_info *host);
void host_read_ulps(struct host_info *host);
void host_read_memlocks(struct host_info *host);
void host_free(struct host_info *host);

/* The JSON forms, as `tussah status --json` prints them. */
extern const struct field host_adapter_fields[], host_device_fields[], host_ulp_fields[],
	host_memlock_fields[];

/* Returns NULL if there is no such device. */
const struct host_device *host_find_device(const struct host_info *host, const char *name);

/* `dir` is a device's directory in sysfs. */
bool host_device_dir_is_smi(const char *dir);

bool host_device_has_infiniband(const struct host_device *device);

static inline bool host_port_is_infiniband(const struct host_port *port)
{
	return !strcmp(port->link_layer, "InfiniBand");
}

static inline bool host_port_is_active(const struct host_port *port)
{
	return !strcmp(port->state, "ACTIVE");
}

/* Returns the port's directory in sysfs. */
struct string host_port_dir(const struct host_device *device, const struct host_port *port);

/* Returns "unlimited", or a size such as "64 KiB". */
struct string host_memlock_size(const struct host_memlock *limit);

/* Returns what systemd says of slurmd's limit, or "". host_read_memlocks() reads that. */
struct string host_query_batch_unit(void);

/* Returns the release of the running kernel, as `uname -r` does. */
struct string host_kernel_release(void);

/* Returns the lowest ID of a process that had this name at the first call, or -ESRCH. */
pid_t host_find_process(const char *name);

#endif
