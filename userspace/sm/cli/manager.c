// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The manager as a process: its port, files and signals. */
#include "userspace/sm/cli/commands.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "userspace/sm/cli/background.h"
#include "userspace/sm/cli/state.h"
#include "userspace/sm/log.h"
#include "userspace/sm/report/metrics.h"
#include "userspace/sm/report/status.h"
#include "userspace/sm/umad.h"

#define DAEMON_LOG "/var/log/tussah-sm.log"
#define ONCE_SWEEPS 4

struct manager {
	struct manager_options *options;
	struct umad_choice port;
	struct state state;
	struct sm *sm;
	FILE *log;
	bool in_background;
	int parent; /* a pipe that tells it we have started, or -1 */
	struct counter_poll *polling, *counters;
	u64 poll_ms;
};

static volatile sig_atomic_t stop_asked, reload_asked, reopen_asked;

static void on_signal(int number)
{
	if (number == SIGHUP)
		reload_asked = 1;
	else if (number == SIGUSR1)
		reopen_asked = 1;
	else
		stop_asked = 1;
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	sigaction(SIGHUP, &action, NULL);
	sigaction(SIGUSR1, &action, NULL);
	/* The first lets a sweep finish; a second does not. */
	action.sa_flags |= SA_RESETHAND;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

static int open_log(struct manager *manager, const struct config *config)
{
	const char *path = config->log_file	  ? config->log_file :
			   manager->in_background ? DAEMON_LOG :
						    "stderr";
	FILE *log = NULL, *stream = !strcmp(path, "stdout") || !strcmp(path, "-") ? stdout : stderr;

	if (stream == stderr && strcmp(path, "stderr") != 0) {
		stream = log = fopen(path, "ae");
		if (!log) {
			log_line("Cannot log to %s: %s.", path, strerror(errno));
			return -EACCES;
		}
	}
	log_to(stream, log || !getenv("JOURNAL_STREAM"), manager->options->verbose);
	if (manager->log)
		fclose(manager->log);
	manager->log = log;
	return 0;
}

static void write_pid(FILE *stream, const void *context)
{
	(void)context;
	fprintf(stream, "%d\n", getpid());
}

static void write_status(FILE *stream, const void *context)
{
	const struct manager *manager = context;
	json_object *status = status_describe(manager->sm);

	put_string(status, "device", manager->port.device);
	put_number(status, "port", manager->port.port);
	put_number(status, "pid", getpid());
	report_write_json(stream, status);
	json_object_put(status);
}

static void write_metrics(FILE *stream, const void *context)
{
	const struct manager *manager = context;

	metrics_write(stream, manager->sm, manager->sm->fabric ? manager->counters : NULL);
}

static void write_config(FILE *stream, const void *config)
{
	config_write(config, stream);
}

static void save_lids(struct sm *sm)
{
	state_save_lids(&((struct manager *)sm->owner)->state, sm);
}

/* Starts and finishes polls of the counters. Returns when to call again. */
static u64 tend_metrics(struct manager *manager)
{
	struct sm *sm = manager->sm;
	bool due = !manager->polling && sm_now(sm) >= manager->poll_ms;

	if (!sm->config->metrics_file || !sm->report.count)
		return NEVER;
	if (due) {
		manager->poll_ms = sm_now(sm) + 1000 * sm->config->perfmgr_sweep_time_s;
		manager->polling = sm->fabric ? counters_start(sm) : NULL;
	}
	if (manager->polling ? !manager->polling->pending : due) {
		counters_free(manager->counters);
		manager->counters = manager->polling;
		manager->polling = NULL;
		save_file(sm->config->metrics_file, 0644, write_metrics, manager);
	}
	return manager->polling ? sm_now(sm) + sm->config->transaction_timeout : manager->poll_ms;
}

static void publish(struct manager *manager)
{
	if (manager->sm->changed)
		state_save(&manager->state, STATE_STATUS, 0644, write_status, manager);
	manager->sm->changed = false;
}

static void reload(struct manager *manager)
{
	char error[TEXT_ERROR_SIZE];
	struct config *config = config_load(&manager->options->source, error);

	if (!config) {
		log_line("%s. The running settings stay.", error);
		return;
	}
	if (config->guid && config->guid != manager->port.guid)
		log_line("Moving to another port needs a restart.");
	open_log(manager, config);
	sm_reconfigure(manager->sm, config);
	state_save_keys(&manager->state, manager->sm);
	manager->poll_ms = 0;
	log_line("Reloaded the settings.");
}

static int serve(struct manager *manager)
{
	struct sm *sm = manager->sm;

	while (!stop_asked && !sm->error) {
		if (reopen_asked) {
			reopen_asked = 0;
			open_log(manager, sm->config);
		}
		if (reload_asked) {
			reload_asked = 0;
			reload(manager);
		}
		publish(manager);
		sm_step(sm, tend_metrics(manager));
	}
	if (sm->error)
		log_line("Port %d of %s is gone: %s.", manager->port.port, manager->port.device,
			 strerror(-sm->error));
	else
		log_line("Stopping. The fabric keeps its routes.");
	return sm->error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int sweep_once(struct manager *manager)
{
	struct sm *sm = manager->sm;

	while (!stop_asked && !sm->error && !sm->report.complete && sm->state != SM_STANDBY &&
	       sm->report.count < ONCE_SWEEPS) {
		sm_step(sm, NEVER);
		if (sm->report.count && !sm->retry_ms && !sm->forget)
			break;
	}
	publish(manager);
	tend_metrics(manager);
	if (manager->polling) {
		sm_wait(sm, &manager->polling->pending, 0);
		tend_metrics(manager);
	}
	return sm->state == SM_STANDBY ? EXIT_NOT_MASTER :
	       sm->report.complete     ? EXIT_SUCCESS :
					 EXIT_FAILURE;
}

static int manage(struct manager *manager)
{
	const char *pid_file = manager->options->pid_file;
	struct sm *sm = manager->sm;
	int status;

	/* A key that the ports have and we have lost would lock us out. */
	if (state_save_keys(&manager->state, sm) || open_log(manager, sm->config) ||
	    (pid_file && save_file(pid_file, 0644, write_pid, NULL)))
		return EXIT_FAILURE;
	sm->owner = manager;
	sm->save_lids = save_lids;
	sm->changed = true;
	log_line("tussah-sm " TUSSAH_VERSION " starts on port %d of %s (0x%016" PRIx64 ").",
		 manager->port.port, manager->port.device, manager->port.guid);
	if (manager->in_background)
		background_release(manager->parent);
	status = manager->options->once ? sweep_once(manager) : serve(manager);
	if (pid_file)
		unlink(pid_file);
	return status;
}

static struct transport *attach(struct manager *manager, const struct config *config)
{
	const struct manager_options *options = manager->options;

	manager->in_background = config->daemon && !options->foreground && !options->dry_run;
	if (!options->dry_run)
		catch_signals();
	if ((manager->in_background && background_enter(&manager->parent)) ||
	    umad_choose(config->guid, &manager->port) ||
	    state_open(&manager->state, state_root(options->state_root), manager->port.guid,
		       !options->dry_run))
		return NULL;
	return umad_transport_open(&manager->port, !options->dry_run);
}

int manager_command(struct manager_options *options)
{
	struct manager manager = { .options = options, .parent = -1 };
	char error[TEXT_ERROR_SIZE];
	struct config *config = config_load(&options->source, error);
	struct transport *transport;
	int status = EXIT_FAILURE;

	if (!config) {
		log_line("%s.", error);
		return EXIT_USAGE;
	}
	transport = options->config_output ? NULL : attach(&manager, config);
	if (!transport) {
		if (options->config_output &&
		    !save_file(options->config_output, 0600, write_config, config))
			status = EXIT_SUCCESS;
		config_free(config);
		return status;
	}
	manager.sm = sm_new(transport, manager.port.guid, config);
	if (!state_load(&manager.state, manager.sm))
		status = options->dry_run ? dry_run_command(manager.sm, options->json) :
					    manage(&manager);
	sm_free(manager.sm);
	counters_free(manager.polling);
	counters_free(manager.counters);
	umad_transport_close(transport);
	log_to(NULL, false, false);
	if (manager.log)
		fclose(manager.log);
	return status;
}
