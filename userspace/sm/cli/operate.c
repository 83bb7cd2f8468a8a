// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The commands that operate a running SM. They send it a request, and print its reply. */
#include "userspace/sm/cli/commands.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/atomic_file.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/control/channel.h"

#define QUIET_WAIT_MS 2000

#define MANAGER_OPTIONS                                                                      \
	"      --guid GUID      the port of the subnet manager, if this host runs several\n" \
	"      --pid PID        or its process\n"                                            \
	"      --state-dir DIR  where it keeps its state (/var/lib/tussah/sm)\n"             \
	"\n"                                                                                 \
	"Examples:\n"

static const char reload_help[] =
	"usage: tussah-sm reload [--reroute] [OPTION]...\n"
	"\n"
	"Makes the running subnet manager read its files again, and waits until the fabric has the\n"
	"new settings. If a file has a mistake, this fails and the running settings stay.\n"
	"\n"
	"      --reroute        route from scratch, which balances routes that were repaired\n" MANAGER_OPTIONS
	"  tussah-sm reload\n"
	"  tussah-sm reload --reroute\n";

static const char acknowledge_help[] =
	"usage: tussah-sm acknowledge [OPTION]...\n"
	"\n"
	"Accepts the fabric as it is now. Lost switches and links are forgotten, and the other\n"
	"problems that `tussah-sm status` shows no longer make it fail.\n"
	"\n" MANAGER_OPTIONS "  tussah-sm status; tussah-sm acknowledge\n";

static const char drain_help[] =
	"usage: tussah-sm drain [--force] [OPTION]... NODE[:PORT]...\n"
	"\n"
	"Moves all traffic off a switch, or off the cable on a port, until `tussah-sm undrain`. It\n"
	"ends with \"safe to power off\", or names the hosts that would be cut off and does nothing.\n"
	"NODE is a GUID, a mapped name, or an unambiguous part of a description.\n"
	"\n"
	"      --force          drain even if hosts would be cut off\n" MANAGER_OPTIONS
	"  tussah-sm drain spine2\n"
	"  tussah-sm drain leaf7:33\n";

static const char undrain_help[] =
	"usage: tussah-sm undrain [OPTION]... NODE[:PORT]...\n"
	"\n"
	"Lets routes use a drained switch or cable again. Either end names a cable.\n"
	"\n" MANAGER_OPTIONS "  tussah-sm undrain spine2\n";

static const char partition_help[] =
	"usage: tussah-sm partition list [OPTION]... [NAME]\n"
	"       tussah-sm partition add [--limited] [OPTION]... NAME[=PKEY] [NODE]...\n"
	"       tussah-sm partition remove [OPTION]... NAME [NODE]...\n"
	"\n"
	"Shows the partitions, or edits partitions.conf and reloads it. `add` creates the partition\n"
	"if there is none, and `remove` with no NODE removes it whole. NODE is a host name, a range\n"
	"such as n[1-8], a GUID, a mapped name, or an unambiguous part of a description.\n"
	"\n"
	"      --limited        make them limited members, which reach only full ones\n"
	"      --json           print JSON\n" MANAGER_OPTIONS
	"  tussah-sm partition add storage=0x12 nfs1\n"
	"  tussah-sm partition add --limited storage 'n[1-8]'\n"
	"  tussah-sm partition remove storage n3\n"
	"  tussah-sm partition list --json\n";

struct manager_choice {
	const char *root, *guid, *pid;
};

static bool runs_in_process(const struct state_dir *state, u64 pid)
{
	int connection = control_connect(state);
	/* A user who may not connect is told so later. */
	bool same = connection == -EACCES ||
		    (connection >= 0 && (u64)control_peer(connection).pid == pid);

	if (connection >= 0)
		close(connection);
	return same;
}

/* Finds the one running SM that the options allow. Returns 0, or the exit status. */
static int choose_manager(const struct manager_choice *choice, struct state_dir *state)
{
	const char *root = state_root(choice->root);
	struct string running = { "" };
	u64 *guids, guid = 0, pid = 0;
	u32 count, found = 0;

	if (choice->guid && !text_number(choice->guid, UINT64_MAX, &guid))
		return message_usage("--guid takes a port GUID with 0x");
	if (choice->pid && !text_number(choice->pid, INT32_MAX, &pid))
		return message_usage("--pid takes a number");
	count = state_list(root, &guids);
	for (u32 i = 0; i < count; i++) {
		struct state_dir each;

		if ((choice->guid && guids[i] != guid) ||
		    state_open(&each, root, guids[i], false) ||
		    !state_has_flag(&each, STATE_RUNNING) ||
		    (choice->pid && !runs_in_process(&each, pid)))
			continue;
		*state = each;
		string_append(&running, "%s%s%s", found++ ? ", " : "",
			      fabric_guid_text(guids[i]).text,
			      state_has_flag(&each, STATE_MASTER) ? " (master)" : "");
	}
	free(guids);
	if (found > 1)
		return message_usage("several subnet managers run here; give --guid with one of %s",
				     running.text);
	return found ? 0 :
		       message_error(EXIT_NOT_RUNNING,
				     "No such subnet manager is running with its state in %s.",
				     root);
}

static void show_long_wait(int connection)
{
	struct pollfd reply = { .fd = connection, .events = POLLIN };

	if (isatty(STDERR_FILENO) && !poll(&reply, 1, QUIET_WAIT_MS))
		message_print("Waiting for the subnet manager to finish its sweep...");
}

static struct string explain_call_failure(int error)
{
	if (error == -EACCES)
		return string_format("Only root may do this");
	if (error == -EPERM)
		return string_format(
			"The subnet manager does not run as root, so edit its file yourself and reload");
	if (error == -ENOENT)
		return string_format("The running subnet manager takes no commands; restart it");
	return string_format("The subnet manager did not answer: %s", strerror(-error));
}

/* A failure to reach the SM becomes the reply's error. Free the reply with fields_free(). */
static struct control_reply call_manager(const struct state_dir *state,
					 const struct control_request *request)
{
	struct control_reply reply = { 0 };
	int connection = control_connect(state), error = connection;

	if (connection >= 0) {
		/* An SM that refuses us replies without reading, so only the reply counts. */
		control_send(connection, control_request_fields, request);
		show_long_wait(connection);
		error = control_receive(connection, control_reply_fields, &reply);
		/* An SM must not get a file written with more rights than it has itself. */
		if (reply.edit.path && control_peer(connection).uid &&
		    control_peer(connection).uid != geteuid())
			error = -EPERM;
		close(connection);
	}
	if (error) {
		free(reply.error);
		reply.error = memory_strdup(explain_call_failure(error).text);
	}
	return reply;
}

static int replace_partitions(const char *path, const char *text)
{
	const char *slash = strrchr(path, '/');
	struct atomic_file file;
	int error;

	if (!text)
		return unlink(path) ? -errno : 0;
	if (slash)
		mkdir(string_format("%.*s", (int)(slash - path), path).text, 0755);
	error = atomic_file_open(&file, path, 0644);
	if (error)
		return error;
	fputs(text, file.stream);
	return atomic_file_commit(&file);
}

/* Writes the edited file, and has the SM reload. If the SM refuses, the old file comes back. */
static int apply_edit(const struct state_dir *state, const struct control_edit *edit)
{
	const struct control_request reload = { .command = CONTROL_RELOAD };
	int error = edit->path ? replace_partitions(edit->path, edit->after) : 0, status;
	struct control_reply reply;

	if (error)
		return message_error(EXIT_FAILURE, "Cannot write %s: %s. Nothing has changed.",
				     edit->path, strerror(-error));
	reply = call_manager(state, &reload);
	status = reply.error ? message_error(EXIT_FAILURE, "%s.", reply.error) : EXIT_SUCCESS;
	if (edit->path && reply.refused) {
		error = replace_partitions(edit->path, edit->before);
		if (error)
			message_print("Cannot undo the edit of %s: %s.", edit->path,
				      strerror(-error));
		else
			message_print("%s is as it was.", edit->path);
		/* If the edit was the cause, this takes the refusal out of the status. */
		fields_free(control_reply_fields, &reply);
		reply = call_manager(state, &reload);
	} else if (edit->path && status) {
		message_print("%s keeps the edit.", edit->path);
	}
	fields_free(control_reply_fields, &reply);
	return status;
}

/*
 * Two edits at once would lose one of them. The lock lasts until we exit, and is on a file of its
 * own because any user could lock a file that they can read.
 */
static int lock_edits(const struct state_dir *state)
{
	struct string path = state_path(state, STATE_EDIT_LOCK);
	int lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock >= 0 && !flock(lock, LOCK_EX))
		return 0;
	return errno == EACCES ? message_error(EXIT_FAILURE, "Only root may do this.") :
				 message_error(EXIT_FAILURE, "Cannot lock %s: %s.", path.text,
					       strerror(errno));
}

static int send_request(const struct state_dir *state, const struct control_request *request)
{
	bool edits = request->command >= CONTROL_PARTITION_ADD;
	struct control_reply reply;
	int status = EXIT_SUCCESS;

	if (edits && lock_edits(state))
		return EXIT_FAILURE;
	reply = call_manager(state, request);
	if (edits && !reply.error)
		status = apply_edit(state, &reply.edit);
	if (!status)
		fputs(string_or(reply.output, ""), stdout);
	fflush(stdout);
	if (reply.error)
		status = message_error(EXIT_FAILURE, "%s.", reply.error);
	fields_free(control_reply_fields, &reply);
	return status;
}

/* The first operand of `partition` is its action. */
static int choose_action(struct control_request *request)
{
	for (u8 each = CONTROL_PARTITION_LIST; request->operand_count && each < CONTROL_COMMANDS;
	     each++) {
		if (strcmp(strchr(control_command_names[each], ' ') + 1, *request->operands) != 0)
			continue;
		request->command = each;
		request->operands++;
		request->operand_count--;
		if (request->limited && each != CONTROL_PARTITION_ADD)
			return message_usage("--limited goes with add");
		if (each == CONTROL_PARTITION_LIST)
			return request->operand_count > 1 ? message_usage("list takes one name") :
							    0;
		return request->operand_count ? 0 : message_usage("name a partition");
	}
	return message_usage("say list, add or remove");
}

int operate_command(const char *name, int argc, char **argv)
{
	static struct string command;
	struct control_request request = { 0 };
	struct manager_choice choice = { 0 };
	const struct {
		const char *name, *help;
		struct argument_option options[2];
	} commands[] = {
		[CONTROL_RELOAD] = { "reload",
				     reload_help,
				     { { "reroute", .flag = &request.reroute } } },
		[CONTROL_ACKNOWLEDGE] = { .name = "acknowledge", acknowledge_help },
		[CONTROL_DRAIN] = { "drain", drain_help, { { "force", .flag = &request.force } } },
		[CONTROL_UNDRAIN] = { .name = "undrain", undrain_help },
		[CONTROL_PARTITION_LIST] = { "partition",
					     partition_help,
					     { { "json", .flag = &request.json },
					       { "limited", .flag = &request.limited } } },
	};
	struct argument_syntax syntax = { .command = command.text,
					  .options = { { "guid", .value = &choice.guid },
						       { "pid", .value = &choice.pid },
						       { "state-dir", .value = &choice.root } } };
	struct state_dir state;
	int first, status = 0;

	while (strcmp(commands[request.command].name, name) != 0)
		if (++request.command == ARRAY_SIZE(commands))
			return -1;
	command = string_format("tussah-sm %s", name);
	syntax.usage = commands[request.command].help;
	syntax.has_operands = request.command >= CONTROL_DRAIN;
	memcpy(&syntax.options[3], commands[request.command].options, sizeof(commands->options));
	first = arguments_parse(&syntax, argc, argv);
	request.operands = argv + first;
	request.operand_count = argc - first;
	if (request.command == CONTROL_PARTITION_LIST)
		status = choose_action(&request);
	else if (syntax.has_operands && !request.operand_count)
		status = message_usage("name a switch, or a port as NODE:PORT");
	if (!status)
		status = choose_manager(&choice, &state);
	return status ? status : send_request(&state, &request);
}
