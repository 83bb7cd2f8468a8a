// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An edit of a file that parses must keep each comment, and change no other port's membership. */
#include <stdlib.h>

#include "userspace/sm/config/partition_edit.h"
#include "userspace/sm/config/rule_text.h"

#define PORTS 4

static u32 count_comments(const char *text)
{
	u32 count = 0;

	for (; (text = strchr(text, '#')); text += strcspn(text, "\r\n"))
		count += strncmp(text, RULE_TEXT_COMMENT, strlen(RULE_TEXT_COMMENT)) != 0;
	return count;
}

/* Port 1 of the partition `pkey` is the subject of the edit, or all of its ports are. */
static void compare(const struct partition_file *before, const struct partition_file *after,
		    u16 pkey, bool all)
{
	if (count_comments(before->text) != count_comments(after->text))
		abort();
	for (u32 i = 0; i < before->partitions.count; i++) {
		const struct partition *old = before->partitions.list[i];
		const struct partition *now = key_map_get(&after->partitions.by_pkey, old->pkey);

		for (u64 guid = 1; guid <= PORTS; guid++)
			if ((old->pkey != pkey || (!all && guid != 1)) &&
			    (!now ||
			     partition_rule(old, guid, SMP_ADAPTER, false).membership !=
				     partition_rule(now, guid, SMP_ADAPTER, false).membership))
				abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const struct partition_port port = { .guid = 1,
					     .type = SMP_ADAPTER,
					     .name = (char *)"n;#1" };
	char *text = strndup((const char *)bytes, size);
	struct partition_file before, after;
	int error = partition_file_open(&before, "f", text);

	for (u32 edit = 0; !error && edit < 3 * min_u32(before.partitions.count, 4); edit++) {
		u16 pkey = before.partitions.list[edit / 3]->pkey;

		partition_file_open(&after, "f", text);
		if (!(edit % 3 == 0 ? partition_file_add(&after, pkey, &port, 1, FULL_MEMBER) :
		      edit % 3 == 1 ? partition_file_remove(&after, pkey, &port, 1) :
				      partition_file_delete(&after, pkey)))
			compare(&before, &after, pkey, edit % 3 == 2);
		partition_file_close(&after);
	}
	partition_file_close(&before);
	free(text);
	return 0;
}
