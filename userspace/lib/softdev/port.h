/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A software device's only port. Its GIDs and its MTU come from the host's network interfaces. */
#ifndef TUSSAH_LIB_SOFTDEV_PORT_H
#define TUSSAH_LIB_SOFTDEV_PORT_H

#include "core/wire/roce.h"
#include "userspace/lib/util/string.h"

#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>

#define SOFT_MAX_DEVICES 8
/* No program has this device, so a packet for it is dropped. */
#define SOFT_NO_DEVICE SOFT_MAX_DEVICES
#define SOFT_PORT_MAX_GIDS 32

struct softdev_port {
	char netdev[IF_NAMESIZE]; /* empty when the device reaches this host only */
	u32 ifindex;
	u32 mtu;
	u32 gid_count; /* no entry from this index on has ever been used */
	struct softdev_gid {
		u8 raw[GID_SIZE];
		u32 ifindex;
		bool is_gone; /* the interface no longer has this address */
	} gids[SOFT_PORT_MAX_GIDS];
};

union ip_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static inline bool ip_address_is_valid(const union ip_address *address)
{
	return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}

extern const u8 gid_loopback[GID_SIZE];

/*
 * Fills in the port of a device that reaches only this host. Device N has the address
 * 127.0.0.(N + 1), and device 0 has the host's other addresses too.
 */
void soft_port_make_local(struct softdev_port *port, u32 device);
/* Fills in the port from an interface. Returns 0 or -errno. */
int soft_port_discover(struct softdev_port *port, const char *netdev);
/*
 * Reads the interface's MTU and addresses again, and returns whether the GID table has changed. An
 * address keeps its index for as long as the interface has it.
 */
bool soft_port_refresh(struct softdev_port *port);
/* The part of soft_port_refresh() that gives `port` the addresses of `now`. */
bool soft_port_merge(struct softdev_port *port, const struct softdev_port *now);
/* Words an error of soft_port_discover() for the user. */
const char *soft_port_strerror(int error);
/* Whether the interface is up. The ioctl uses `socket`, or a new socket if that is -1. */
bool soft_port_is_up(const struct softdev_port *port, int socket);
/* Whether the interface carries Ethernet frames, as loopback does too. */
bool soft_port_is_ethernet(const struct softdev_port *port);

static inline bool soft_port_has_gid(const struct softdev_port *port, u32 index)
{
	return index < port->gid_count && !port->gids[index].is_gone;
}

/* A table that follows an interface has empty entries, since programs read its length only once. */
static inline u32 soft_port_table_length(const struct softdev_port *port)
{
	return *port->netdev ? SOFT_PORT_MAX_GIDS : port->gid_count;
}

/* Returns the GID's index, or -ENOENT. */
int soft_port_find_gid(const struct softdev_port *port, const u8 gid[GID_SIZE]);
/*
 * Returns the index of the best source GID for `gid`: one of the same family, and link-local if
 * `gid` is.
 */
u32 soft_port_pick_source(const struct softdev_port *port, const u8 gid[GID_SIZE]);
bool soft_port_is_local(const struct softdev_port *port, const u8 gid[GID_SIZE]);

/* These convert between a local device and its address. Any other address gives device 0. */
void gid_of_local_device(u8 gid[GID_SIZE], u32 device);
u32 gid_to_local_device(const u8 gid[GID_SIZE]);

bool gid_is_link_local(const u8 gid[GID_SIZE]);
bool gid_is_loopback(const u8 gid[GID_SIZE]);
bool gid_is_wildcard(const u8 gid[GID_SIZE]);
void gid_from_address(u8 gid[GID_SIZE], const union ip_address *address);
socklen_t gid_to_address(const u8 gid[GID_SIZE], u16 port, u32 ifindex, union ip_address *address);

struct string gid_format(const u8 gid[GID_SIZE]);
/* Returns 0, or -EINVAL if the text is not an IPv4 or IPv6 address. */
int gid_parse(u8 gid[GID_SIZE], const char *text);

#endif
