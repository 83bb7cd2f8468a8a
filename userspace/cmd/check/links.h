/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The host's ports as an admin counts them: one for each cable. Each member of a bond is one. SMI
 * devices and this host's own virtual functions share another port's cable, and are left out.
 */
#ifndef TUSSAH_CMD_CHECK_LINKS_H
#define TUSSAH_CMD_CHECK_LINKS_H

#include "userspace/lib/host/findings.h"
#include "userspace/lib/host/host.h"

struct check_link {
	/* ADDRESS/PORT, which survives a device's renaming; or else the same as `name` */
	char id[96];
	char name[96]; /* DEVICE/PORT, or a bond member's interface */
	char device[72], link_layer[24];
	int64_t rate_mbps;
	bool active;
	bool lost; /* it is down, has been up since its driver loaded, and was not turned off */
};

/* The caller frees `items`. */
struct check_links {
	struct check_link *items;
	size_t count, active_count;
};

/* Lists the links of one device or, if `device` is NULL, of all. */
struct check_links links_of_host(const struct host_info *host, const char *device);

/* Returns NULL if there is no such link. */
struct check_link *links_find(const struct check_links *links, const char *id);

/* Adds "ports" if some links are not active. It is for a host with no expectations. */
void links_diagnose(struct findings *findings, const struct check_links *links);

#endif
