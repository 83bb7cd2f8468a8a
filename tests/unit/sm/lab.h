/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Runs the SM on a fabric of core/node's adapters and switches, in this process. The clock is
 * simulated, and a test can inject faults.
 */
#ifndef TUSSAH_TESTS_UNIT_SM_LAB_H
#define TUSSAH_TESTS_UNIT_SM_LAB_H

#include "core/node/node.h"
#include "tests/unit/sm/quirks.h"
#include "userspace/lib/fabric/topology.h"
#include "userspace/sm/sm.h"

struct lab_queue {
	struct lab_delivery {
		struct mad_incoming incoming;
		u64 due_us;
		u32 node; /* that answered, or GRAPH_NONE */
	} * items;
	u32 first, count;
};

/* What the SM sent to a host. */
struct lab_sent_mad {
	u16 lid;
	size_t length;
	u8 *mad;
	u64 sent_ms;
};

struct lab {
	struct mad_transport transport;
	struct topology topology;
	struct soft_node **nodes;
	u32 sm_node, sm_port;
	struct sm *sm;
	u64 now_ms, traps_due_ms, random;
	u32 extra_us; /* the time is this much past `now_ms` */
	struct lab_queue prompt, late;
	struct lab_hardware *hardware; /* one for each node */
	struct lab_sent_mad *sent_mads;
	u32 sent_mad_count;
	char *log;
	size_t log_size;
	FILE *log_stream;

	/* Faults. */
	/* The first applies in each direction, and the other two to responses. */
	u32 loss_percent, late_percent, repeat_percent;
	u32 node_buffer; /* a node drops SMPs beyond so many unanswered ones; 0 for no limit */
	bool *silent, no_traps;
	void (*on_smp)(struct lab *lab, const u8 *mad); /* before each is sent */
	void (*on_reply)(struct lab *lab, u8 *mad);	/* may change it */
	void *context;

	/*
	 * Timing. A response takes `latency_us`, which is 1 ms unless a test changes it. With
	 * `vl15_buffers`, each node on a directed SMP's way out also works on one SMP at a time,
	 * for `forward_us` or as the target for `answer_us`, and drops what its buffers cannot
	 * hold.
	 */
	u32 latency_us, vl15_buffers, forward_us, answer_us;

	/* Counts. */
	u64 smps, sets, sets_of[SMP_SM_INFO + 1], overflows;
	u32 *unanswered, most_unanswered;
};

/* These build the nodes and train the cables. The SM is not started. */
struct lab *lab_from_topology(struct topology *topology);
struct lab *lab_from_text(const char *text);
struct lab *lab_fat_tree(u32 hosts, u32 radix);
void lab_free(struct lab *lab);

/* Gives a node these quirks (enum quirk) in place of any that it had, and power-cycles it. */
void lab_set_quirks(struct lab *lab, u32 node, u32 quirks);

/* `settings` and `partitions` are the text of those files, or NULL. */
struct config *lab_config(const char *settings, const char *partitions);

/* Starts an SM on the first node, in place of any that runs. */
void lab_start(struct lab *lab, const char *settings, const char *partitions);
void lab_stop(struct lab *lab);
void lab_run(struct lab *lab, u64 duration_ms);

/* A node by description. */
u32 lab_node(const struct lab *lab, const char *name);
struct soft_node_port *lab_port(const struct lab *lab, const char *name, u32 port);
u16 lab_lid(const struct lab *lab, const char *name); /* of its first end port */
void lab_gid(const struct lab *lab, const char *name, u8 gid[GID_SIZE]);

void lab_unplug(struct lab *lab, const char *name, u32 port);
void lab_plug(struct lab *lab, const char *name, u32 port, const char *other, u32 other_port);

/* Takes a port's link down and trains it again, as after a change of its mode. */
void lab_bounce(struct lab *lab, const char *name, u32 port);
void lab_power_cycle(struct lab *lab, const char *name);

/* Whether a data packet gets from a host's port to the owner of a LID, and is accepted there. */
bool lab_send(struct lab *lab, u32 node, u32 port, u16 dlid, u16 pkey, u16 payload);

/*
 * Counts the pairs of a cabled port and another's LID that cannot talk, leaving out silent nodes.
 */
u64 lab_unreachable(struct lab *lab);

/* Counts the copies that each node gets. False if the packet goes round in a loop. */
bool lab_multicast(struct lab *lab, u32 node, u16 mlid, u32 *copies);

/* Hands the SM a MAD as if from a LID. */
void lab_inject(struct lab *lab, u16 lid, const u8 mad[MAD_SIZE]);
void lab_clear_sent_mads(struct lab *lab);

/* How often the log has said this. */
u32 lab_logged(struct lab *lab, const char *words);

#endif
