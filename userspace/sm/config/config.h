/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The SM's configuration: a file in the format of opensm.conf, the files that it names, and the
 * command line, which overrides them.
 */
#ifndef TUSSAH_SM_CONFIG_CONFIG_H
#define TUSSAH_SM_CONFIG_CONFIG_H

#include <stdio.h>

#include "userspace/lib/util/string.h"
#include "userspace/sm/config/qos_policy.h"
#include "userspace/lib/routing/routes.h"

#define CONFIG_MAX_BYTES (64u << 20)
#define ARBITRATION_ENTRIES 64
#define DEFAULT_PATHS 3
#define UNSET UINT64_MAX

enum qos_scope {
	QOS_ANY,
	QOS_ADAPTER,
	QOS_SWITCH_PORT0,
	QOS_SWITCH_EXTERNAL,
	QOS_ROUTER,
	QOS_SCOPES
};

struct byte_list {
	u8 bytes[2 * ARBITRATION_ENTRIES];
	u32 length; /* 0 if unset */
};

struct qos_settings {
	u64 high_limit;					    /* or UNSET */
	struct byte_list arbitration_high, arbitration_low; /* VL and weight, in pairs */
	struct byte_list sl_to_vl;
};

/* The members are named after their keys in opensm.conf. */
struct config {
	u64 guid, sm_priority, sm_key, sa_key, sm_sl, subnet_prefix, lmc;
	u64 m_key, m_key_lease_period, m_key_protection_level;
	u64 sweep_interval, sminfo_polling_timeout, polling_retry_number, perfmgr_sweep_time_s;
	u64 max_wire_smps, max_smps_per_switch, transaction_timeout, transaction_retries;
	u64 max_op_vls, max_rate_enum, subnet_timeout, packet_life_time;
	u64 vl_stall_count, leaf_vl_stall_count, head_of_queue_lifetime,
		leaf_head_of_queue_lifetime;
	u64 local_phy_errors_threshold, overrun_errors_threshold;
	u64 part_enforce; /* enum smp_enforcement */
	bool reassign_lids, ignore_other_sm, sweep_on_trap, force_heavy_sweep, no_clients_rereg;
	bool no_partition_enforcement, allow_both_pkeys, disable_multicast, qos, daemon;
	bool consolidate_ipv6_snm_req, use_original_extended_sa_rates_only;
	char *partition_config_file, *root_guid_file, *log_file, *metrics_file;
	char *cn_guid_file, *pgrp_policy_file;
	bool perfmgr, perfmgr_ignore_cas;
	char *node_name_map_name;
	struct qos_settings qos_by_scope[QOS_SCOPES];
	struct routing_options routing;
	struct partitions partitions;
	struct key_map node_names;
	char *qos_policy_file;
	struct qos_policy qos_policy; /* empty without `qos` */

	/* The files that were read, or NULL. `ruleless_path` is a partitions file with no rule. */
	const char *settings_path, *partitions_path, *ruleless_path, *qos_policy_path;
	/* The paths before partitions_path that gave no partitions. NULL ends the list. */
	const char *tried_paths[1 + DEFAULT_PATHS + 1];
};

struct config_source {
	const char *path; /* if NULL, the first default path that exists, if any */
	struct config_override {
		const char *flag, *key, *value;
	} * overrides;
	u32 override_count;
	bool allow_unsupported;
	bool verbose;	       /* name each ignored key */
	struct key_map warned; /* the ignored keys, so that a reload does not warn again */
};

/* Returns the defaults, without reading any file. */
struct config *config_new(void);
void config_free(struct config *config);

/* Reads every file. On failure, returns NULL with a message in `error`. */
struct config *config_load(struct config_source *source, struct string *error);

/* Returns 0, or -EINVAL with the text's error set. */
int config_parse(struct config *config, struct text *text, struct config_source *source);

/* Sets one key that we support. Returns NULL, or what the value should have been. */
const char *config_set(struct config *config, const char *key, const char *value);

/* Returns the code of the fastest rate that the configuration allows, up to the rate of `code`. */
u32 config_limit_rate(const struct config *config, u32 code);

/* Writes every key that we support, in a form that config_parse() reads. */
void config_write(const struct config *config, FILE *stream);

#endif
