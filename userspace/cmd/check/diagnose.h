/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Judges what host.h and subnet.h have read, and adds findings. Nothing here opens a device. */
#ifndef TUSSAH_CMD_CHECK_DIAGNOSE_H
#define TUSSAH_CMD_CHECK_DIAGNOSE_H

#include "userspace/lib/host/subnet.h"
#include "userspace/lib/host/diagnose.h"

/* Adds the findings "link", "bond" and "sm", and those of diagnose_ipoib() for each interface. */
void diagnose_port(const struct finding_subject *subject, const struct host_port *port,
		   const struct subnet_view *subnet);

/* Adds "ipoib", "pkey", "broadcast" and "mtu" for the port's interface with this index. */
void diagnose_ipoib(const struct finding_subject *subject, const struct host_port *port,
		    const struct subnet_view *subnet, size_t index);

/* Adds "smi", which is all that is checked of an SMI device. */
void diagnose_smi(struct findings *findings, const struct host_device *device);

/* Adds "numa", if the host has several NUMA nodes and the adapter belongs to one. */
void diagnose_interrupts(struct findings *findings, const struct host_adapter *adapter);

/* Adds "module" for each upper-layer protocol that the kernel lacks. */
void diagnose_ulps(struct findings *findings, const struct host_info *host);

/* Adds "memlock". */
void diagnose_memlock(struct findings *findings, const struct host_memlock *limit);

#endif
