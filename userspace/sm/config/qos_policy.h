/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads OpenSM's qos-policy.conf, which chooses the SL and the limits of each path. */
#ifndef TUSSAH_SM_CONFIG_QOS_POLICY_H
#define TUSSAH_SM_CONFIG_QOS_POLICY_H

#include "userspace/sm/config/number_set.h"
#include "userspace/sm/config/partitions.h"

#define QOS_NO_LIMIT UINT32_MAX

/* A port is in the group if any member says so. */
struct qos_port_group {
	struct number_set guids, pkeys;
	struct key_map port_names; /* a set of qos_port_name_key() */
	u8 node_types;		   /* a bit for each enum smp_node_type */
	bool has_self;
};

struct qos_level {
	u32 sl, mtu, rate, packet_life; /* codes, or QOS_NO_LIMIT */
	struct number_set pkeys;	/* empty for any */
};

struct qos_group_list {
	const struct qos_port_group **groups;
	u32 count;
};

/* A request matches if it is in each of the sets and lists that are not empty. */
struct qos_rule {
	struct qos_group_list sources, destinations;
	struct number_set classes, service_ids, pkeys;
	const struct qos_level *level;
};

struct qos_policy {
	struct qos_rule *rules; /* the first that matches applies */
	u32 rule_count;
	const struct qos_level *default_level; /* NULL if there is no policy */
	struct qos_port_group **groups;
	struct qos_level **levels;
	u32 group_count, level_count;
};

/*
 * Returns 0, or -EINVAL with the text's error set. Free `policy` either way. A text with only
 * comments gives no policy. `partitions` gives the P_Keys of the partitions that the text names.
 */
int qos_policy_parse(struct qos_policy *policy, struct text *text,
		     const struct partitions *partitions);
void qos_policy_free(struct qos_policy *policy);

/* `port` is 0 for a switch, which is in a group if any of its ports is. */
static inline u64 qos_port_name_key(const char *description, size_t length, u32 port)
{
	return key_map_hash(description, length) + port;
}

#endif
