// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * With --stats or --require-traffic, the launcher waits for the program and adds up its counters.
 */
#include "userspace/lib/softdev/settings.h"
#include "userspace/softdev/run/launch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * The processes open the memfd through /proc. It leaves no file behind, and a program that closes
 * all its descriptors does not lose it.
 */
static const struct soft_run_counters *share_counters(void)
{
	int fd = memfd_create("tussah-tally", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	const struct soft_run_counters *shared = MAP_FAILED;
	struct string path = string_format("/proc/%d/fd/%d", getpid(), fd);

	if (fd >= 0 && !ftruncate(fd, sizeof(*shared)) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		shared = mmap(NULL, sizeof(*shared), PROT_READ, MAP_SHARED, fd, 0);
	if (shared == MAP_FAILED || access(path.text, R_OK | W_OK) ||
	    setenv(ENV_TALLY, path.text, true))
		message_exit(EXIT_LAUNCHER,
			     "cannot share counters with the program through /proc: %m");
	return shared;
}

/* A signal from the terminal has reached the child already, since it is in our process group. */
static int wait_passing_signals(pid_t child, const sigset_t *signals)
{
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		siginfo_t info;

		if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD &&
		    info.si_code != SI_KERNEL)
			kill(child, info.si_signo);
	}
	return status;
}

static struct soft_counters add_up(const struct soft_run_counters *shared)
{
	struct soft_counters sum = { 0 };

	for (u32 block = 0; block < min_u32(shared->taken, SOFT_RUN_BLOCKS); block++)
		for (u32 i = 0; i < COUNTERS; i++)
			sum.of[i] += shared->blocks[block].counters.of[i];
	return sum;
}

/*
 * Dies by the signal that killed the program, but without a core dump that could replace its own.
 */
static void die_by(int signal_number)
{
	sigset_t one;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(signal_number, SIG_DFL);
	sigemptyset(&one);
	sigaddset(&one, signal_number);
	sigprocmask(SIG_UNBLOCK, &one, NULL);
	raise(signal_number);
}

static int report_and_exit_status(const struct launch *launch,
				  const struct soft_run_counters *shared, int status)
{
	struct soft_counters sum = add_up(shared);
	u64 sent = sum.of[COUNT_BYTES_COMPLETED], received = sum.of[COUNT_BYTES_RECEIVED];
	u64 moved = sent > received ? sent : received;

	if (launch->stats)
		soft_counters_print(stderr, "tussah run:", &sum);
	if (WIFSIGNALED(status))
		die_by(WTERMSIG(status));
	if (!status && moved < launch->required_bytes)
		message_exit(EXIT_LAUNCHER,
			     "the program succeeded, but moved %" PRIu64
			     " bytes through " SOFT_DEVICE "; --require-traffic wants %" PRIu64,
			     moved, launch->required_bytes);
	return WEXITSTATUS(status);
}

int supervise(const struct launch *launch, char **argv)
{
	const struct soft_run_counters *shared = share_counters();
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	sigset_t signals, before;
	pid_t child;

	sigfillset(&signals);
	sigdelset(&signals, SIGTSTP);
	sigdelset(&signals, SIGTTIN);
	sigdelset(&signals, SIGTTOU);
	sigprocmask(SIG_BLOCK, &signals, &before);
	child = fork();
	if (child < 0)
		message_exit(EXIT_LAUNCHER, "fork: %m");
	if (child)
		return report_and_exit_status(launch, shared,
					      wait_passing_signals(child, &signals));
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGCHLD, on_child);
	sigprocmask(SIG_SETMASK, &before, NULL);
	_exit(launcher_exec(argv));
}
