/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* OpenSM's partitions.conf. */
#ifndef TUSSAH_SM_CONFIG_PARTITIONS_H
#define TUSSAH_SM_CONFIG_PARTITIONS_H

#include "core/wire/sa.h"
#include "core/wire/smp.h"
#include "userspace/lib/key_map.h"
#include "userspace/lib/text.h"

#define USUAL_GROUP_MTU 4  /* 2048 bytes */
#define USUAL_GROUP_RATE 3 /* 10 Gb/s */

enum membership {
	NOT_MEMBER,
	LIMITED_MEMBER,
	FULL_MEMBER,
	BOTH_MEMBER
};

/* Where several rules name a port, the last one counts. */
struct member_rule {
	u32 position;
	u8 membership;
};

struct partition {
	u16 pkey; /* without the membership bit */
	u8 sl;
	bool first_in_table;
	struct member_rule by_type[SMP_ROUTER + 1], self;
	struct key_map by_guid;
};

struct group_settings {
	u8 mgid[GID_SIZE];
	u32 qkey, flow_label;
	u16 pkey;
	u8 mtu, rate, sl, traffic_class;
};

struct partitions {
	struct partition **list; /* the default one first */
	u32 count;
	struct key_map by_pkey;
	struct group_settings *groups; /* those that exist without members */
	u32 group_count;
	bool from_file;
};

/* With no file, every port is a full member of the default partition, which has IPoIB. */
void partitions_default(struct partitions *partitions);

/* Returns 0, or -EINVAL with the text's error set. Free `partitions` either way. */
int partitions_parse(struct partitions *partitions, struct text *text);
void partitions_free(struct partitions *partitions);

enum membership partition_membership(const struct partition *partition, u64 port_guid, u8 node_type,
				     bool is_self);

#endif
