// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/control/commands.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/health/health.h"
#include "userspace/sm/log.h"
#include "userspace/sm/unmet_settings.h"

/* A sweep that lost a Set asks for another. */
#define SWEEPS_FOR_A_CHANGE 3

static bool manages_fabric(const struct sm *sm)
{
	return sm->state == SM_MASTER && sm->fabric && !sm->reset_pending && !sm->error;
}

int control_need_fabric(struct control_job *job)
{
	const struct sm *sm = job->sm;

	if (manages_fabric(sm))
		return 0;
	if (sm->state == SM_STANDBY)
		return control_fail(job, "This subnet manager is a standby. The master is at %s",
				    sm->master.name.text);
	return control_fail(job,
			    "This subnet manager manages no fabric now; see `tussah-sm status`");
}

void control_mention_standbys(struct control_job *job, const char *advice)
{
	fabric_for_each_end(end, job->sm->fabric)
		if (end != job->sm->fabric->self && fabric_port_has(end->port, SMP_IS_SM))
			fprintf(job->output, "The standby subnet manager at %s %s.\n",
				fabric_port_name(end->port).text, advice);
}

static int check_programmed(struct control_job *job, u32 unmet_settings)
{
	if (control_need_fabric(job))
		return -EINVAL;
	if (job->sm->want_full_sweep)
		return control_fail(job, "The fabric could not be programmed; the log says why");
	fabric_for_all_ports(port, job->sm->fabric) {
		u32 unmet = sm_port(port)->unmet & unmet_settings;

		if (unmet)
			return control_fail(job, "The change is not complete: %s %s",
					    fabric_port_name(port).text,
					    unmet_kinds[__builtin_ctz(unmet)].text);
	}
	return 0;
}

int control_sweep(struct control_job *job, u32 unmet_settings)
{
	struct sm *sm = job->sm;
	int error = -EINVAL;

	sm_sweep_by(sm, 0);
	for (u32 i = 0; i < SWEEPS_FOR_A_CHANGE && error && (!i || sm->retry_ms); i++) {
		for (u64 count = sm->report.count;
		     count == sm->report.count && !sm->error &&
		     (sm->state == SM_MASTER || sm->state == SM_DISCOVERING);)
			sm_step(sm, TIME_NEVER);
		job->lft_blocks += sm->report.lft_blocks;
		error = check_programmed(job, unmet_settings);
	}
	return error;
}

static int run_reload(struct control_job *job)
{
	struct sm *sm = job->sm;
	int error;

	if (job->server->reload(job->server->owner, &job->error)) {
		string_append(&job->error, ". The running settings stay");
		job->reply->refused = true;
		return -EINVAL;
	}
	if (!manages_fabric(sm)) {
		fputs("Reloaded the settings. They take effect on the fabric when this subnet manager is its master.\n",
		      job->output);
		return job->request->reroute ? control_need_fabric(job) : 0;
	}
	sm->want_new_routes |= job->request->reroute;
	fputs("Reloaded the settings.\n", job->output);
	error = control_sweep(job, UNMET_PROBLEMS);
	if (sm->state == SM_STANDBY) {
		fprintf(job->output, "The subnet manager at %s is now the master.\n",
			sm->master.name.text);
		return 0;
	}
	if (error)
		return error;
	if (job->lft_blocks)
		fprintf(job->output, "Wrote %" PRIu64 " unicast %s.", job->lft_blocks,
			plural(job->lft_blocks, "block", "blocks"));
	else
		fputs("No route moved.", job->output);
	fprintf(job->output, " The busiest link has %u routes.\n", sm->routes->quality.max_load);
	if (!sm->report.complete)
		fputs("Part of the subnet is not up; see `tussah-sm status`.\n", job->output);
	return 0;
}

static int run_acknowledge(struct control_job *job)
{
	struct sm *sm = job->sm;
	struct string *unsaved = &sm->problems[HEALTH_UNSAVED];

	if (control_need_fabric(job) || control_sweep(job, 0))
		return -EINVAL;
	if (!health_acknowledge(sm, job->output))
		fputs("There was nothing to acknowledge.\n", job->output);
	job->server->report(job->server->owner);
	if (*unsaved->text)
		return control_fail(job, "%s A restart would bring the problems back",
				    unsaved->text);
	if (!sm_is_healthy(sm))
		return control_fail(
			job,
			"Part of the subnet is not up, or the subnet manager itself has a problem. That cannot be acknowledged; see `tussah-sm status`");
	fputs("The present fabric counts as healthy.\n", job->output);
	return 0;
}

struct control_reply control_run(const struct control_server *server,
				 const struct control_request *request)
{
	static int (*const commands[CONTROL_COMMANDS])(struct control_job *) = {
		[CONTROL_RELOAD] = run_reload,
		[CONTROL_ACKNOWLEDGE] = run_acknowledge,
		[CONTROL_DRAIN] = control_drain,
		[CONTROL_UNDRAIN] = control_undrain,
		[CONTROL_PARTITION_LIST] = control_list_partitions,
		[CONTROL_PARTITION_ADD] = control_edit_partition,
		[CONTROL_PARTITION_REMOVE] = control_edit_partition,
	};
	struct control_reply reply = { 0 };
	size_t size;
	struct control_job job = { server, request, &reply, server->sm,
				   .output = open_memstream(&reply.output, &size) };

	if (!job.output) {
		reply.error = memory_strdup(strerror(errno));
		return reply;
	}
	if (commands[request->command](&job))
		reply.error = memory_strdup(job.error.text);
	fclose(job.output);
	return reply;
}

/* A client that has given up, as during a long sweep, no longer wants its change. */
static bool client_is_gone(int connection)
{
	struct pollfd state = { .fd = connection };

	return poll(&state, 1, 0) > 0 && state.revents & POLLHUP;
}

void control_serve(const struct control_server *server, int listener)
{
	for (int connection; (connection = control_accept(listener)) >= 0; close(connection)) {
		struct control_request request = { 0 };
		struct control_reply reply = { 0 };
		int error = control_receive(connection, control_request_fields, &request);

		if (error == -EPROTO)
			reply.error = memory_strdup(
				"The running subnet manager is of another version; restart it");
		if (!error && !client_is_gone(connection)) {
			reply = control_run(server, &request);
			server->report(server->owner);
		}
		if (!error || reply.error)
			control_send(connection, control_reply_fields, &reply);
		fields_free(control_request_fields, &request);
		fields_free(control_reply_fields, &reply);
	}
}
