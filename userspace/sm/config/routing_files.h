/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The files that tell routing about nodes. root_guid_file and cn_guid_file have a GUID or the name
 * of a port group on each line. pgrp_policy_file defines those groups, in the format that NVIDIA's
 * OpenSM documents in port-groups.txt.
 */
#ifndef TUSSAH_SM_CONFIG_ROUTING_FILES_H
#define TUSSAH_SM_CONFIG_ROUTING_FILES_H

#include "userspace/sm/config/config.h"

/* These return 0, or a negative value with the text's error set. */

/* Reads the files that `config` names and uses. The caller closes `text`. */
int routing_files_load(struct config *config, struct text *text);

int routing_files_parse_groups(struct port_sets *sets, struct text *text);

/* `list` is a member of `sets`. A group that is not defined gets a warning, and is left out. */
int routing_files_parse_list(struct port_sets *sets, struct port_set *list, struct text *text);

/* Does fabric_graph() and port_sets_mark(), and warns of a file that names nothing there. */
void routing_files_graph(const struct port_sets *sets, struct fabric *fabric, struct graph *graph,
			 u64 now_ms);

#endif
