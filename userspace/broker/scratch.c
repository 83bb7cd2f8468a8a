// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Folders for the clients' imitation of sysfs. We remove them, so a killed client leaves none. */
#include "userspace/broker/broker.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_DEPTH 16

int scratch_make(struct client *client, char *folder, size_t size)
{
	static const char *const places[] = { "/dev/shm", "/tmp", "/var/tmp" };

	scratch_remove(client);
	for (u32 i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(folder, size, "%s/tussah-sysfs.XXXXXX", places[i]);
		if (!mkdtemp(folder))
			continue;
		client->scratch = strdup(folder);
		if (client->scratch)
			return 0;
		remove(folder);
		return -ENOMEM;
	}
	return -errno;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
	(void)file, (void)kind, (void)walk;
	remove(path);
	return 0;
}

void scratch_remove(struct client *client)
{
	if (client->scratch)
		nftw(client->scratch, remove_entry, MAX_DEPTH, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	free(client->scratch);
	client->scratch = NULL;
}
