/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The RoCE settings of this host's ports. roce_read() asks the kernel and changes no setting.
 * roce_judge() looks only at the structs, so it also works on ones that were read from JSON.
 *
 * A text that is unknown is empty, and a number that is unknown is -1.
 */
#ifndef TUSSAH_LIB_ROCE_ROCE_H
#define TUSSAH_LIB_ROCE_ROCE_H

#include <net/if.h>
#include <netinet/in.h>

#include "userspace/lib/host/findings.h"
#include "userspace/lib/host/host.h"

#define ROCE_PRIORITIES 8
#define ROCE_DSCPS 64
#define ROCE_DEVICE_NAME_SIZE 64
#define SYSFS_NET "/sys/class/net"

/* The ToS byte holds the DSCP above two bits for ECN. ECT(0) lets a switch mark the packet. */
#define ROCE_TOS_DSCP_SHIFT 2
#define ROCE_TOS_ECN_MASK 3
#define ROCE_TOS_ECT0 2

struct roce_gid {
	int index;
	char gid[40];			/* as sysfs has it */
	char address[INET6_ADDRSTRLEN]; /* the IPv4 or IPv6 address that it stands for */
	int version;
	char interface[IF_NAMESIZE];
};

enum roce_counter_kind {
	ROCE_PAUSE,
	ROCE_DISCARD,
	ROCE_CONGESTION
};

extern const char *const roce_counter_kind_names[ROCE_CONGESTION + 1];

struct roce_counter {
	char name[64]; /* the driver's */
	enum roce_counter_kind kind;
	int64_t value;
};

/* Who decides the DCB settings. */
enum roce_dcbx {
	ROCE_DCBX_UNKNOWN,
	ROCE_DCBX_NO_DCB,
	ROCE_DCBX_HOST,
	ROCE_DCBX_FIRMWARE
};
/* Which field of a packet gives its priority: the VLAN tag's PCP, or the IP header's DSCP. */
enum roce_trust {
	ROCE_TRUST_UNKNOWN,
	ROCE_TRUST_PCP,
	ROCE_TRUST_DSCP
};

extern const char *const roce_trust_names[ROCE_TRUST_DSCP + 1];

struct roce_dscp {
	u8 dscp, priority;
};

/*
 * An interface that has a cable, and so the DCB settings: the port's own, each member of its bond,
 * or the physical function of a virtual function.
 */
struct roce_link {
	char name[IF_NAMESIZE];
	bool up;
	int mtu;
	enum roce_dcbx dcbx;
	enum roce_trust trust;
	struct roce_dscp *dscps; /* in ascending order */
	size_t dscp_count;
	bool has_pfc; /* the driver reports PFC, whether it is on or off */
	u8 *pfc;      /* the priorities that have it on */
	size_t pfc_count;
	int rx_pause, tx_pause; /* global pause: 0 or 1 */
	struct roce_counter *counters;
	size_t counter_count;
};

struct roce_vlan {
	char name[IF_NAMESIZE];
	int id, mtu;
	int cm_priority; /* the PCP that its egress map gives to rdma_cm's ToS */
};

struct roce_port {
	char device[ROCE_DEVICE_NAME_SIZE];
	int number;
	bool active, virtual_function;
	char interface[IF_NAMESIZE]; /* the bond, if the port is in one */
	char bond_mode[32];
	int interface_mtu;
	int active_mtu; /* only verbs can tell, so roce_read() leaves it unknown */
	struct roce_gid *gids;
	size_t gid_count;
	int gid_index;		/* the one to use */
	int cm_tos, cm_version; /* rdma_cm's defaults, which only root can read */
	/* How mlx5 sends congestion notification packets. Only root can read these. */
	int cnp_dscp, cnp_priority;
	struct roce_link *links;
	struct roce_vlan *vlans;
	struct roce_counter *counters;
	size_t link_count, vlan_count, counter_count;
};

struct roce_host {
	bool lldpad; /* it is running */
	struct roce_port *ports;
	size_t port_count;
};

extern const struct field roce_host_fields[], roce_port_fields[];

/* Reads each RoCE port of `host`, on which host_read_devices() has run. */
void roce_read(struct roce_host *roce, const struct host_info *host);
/* Adds the counters, which cost a driver several commands to its firmware. */
void roce_read_counters(struct roce_port *port);
void roce_free(struct roce_host *roce);

/* Returns NULL if that port is not RoCE. */
const struct roce_port *roce_find_port(const struct roce_host *roce, const char *device,
				       int number);

/* Tells whether an interface is the port's own, or one of its links or VLANs. */
bool roce_port_has_interface(const struct roce_port *port, const char *name);
const struct roce_vlan *roce_find_vlan(const struct roce_port *port, const char *name);

/* Reads the entries that are in use from a port's directory in sysfs. Free the result. */
struct roce_gid *roce_read_gids(const char *port_dir, size_t *count);

/*
 * Returns the entry to use, or NULL. An address that is not link-local counts most, then RoCE v2,
 * then IPv4. Among equals the first wins.
 */
const struct roce_gid *roce_choose_gid(const struct roce_gid *gids, size_t count);

/* Returns the priorities that have PFC, as a mask. */
u8 roce_link_pfc(const struct roce_link *link);
/* Returns the priority that the link's table gives to a DSCP, or -1. */
int roce_link_priority(const struct roce_link *link, int dscp);

/* Gives "3,4" for a mask of priorities, or "none". */
struct string roce_format_priorities(u8 mask);
/* Gives a table, which has a mask of priorities for each DSCP, as "0-7:0 8-15:1 26:3". */
struct string roce_format_dscps(const u8 priorities[ROCE_DSCPS]);
struct string roce_link_format_dscps(const struct roce_link *link);

/*
 * Adds a finding of the check "roce" for each pair of settings that disagree, and one with the
 * status FINDING_SKIP if an unknown setting prevents a verdict. Returns how many it has added.
 */
size_t roce_judge(const struct roce_port *port, struct findings *findings);

#endif
