// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The section of `tussah status` that lists the processes that have tussah0 open in this network
 * namespace. Root sees those of all users, and anyone else sees only their own.
 */
#include "userspace/cmd/status/status.h"
#include "userspace/lib/softdev/processes.h"
#include "userspace/lib/softdev/rendezvous.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLY_TIMEOUT_MS 1000
#define QPS_IN_TEXT 16

/* This table is filled at run time, from the names that the software device gives its counters. */
static struct field counter_fields[COUNTERS + 1];

void status_describe_counters(void)
{
	struct field *field = counter_fields;

	for (size_t i = 0; i < COUNTERS; i++)
		if (soft_counter_names[i])
			*field++ = (struct field)FIELD_INTEGER(soft_counters, of[i],
							       .key = soft_counter_names[i]);
}

static const struct field qp_fields[] = {
	FIELD_NUMBER(status_qp, qpn, UINT32_MAX),
	FIELD_TEXT(status_qp, device),
	FIELD_TEXT(status_qp, type),
	FIELD_TEXT(status_qp, state),
	FIELD_TEXT(status_qp, peer_gid),
	FIELD_INTEGER(status_qp, peer_qpn),
	FIELD_TEXT(status_qp, link),
	{ 0 },
};

static bool has_answered(const void *process)
{
	return ((const struct status_process *)process)->answers;
}

#define IF_ANSWERED .optional = true, .present = has_answered

const struct field status_process_fields[] = {
	FIELD_INTEGER(status_process, pid),
	FIELD_NUMBER(status_process, uid, UINT32_MAX),
	FIELD_STRING(status_process, program),
	FIELD_OBJECT(status_process, counters, counter_fields, IF_ANSWERED),
	FIELD_ARRAY(status_process, qps, qp_count, qp_fields, IF_ANSWERED),
	FIELD_NUMBERS(status_process, listening, listening_count, UINT16_MAX, IF_ANSWERED),
	FIELD_TEXT(status_process, netdev, IF_ANSWERED),
	FIELD_FLAG(status_process, answers),
	{ 0 },
};

static int by_number(const void *a, const void *b)
{
	return (int)(((const struct soft_qp_report *)a)->number -
		     ((const struct soft_qp_report *)b)->number);
}

static void copy_reply(struct status_process *process, struct soft_process_report *reply)
{
	process->answers = true;
	process->counters = reply->counters;
	SET_TEXT(process->netdev, reply->netdev);
	for (u32 i = 0; i < SOFT_REPORT_MAX_PORTS && reply->listening[i]; i++)
		*MEMORY_APPEND(process->listening, process->listening_count) = reply->listening[i];
	qsort(reply->qps, reply->qp_count, sizeof(*reply->qps), by_number);
	array_for_each(row, reply->qps, reply->qp_count) {
		struct status_qp *qp = MEMORY_APPEND(process->qps, process->qp_count);

		qp->qpn = row->number;
		SET_TEXT(qp->device, string_format(SOFT_PREFIX "%u", row->device).text);
		SET_TEXT(qp->type, string_or(soft_service_name(row->service), ""));
		SET_TEXT(qp->state, string_or(soft_state_name(row->state), ""));
		qp->peer_qpn = row->connected ? (int)row->peer_number : -1;
		if (row->connected) {
			SET_TEXT(qp->peer_gid, gid_format(row->peer).text);
			SET_TEXT(qp->link, row->local ? "shm" : row->is_raw ? "raw" : "udp");
		}
	}
}

static void read_reply(struct status_process *process, int memory)
{
	struct soft_process_report *reply = NULL;
	struct stat file;

	if (!fstat(memory, &file) && (size_t)file.st_size >= sizeof(*reply))
		reply = malloc(file.st_size);
	if (reply && pread(memory, reply, file.st_size, 0) == file.st_size &&
	    reply->qp_count == (file.st_size - sizeof(*reply)) / sizeof(*reply->qps))
		copy_reply(process, reply);
	free(reply);
}

/* Sends the process a memfd to write its reply into. A process that is stopped does not answer. */
static void query_process(struct status_process *process, int fd)
{
	int memory = memfd_create("tussah-report", MFD_CLOEXEC);

	if (memory < 0)
		return;
	if (soft_process_ask(fd, SOFT_HELLO_REPORT, memory, REPLY_TIMEOUT_MS))
		read_reply(process, memory);
	close(memory);
}

/* Unlike sysfs_text(), this keeps a name that is not ASCII. */
static char *read_program_name(pid_t pid)
{
	FILE *file = fopen(string_format("/proc/%d/comm", pid).text, "re");
	char name[64] = "";

	if (file && fgets(name, sizeof(name), file))
		name[strcspn(name, "\n")] = '\0';
	if (file)
		fclose(file);
	return memory_strdup(name);
}

static void add_process(int connection, void *context)
{
	struct status_report *report = context;
	struct status_process *process = MEMORY_APPEND(report->processes, report->process_count);

	process->pid = rendezvous_peer(connection, &process->uid) ?: -1;
	process->program = read_program_name(process->pid);
	query_process(process, connection);
}

void status_read_processes(struct status_report *report)
{
	soft_processes_visit(add_process, report);
}

static void print_qps(const struct status_process *process)
{
	array_for_each(qp, process->qps, min_u64(process->qp_count, QPS_IN_TEXT)) {
		printf("    QP 0x%06x %-3s %s", qp->qpn, qp->type, qp->state);
		if (*qp->link)
			printf(", to 0x%06x at %s by %s", (u32)qp->peer_qpn, qp->peer_gid,
			       qp->link);
		if (strcmp(qp->device, SOFT_DEVICE) != 0)
			printf(", on %s", qp->device);
		putchar('\n');
	}
	if (process->qp_count > QPS_IN_TEXT)
		printf("    and %zu more QPs, which --json lists\n",
		       process->qp_count - QPS_IN_TEXT);
}

void status_print_processes(const struct status_report *report)
{
	status_print_heading("Programs on " SOFT_DEVICE, report->process_count);
	array_for_each(process, report->processes, report->process_count) {
		printf("  %s (pid %d, uid %u): ", string_or(process->program, "?"), process->pid,
		       process->uid);
		if (!process->answers) {
			puts("does not answer; it may be stopped");
			continue;
		}
		puts(string_or(process->netdev, "this host only"));
		soft_counters_print(stdout, "   ", &process->counters);
		array_for_each(port, process->listening, process->listening_count)
			printf("    listening on rdma_cm port %d\n", *port);
		print_qps(process);
	}
}
