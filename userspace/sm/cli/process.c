// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Runs the SM as a process: it opens the port, the log and the state directory, handles signals,
 * and calls sm_step() until it is stopped. A signal only sets a flag, and the main loop acts on it
 * between sweeps. That includes SIGIO, by which a client of the control channel ends a wait.
 */
#include "userspace/sm/cli/commands.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "userspace/sm/cli/checks.h"
#include "userspace/sm/cli/pkey_record.h"
#include "userspace/sm/cli/reports.h"
#include "userspace/sm/control/commands.h"
#include "userspace/sm/health/health.h"
#include "userspace/sm/log.h"

#define ONCE_SWEEPS 4

struct sm_process {
	struct sm_options *options;
	struct local_port port;
	struct state_dir state;
	struct sm *sm;
	FILE *log;
	int parent;   /* a pipe to the waiting parent process, or -1 */
	int listener; /* of the control channel, or negative */
	struct reports reports;
};

static volatile sig_atomic_t stop_requested, reload_requested, reopen_requested, client_waiting;

static void on_signal(int number)
{
	if (number == SIGHUP)
		reload_requested = 1;
	else if (number == SIGUSR1)
		reopen_requested = 1;
	else if (number == SIGIO)
		client_waiting = 1;
	else
		stop_requested = 1;
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	sigaction(SIGHUP, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGIO, &action, NULL);
	/* The first of these signals lets a sweep finish. A second one kills the process. */
	action.sa_flags |= SA_RESETHAND;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

/* `*log` is NULL if the settings name no file. Returns 0, or -errno with a message in `error`. */
static int open_log(const struct sm_process *process, const struct config *config, FILE **log,
		    struct string *error)
{
	const char *path = log_path(process->options, config);

	*log = path ? fopen(path, "ae") : NULL;
	if (*log || !path)
		return 0;
	*error = string_format("Cannot log to %s: %s", path, strerror(errno));
	return -EACCES;
}

static void use_log(struct sm_process *process, const struct config *config, FILE *log)
{
	FILE *standard =
		config->log_file && strcmp(config->log_file, "stderr") != 0 ? stdout : stderr;

	log_to(log ? log : standard, log || !getenv("JOURNAL_STREAM"), process->options->verbose);
	if (process->log)
		fclose(process->log);
	process->log = log;
}

static void reopen_log(struct sm_process *process)
{
	struct string error;
	FILE *log;

	if (open_log(process, process->sm->config, &log, &error))
		log_line("%s.", error.text);
	else
		use_log(process, process->sm->config, log);
}

static void write_pid(FILE *stream, const void *context)
{
	(void)context;
	fprintf(stream, "%d\n", getpid());
}

static void write_config(FILE *stream, const void *config)
{
	config_write(config, stream);
}

static int save_lids(struct sm *sm)
{
	const struct state_dir *state = &((struct sm_process *)sm->owner)->state;
	int error = state_save_lids(state, sm);

	reports_note_write(sm, LIDS_UNSAVED, state_path(state, "guid2lid").text, error);
	return error;
}

/* `running` is the configuration in force, or NULL at the start. */
static int check_settings(const struct sm_process *process, const struct config *running,
			  const struct config *config, struct string *error)
{
	return check_files(process->options, config, &process->state, error) ||
	       check_own_port(config, &process->port, error) ||
	       pkey_record_check(&process->state, running, config, error);
}

/* Opens the log and saves the keys, which must both succeed before `config` takes effect. */
static int prepare_for(struct sm_process *process, const struct config *config,
		       struct string *error)
{
	FILE *log;
	int result = open_log(process, config, &log, error);

	if (result)
		return result;
	/* If the ports had an M_Key that we had not saved, a restart could lock us out. */
	result = state_save_keys(&process->state, process->sm, config->m_key);
	if (!result)
		result = pkey_record_save(&process->state, config);
	if (result) {
		*error = string_format("Cannot save the M_Keys and P_Keys in %s: %s",
				       process->state.directory, strerror(-result));
		if (log)
			fclose(log);
		return result;
	}
	use_log(process, config, log);
	if (config->m_key && !config->m_key_protection_level)
		log_line(
			"With m_key_protection_level 0, any host can read the M_Key from any port.");
	return 0;
}

static void refuse_reload(struct sm *sm, const char *error)
{
	/* Anyone can read the status, so leave out the quoted value: it may be a mistyped key. */
	const char *quotation = strstr(error, ", not \"");
	struct string sentence;

	log_line("%s. The running settings stay.", error);
	sentence = string_format(
		"The last reload was refused, so the files and the running settings differ. %.*s.",
		(int)(quotation ? (size_t)(quotation - error) : strlen(error)), error);
	sm_set_problem(sm, RELOAD_REFUSED, sentence.text);
}

static int reload(void *owner, struct string *error)
{
	struct sm_process *process = owner;
	struct sm *sm = process->sm;
	struct config *config = config_load(&process->options->source, error);

	if (!config || check_settings(process, sm->config, config, error) ||
	    prepare_for(process, config, error)) {
		refuse_reload(sm, error->text);
		config_free(config);
		return -EINVAL;
	}
	if (!config->metrics_file || !sm->config->metrics_file ||
	    strcmp(config->metrics_file, sm->config->metrics_file) != 0)
		reports_end_metrics(&process->reports);
	sm_set_problem(sm, RELOAD_REFUSED, "");
	sm_reconfigure(sm, config);
	process->reports.metrics_ms = 0;
	log_line("Reloaded the settings.");
	return 0;
}

static void report_now(void *process)
{
	reports_update(&((struct sm_process *)process)->reports);
}

/* An SM that cannot take commands still manages its subnet. SIGHUP makes it try again. */
static void open_control(struct sm_process *process)
{
	struct string problem = { "" };

	process->listener = control_listen(&process->state);
	if (process->listener < 0) {
		problem = string_format("Cannot take commands at %s: %s. SIGHUP tries again.",
					state_path(&process->state, STATE_CONTROL).text,
					strerror(-process->listener));
		log_line("%s", problem.text);
	}
	sm_set_problem(process->sm, CONTROL_CLOSED, problem.text);
}

/* As in OpenSM, SIGHUP also routes from scratch. */
static void handle_hangup(struct sm_process *process)
{
	struct string error;

	if (!reload(process, &error))
		process->sm->want_new_routes = true;
	if (process->listener < 0)
		open_control(process);
}

static int serve(struct sm_process *process)
{
	struct sm *sm = process->sm;
	const struct control_server server = { sm, &process->state, reload, report_now, process };

	while (!stop_requested && !sm->error) {
		if (reopen_requested) {
			reopen_requested = 0;
			reopen_log(process);
		}
		if (reload_requested) {
			reload_requested = 0;
			handle_hangup(process);
		}
		if (client_waiting) {
			client_waiting = 0;
			control_serve(&server, process->listener);
		}
		sm_step(sm, reports_update(&process->reports));
	}
	control_close_listener(&process->state, process->listener);
	reports_end_metrics(&process->reports);
	if (sm->error == -ECANCELED)
		return EXIT_USAGE;
	if (sm->error)
		log_line("Port %d of %s is gone: %s.", process->port.port, process->port.device,
			 strerror(-sm->error));
	else
		log_line("Stopping. The fabric keeps its routes.");
	return sm->error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int sweep_once(struct sm_process *process)
{
	struct sm *sm = process->sm;

	while (!stop_requested && !sm->error && !sm->report.complete && sm->state != SM_STANDBY &&
	       (sm->report.count < ONCE_SWEEPS || sm->report.links_training)) {
		sm_step(sm, TIME_NEVER);
		if (sm->report.count && !sm->retry_ms && !sm->reset_pending)
			break;
	}
	reports_update(&process->reports);
	if (sm->health->poll) {
		sm_wait(sm, &sm->health->poll->pending, 0);
		reports_update(&process->reports);
	}
	if (sm->error == -ECANCELED)
		return EXIT_USAGE;
	return sm->state == SM_STANDBY ? EXIT_NOT_MASTER :
	       sm_is_working(sm)       ? EXIT_SUCCESS :
					 EXIT_FAILURE;
}

static int manage(struct sm_process *process)
{
	const char *pid_file = process->options->pid_file;
	struct sm *sm = process->sm;
	struct string error;
	int status;

	if (prepare_for(process, sm->config, &error))
		return log_failure(EXIT_FAILURE, error.text);
	if (pid_file && save_file(pid_file, 0644, write_pid, NULL))
		return EXIT_FAILURE;
	process->reports =
		(struct reports){ .sm = sm,
				  .state = &process->state,
				  .port = &process->port,
				  .watching = !process->options->once || sm->config->metrics_file };
	sm->owner = process;
	sm->save_lids = save_lids;
	sm->changed = true;
	log_line("tussah-sm " TUSSAH_VERSION " starts on port %d of %s (0x%016" PRIx64 ").",
		 process->port.port, process->port.device, process->port.guid);
	if (!process->options->once)
		open_control(process);
	if (process->options->in_background)
		background_release(process->parent);
	status = process->options->once ? sweep_once(process) : serve(process);
	if (pid_file)
		unlink(pid_file);
	return status;
}

static int choose_port(struct local_port *port, u64 guid)
{
	int error = local_port_choose(guid, port);

	if (error && *port->refusal)
		log_line("%s", port->refusal);
	else if (error && guid)
		log_line("No InfiniBand port here has GUID 0x%016" PRIx64
			 "; `ibstat -p` lists them.",
			 guid);
	else if (error)
		log_line(
			"This host has no InfiniBand port. Ethernet (RoCE and iWARP) ports need no subnet manager.");
	return error;
}

static void open_port(const struct local_port *port, bool as_sm, struct mad_transport **transport)
{
	int error = local_port_open(port, as_sm, transport);

	if (error == -EACCES)
		log_line("Cannot open port %d of %s. This needs root, and the module ib_umad.",
			 port->port, port->device);
	else if (error)
		log_line(
			"Cannot manage from port %d of %s: another subnet manager has it, or it is a virtual function.",
			port->port, port->device);
}

/* Finds the port and locks its state directory. The fabric cannot see this SM yet. */
static int find_port_and_state(struct sm_process *process, const struct config *config)
{
	const struct sm_options *options = process->options;

	if (!options->dry_run)
		catch_signals();
	return (options->in_background && background_enter(&process->parent)) ||
	       choose_port(&process->port, config->guid) ||
	       state_open(&process->state, state_root(options->state_root), process->port.guid,
			  !options->dry_run);
}

/* Runs the SM, which takes ownership of `config`. Returns the exit status. */
static int run_on(struct sm_process *process, struct mad_transport *transport,
		  struct config *config)
{
	const struct sm_options *options = process->options;
	int status = EXIT_FAILURE;

	process->sm = sm_new(transport, process->port.guid, config);
	process->sm->guard = options->source.allow_unsupported ? GUARD_WARNS : GUARD_REFUSES;
	if (!state_load(&process->state, process->sm))
		status = options->dry_run ? dry_run_command(process->sm, options->json) :
					    manage(process);
	sm_free(process->sm);
	local_port_close(transport);
	log_to(NULL, false, false);
	if (process->log)
		fclose(process->log);
	return status;
}

int process_run(struct sm_options *options)
{
	struct sm_process process = { .options = options, .parent = -1, .listener = -1 };
	struct string error;
	struct config *config = config_load(&options->source, &error);
	struct mad_transport *transport = NULL;
	int status = EXIT_FAILURE;

	if (!config)
		return log_failure(EXIT_USAGE, error.text);
	options->in_background = config->daemon && !options->foreground && !options->dry_run;
	if (check_files(options, config, NULL, &error)) {
		status = log_failure(EXIT_USAGE, error.text);
	} else if (options->config_output) {
		if (!save_file(options->config_output, 0600, write_config, config))
			status = EXIT_SUCCESS;
	} else if (!find_port_and_state(&process, config)) {
		if (check_settings(&process, NULL, config, &error))
			status = log_failure(EXIT_USAGE, error.text);
		else
			open_port(&process.port, !options->dry_run, &transport);
	}
	if (transport)
		return run_on(&process, transport, config);
	config_free(config);
	return status;
}
