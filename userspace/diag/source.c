// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/source.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <unistd.h>

#include "userspace/lib/fabric/local_port.h"
#include "userspace/lib/fabric/name_map.h"
#include "userspace/lib/survey/m_keys.h"
#include "userspace/lib/survey/run_file.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/messages.h"

#define PROGRESS_EVERY_MS 200
#define ERASE_LINE "\r\033[K"

/* It stays open between surveys, because local_port_close() leaves its descriptor open. */
static struct mad_transport *open_transport;

int diag_read_file(const char *path, struct survey *survey)
{
	struct string error;

	if (survey_load(survey, strcmp(path, "-") != 0 ? path : "/dev/stdin", &error))
		return message_error(EXIT_USAGE, "%s", error.text);
	return 0;
}

int diag_use_name_map(const char *path)
{
	struct key_map map = { 0 };
	struct string error;

	if (!path)
		return 0;
	if (name_map_load(&map, path, &error))
		return message_error(EXIT_USAGE, "%s", error.text);
	name_map_use(&map);
	key_map_free_values(&map);
	return 0;
}

static int read_m_keys(const char *path, struct survey_options *options)
{
	struct text text;
	int error = text_open(&text, path, M_KEYS_MAX_BYTES) || m_keys_parse(options, &text);

	text_close(&text);
	return error ? message_error(EXIT_USAGE, "%s", text.error) : 0;
}

/* Sets `*guid` to that of the port that the options name, or to 0 if they name none. */
static int find_named_port(const struct diag_source *source, u64 *guid)
{
	umad_port_t port;
	u64 number = 0;

	*guid = 0;
	if (!source->device && !source->port)
		return 0;
	if (source->port && !text_number(source->port, UMAD_CA_MAX_PORTS - 1, &number))
		return message_usage("--port takes a port's number, not \"%s\"", source->port);
	if (umad_init() || umad_get_port(source->device, (int)number, &port))
		return message_error(EXIT_USAGE,
				     "there is no port %s on %s; `ibstat` lists the ports",
				     string_or(source->port, "with a link"),
				     string_or(source->device, "any adapter"));
	*guid = be64toh(port.port_guid);
	umad_release_port(&port);
	return *guid ? 0 : message_error(EXIT_USAGE, "that port is not an InfiniBand port");
}

static struct string why_no_port(const struct local_port *port, bool named)
{
	/* The refusal is a whole sentence, and this goes inside one. */
	if (*port->refusal)
		return string_format("%c%.*s", tolower((u8)*port->refusal),
				     (int)strlen(port->refusal) - 2, port->refusal + 1);
	return string_format(
		named ? "that port is not an InfiniBand port" :
			"this host has no InfiniBand port. Use --from to examine a dump");
}

static int open_port(const struct diag_source *source, struct survey *survey)
{
	struct local_port port;
	u64 guid;
	int status = find_named_port(source, &guid);

	if (status)
		return status;
	if (local_port_choose(guid, &port))
		survey_make_unread(survey, why_no_port(&port, guid).text);
	else if (local_port_open(&port, false, &open_transport))
		survey_make_unread(survey,
				   string_format("port %d of %s cannot be opened. That needs root, "
						 "and the module ib_umad",
						 port.port, port.device)
					   .text);
	return open_transport ? 0 : DIAG_EXIT_UNKNOWN;
}

/* `context` is when to draw next. */
static void show_progress(void *context, const char *step, u64 mads)
{
	u64 *due_ms = context;

	if (clock_ms() < *due_ms)
		return;
	*due_ms = clock_ms() + PROGRESS_EVERY_MS;
	fprintf(stderr, ERASE_LINE "%s (%" PRIu64 " MADs so far)", step, mads);
}

static int read_live_fabric(const struct diag_source *source, struct survey_scope scope,
			    struct survey *survey)
{
	u64 due_ms = clock_ms() + PROGRESS_EVERY_MS;
	struct survey_options options = { .scope = scope, .context = &due_ms };
	int status = source->m_key_file ? read_m_keys(source->m_key_file, &options) : 0;
	struct mad_incoming late;

	if (!status && !open_transport)
		status = open_port(source, survey);
	if (status)
		return status;
	/* A late response from the last survey would be taken for one of this survey's. */
	while (open_transport->receive(open_transport, &late, 0) > 0)
		continue;
	if (isatty(STDERR_FILENO))
		options.progress = show_progress;
	status = survey_take(survey, open_transport, &options);
	if (options.progress)
		fputs(ERASE_LINE, stderr);
	if (status && status != -ETIMEDOUT && status != -ENOLINK) {
		local_port_close(open_transport);
		open_transport = NULL;
	}
	return status ? DIAG_EXIT_UNKNOWN : 0;
}

int diag_read(const struct diag_source *source, struct survey_scope scope, struct survey *survey)
{
	int status = diag_use_name_map(source->node_name_map);

	*survey = (struct survey){ 0 };
	if (status)
		return status;
	if (source->from && (source->device || source->port || source->m_key_file))
		return message_usage("--from does not go with --device, --port or --m-key-file");
	if (source->from)
		return diag_read_file(source->from, survey);
	status = read_live_fabric(source, scope, survey);
	if (status && survey->gap_count)
		message_print("%s", survey->gaps[0].sentence);
	return status;
}
