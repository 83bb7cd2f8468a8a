// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/roce/change.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "userspace/lib/roce/cm_defaults.h"
#include "userspace/lib/roce/netdev.h"
#include "userspace/lib/roce/users.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/messages.h"

#define CHANGE_LOCK "/run/tussah-roce.lock"
/* A driver learns of a dropped link from its firmware, a moment after the write has returned. */
#define DROP_MS 1500
/* Fast optical links take tens of seconds to train. */
#define RETURN_MS 60000
#define POLL_US 50000
/* The bit of an LACP port's state that says that it sends frames (IEEE 802.1AX). */
#define LACP_DISTRIBUTING 0x20
#define LAST_RANK (2 * ROCE_SET_VERSION + 1)

/* A link that was up before a step that may drop it. */
struct awaited_link {
	const char *interface;
	int64_t drops; /* how often it had dropped before */
	bool bond_used_it;
	u64 since_ms;
};

int roce_change_lock(void)
{
	int fd = open(CHANGE_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0 && !flock(fd, LOCK_EX))
		return 0;
	if (errno == EACCES)
		return message_error(-EACCES, "this needs root; use sudo");
	return message_error(-errno, "cannot lock " CHANGE_LOCK ": %s", strerror(errno));
}

static struct roce_step *find_step(const struct roce_change *change,
				   const struct roce_setting *setting)
{
	array_for_each(step, change->steps, change->count)
		if (roce_setting_same(&step->after, setting))
			return step;
	return NULL;
}

struct roce_setting *roce_change_edit(struct roce_change *change, enum roce_setting_kind kind,
				      const char *owner, int port)
{
	struct roce_setting now = roce_setting(kind, owner, port);
	struct roce_step *step = find_step(change, &now);
	int error;

	if (!step) {
		error = port && !change->dry_run ? cm_defaults_prepare() : 0;
		if (error) {
			message_print("cannot reach rdma_cm in /sys/kernel/config: %s",
				      strerror(-error));
			return NULL;
		}
		error = roce_setting_read(&now);
		if (error && !(port && change->dry_run)) {
			message_print("%s: cannot read %s: %s", roce_setting_subject(&now).text,
				      roce_setting_title(&now), strerror(-error));
			return NULL;
		}
		step = MEMORY_APPEND(change->steps, change->count);
		*step = (struct roce_step){ now, now, .before_unknown = error };
	}
	step->side_effect = false;
	return &step->after;
}

int roce_change_set(struct roce_change *change, enum roce_setting_kind kind, const char *owner,
		    int port, u64 value)
{
	struct roce_setting *wanted = roce_change_edit(change, kind, owner, port);

	if (!wanted)
		return -EIO;
	wanted->values[0] = value;
	return 0;
}

void roce_change_protect(struct roce_change *change, enum roce_setting_kind kind,
			 const char *interface)
{
	struct roce_setting now = roce_setting(kind, interface, 0);

	if (!find_step(change, &now) && !roce_setting_read(&now))
		*MEMORY_APPEND(change->steps, change->count) =
			(struct roce_step){ now, now, .side_effect = true };
}

int roce_change_pfc(struct roce_change *change, const char *interface, u8 priorities)
{
	struct roce_setting pfc = roce_setting(ROCE_SET_PFC, interface, 0);
	int error = roce_change_set(change, ROCE_SET_PFC, interface, 0, priorities);

	if (!error && roce_step_differs(find_step(change, &pfc)))
		roce_change_protect(change, ROCE_SET_PAUSE, interface);
	return error;
}

bool roce_step_differs(const struct roce_step *step)
{
	return step->before_unknown || !roce_setting_equal(&step->before, &step->after);
}

/* mlx5 takes the link down and up for PFC. For a new MTU, drivers close and open their queues. */
static bool kind_interrupts(enum roce_setting_kind kind)
{
	return kind == ROCE_SET_PFC || kind == ROCE_SET_MTU;
}

bool roce_step_interrupts(const struct roce_step *step)
{
	return kind_interrupts(step->after.kind) && roce_step_differs(step);
}

static bool interrupts_port(const struct roce_change *change, const struct roce_port *port)
{
	array_for_each(step, change->steps, change->count)
		if (roce_step_interrupts(step) && roce_port_has_interface(port, step->after.owner))
			return true;
	return false;
}

int roce_change_check_users(const struct roce_change *change, const struct roce_host *roce,
			    bool force)
{
	int result = 0;

	array_for_each(port, roce->ports, roce->port_count) {
		struct string users = { "" };
		int error = interrupts_port(change, port) ? roce_port_users(port, &users) : 0;

		if (error)
			result = message_error(error, "cannot tell whether %s/%d is in use: %s",
					       port->device, port->number, strerror(-error));
		else if (*users.text)
			result = message_error(-EBUSY, "%s/%d is in use by %s", port->device,
					       port->number, users.text);
	}
	if (!result || force)
		return 0;
	return message_error(result, "nothing was changed, because the change would interrupt "
				     "that traffic; stop it, or add --force");
}

/*
 * The host must own DCBX for the other steps, so it takes it first and gives it up last. A VLAN's
 * MTU is limited by its parent's, so it comes after that.
 */
static int step_rank(const struct roce_step *step)
{
	const struct roce_setting *wanted = &step->after;
	struct roce_vlan vlan;

	if (wanted->kind == ROCE_SET_DCBX && wanted->values[0])
		return LAST_RANK;
	return 2 * (int)wanted->kind +
	       (wanted->kind == ROCE_SET_MTU && netdev_read_vlan(wanted->owner, -1, &vlan));
}

void roce_change_sort(struct roce_change *change)
{
	int *ranks = memory_alloc(change->count, sizeof(*ranks));
	struct roce_step *old = change->steps;
	size_t count = change->count;

	for (size_t i = 0; i < count; i++)
		ranks[i] = step_rank(&old[i]);
	change->steps = NULL;
	change->count = 0;
	for (int rank = 0; rank <= LAST_RANK; rank++)
		for (size_t i = 0; i < count; i++)
			if (ranks[i] == rank)
				*MEMORY_APPEND(change->steps, change->count) = old[i];
	free(ranks);
	free(old);
}

/* A bond takes a member back only after its updelay, and in mode 802.3ad once LACP agrees. */
static bool bond_uses(const char *member_dir)
{
	int64_t lacp = sysfs_number(member_dir, "bonding_slave/ad_actor_oper_port_state");

	return !strcmp(sysfs_text(member_dir, "bonding_slave/mii_status").text, "up") &&
	       (lacp < 0 || lacp & LACP_DISTRIBUTING);
}

static int await_link(const struct awaited_link *link)
{
	struct string dir = netdev_dir(link->interface);
	int64_t updelay_ms = sysfs_number(dir.text, "master/bonding/updelay");
	int limit_ms = RETURN_MS + (updelay_ms > 0 ? (int)updelay_ms : 0);

	while (sysfs_number(dir.text, "carrier_down_count") == link->drops &&
	       clock_ms() < link->since_ms + DROP_MS)
		usleep(POLL_US);
	while (sysfs_number(dir.text, "carrier") != 1 ||
	       (link->bond_used_it && !bond_uses(dir.text))) {
		if (clock_ms() > link->since_ms + limit_ms)
			return message_error(-ENOLINK, "%s: the link has not returned after %d s",
					     link->interface, limit_ms / 1000);
		usleep(POLL_US);
	}
	return 0;
}

/* An earlier step may have altered the setting, so it is read again. Sets `link` if it may drop. */
static int write_if_different(const struct roce_setting *wanted, struct awaited_link *link)
{
	struct string dir = netdev_dir(wanted->owner);
	struct roce_setting now = *wanted;
	int error;

	if (!roce_setting_read(&now) && roce_setting_equal(&now, wanted))
		return 0;
	if (kind_interrupts(wanted->kind) && sysfs_number(dir.text, "carrier") == 1)
		*link = (struct awaited_link){ .interface = wanted->owner,
					       .drops =
						       sysfs_number(dir.text, "carrier_down_count"),
					       .bond_used_it = bond_uses(dir.text) };
	error = roce_setting_write(wanted);
	link->since_ms = clock_ms();
	if (error)
		message_print("%s: cannot set %s to %s: %s", roce_setting_subject(wanted).text,
			      roce_setting_title(wanted), roce_setting_value(wanted).text,
			      strerror(-error));
	return error;
}

static int read_back(const struct roce_setting *wanted)
{
	struct roce_setting now = *wanted;
	int error = roce_setting_read(&now);

	if (!error && (roce_setting_equal(&now, wanted) || roce_setting_is_rounded(wanted->kind)))
		return 0;
	return message_error(error ?: -EIO, "%s: %s was set to %s, but reads back as %s",
			     roce_setting_subject(wanted).text, roce_setting_title(wanted),
			     roce_setting_value(wanted).text,
			     error ? "nothing" : roce_setting_value(&now).text);
}

/* An undo does all that it can. A bond's members drop one at a time, so that the bond stays up. */
static int carry_out(const struct roce_change *change, bool undoing)
{
	struct awaited_link *links = memory_alloc(change->count, sizeof(*links));
	int error = 0;

	for (size_t i = 0; i < change->count && (!error || undoing); i++) {
		const struct roce_step *step = &change->steps[i];

		if (!step->side_effect)
			error = write_if_different(&step->after, &links[i]) ?: error;
		if (links[i].interface &&
		    sysfs_has(netdev_dir(links[i].interface).text, "master")) {
			error = await_link(&links[i]) ?: error;
			links[i].interface = NULL;
		}
	}
	array_for_each(link, links, change->count)
		if (link->interface)
			error = await_link(link) ?: error;
	array_for_each(step, change->steps, change->count)
		if (!error && !step->side_effect)
			error = read_back(&step->after);
	free(links);
	return error;
}

int roce_change_undo(const struct roce_change *change)
{
	struct roce_change reverse = { 0 };
	int error;

	array_for_each(step, change->steps, change->count)
		*MEMORY_APPEND(reverse.steps, reverse.count) =
			(struct roce_step){ .before = step->after, .after = step->before };
	roce_change_sort(&reverse);
	error = carry_out(&reverse, true);
	free(reverse.steps);
	if (error)
		return message_error(-ENOTRECOVERABLE, "the change could not be undone in full");
	message_print("the change was undone, and the settings are as before");
	return 0;
}

int roce_change_run(struct roce_change *change)
{
	static const int ending[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };
	sigset_t blocked;
	int error;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		sigaddset(&blocked, ending[i]);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	roce_change_sort(change);
	error = carry_out(change, false);
	return error ? roce_change_undo(change) ?: error : 0;
}
