// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/control/channel.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "userspace/lib/report/json.h"
#include "userspace/lib/util/memory.h"

#define CONTROL_VERSION 1
#define CONTROL_BACKLOG 64
#define CONTROL_MAX_BYTES (512u << 20)
/* The SM does nothing else while it waits for a client. A client may wait for a long sweep. */
#define SERVER_TIMEOUT_S 1
#define CLIENT_TIMEOUT_S 600

const char *const control_command_names[CONTROL_COMMANDS] = {
	"reload",	 "acknowledge",	     "drain", "undrain", "partition list",
	"partition add", "partition remove",
};

const struct field control_request_fields[] = {
	FIELD_ENUM(control_request, command, control_command_names),
	FIELD_STRINGS(control_request, operands, operand_count),
	FIELD_FLAG(control_request, json),
	FIELD_FLAG(control_request, reroute),
	FIELD_FLAG(control_request, force),
	FIELD_FLAG(control_request, limited),
	{ 0 },
};

static bool has_earlier_file(const void *edit)
{
	return ((const struct control_edit *)edit)->before;
}

static const struct field edit_fields[] = {
	FIELD_STRING(control_edit, path),
	FIELD_STRING(control_edit, before, .keep_empty = true, .present = has_earlier_file),
	FIELD_STRING(control_edit, after),
	{ 0 },
};

const struct field control_reply_fields[] = {
	FIELD_STRING(control_reply, output),
	FIELD_STRING(control_reply, error),
	FIELD_FLAG(control_reply, refused),
	FIELD_OBJECT(control_reply, edit, edit_fields),
	{ 0 },
};

static void set_socket_timeouts(int connection, time_t seconds)
{
	struct timeval limit = { .tv_sec = seconds };

	setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static int start_listening(int listener, const struct sockaddr_un *address)
{
	unlink(address->sun_path);
	/* Nobody can connect before listen(), so the mode is in time. */
	return bind(listener, (const struct sockaddr *)address, sizeof(*address)) ||
	       chmod(address->sun_path, 0600) || fcntl(listener, F_SETOWN, getpid()) ||
	       fcntl(listener, F_SETFL, O_NONBLOCK | O_ASYNC) || listen(listener, CONTROL_BACKLOG);
}

static int start_connection(int connection, const struct sockaddr_un *address)
{
	set_socket_timeouts(connection, CLIENT_TIMEOUT_S);
	return connect(connection, (const struct sockaddr *)address, sizeof(*address));
}

/* A socket's address has room for only 107 bytes, so it names the directory by a descriptor. */
static int open_control_socket(const struct state_dir *state,
			       int (*start)(int socket, const struct sockaddr_un *address))
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int directory = open(state->directory, O_PATH | O_DIRECTORY | O_CLOEXEC), made, result;

	if (directory < 0)
		return -errno;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" STATE_CONTROL,
		 directory);
	made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	result = made < 0 || start(made, &address) ? -errno : made;
	if (result < 0 && made >= 0)
		close(made);
	close(directory);
	return result;
}

int control_listen(const struct state_dir *state)
{
	return open_control_socket(state, start_listening);
}

int control_connect(const struct state_dir *state)
{
	return open_control_socket(state, start_connection);
}

void control_close_listener(const struct state_dir *state, int listener)
{
	if (listener < 0)
		return;
	unlink(state_path(state, STATE_CONTROL).text);
	close(listener);
}

struct ucred control_peer(int connection)
{
	struct ucred peer = { .pid = -1, .uid = -1 };
	socklen_t size = sizeof(peer);

	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	return peer;
}

int control_accept(int listener)
{
	for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		set_socket_timeouts(connection, SERVER_TIMEOUT_S);
		if (!control_peer(connection).uid)
			return connection;
		control_send(connection, control_reply_fields,
			     &(struct control_reply){ .error = (char *)"Only root may do this" });
		close(connection);
	}
	return -EAGAIN;
}

int control_send(int connection, const struct field *table, const void *message)
{
	json_object *object = fields_to_json(table, message);
	const char *text;
	int error = 0;

	json_put_number(object, "version", CONTROL_VERSION);
	text = report_json_text(object);
	for (size_t left = strlen(text); left && !error;) {
		ssize_t sent = send(connection, text, left, MSG_NOSIGNAL);

		if (sent < 0) {
			error = errno == EINTR ? 0 : -errno;
		} else {
			text += sent;
			left -= sent;
		}
	}
	json_object_put(object);
	return error;
}

/* Reads until a JSON object is complete. */
static int receive_object(int connection, json_object **object)
{
	json_tokener *tokener = json_tokener_new();
	char bytes[16384];
	int error = 0;

	for (size_t total = 0; !*object && !error;) {
		ssize_t length = recv(connection, bytes, sizeof(bytes), 0);

		if (length <= 0) {
			error = !length ? -ECONNRESET : errno == EINTR ? 0 : -errno;
			continue;
		}
		total += length;
		*object = json_tokener_parse_ex(tokener, bytes, (int)length);
		if (!*object && json_tokener_get_error(tokener) != json_tokener_continue)
			error = -EPROTO;
		else if (total > CONTROL_MAX_BYTES)
			error = -EMSGSIZE;
	}
	json_tokener_free(tokener);
	return error == -EAGAIN ? -ETIMEDOUT : error;
}

int control_receive(int connection, const struct field *table, void *message)
{
	json_object *object = NULL, *version;
	int error = receive_object(connection, &object);

	if (!error && (!json_object_object_get_ex(object, "version", &version) ||
		       json_object_get_int64(version) != CONTROL_VERSION ||
		       fields_from_json(table, object, message)))
		error = -EPROTO;
	json_object_put(object);
	return error;
}
