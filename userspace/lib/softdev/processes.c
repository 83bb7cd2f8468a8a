// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/softdev/processes.h"

#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/softdev/report.h"

#include <poll.h>
#include <unistd.h>

void soft_processes_visit(void (*visit)(int connection, void *context), void *context)
{
	FILE *sockets = fopen("/proc/net/unix", "re");
	struct {
		struct scope scope;
		u32 slot;
	} found[16 * SLOT_LIMIT];
	char line[512];
	u32 count = 0;

	/* Connecting to a process adds a line to the file, so the whole file is read first. */
	while (sockets && count < ARRAY_SIZE(found) && fgets(line, sizeof(line), sockets))
		count += rendezvous_parse(line, &found[count].scope, &found[count].slot) &&
			 found[count].slot != SLOT_BROKER &&
			 (!geteuid() || rendezvous_is_member(found[count].scope));
	if (sockets)
		fclose(sockets);
	for (u32 i = 0; i < count; i++) {
		int connection = rendezvous_connect(found[i].scope, found[i].slot);
		uid_t owner;

		if (connection < 0)
			continue;
		rendezvous_peer(connection, &owner);
		if (!geteuid() || owner == geteuid())
			visit(connection, context);
		close(connection);
	}
}

bool soft_process_ask(int connection, int purpose, int memory, int timeout_ms)
{
	struct soft_hello hello = { .purpose = purpose };

	return !rendezvous_send(connection, &hello, sizeof(hello), memory) &&
	       rendezvous_wait(connection, POLLIN, timeout_ms);
}
