/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The block devices that an attachment brings. */
#ifndef TUSSAH_CLI_STORAGE_DISKS_H
#define TUSSAH_CLI_STORAGE_DISKS_H

#include "userspace/cli/report.h"

/* Fails if the device or a partition of it is mounted, or held by LVM, RAID or the like. */
int disk_check_unused(const char *path);

/* Adds /dev/sdX for each disk of a SCSI host. False while the kernel is still probing one. */
bool disks_of_scsi_host(int64_t host, json_object *disks);

/* Looks for new LUNs, and waits until there is at least one and each has its device. */
int disks_scan_scsi_host(int64_t host);

#endif
