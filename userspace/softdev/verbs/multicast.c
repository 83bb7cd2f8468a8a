// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Multicast groups: IP multicast with --netdev, and otherwise a copy to each local process. */
#include "userspace/softdev/verbs/placement.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

struct mcast_group {
	struct list link;
	u32 device;
	u8 gid[GID_SIZE];
	struct key_map members;
};

static struct list groups = LIST_EMPTY(groups);
static u32 group_count;

static struct mcast_group *find(u32 device, const u8 gid[GID_SIZE])
{
	list_for_each(link, &groups) {
		struct mcast_group *group = container_of(link, struct mcast_group, link);

		if (group->device == device && !memcmp(group->gid, gid, GID_SIZE))
			return group;
	}
	return NULL;
}

/* Local devices are all on one network. A frame from an interface is for that device alone. */
void multicast_deliver(const struct link_arrival *arrival,
		       void (*visit)(struct soft_qp *qp, void *context), void *context)
{
	for (u32 device = 0; device < softdev.device_count; device++) {
		const struct mcast_group *group = find(device, arrival->path->destination);
		struct soft_qp *qp;

		if (!group || (!arrival->local && device != arrival->device))
			continue;
		for (size_t at = 0; (qp = key_map_next(&group->members, &at));)
			visit(qp, context);
	}
}

static struct mcast_group *join(u32 device, const u8 gid[GID_SIZE])
{
	struct mcast_group *group;
	int error;

	if (group_count == MAX_GROUPS)
		return refuse_null(ENOMEM, "ibv_attach_mcast: max_mcast_grp (%d) has been reached",
				   MAX_GROUPS);
	group = calloc(1, sizeof(*group));
	if (!group)
		return NULL;
	error = link_join(device, gid);
	if (error) {
		free(group);
		return refuse_null(-error, "ibv_attach_mcast: cannot join %s on %s: %s",
				   gid_format(gid).text, softdev.ports[device].netdev,
				   strerror(-error));
	}
	group->device = device;
	memcpy(group->gid, gid, GID_SIZE);
	list_append(&groups, &group->link);
	group_count++;
	return group;
}

static void leave_if_empty(struct mcast_group *group)
{
	if (group->members.count)
		return;
	link_leave(group->device, group->gid);
	list_remove(&group->link);
	key_map_clear(&group->members);
	free(group);
	group_count--;
}

int soft_attach_mcast(struct ibv_qp *public, const union ibv_gid *gid)
{
	ENGINE_LOCKED;
	struct soft_qp *qp = qp_of(public);
	struct mcast_group *group = find(qp->av.device, gid->raw);

	if (qp->core.service != SERVICE_UD || qp->inherited)
		return refuse(EINVAL, "ibv_attach_mcast: qp_type is not UD");
	if (!roce_is_multicast(gid->raw))
		return refuse(EINVAL, "ibv_attach_mcast: gid %s is not multicast",
			      gid_format(gid->raw).text);
	if (!group && !(group = join(qp->av.device, gid->raw)))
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

	if (!detach(find(qp_of(qp)->av.device, gid->raw), qp_of(qp)))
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
