/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Elects the master among the SMs of a subnet (IBA 14.4.1). The higher priority wins, and among
 * equal priorities the lower port GUID. sm.h lists the states.
 */
#ifndef TUSSAH_SM_ELECTION_H
#define TUSSAH_SM_ELECTION_H

#include "userspace/sm/sm.h"

/* How many times we wait for a remote SM to act, before we go on as the master regardless. */
#define ELECTION_RETRIES 3

/*
 * Reads the SMInfo of the remote SMs in a newly discovered fabric, and changes our state to suit.
 * Returns true if we are the master and should program the fabric now.
 */
bool election_run(struct sm *sm, struct fabric *fabric);

/* Called on a standby, to check that the master still responds. */
void election_poll(struct sm *sm);

/* Handles a Get or a Set of our SMInfo. */
void election_receive(struct sm *sm, struct mad_incoming *incoming,
		      const struct mad_header *header);

void election_own_info(const struct sm *sm, u8 info[SM_INFO_SIZE]);

/* Asks each other SM for its state, and returns the port of one that is a master, or NULL. */
const struct fabric_end_port *election_find_master(struct sm *sm, struct fabric *fabric);

#endif
