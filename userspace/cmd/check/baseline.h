/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a host had when it was good: its active ports, and its adapters' firmware and PCIe links. */
#ifndef TUSSAH_CMD_CHECK_BASELINE_H
#define TUSSAH_CMD_CHECK_BASELINE_H

#include "userspace/cmd/check/links.h"

#define BASELINE_DIR "/etc/tussah"
#define BASELINE_FILE BASELINE_DIR "/baseline.json"
#define BASELINE_MAX_BYTES (1 << 20)

/* A number that was unknown is -1. */
struct baseline_adapter {
	char address[64], device[72], firmware[SYSFS_TEXT_MAX + 1];
	int64_t pcie_width, pcie_speed_mts;
};

struct host_baseline {
	int64_t format;
	char kind[24];
	struct check_links ports;
	struct baseline_adapter *adapters;
	size_t adapter_count;
};

struct host_baseline baseline_of_host(const struct host_info *host,
				      const struct check_links *links);

/* Replaces the file. Returns 0 or -errno. */
int baseline_save(const struct host_baseline *baseline, const char *path);

/* Returns 0, or -errno with text->error set. The caller frees `baseline` in either case. */
int baseline_parse(struct text *text, struct host_baseline *baseline);

/* Adds "baseline": a failure for each loss, or else one that is ok. `device` selects, or is NULL.
 */
void baseline_diagnose(struct findings *findings, const struct host_baseline *baseline,
		       const struct host_info *host, const struct check_links *links,
		       const char *device);

void baseline_free(struct host_baseline *baseline);

#endif
