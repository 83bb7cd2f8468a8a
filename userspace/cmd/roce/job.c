// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/roce/job.h"

#include "userspace/lib/report/report.h"
#include "userspace/lib/util/child.h"
#include "userspace/lib/util/paths.h"

#define KEEP_MTU "perl/keep-mtu"
#define KEEP_MTU_SECONDS 120
/* keep-mtu starts a line with this for each file that it changes. */
#define FILE_PREFIX "file "

/* The files that a job changes, apart from the history. */
struct changed_files {
	char **paths;
	size_t count;
};

int job_open(struct roce_job *job, const struct roce_call *call)
{
	*job = (struct roce_job){ .call = call, .change.dry_run = call->dry_run };
	return saved_load(&job->saved)		   ?:
		       saved_load(&job->old_saved) ?:
		       history_load(&job->history) ?:
						     history_load(&job->old_history);
}

void job_close(struct roce_job *job)
{
	free(job->change.steps);
	free(job->mtus);
	fields_free(roce_saved_fields, &job->saved);
	fields_free(roce_saved_fields, &job->old_saved);
	fields_free(roce_history_fields, &job->history);
	fields_free(roce_history_fields, &job->old_history);
}

void job_keep_mtu(struct roce_job *job, const char *interface, int mtu)
{
	struct roce_kept_mtu *kept = MEMORY_APPEND(job->mtus, job->mtu_count);

	SET_TEXT(kept->interface, interface);
	kept->mtu = mtu;
}

static int call_keep_mtu(const struct roce_job *job, bool dry_run, char *output, size_t size)
{
	char program[PATH_MAX], **words;
	int status;

	if (paths_find(INSTALL_COMMAND, INSTALL_DATA, KEEP_MTU, program))
		return message_error(-ENOENT, "keeping an MTU needs the package tussah-perl");
	words = memory_alloc_pointers(job->mtu_count + 3);
	words[0] = program;
	words[1] = dry_run ? "plan" : "write";
	for (size_t i = 0; i < job->mtu_count; i++)
		words[i + 2] = memory_strdup(
			string_format("%s=%d", job->mtus[i].interface, job->mtus[i].mtu).text);
	status = child_run((const char *const *)words, KEEP_MTU_SECONDS, output, size);
	for (size_t i = 0; i < job->mtu_count; i++)
		free(words[i + 2]);
	free(words);
	return status ? message_error(-EIO, "the network tool cannot keep the MTU") : 0;
}

/* With `files`, this only finds out what would be written. */
static int keep_mtus(const struct roce_job *job, struct changed_files *files)
{
	static char output[1 << 18];
	char *rest = output;
	int error;

	if (!job->mtu_count)
		return 0;
	*output = 0;
	error = call_keep_mtu(job, files, output, sizeof(output));
	for (char *line; (line = strsep(&rest, "\n"));)
		if (strncmp(line, FILE_PREFIX, strlen(FILE_PREFIX)) != 0 && *line)
			message_print("%s", line);
		else if (files && *line)
			*MEMORY_APPEND(files->paths, files->count) =
				memory_strdup(line + strlen(FILE_PREFIX));
	return error;
}

static void leave_mtus_alone(struct roce_job *job)
{
	job->mtu_count = 0;
	array_for_each(step, job->change.steps, job->change.count)
		if (step->after.kind == ROCE_SET_MTU)
			*step = (struct roce_step){ step->before, step->before,
						    .side_effect = true };
	message_print("the MTU is left as it is, and the other settings are restored");
}

static bool saved_differs(const struct roce_job *job)
{
	json_object *old = fields_to_json(roce_saved_fields, &job->old_saved);
	json_object *new = fields_to_json(roce_saved_fields, &job->saved);
	bool differs = !json_object_equal(old, new);

	json_object_put(old);
	json_object_put(new);
	return differs;
}

static bool firmware_keeps_dcbx(const struct roce_job *job, const char *interface)
{
	struct roce_setting dcbx = roce_setting(ROCE_SET_DCBX, interface, 0);

	array_for_each(step, job->change.steps, job->change.count)
		if (roce_setting_same(&step->after, &dcbx) && !step->after.values[0])
			return false;
	return !roce_setting_read(&dcbx) && dcbx.values[0];
}

/* Whoever runs DCBX may overwrite the settings at any time, even ones that are right at present. */
static int check_dcbx_owners(const struct roce_job *job)
{
	bool has_dcb = false;

	array_for_each(step, job->change.steps, job->change.count) {
		if (!roce_setting_is_dcb(step->after.kind))
			continue;
		has_dcb = true;
		if (firmware_keeps_dcbx(job, step->after.owner))
			return message_error(
				-EBUSY,
				"%s: the firmware runs DCBX, and takes its settings from "
				"the switch. Set them there, or add --host-dcbx",
				step->after.owner);
	}
	if (!has_dcb || !job->call->roce.lldpad)
		return 0;
	message_print("lldpad is running, and may overwrite the DCB settings%s",
		      job->call->despite_lldpad ?
			      "" :
			      ". Set them with lldptool, stop lldpad, or add --force");
	return job->call->despite_lldpad ? 0 : -EBUSY;
}

static struct string value_before(const struct roce_step *step)
{
	return step->before_unknown ? string_format("unknown") : roce_setting_value(&step->before);
}

static bool changes_anything(const struct roce_job *job, const struct changed_files *files)
{
	array_for_each(step, job->change.steps, job->change.count)
		if (roce_step_differs(step))
			return true;
	return files->count;
}

static void print_plan(const struct roce_job *job, const struct changed_files *files)
{
	array_for_each(step, job->change.steps, job->change.count)
		if (roce_step_differs(step))
			printf("%s: %s: %s -> %s\n", roce_setting_subject(&step->after).text,
			       roce_setting_title(&step->after), value_before(step).text,
			       roce_setting_value(&step->after).text);
	array_for_each(path, files->paths, files->count)
		printf("file: %s\n", *path);
	array_for_each(step, job->change.steps, job->change.count)
		if (roce_step_interrupts(step))
			printf(step->after.kind == ROCE_SET_PFC ?
				       "The link of %s will drop for some seconds, as mlx5's does "
				       "when PFC changes.\n" :
				       "Traffic on %s will stop briefly while its MTU changes.\n",
			       step->after.owner);
	fflush(stdout);
}

static void print_outcome(const struct roce_job *job, const struct changed_files *files)
{
	if (!changes_anything(job, files))
		puts("Nothing needs to change.");
	else if (job->call->dry_run)
		puts("Dry run: nothing was changed.");
	else if (job->call->at_boot)
		puts("Saved. The settings apply when a driver next loads.");
	else
		puts("Done. The settings were read back.");
}

static void print_outcome_json(const struct roce_job *job, const struct changed_files *files)
{
	json_object *report = report_new(), *list;

	json_put_flag(report, "dry_run", job->call->dry_run);
	json_put_flag(report, "changed", changes_anything(job, files));
	list = json_put_array(report, "changes");
	array_for_each(step, job->change.steps, job->change.count) {
		json_object *entry;

		if (!roce_step_differs(step))
			continue;
		entry = json_append_object(list);
		json_put_text(entry, "subject", roce_setting_subject(&step->after).text);
		json_put_text(entry, "setting", roce_setting_names[step->after.kind]);
		json_put_text(entry, "from", step->before_unknown ? "" : value_before(step).text);
		json_put_text(entry, "to", roce_setting_value(&step->after).text);
		json_put_flag(entry, "interrupts", roce_step_interrupts(step));
	}
	list = json_put_array(report, "files");
	array_for_each(path, files->paths, files->count)
		json_object_array_add(list, json_object_new_string(*path));
	report_print_json(report);
}

/* keep-mtu comes last, because it is the one step that takes back its own writes if it fails. */
static int write_files(const struct roce_job *job)
{
	int error;

	if (!saved_differs(job))
		return keep_mtus(job, NULL);
	error = saved_store(&job->saved);
	if (!error && keep_mtus(job, NULL)) {
		saved_store(&job->old_saved);
		error = -EIO;
	}
	return error;
}

/* The earlier values are stored before anything changes, so that `reset` works after a crash. */
static int commit(struct roce_job *job)
{
	int error = job->is_reset ? 0 : history_store(&job->history);

	if (error)
		return error;
	error = roce_change_run(&job->change);
	if (!error && write_files(job))
		error = roce_change_undo(&job->change) ?: -EIO;
	if (job->is_reset)
		return error ?: history_store(&job->history);
	if (error == -ENOTRECOVERABLE)
		message_print("`tussah roce reset` tries again");
	else if (error)
		history_store(&job->old_history);
	return error;
}

int job_run(struct roce_job *job)
{
	const struct roce_call *call = job->call;
	struct changed_files files = { 0 };
	int error = job->is_reset ? 0 : check_dcbx_owners(job), mtu_error;

	roce_change_sort(&job->change);
	if (saved_differs(job))
		*MEMORY_APPEND(files.paths, files.count) = memory_strdup(ROCE_SAVED_FILE);
	mtu_error = error ? 0 : keep_mtus(job, &files);
	if (mtu_error && job->is_restore)
		leave_mtus_alone(job);
	else
		error = error ?: mtu_error;
	if (!error && call->dry_run && !call->json)
		print_plan(job, &files);
	error = error ?: roce_change_check_users(&job->change, &call->roce, call->force);
	if (!error && !call->dry_run && !call->json)
		print_plan(job, &files);
	if (!error && !call->dry_run)
		error = commit(job);
	if (!error)
		(call->json ? print_outcome_json : print_outcome)(job, &files);
	array_for_each(path, files.paths, files.count)
		free(*path);
	free(files.paths);
	return error ?: mtu_error;
}
