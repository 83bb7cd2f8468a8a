// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The far end, which responds to the near end's traffic.
 *
 * serve_main() serves one run, with standard input and output as its control channel. The near end
 * starts it as a child or over ssh. Or else listen_main() accepts TCP connections, one at a time,
 * and starts such a process for each.
 */
#include "userspace/perf/commands.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "userspace/perf/clients.h"
#include "userspace/perf/control.h"
#include "userspace/perf/fail.h"
#include "userspace/perf/launch.h"

/* Holds the near end's HELLO while this process re-executes itself under `tussah run`. */
#define ENV_HELLO "TUSSAH_PERF_HELLO"
/*
 * The exit status after a connection that sent no HELLO, such as a port scan. A listener that was
 * started for one run then keeps listening.
 */
#define EXIT_NO_RUN 3

static bool has_own_terminal;

static void send_error(const char *text)
{
	struct control_message message = { .type = MESSAGE_ERROR };

	SET_TEXT(message.error.text, text);
	control_send(&message);
}

/*
 * Exiting would break the data connection, and the near end might report that before the cause has
 * reached it. So this end stays until the near end has read the cause and gone.
 */
static bool report_to_near_end(const char *text)
{
	if (has_own_terminal)
		message_print("%s", text);
	send_error(text);
	control_await_close();
	return false;
}

static struct hello receive_hello(int seconds)
{
	const char *kept = getenv(ENV_HELLO), *wrong;
	char line[MESSAGE_MAX_BYTES];
	struct control_message message;

	wrong = kept ? protocol_decode(kept, strlen(kept), &message) :
		       control_await_hello(&message, seconds);
	if (wrong) {
		send_error(string_format("the near end %s", wrong).text);
		if (has_own_terminal)
			message_print("a client %s", wrong);
		exit(EXIT_NO_RUN);
	}
	protocol_encode(&message, line);
	setenv(ENV_HELLO, line, true);
	return message.hello;
}

static struct session make_session(const struct options *options, const struct hello *hello)
{
	struct session session = {
		.local = address_parse(hello->far_address),
		.far = address_parse(hello->address),
		.device = *hello->device && !options->device ? hello->device : options->device,
		.gid_index = options->gid_index,
		.timeout = options->timeout	  ?:
				   hello->timeout ?:
						    DEFAULT_TIMEOUT,
	};
	char interface[IF_NAMESIZE];

	/* A link-local address comes without its scope, which differs from host to host. */
	if (address_find_interface(&session.local, interface) &&
	    session.far.any.sa_family == AF_INET6)
		session.far.v6.sin6_scope_id = session.local.v6.sin6_scope_id;
	return session;
}

static void serve_round(struct session *session)
{
	static struct meter meter;
	struct control_message done = { .type = MESSAGE_DONE };
	const struct perf_test *test = session->test = catalog_find(session->round.test);
	u64 sent;

	if (!test || test->operation == OPERATION_PING)
		fail("this version has no test `%s`", session->round.test);
	if (!session->round.size || !session->round.depth ||
	    (test->smallest == test->largest && session->round.size != test->smallest) ||
	    catalog_why_unsupported(test, session->round.transport))
		fail("%s cannot run with that size, depth or transport", test->name);
	session->may_lose = false;
	if (test->driver->open(session))
		return;
	meter_start(&meter, 0, 0);
	test->driver->respond();
	sent = control_receive(MESSAGE_STOP).totals.messages;
	done.totals.cpu_percent = meter_cpu_percent(&meter);
	done.totals.messages =
		test->driver->count_received ? test->driver->count_received(sent) : sent;
	control_send(&done);
	test->driver->close();
}

int serve_main(const struct options *options)
{
	struct control_message message;
	struct session session;
	struct hello hello;

	/*
	 * Only a listener passes --tcp-port. In the other cases our standard error is the near
	 * end's, which prints our errors already.
	 */
	has_own_terminal = options->tcp_port;
	control_open(STDIN_FILENO, STDOUT_FILENO, "the near end");
	fail_hook = report_to_near_end;
	hello = receive_hello(options->timeout ?: DEFAULT_TIMEOUT);
	session = make_session(options, &hello);
	if (hello.uses_verbs)
		launch_with_device(&session, options);
	message = (struct control_message){
		.type = MESSAGE_HELLO, .hello = { .protocol = PROTOCOL, .host = facts_of_host() }
	};
	control_send(&message);
	control_watch(session.timeout);
	if (has_own_terminal)
		message_print("serving %s (%s)", hello.host.name, hello.address);
	while ((message = control_receive(MESSAGE_BEGIN)).type != MESSAGE_BYE) {
		session.round = message.round;
		serve_round(&session);
	}
	return EXIT_SUCCESS;
}

static int open_listener(const struct options *options, u16 port)
{
	struct net_address local = address_parse("::");
	const char *why;
	int fd;

	if (options->address && !address_resolve(options->address, &local, 1, &why))
		fail("--address %s: %s", options->address, why);
	local = address_with_port(&local, port);
	fd = address_listen(&local);
	if (fd == -EAFNOSUPPORT && !options->address) {
		local = address_parse("0.0.0.0");
		local = address_with_port(&local, port);
		fd = address_listen(&local);
	}
	if (fd < 0)
		fail("cannot listen on TCP port %u: %s", port, strerror(-fd));
	message_print("listening on TCP port %u of %s, for clients from %s", port,
		      options->address ?: "every address",
		      options->from ?: "the networks that this host is on");
	return fd;
}

/* Each run has a process of its own, so that no failure ends the listener. */
static int serve_connection(const struct options *options, u16 port, int fd)
{
	struct string port_option = string_format("--tcp-port=%u", port);
	struct string gid_option = string_format("--gid-index=%d", options->gid_index);
	struct string timeout_option = string_format("--timeout=%d", (int)options->timeout);
	const char *argv[8] = { own_path(), "--serve", port_option.text }, **next = argv + 3;
	int status;

	if (options->gid_index >= 0)
		*next++ = gid_option.text;
	if (options->timeout)
		*next++ = timeout_option.text;
	if (options->device) {
		*next++ = "--device";
		*next = options->device;
	}
	if (waitpid(launch_on_socket(argv, fd, SIGKILL), &status, 0) < 0)
		fail("cannot serve a run: %m");
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

/* Tells the client why it is refused, without reading anything that it has sent. */
static void refuse_client(int fd, const struct net_address *client)
{
	struct control_message message = { .type = MESSAGE_ERROR };
	struct string reason = string_format("the listener does not serve %s; start it with --from",
					     address_format(client).text);
	char line[MESSAGE_MAX_BYTES];

	SET_TEXT(message.error.text, reason.text);
	send(fd, line, protocol_encode(&message, line), MSG_DONTWAIT | MSG_NOSIGNAL);
	close(fd);
	message_print("refused a connection from %s", address_format(client).text);
}

int listen_main(const struct options *options)
{
	u16 port = options->tcp_port ?: DEFAULT_TCP_PORT;
	struct clients clients = clients_parse(options->from);
	int listener, status = EXIT_NO_RUN;

	if (options->tests)
		require_known_tests(options);
	signal(SIGCHLD, SIG_DFL);
	listener = open_listener(options, port);
	while (!options->tests || status == EXIT_NO_RUN) {
		struct net_address client;
		int fd = address_accept(listener, &client);

		if (fd >= 0 && clients_include(&clients, &client))
			status = serve_connection(options, port, fd);
		else if (fd >= 0)
			refuse_client(fd, &client);
		else if (fd != -ECONNABORTED && fd != -EINTR)
			fail("cannot accept a connection: %s", strerror(-fd));
	}
	free(clients.networks);
	return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
