/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The steps that program the fabric, which sweep.c calls in order. Each submits its requests, and
 * the caller waits for them with sweep_wait().
 */
#ifndef TUSSAH_SM_SWEEP_STEPS_H
#define TUSSAH_SM_SWEEP_STEPS_H

#include "userspace/sm/sm.h"
#include "userspace/sm/unmet_settings.h"

struct sweep {
	struct sm *sm;
	const struct config *config;
	struct fabric *fabric;
	struct routes *routes;
	u32 pending;
	u32 failures;
	u64 lft_blocks;
};

typedef void sweep_fill(const struct mad_request *request, u8 *data);
typedef void sweep_done(const struct mad_request *request, const struct mad_reply *reply);

/*
 * Submits a Set to the SMA of `port`. The request's context is the sweep, and its subject is the
 * port. This may wait, if very many requests are queued.
 */
void sweep_send_set(struct sweep *sweep, struct fabric_port *port, u16 attribute, u32 modifier,
		    sweep_fill *fill, sweep_done *done);

/*
 * For `done` callbacks. If the request failed, this logs that, arranges a retry and returns true.
 */
bool sweep_failed(const struct mad_request *request, const struct mad_reply *reply);
/* Like sweep_failed(), but the first `bytes` of the response must also equal what was sent. */
bool sweep_table_failed(const struct mad_request *request, const struct mad_reply *reply,
			u32 bytes);
/* Counts and logs a Set that the port accepted, but whose value it does not show. */
void sweep_not_kept(const struct mad_request *request);
void sweep_wait(struct sweep *sweep);

void pkeys_program_ends(struct sweep *sweep);
void pkeys_program_switches(struct sweep *sweep);

/* Returns the directions in which a switch port must enforce partitions (enum smp_enforcement). */
u32 pkeys_enforcement(const struct sweep *sweep, const struct fabric_port *port);

void qos_program(struct sweep *sweep);
u32 qos_high_limit(const struct config *config, const struct fabric_port *port);

/*
 * These return an OperationalVLs code. The first is what the configuration asks for. The second is
 * what the port will have after this sweep, since an Active link keeps its VLs.
 */
u32 qos_wanted_vls(const struct config *config, const struct fabric_port *port);
u32 qos_operational_vls(const struct config *config, const struct fabric_port *port);

void unicast_program(struct sweep *sweep);
void switches_program(struct sweep *sweep);

/* This step waits for its own requests. Pass `everything` if the trees may have changed. */
void multicast_program(struct sweep *sweep, bool everything);

/* Finds ports to which another SM has written since we did, and has them set up again. */
void ports_notice_other_sm(struct sweep *sweep);
void ports_configure(struct sweep *sweep);
void ports_activate(struct sweep *sweep);

/* Records as unmet each setting that a port accepted but does not show. */
void ports_verify(struct sweep *sweep);

/* For link_restart.c: whether the port needs other VLs or another MTU, and the parts of a Set. */
bool ports_changes_link(const struct sweep *sweep, const struct fabric_port *port);
void ports_send(struct sweep *sweep, struct fabric_port *port, sweep_fill *fill, sweep_done *done);
void ports_fill_settings(const struct mad_request *request, u8 *data);
void ports_accept_reply(const struct mad_request *request, const u8 *data);

/* This step waits for its own requests. It returns false if our own link is now down. */
bool link_restarts_begin(struct sweep *sweep);

/* Whether we have restarted this link, and it has not become Active since. */
bool link_restarts_has(const struct sm *sm, const struct fabric_port *port);

/* Call it after each sweep. Returns whether a restarted link is still expected to come back. */
bool link_restarts_awaited(struct sm *sm, const struct fabric *fabric);

#endif
