/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A survey is all that was read from a fabric at one time. It comes from a live fabric, from a
 * saved run or from an `ibnetdiscover` dump, or the SM fills one in from what it already knows.
 */
#ifndef TUSSAH_LIB_SURVEY_SURVEY_H
#define TUSSAH_LIB_SURVEY_SURVEY_H

#include "userspace/lib/fabric/counters.h"
#include "userspace/lib/fabric/topology.h"

/* What a survey holds besides nodes, cables, LIDs and the links' active modes, as a dump has. */
enum survey_part {
	SURVEY_PORT_INFO = 1 << 0, /* each port's real PortInfo */
	SURVEY_MANAGERS = 1 << 1,  /* `sm_info` of the end ports that have IsSM */
	SURVEY_PKEYS = 1 << 2,	   /* the end ports' P_Key tables */
	SURVEY_GROUPS = 1 << 3,	   /* those of the partitions that `fabric->self` is in */
};

enum survey_answer {
	SURVEY_UNKNOWN,
	SURVEY_NO,
	SURVEY_YES
};

/* The attributes of a node that discovery does not read. */
struct survey_node {
	char firmware[16], psid[17]; /* empty if unknown */
	bool lft_unread;	     /* a switch that did not give all of its LFT */
	u8 adaptive_routing;	     /* enum survey_answer */
};

/* An IPoIB broadcast group, as the SA describes it. */
struct survey_group {
	u16 pkey, mlid;
	u8 mtu;	  /* the code, as in PortInfo */
	u32 mbps; /* its rate */
};

/* Something that could not be read, and that no port's `peer_error` or node's flag records. */
struct survey_gap {
	u64 guid; /* of the node, or 0 for the whole fabric */
	char *sentence;
	bool secondary; /* it follows from a fault, and need not be shown beside one */
};

struct survey {
	struct fabric *fabric; /* its end ports have the LIDs and LMCs that were read */
	u32 parts;	       /* enum survey_part */
	u64 time_ms;	       /* since the epoch, or 0 if unknown */
	/* Either may be NULL. Rates are the difference between the two. */
	struct counters_sample *counters, *earlier_counters;
	/* NULL, or switch S's port for LID L at L * switch_count + S, up to top_lid. */
	u8 *lfts;
	struct key_map nodes; /* struct survey_node by GUID; a node may have none */
	struct survey_group *groups;
	struct survey_gap *gaps;
	u32 group_count, gap_count;
};

/* What to read from a live fabric, besides its nodes, cables and PortInfo. */
struct survey_scope {
	bool managers;	 /* SMInfo */
	bool partitions; /* P_Key tables and IPoIB groups */
	bool routes;	 /* LFTs, and whether adaptive routing is on */
	bool firmware;
	bool counters;
	u32 interval_ms; /* if this is not 0, the counters are read twice, this far apart */
};

#define SURVEY_EVERYTHING ((struct survey_scope){ true, true, true, true, true, 0 })

void survey_from_topology(struct survey *survey, const struct topology *topology);

/* Replaces a survey by one with no nodes, and one gap that gives the cause. */
void survey_make_unread(struct survey *survey, const char *cause);

/* Frees all that the survey points to, and zeroes it. A zeroed survey may be freed. */
void survey_free(struct survey *survey);

/* The time between the two samples of the counters, or 0 if there are not two. */
static inline u64 survey_interval_ms(const struct survey *survey)
{
	const struct counters_sample *now = survey->counters, *before = survey->earlier_counters;

	return now && before && now->time_ms > before->time_ms ? now->time_ms - before->time_ms : 0;
}

/* Whether a part of the fabric could not be read. */
bool survey_is_partial(const struct survey *survey);

/* Returns the node's entry in `nodes`, which it adds if there is none. */
struct survey_node *survey_add_node(struct survey *survey, u64 guid);

/* The pointer is valid until the next gap is added. */
struct survey_gap *survey_add_gap(struct survey *survey, u64 guid, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
