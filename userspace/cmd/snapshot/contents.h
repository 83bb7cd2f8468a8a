/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a snapshot holds. */
#ifndef TUSSAH_CMD_SNAPSHOT_CONTENTS_H
#define TUSSAH_CMD_SNAPSHOT_CONTENTS_H

#include "userspace/cmd/snapshot/capture.h"

/* Takes all that `tussah status` and `tussah check` read, and their reports. */
void contents_take_facts(struct capture *capture);

/* Takes the settings, command lines and logs, without their secrets. */
void contents_take_texts(struct capture *capture);

#endif
