/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An InfiniBand port of this host, as a struct mad_transport on libibumad. */
#ifndef TUSSAH_LIB_FABRIC_LOCAL_PORT_H
#define TUSSAH_LIB_FABRIC_LOCAL_PORT_H

#include <infiniband/umad.h>

#include "userspace/lib/fabric/mad_transport.h"

struct local_port {
	char device[UMAD_CA_NAME_LEN];
	int port;
	u64 guid;
	/*
	 * Where all but SMPs go. That is the same port, unless it belongs to a device that exists
	 * only for SMPs, as on ConnectX-8.
	 */
	struct umad_port_name {
		char device[UMAD_CA_NAME_LEN];
		int port;
	} gsi;
	char refusal[192]; /* after -ENODEV, a sentence if there are ports that cannot be used */
};

/*
 * Finds the port with this GUID. For GUID 0 it finds the first InfiniBand port that has a link, or
 * else the first one. It passes over Omni-Path, ports that may not send SMPs, and unless the GUID
 * names one, adapters that manage NVLink. Returns 0 or -ENODEV.
 */
int local_port_choose(u64 guid, struct local_port *choice);

/*
 * With `as_sm`, the port sets IsSM and receives requests. Returns 0, -EACCES if the port cannot be
 * opened, or -EBUSY if it refuses our agents, as when another SM has it.
 */
int local_port_open(const struct local_port *choice, bool as_sm, struct mad_transport **transport);
void local_port_close(struct mad_transport *transport);

#endif
