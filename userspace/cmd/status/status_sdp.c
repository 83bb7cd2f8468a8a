// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The section of `tussah status` that lists the SDP sockets of this network namespace. */
#include "kernel/sdp/protocol.h"
#include "userspace/cmd/status/status.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#define WORD_DIGITS 8
#define MAX_LIST_BYTES (1 << 30)

static const char *const states[] = {
	[TCP_ESTABLISHED] = "established", [TCP_SYN_SENT] = "connecting",
	[TCP_FIN_WAIT1] = "closing",	   [TCP_FIN_WAIT2] = "half-closed",
	[TCP_CLOSE_WAIT] = "peer-closed",  [TCP_LAST_ACK] = "closing",
	[TCP_LISTEN] = "listening",
};

static const struct field endpoint_fields[] = {
	FIELD_TEXT(status_endpoint, address),
	FIELD_INTEGER(status_endpoint, port),
	{ 0 },
};

const struct field status_sdp_socket_fields[] = {
	FIELD_ENUM(status_sdp_socket, state, states),
	FIELD_OBJECT(status_sdp_socket, local, endpoint_fields),
	FIELD_OBJECT(status_sdp_socket, peer, endpoint_fields),
	FIELD_INTEGER(status_sdp_socket, uid),
	FIELD_INTEGER(status_sdp_socket, unread_bytes),
	FIELD_INTEGER(status_sdp_socket, unsent_bytes),
	{ 0 },
};

/* `column` is ADDRESS:PORT in hexadecimal. As in /proc/net/tcp, the address is in 32-bit words. */
static struct status_endpoint parse_endpoint(const char *column)
{
	size_t digits = strcspn(column, ":");
	struct status_endpoint endpoint = { .port = column[digits] ?
							    strtol(column + digits + 1, NULL, 16) :
							    -1 };
	uint32_t words[4] = { 0 };

	for (size_t i = 0; i < digits / WORD_DIGITS && i < ARRAY_SIZE(words); i++)
		words[i] =
			strtoul(string_format("%.*s", WORD_DIGITS, column + i * WORD_DIGITS).text,
				NULL, 16);
	inet_ntop(digits > WORD_DIGITS ? AF_INET6 : AF_INET, words, endpoint.address,
		  sizeof(endpoint.address));
	return endpoint;
}

static void add_socket(struct status_report *report, const char *row)
{
	char local[40], peer[40], uid[12], unread[9], unsent[9], state[3];

	if (sscanf(row, "%*[ 0-9]: %39s %39s %11s %*s %8s:%8s %2s", local, peer, uid, unread,
		   unsent, state) != 6)
		return;
	*MEMORY_APPEND(report->sdp_sockets, report->sdp_socket_count) = (struct status_sdp_socket){
		.state = strtoul(state, NULL, 16),
		.local = parse_endpoint(local),
		.peer = parse_endpoint(peer),
		.uid = strtoll(uid, NULL, 10),
		.unread_bytes = strtoll(unread, NULL, 16),
		.unsent_bytes = strtoll(unsent, NULL, 16),
	};
}

void status_read_sdp(struct status_report *report)
{
	struct text text;

	report->has_sdp = !sysfs_open(&text, SDP_SOCKET_LIST, MAX_LIST_BYTES);
	for (const char *row; (row = text_line(&text));)
		add_socket(report, row);
	text_close(&text);
}

void status_print_sdp(const struct status_report *report)
{
	if (report->has_sdp)
		status_print_heading("SDP sockets", report->sdp_socket_count);
	array_for_each(socket, report->sdp_sockets, report->sdp_socket_count) {
		const char *state =
			socket->state < ARRAY_SIZE(states) ? states[socket->state] : NULL;

		printf("  %-11s %s port %d", state ?: "", socket->local.address,
		       socket->local.port);
		if (socket->peer.port > 0)
			printf(", to %s port %d", socket->peer.address, socket->peer.port);
		putchar('\n');
	}
}
