/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The subnet administrator (SA). It answers from the fabric model that the last sweep published
 * (see sm.h), and keeps the multicast groups, services and subscriptions that hosts register.
 *
 * sa_accept() only queues a request, with one queue for each client port. sa_serve() visits the
 * clients round-robin, and does a bounded amount of work. That work is counted as "effort", roughly
 * the number of records examined. A client whose request took much effort waits before its next
 * one. So no client can starve the others, or a sweep.
 *
 * The SA runs inside sm_poll(), and obeys the re-entry rule in sm.h: it never waits. A request for
 * a table that the SM does not keep is answered later, when its SMPs are done. A join only marks
 * its MFT block as changed, and sm_step() writes the block.
 */
#ifndef TUSSAH_SM_SA_SA_H
#define TUSSAH_SM_SA_SA_H

#include "userspace/sm/sm.h"

#define MAX_GROUPS (LID_PERMISSIVE - LID_FIRST_MULTICAST)
#define GROUP_BLOCKS ((MAX_GROUPS + 1) / MFT_BLOCK)

struct sa {
	struct sm *sm;
	u64 answered, dropped;

	struct key_map clients; /* by base LID */
	struct client *first_waiting, *last_waiting;
	u32 waiting_clients, queued, fetching;
	u64 deadline_ms;

	struct group *groups[MAX_GROUPS + 1]; /* indexed by MLID - LID_FIRST_MULTICAST */
	u32 group_top, group_count;
	struct key_map solicited_groups; /* the IPv6 solicited-node groups, by MGID */
	struct key_map groups_created;	 /* by port GUID: how many groups that port has made */
	u32 group_limit;		 /* how many groups the smallest MFT holds */
	u64 groups_digest;		 /* of the inputs that groups_configure() last saw */
	bool changed_blocks[GROUP_BLOCKS], groups_changed;

	struct service *services;
	u32 service_count;
	struct subscription *subscriptions;
	u32 subscription_count, reports_pending;
};

struct sa *sa_new(struct sm *sm);
void sa_free(struct sa *sa);

/* Forgets all requests, groups, services and subscriptions. */
void sa_reset(struct sa *sa);

/* Whether a port is absent from the published fabric, or has restarted since the last one. */
bool sa_port_has_left(const struct sa *sa, u64 guid);

void sa_accept(struct sa *sa, const struct mad_incoming *incoming, u64 now_ms);

/* Answers some of the accepted requests. Call again by `deadline_ms`. */
void sa_serve(struct sa *sa, u64 now_ms);

/* Call this after publishing a fabric. Ports that left or restarted lose their registrations. */
void sa_fabric_changed(struct sa *sa, const struct fabric *old);

/* Reports new ports to the subscribers. Call it once those ports are Active. */
void sa_report_new_ports(struct sa *sa);

#endif
