/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the user asks of a port, and the steps that this comes to. */
#ifndef TUSSAH_CMD_ROCE_REQUEST_H
#define TUSSAH_CMD_ROCE_REQUEST_H

#include "userspace/lib/roce/change.h"

#define ROCE_MIN_MTU 576
#define ROCE_MAX_MTU 65535

/* A number that is -1 leaves its setting alone. */
struct roce_request {
	char interface[IF_NAMESIZE]; /* of a port, a bond's member or a VLAN; empty for all ports */
	int dscp;
	int priority; /* of the DSCP */
	int pfc;      /* a mask of priorities */
	int mtu, version;
	bool host_dcbx; /* take DCBX from the firmware */
};

#define ROCE_NO_REQUEST \
	((struct roce_request){ .dscp = -1, .priority = -1, .pfc = -1, .mtu = -1, .version = -1 })

struct roce_requests {
	struct roce_request *items;
	size_t count;
};

/* Returns the key of a number that is out of range, or NULL. */
const char *request_invalid_key(const struct roce_request *request);

/* Tells whether the request leaves every setting alone. */
bool request_is_empty(const struct roce_request *request);

/* Adds a request to a list, in which it replaces what earlier ones say of the same settings. */
void requests_add(struct roce_requests *list, const struct roce_request *request);

/* Tells whether a name is the port's device, DEVICE/PORT, or one of its interfaces. */
bool port_is_named(const struct roce_port *port, const char *name);

/* Adds the requests for the ports that a name stands for. Returns false if there is none. */
bool requests_add_named(struct roce_requests *list, const struct roce_request *request,
			const struct roce_host *roce, const char *name);

/* Adds the steps that the requests ask of one port. Returns 0, or -errno after a message. */
int requests_plan(const struct roce_requests *list, const struct roce_port *port,
		  struct roce_change *change);

#endif
