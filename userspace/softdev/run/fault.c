// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tussah fault: injects faults into a program that runs on the software device. */
#include "userspace/lib/softdev/fault_list.h"
#include "userspace/lib/softdev/processes.h"
#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/softdev/report.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/messages.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define REPLY_TIMEOUT_MS 3000

static const struct argument_syntax syntax = {
	.command = "tussah fault",
	.usage =
		"usage: tussah fault PID FAULT...\n"
		"\n"
		"Injects faults into a program under `tussah run`: into that process, or else into all\n"
		"that it has started.\n"
		"\n"
		"  fail=STATUS             a send request completes with this error, such as retry_exc_err\n"
		"  connect=reject|timeout  an rdma_connect is rejected, or gets no reply\n"
		"  port=down|up            the port goes down, or comes up again\n"
		"  device=fatal            the device raises IBV_EVENT_DEVICE_FATAL, and its QPs fail\n"
		"  on=DEVICE               the faults after this are for that device alone\n"
		"  delay=TIME              each packet that it sends is late by that much\n"
		"  drop=1%                 also duplicate, reorder and corrupt, for each packet\n"
		"  seed=NUMBER             chooses the random sequence\n"
		"  none                    ends all faults\n"
		"\n"
		"The first four happen at once or to the next one, unless they end in @ and a count, a time\n"
		"or a percentage.\n"
		"\n"
		"Examples:\n"
		"  tussah fault 4242 fail=retry_exc_err@100\n"
		"  tussah fault 4242 on=tussah1 port=down port=up@5s\n",
	.has_operands = true,
};

struct fault_order {
	pid_t target;
	bool to_descendants;
	struct fault_request request;
	u32 reached, failed;
};

static pid_t parent_of(pid_t pid)
{
	FILE *file = fopen(string_format("/proc/%d/status", pid).text, "re");
	char line[256];
	pid_t parent = 0;

	while (file && !parent && fgets(line, sizeof(line), file))
		if (!strncmp(line, "PPid:", strlen("PPid:")))
			parent = (pid_t)strtol(line + strlen("PPid:"), NULL, 10);
	if (file)
		fclose(file);
	return parent;
}

static bool is_meant(const struct fault_order *order, pid_t pid)
{
	while (order->to_descendants && pid && pid != order->target)
		pid = parent_of(pid);
	return pid == order->target;
}

static void send_order(int connection, void *context)
{
	struct fault_order *order = context;
	struct fault_request reply = { 0 };
	uid_t user;
	pid_t pid = rendezvous_peer(connection, &user);
	int memory;

	if (!is_meant(order, pid))
		return;
	order->reached++;
	memory = memfd_create("tussah-fault", MFD_CLOEXEC);
	if (memory < 0 || pwrite(memory, &order->request, sizeof(reply), 0) != sizeof(reply))
		message_exit(EXIT_FAILURE, "cannot make a memfd: %m");
	soft_process_ask(connection, SOFT_HELLO_FAULT, memory, REPLY_TIMEOUT_MS);
	/* Emptying the file withdraws the list, so that a stopped process does not take it later.
	 */
	if (pread(memory, &reply, sizeof(reply), 0) != sizeof(reply) || ftruncate(memory, 0) ||
	    !reply.is_answered)
		order->failed +=
			message_error(1, "process %d does not answer; it may be stopped", pid);
	else if (*reply.problem)
		order->failed += message_error(1, "process %d: %.255s", pid, reply.problem);
	close(memory);
}

static pid_t parse_pid(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);

	if (*end || pid < 1 || pid > INT32_MAX)
		exit(message_usage("%s is not a process ID", text));
	if (kill((pid_t)pid, 0))
		message_exit(EXIT_FAILURE, "process %ld: %m", pid);
	return (pid_t)pid;
}

int main(int argc, char **argv)
{
	int first = arguments_parse(&syntax, argc, argv);
	struct faults faults = NO_FAULTS;
	struct fault_order order = { 0 };
	struct string list = { "" };
	const char *where, *problem;

	if (argc - first < 2)
		return message_usage("it needs a process ID and a fault");
	for (int i = first + 1; i < argc; i++)
		string_append(&list, "%s%s", *list.text ? "," : "", argv[i]);
	if (strlen(list.text) >= sizeof(order.request.list))
		return message_usage("the list of faults is longer than %d bytes",
				     FAULT_MAX_TEXT - 1);
	if (faults_parse(list.text, &faults, &where, &problem))
		return message_usage("at `%s`: %s", where, problem);
	memcpy(order.request.list, list.text, sizeof(order.request.list));
	order.target = parse_pid(argv[first]);
	soft_processes_visit(send_order, &order);
	order.to_descendants = !order.reached;
	if (order.to_descendants)
		soft_processes_visit(send_order, &order);
	if (!order.reached)
		message_exit(
			EXIT_FAILURE,
			"neither process %d nor one that it has started has the software device open in this network namespace",
			order.target);
	return order.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
