// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Works out what apply, restore and reset are to change. */
#include "userspace/cmd/roce/job.h"
#include "userspace/lib/util/messages.h"

#define UDEV_RULE "udev/rules.d/90-tussah-roce.rules"

bool call_selects(const struct roce_call *call, const struct roce_port *port)
{
	for (char **name = call->names; *name; name++)
		if (port_is_named(port, *name))
			return true;
	return !*call->names;
}

bool call_has_port(const struct roce_call *call, const char *name)
{
	array_for_each(port, call->roce.ports, call->roce.port_count)
		if (port_is_named(port, name))
			return true;
	return false;
}

/* An install under a prefix puts the rule where udev does not look. */
static int check_udev_rule(void)
{
	static const char *const places[] = { "/usr/lib", "/lib", "/usr/local/lib", "/etc" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (sysfs_has(places[i], UDEV_RULE))
			return 0;
	return message_error(-ENOENT, "nothing would restore the settings, because udev lacks the "
				      "rule 90-tussah-roce.rules; see FILES in tussah-roce(8)");
}

static void note_earlier_values(struct roce_job *job, bool persistent)
{
	array_for_each(step, job->change.steps, job->change.count) {
		if (persistent || step->side_effect || roce_step_differs(step))
			history_add(&job->history, &step->before, persistent);
		if (persistent && !step->side_effect && step->after.kind == ROCE_SET_MTU)
			job_keep_mtu(job, step->after.owner, (int)step->after.values[0]);
	}
}

/* With --at-boot the ports need not exist, so each name is taken as that of an interface. */
static int gather_requests(const struct roce_call *call, struct roce_requests *asked)
{
	struct roce_request request = call->request;

	if (!*call->names)
		requests_add(asked, &request);
	for (char **name = call->names; *name; name++) {
		SET_TEXT(request.interface, *name);
		if (call->at_boot &&
		    (strcmp(request.interface, *name) != 0 || !**name || strpbrk(*name, "/: ")))
			return message_error(-EINVAL, "%s is no name of an interface", *name);
		if (call->at_boot)
			requests_add(asked, &request);
		else if (!requests_add_named(asked, &request, &call->roce, *name))
			return message_error(-ENODEV, "%s has no network interface", *name);
	}
	if (!call->at_boot && !call->roce.port_count)
		return message_error(-ENODEV, "this host has no RoCE port; --at-boot saves the "
					      "settings for ports that appear later");
	return 0;
}

int roce_apply(struct roce_call *call)
{
	struct roce_requests asked = { 0 };
	struct roce_job job;
	int error = job_open(&job, call) ?: gather_requests(call, &asked);

	if (!error && call->persist)
		error = check_udev_rule();
	array_for_each(port, call->roce.ports, call->roce.port_count)
		error = error ?: requests_plan(&asked, port, &job.change);
	array_for_each(request, asked.items, asked.count)
		if (call->persist)
			requests_add(&job.saved, request);
	note_earlier_values(&job, call->persist);
	error = error ?: job_run(&job);
	job_close(&job);
	free(asked.items);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Virtual functions come and go while jobs run, so a link is never forced down for one. */
static int restore_port(struct roce_call call, const struct roce_port *port)
{
	struct roce_job job;
	int error = job_open(&job, &call) ?: requests_plan(&job.saved, port, &job.change);

	job.is_restore = true;
	call.force &= !port->virtual_function;
	if (!error && job.change.count) {
		note_earlier_values(&job, true);
		error = job_run(&job);
	}
	job_close(&job);
	return error;
}

/*
 * The unit passes the name that a device had when it appeared. If udev has renamed it since, all
 * ports are restored, but none is forced.
 */
int roce_restore(struct roce_call *call)
{
	int status = EXIT_SUCCESS;

	for (char **name = call->names; *name; name++)
		if (!call_has_port(call, *name) && !sysfs_has(SYSFS_RDMA_DEVICES, *name) &&
		    !sysfs_has(SYSFS_NET, *name)) {
			*call->names = NULL;
			call->force = false;
			break;
		}
	array_for_each(port, call->roce.ports, call->roce.port_count)
		if (call_selects(call, port) && *port->interface && restore_port(*call, port))
			status = EXIT_FAILURE;
	return status;
}

static bool call_covers(const struct roce_call *call, const char *owner, int number)
{
	array_for_each(port, call->roce.ports, call->roce.port_count)
		if (call_selects(call, port) &&
		    (number ? number == port->number && !strcmp(owner, port->device) :
			      port_is_named(port, owner)))
			return true;
	return !*call->names;
}

static int forget_saved(struct roce_job *job)
{
	size_t kept = 0;

	array_for_each(request, job->saved.items, job->saved.count) {
		if (!*request->interface && *job->call->names)
			return message_error(-EINVAL, "settings are saved for all ports, and would "
						      "return; reset all ports by naming none");
		if (!call_covers(job->call, request->interface, 0))
			job->saved.items[kept++] = *request;
	}
	job->saved.count = kept;
	return 0;
}

/* The settings of a device that has gone went with it. */
static int plan_return(struct roce_job *job, const struct roce_earlier *earlier)
{
	struct roce_setting *wanted;

	if (earlier->persistent && earlier->kind == ROCE_SET_MTU)
		job_keep_mtu(job, earlier->owner, 0);
	if (!sysfs_has(earlier->port ? SYSFS_RDMA_DEVICES : SYSFS_NET, earlier->owner))
		return 0;
	wanted = roce_change_edit(&job->change, earlier->kind, earlier->owner, earlier->port);
	if (!wanted)
		return -EIO;
	*wanted = earlier_setting(earlier);
	return 0;
}

int roce_reset(struct roce_call *call)
{
	struct roce_job job;
	int error = job_open(&job, call) ?: forget_saved(&job);

	job.is_reset = true;
	for (size_t i = 0; i < job.history.count && !error;) {
		const struct roce_earlier *earlier = &job.history.items[i];

		if (!call_covers(call, earlier->owner, earlier->port)) {
			i++;
			continue;
		}
		error = plan_return(&job, earlier);
		history_remove(&job.history, i);
	}
	error = error ?: job_run(&job);
	job_close(&job);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
