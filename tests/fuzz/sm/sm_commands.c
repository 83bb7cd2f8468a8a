// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each line is a message on the control channel. It is read as a reply, and run as a request. */
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/unit/sm/lab.h"
#include "userspace/sm/control/commands.h"
#include "userspace/sm/health/health.h"

#define MAX_MESSAGES 4
#define MAX_MESSAGE_BYTES 8192

static int receive(const char *line, const struct field *table, void *message)
{
	int ends[2], error;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    write(ends[0], line, strnlen(line, MAX_MESSAGE_BYTES)) < 0)
		abort();
	close(ends[0]);
	error = control_receive(ends[1], table, message);
	close(ends[1]);
	return error;
}

static int keep_settings(void *lab, struct string *error)
{
	(void)lab, (void)error;
	return 0;
}

static void update_health(void *lab)
{
	health_update(((struct lab *)lab)->sm);
}

static void serve(const struct control_server *server, const char *line)
{
	struct control_request request = { 0 };
	struct control_reply reply = { 0 };

	receive(line, control_reply_fields, &reply);
	fields_free(control_reply_fields, &reply);
	if (!receive(line, control_request_fields, &request)) {
		reply = control_run(server, &request);
		fields_free(control_reply_fields, &reply);
	}
	fields_free(control_request_fields, &request);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct state_dir state = { .directory = "/tmp/sm_commands.XXXXXX" };
	struct lab *lab = lab_fat_tree(5, 4);
	char *text = strndup((const char *)bytes, size), *rest = text;

	if (!mkdtemp(state.directory))
		abort();
	lab_start(lab, NULL, "Default, ipoib: ALL=full; p=2: ALL_CAS;");
	lab_run(lab, 2000);
	update_health(lab);
	for (u32 i = 0; i < MAX_MESSAGES && rest; i++)
		serve(&(struct control_server){ lab->sm, &state, keep_settings, update_health,
						lab },
		      strsep(&rest, "\n"));
	if (lab_logged(lab, "report this"))
		abort();
	unlink(state_path(&state, DRAINS_FILE).text);
	rmdir(state.directory);
	lab_free(lab);
	free(text);
	return 0;
}
