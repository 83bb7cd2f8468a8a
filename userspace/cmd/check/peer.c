// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/check/peer.h"

#include <sys/wait.h>
#include <unistd.h>

#include "userspace/lib/report/json_parse.h"
#include "userspace/lib/util/child.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/paths.h"
#include "userspace/lib/util/string.h"

#define PERF_PREFIX "tussah perf: "
#define PERF_MAX_OBJECTS 1024
/* Every packet but a message's last fills the path MTU. The other size fits any MTU. */
#define FULL_SIZE "64K"
#define SMALL_SIZE "64"

/* The parts of a saved run of `tussah perf` that are judged here. */
struct peer_port {
	char name[72];
	u64 port, mtu;
};

struct peer_row {
	u64 size, messages;
};

struct peer_result {
	bool verified;
	struct peer_port device, far_device;
	struct peer_row *rows;
	size_t row_count;
};

struct peer_run {
	struct peer_result *results;
	size_t result_count;
	char error[512]; /* empty if it succeeded */
};

static const struct field peer_port_fields[] = {
	FIELD_TEXT(peer_port, name),
	FIELD_NUMBER(peer_port, port, UINT8_MAX),
	FIELD_NUMBER(peer_port, mtu, UINT32_MAX),
	{ 0 },
};

static const struct field peer_row_fields[] = {
	FIELD_NUMBER(peer_row, size, INT64_MAX),
	FIELD_NUMBER(peer_row, messages, INT64_MAX),
	{ 0 },
};

static const struct field peer_result_fields[] = {
	FIELD_FLAG(peer_result, verified),
	FIELD_OBJECT(peer_result, device, peer_port_fields),
	FIELD_OBJECT(peer_result, far_device, peer_port_fields),
	FIELD_ARRAY(peer_result, rows, row_count, peer_row_fields),
	{ 0 },
};

static const struct field peer_run_fields[] = {
	FIELD_ARRAY(peer_run, results, result_count, peer_result_fields),
	{ 0 },
};

static void read_peer_run(struct peer_run *run, const char *path)
{
	json_object *top = NULL;
	struct text text;

	if (text_open(&text, path, 1 << 20) ||
	    json_parse_text(&text, "the run", PERF_MAX_OBJECTS, &top))
		SET_TEXT(run->error, text.error);
	else if (fields_from_json(peer_run_fields, top, run) || !run->result_count)
		SET_TEXT(run->error, "tussah perf gave no result");
	array_for_each(result, run->results, run->result_count)
		if (!result->verified)
			SET_TEXT(run->error, "tussah perf did not verify the bytes");
	json_object_put(top);
	text_close(&text);
}

/* The last line is the reason. If ssh failed, its own reason is the line before. */
static void explain_failure(struct peer_run *run, char *output)
{
	const char *last = "tussah perf failed", *previous = "";
	char *rest;

	for (char *line = strtok_r(output, "\r\n", &rest); line;
	     line = strtok_r(NULL, "\r\n", &rest)) {
		if (strncmp(line, PERF_PREFIX, strlen(PERF_PREFIX)) != 0)
			previous = line;
		else
			last = line + strlen(PERF_PREFIX);
	}
	SET_TEXT(run->error, strstr(last, "ssh") && *previous ?
				     string_format("%s (%s)", last, previous).text :
				     last);
}

static struct peer_run run_perf(const char *perf, const struct traffic_target *target,
				const struct check_peer *peer, const char *size, int seconds)
{
	struct string saved =
		string_format("%s/tussah-check.XXXXXX", string_or(getenv("TMPDIR"), "/tmp"));
	struct string device = string_format("%s:%d", target->device, target->port);
	int fd = mkstemp(saved.text), count = 10, status;
	struct string json = string_format("--json=%s", saved.text);
	/* The depth keeps the registered memory at 256 KiB. */
	const char *argv[24] = { perf,	      "send-bw,write-bw,read-bw",
				 "--verify",  "--iterations=256",
				 "--depth=4", "--size",
				 size,	      "--device",
				 device.text, json.text };
	struct peer_run run = { 0 };
	char output[16384];

	if (fd < 0) {
		SET_TEXT(run.error, string_format("cannot create %s: %m", saved.text).text);
		return run;
	}
	close(fd);
	if (target->use_cm)
		argv[count++] = "--rdma-cm";
	if (peer->device) {
		argv[count++] = "--far-device";
		argv[count++] = peer->device;
	}
	if (peer->ssh) {
		argv[count++] = "--ssh";
		argv[count++] = peer->ssh;
	}
	argv[count] = peer->host;
	status = child_run(argv, seconds, output, sizeof(output));
	if (status == -ETIMEDOUT)
		SET_TEXT(run.error, string_format("no result within %d s", seconds).text);
	else if (status < 0 || WIFSIGNALED(status))
		SET_TEXT(run.error, status < 0 ? strerror(-status) : strsignal(WTERMSIG(status)));
	else if (status)
		explain_failure(&run, output);
	else
		read_peer_run(&run, saved.text);
	unlink(saved.text);
	return run;
}

static void report_peer_run(const struct finding_subject *subject, const struct peer_run *run,
			    const char *host)
{
	const struct peer_port *own = &run->results->device, *far = &run->results->far_device;
	struct string other = string_format("%s/%d of %s", far->name, (int)far->port, host);
	u64 bytes = 0;

	array_for_each(result, run->results, run->result_count)
		array_for_each(row, result->rows, result->row_count)
			bytes += row->size * row->messages;
	if (own->mtu == far->mtu)
		finding_add(subject, "peer", FINDING_OK,
			    "RC send, write and read with %s at MTU %d: %llu bytes verified",
			    other.text, (int)own->mtu, (unsigned long long)bytes);
	else
		finding_fix(
			finding_add(
				subject, "peer", far->mtu < own->mtu ? FINDING_FAIL : FINDING_WARN,
				"the port's MTU is %d, and that of %s is %d; only the smaller was verified",
				(int)own->mtu, other.text, (int)far->mtu),
			"give both ports, and the switches between them, the same MTU");
}

void peer_check(struct findings *findings, const struct traffic_target *target,
		const struct check_peer *peer, int seconds)
{
	struct finding_subject subject =
		finding_subject_port(findings, target->device, target->port);
	struct peer_run full, small = { 0 };
	char perf[PATH_MAX];

	if (paths_find(INSTALL_COMMAND, INSTALL_COMMAND, "tussah-perf", perf)) {
		finding_fix(finding_add(&subject, "peer", FINDING_FAIL, "--peer needs tussah-perf"),
			    "install it on both hosts: sudo ./install.sh --typical");
		return;
	}
	full = run_perf(perf, target, peer, FULL_SIZE, seconds);
	/* The port has failed by now. Small packets only tell whether the MTU is the cause. */
	if (*full.error)
		small = run_perf(perf, target, peer, SMALL_SIZE, seconds);
	if (!*full.error)
		report_peer_run(&subject, &full, peer->host);
	else if (!*small.error)
		finding_fix(
			finding_add(
				&subject, "peer", FINDING_FAIL,
				"small packets reach %s, but those of the full MTU of %d do not: %s",
				peer->host,
				(int)min_u64(small.results->device.mtu,
					     small.results->far_device.mtu),
				full.error),
			"raise the MTU of the switches on the path, or lower that of both ports");
	else
		finding_fix(
			finding_add(&subject, "peer", FINDING_FAIL, "no traffic with %s: %s",
				    peer->host, full.error),
			"run `tussah check` there; if its port on this network has another name, give it with --peer-device");
	fields_free(peer_run_fields, &full);
	fields_free(peer_run_fields, &small);
}
