// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads a port's GID table, and chooses the entry to use. */
#include <arpa/inet.h>

#include "userspace/lib/rdma/gid_rank.h"
#include "userspace/lib/roce/cm_defaults.h"
#include "userspace/lib/roce/roce.h"

/* An unused entry is all zeros, or on InfiniBand the default subnet prefix with no GUID. */
static bool gid_is_used(const struct in6_addr *gid)
{
	static const struct in6_addr no_guid = { .s6_addr = { 0xfe, 0x80 } };

	return !IN6_IS_ADDR_UNSPECIFIED(gid) && !IN6_ARE_ADDR_EQUAL(gid, &no_guid);
}

static bool read_gid(struct roce_gid *entry, const char *dir, const char *index)
{
	struct in6_addr gid;

	SET_TEXT(entry->gid, sysfs_text(dir, string_format("gids/%s", index).text).text);
	if (inet_pton(AF_INET6, entry->gid, &gid) != 1 || !gid_is_used(&gid))
		return false;
	entry->index = (int)strtol(index, NULL, 10);
	if (IN6_IS_ADDR_V4MAPPED(&gid))
		inet_ntop(AF_INET, &gid.s6_addr[12], entry->address, sizeof(entry->address));
	else
		inet_ntop(AF_INET6, &gid, entry->address, sizeof(entry->address));
	entry->version = roce_version_from_name(
		sysfs_text(dir, string_format("gid_attrs/types/%s", index).text).text);
	SET_TEXT(entry->interface,
		 sysfs_text(dir, string_format("gid_attrs/ndevs/%s", index).text).text);
	return true;
}

struct roce_gid *roce_read_gids(const char *port_dir, size_t *count)
{
	glob_t found = sysfs_list(port_dir, "gids/*");
	struct roce_gid *gids = NULL, entry;

	*count = 0;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (read_gid(&entry, port_dir, basename(found.gl_pathv[i])))
			*MEMORY_APPEND(gids, *count) = entry;
	globfree(&found);
	return gids;
}

const struct roce_gid *roce_choose_gid(const struct roce_gid *gids, size_t count)
{
	const struct roce_gid *best = NULL;
	int best_rank = 0;

	array_for_each(entry, gids, count) {
		struct in6_addr gid;
		int rank = inet_pton(AF_INET6, entry->gid, &gid) == 1 ?
				   hca_rank_gid(&gid, entry->version == 2) :
				   0;

		if (rank > best_rank) {
			best = entry;
			best_rank = rank;
		}
	}
	return best;
}
