/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The actions of `tussah roce`. Each returns an exit status. */
#ifndef TUSSAH_CMD_ROCE_ACTIONS_H
#define TUSSAH_CMD_ROCE_ACTIONS_H

#include "userspace/cmd/roce/request.h"

struct roce_call {
	struct roce_host roce;
	struct roce_request request;
	char **names; /* of ports, up to a NULL; none means all */
	bool json, dry_run, force, persist, at_boot;
	bool despite_lldpad;
};

bool call_selects(const struct roce_call *call, const struct roce_port *port);

/* Tells whether any RoCE port of the host has this name. */
bool call_has_port(const struct roce_call *call, const char *name);

int roce_show(struct roce_call *call);
int roce_apply(struct roce_call *call);
int roce_reset(struct roce_call *call);
int roce_restore(struct roce_call *call);

/* Prints the settings of the selected ports that disagree, on standard error. */
void roce_warn_of_disagreements(const struct roce_call *call);

#endif
