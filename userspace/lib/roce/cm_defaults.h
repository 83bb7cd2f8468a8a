/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The ToS and the RoCE version that rdma_cm uses on a port unless a program chooses its own. They
 * are in configfs (the kernel's cma_configfs.c), in a directory that root must first make.
 */
#ifndef TUSSAH_LIB_ROCE_CM_DEFAULTS_H
#define TUSSAH_LIB_ROCE_CM_DEFAULTS_H

enum cm_default {
	CM_DEFAULT_TOS,
	CM_DEFAULT_VERSION
};

/* Loads rdma_cm and mounts configfs, where they are missing. Returns 0 or -errno. */
int cm_defaults_prepare(void);

/* Returns the value, or -errno. */
int cm_default_read(const char *device, int port, enum cm_default which);
int cm_default_write(const char *device, int port, enum cm_default which, int value);

/* The kernel's words for version 1 or 2, here and in the GID table. */
const char *roce_version_name(int version);
/* Returns -1 for other words. */
int roce_version_from_name(const char *name);

#endif
