/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What `tussah status` reports. To add a section, give it members here, a row in the JSON table of
 * status.c, and a function that reads it and one that prints it.
 */
#ifndef TUSSAH_CMD_STATUS_STATUS_H
#define TUSSAH_CMD_STATUS_STATUS_H

#include <netinet/in.h>
#include <stdio.h>

#include "userspace/lib/host/host.h"
#include "userspace/lib/softdev/report.h"

struct status_installed {
	char version[32];
	char *kernel;
	char **packages;
	size_t package_count;
};

struct status_sm {
	const char *name;
	pid_t pid;
};

/* A QP of the software device. The last three members are unknown unless it is connected. */
struct status_qp {
	u32 qpn;
	char device[16], type[16], state[16];
	char peer_gid[INET6_ADDRSTRLEN];
	int peer_qpn;
	char link[8];
};

/* A process that has the software device open. The members after `answers` come from its reply. */
struct status_process {
	pid_t pid;
	uid_t uid;
	char *program;
	bool answers;
	struct soft_counters counters;
	struct status_qp *qps;
	u16 *listening; /* rdma_cm ports */
	size_t qp_count, listening_count;
	char netdev[SOFT_NETDEVS_SIZE];
};

struct status_endpoint {
	char address[INET6_ADDRSTRLEN];
	int port;
};

struct status_sdp_socket {
	unsigned int state; /* the kernel's number for the equivalent TCP state */
	struct status_endpoint local, peer;
	int64_t uid, unread_bytes, unsent_bytes;
};

struct status_report {
	struct status_installed installed;
	struct host_info host;
	struct status_sm *sms;
	struct status_process *processes;
	struct status_sdp_socket *sdp_sockets;
	size_t sm_count, process_count, sdp_socket_count;
	bool has_sdp; /* the SDP module is loaded */
};

/* Prints the heading of any section but the first, and "none" if the section has no items. */
static inline void status_print_heading(const char *title, size_t count)
{
	printf("\n%s\n%s", title, count ? "" : "  none\n");
}

void status_read_installed(struct status_installed *installed);
void status_read_host(struct status_report *report);
void status_print_host(const struct status_report *report);

/* Call this before status_process_fields is used. */
void status_describe_counters(void);
void status_read_processes(struct status_report *report);
void status_print_processes(const struct status_report *report);

void status_read_sdp(struct status_report *report);
void status_print_sdp(const struct status_report *report);

extern const struct field status_installed_fields[], status_sm_fields[], status_process_fields[],
	status_sdp_socket_fields[];

#endif
