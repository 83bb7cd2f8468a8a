/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads OpenSM's partitions.conf. */
#ifndef TUSSAH_SM_CONFIG_PARTITIONS_H
#define TUSSAH_SM_CONFIG_PARTITIONS_H

#include "core/wire/bytes.h"
#include "core/wire/sa.h"
#include "core/wire/smp.h"
#include "userspace/lib/util/key_map.h"
#include "userspace/lib/util/text.h"

#define DEFAULT_GROUP_MTU 4  /* 2048 bytes */
#define DEFAULT_GROUP_RATE 3 /* 10 Gb/s */
#define SCOPE_LINK_LOCAL 2
#define MGID_TRANSIENT 1 /* the only flag of an MGID */
#define SA_ASSIGNED_SIGNATURE 0xa01b
#define PARTITION_NAME_SIZE 32 /* as in OpenSM */

enum membership {
	NOT_MEMBER,
	LIMITED_MEMBER,
	FULL_MEMBER,
	BOTH_MEMBER
};

/* What the file says of one port. If several entries name the port, the last one wins. */
struct member_rule {
	u32 position;
	u32 indx0_position; /* the position of the last entry with the flag indx0, or 0 */
	u8 membership;
};

struct partition {
	u16 pkey; /* without the membership bit */
	u8 sl;
	char name[PARTITION_NAME_SIZE];	      /* of its first rule, cut short as in OpenSM */
	char chosen_for[PARTITION_NAME_SIZE]; /* its name, if the file gave it no P_Key */
	struct member_rule by_type[SMP_ROUTER + 1], self;
	struct key_map by_guid;
};

struct group_settings {
	u8 mgid[GID_SIZE];
	u16 pkey;
	u32 qkey, flow_label, mtu, rate, sl, traffic_class;
};

struct partitions {
	struct partition **list; /* the default one first */
	u32 count;
	struct key_map by_pkey;
	struct group_settings *groups; /* those that exist without members */
	u32 group_count;
	/* The first mtu or rate that is not a code, which OpenSM misreads, and how to write it. */
	u32 own_spelling_line;
	char opensm_spelling[16];
	bool from_file;
	bool separate_hosts; /* the rules do more than let every host talk to every other */
};

/* With no file, every port is a full member of the default partition, which has IPoIB. */
void partitions_default(struct partitions *partitions);

/*
 * Returns 0, or -EINVAL with the text's error set. Free `partitions` either way. A text with no
 * rule gives the default. Without `qos`, the SL of every rule is 0.
 */
int partitions_parse(struct partitions *partitions, struct text *text, bool qos);
void partitions_free(struct partitions *partitions);

/* Returns the combined effect of a partition's rules on one port. */
struct member_rule partition_rule(const struct partition *partition, u64 port_guid, u8 node_type,
				  bool is_self);

/* IBA o15-0.1.6: link-local MGIDs with the SA's signature are for the SA alone to choose. */
static inline bool mgid_may_be_chosen(const u8 *mgid)
{
	return mgid[0] == 0xff && mgid[1] >> 4 <= MGID_TRANSIENT &&
	       ((mgid[1] & 15) != SCOPE_LINK_LOCAL || load_be16(mgid + 2) != SA_ASSIGNED_SIGNATURE);
}

#endif
