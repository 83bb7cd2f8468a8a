// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Multicast groups: IP multicast with --netdev, and otherwise a copy to each local process. */
#include "userspace/softdev/verbs/placement.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

struct mcast_group {
	struct list link;
	u8 gid[GID_SIZE];
	struct key_map members;
};

static struct list groups = LIST_EMPTY(groups);
static u32 group_count;

static struct mcast_group *find(const u8 gid[GID_SIZE])
{
	list_for_each(link, &groups) {
		struct mcast_group *group = container_of(link, struct mcast_group, link);

		if (!memcmp(group->gid, gid, GID_SIZE))
			return group;
	}
	return NULL;
}

void multicast_deliver(const u8 gid[GID_SIZE], void (*deliver)(struct soft_qp *qp, void *context),
		       void *context)
{
	const struct mcast_group *group = find(gid);
	struct soft_qp *qp;

	for (size_t at = 0; group && (qp = key_map_next(&group->members, &at));)
		deliver(qp, context);
}

static struct mcast_group *join(const u8 gid[GID_SIZE])
{
	struct mcast_group *group;
	int error;

	if (group_count == MAX_GROUPS)
		return refuse_null(ENOMEM, "ibv_attach_mcast: max_mcast_grp (%d) has been reached",
				   MAX_GROUPS);
	group = calloc(1, sizeof(*group));
	if (!group)
		return NULL;
	error = link_join(0, gid);
	if (error) {
		free(group);
		return refuse_null(-error, "ibv_attach_mcast: cannot join %s on %s: %s",
				   gid_format(gid).text, softdev.ports[0].netdev, strerror(-error));
	}
	memcpy(group->gid, gid, GID_SIZE);
	list_append(&groups, &group->link);
	group_count++;
	return group;
}

static void leave_if_empty(struct mcast_group *group)
{
	if (group->members.count)
		return;
	link_leave(0, group->gid);
	list_remove(&group->link);
	key_map_clear(&group->members);
	free(group);
	group_count--;
}

int soft_attach_mcast(struct ibv_qp *public, const union ibv_gid *gid)
{
	ENGINE_LOCKED;
	struct soft_qp *qp = qp_of(public);
	struct mcast_group *group = find(gid->raw);

	if (qp->core.service != SERVICE_UD || qp->inherited)
		return refuse(EINVAL, "ibv_attach_mcast: qp_type is not UD");
	if (!roce_is_multicast(gid->raw))
		return refuse(EINVAL, "ibv_attach_mcast: gid %s is not multicast",
			      gid_format(gid->raw).text);
	if (!group && !(group = join(gid->raw)))
		return errno;
	if (key_map_get(&group->members, qp->core.number))
		return 0;
	if (group->members.count == MAX_GROUP_MEMBERS ||
	    key_map_try_put(&group->members, qp->core.number, qp)) {
		leave_if_empty(group);
		return refuse(ENOMEM, "ibv_attach_mcast: max_mcast_qp_attach (%d) has been reached",
			      MAX_GROUP_MEMBERS);
	}
	placement_join_first(qp);
	qp->groups++;
	return 0;
}

static bool detach(struct mcast_group *group, struct soft_qp *qp)
{
	if (!group || key_map_get(&group->members, qp->core.number) != qp)
		return false;
	key_map_remove(&group->members, qp->core.number);
	qp->groups--;
	leave_if_empty(group);
	return true;
}

int soft_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid)
{
	ENGINE_LOCKED;

	if (!detach(find(gid->raw), qp_of(qp)))
		return refuse(EINVAL, "ibv_detach_mcast: the QP is not attached to gid %s",
			      gid_format(gid->raw).text);
	return 0;
}

void multicast_detach_all(struct soft_qp *qp)
{
	if (!qp->groups)
		return;
	list_for_each(link, &groups)
		detach(container_of(link, struct mcast_group, link), qp);
}
