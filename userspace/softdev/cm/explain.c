// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Explains a connect that found no listener. */
#include "userspace/softdev/cm/id.h"

#include <stdio.h>

static bool find_other_scope(const struct cm_id *id, struct scope *scope)
{
	struct string wanted =
		string_format(LISTENER_NAME, id->claim.space, ntohs(id->destination.v4.sin_port));
	FILE *sockets = fopen("/proc/net/unix", "re");
	bool found = false;
	char line[512];

	while (sockets && !found && fgets(line, sizeof(line), sockets)) {
		const char *name = rendezvous_parse_name(line, scope);

		found = name && !strncmp(name, wanted.text, strlen(wanted.text)) &&
			(scope->is_group != softdev.scope.is_group ||
			 scope->id != softdev.scope.id);
	}
	if (sockets)
		fclose(sockets);
	return found;
}

void explain_no_listener(const struct cm_id *id)
{
	u32 port = ntohs(id->destination.v4.sin_port);
	struct scope scope;

	if (!id->av.local || !find_other_scope(id, &scope))
		explain("rdma_connect: nobody listens on port %u of %s", port,
			gid_format(id->av.gid).text);
	else if (scope.is_group)
		explain("rdma_connect: the listener on port %u was started with --share %u; give this program that option too",
			port, scope.id);
	else if (scope.id == softdev.user)
		explain("rdma_connect: the listener on port %u was started without --share; give both programs the same",
			port);
	else
		explain("rdma_connect: the listener on port %u is another user's (uid %u); start both programs with --share GROUP",
			port, scope.id);
}
