// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/perf/control.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "userspace/perf/fail.h"
#include "userspace/perf/meter.h"

#define TICK_MS 250
#define TICKS_PER_SECOND (1000 / TICK_MS)
#define TICK_NS (NS_PER_SECOND / TICKS_PER_SECOND)
/* An end is never more than two messages ahead of the other. */
#define QUEUE_LENGTH 4

atomic_int control_waiting;

static struct {
	int in, out, timeout;
	const char *other;
	char buffer[MESSAGE_MAX_BYTES];
	size_t filled;
	_Atomic(const char *) traffic_hint;
	atomic_bool closing, is_silent;

	pthread_mutex_t lock; /* protects the queue */
	pthread_cond_t arrived;
	struct control_message queue[QUEUE_LENGTH];
	size_t first;
} channel = { .lock = PTHREAD_MUTEX_INITIALIZER, .arrived = PTHREAD_COND_INITIALIZER };

void control_open(int in, int out, const char *other)
{
	channel.in = in;
	channel.out = out;
	channel.other = other;
	signal(SIGPIPE, SIG_IGN);
}

void control_send(const struct control_message *message)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	char line[MESSAGE_MAX_BYTES];
	size_t length = protocol_encode(message, line), sent = 0;

	pthread_mutex_lock(&lock);
	while (sent < length) {
		ssize_t count = write(channel.out, line + sent, length - sent);

		/* The watchdog reports a broken channel, after any error that came on it. */
		if (count < 0 && errno != EINTR)
			break;
		sent += count > 0 ? count : 0;
	}
	pthread_mutex_unlock(&lock);
}

/* Waits for at most one tick. Returns the bytes read, or -1 at the end of the input. */
static ssize_t fill_buffer(void)
{
	struct pollfd ready = { .fd = channel.in, .events = POLLIN };
	ssize_t count;

	if (poll(&ready, 1, TICK_MS) <= 0)
		return 0;
	count = read(channel.in, channel.buffer + channel.filled,
		     sizeof(channel.buffer) - channel.filled);
	if (count <= 0)
		return count && errno == EINTR ? 0 : -1;
	channel.filled += count;
	return count;
}

/*
 * Decodes the next line, or returns false if no whole line has arrived. A full buffer without a
 * newline counts as a line, which protocol_decode() then refuses as too long.
 */
static bool take_line(struct control_message *message, const char **wrong)
{
	char *end = memchr(channel.buffer, '\n', channel.filled);
	size_t length = end ? (size_t)(end + 1 - channel.buffer) : channel.filled;

	if (!end && length < sizeof(channel.buffer))
		return false;
	*wrong = protocol_decode(channel.buffer, length, message);
	channel.filled -= length;
	memmove(channel.buffer, channel.buffer + length, channel.filled);
	return true;
}

static void fail_if_error(const struct control_message *message)
{
	if (message->type == MESSAGE_ERROR)
		fail("%s: %s", channel.other, message->error.text);
}

const char *control_await_hello(struct control_message *message, int seconds)
{
	u64 deadline = deadline_after(seconds);
	const char *wrong;

	while (deadline_ms_left(deadline)) {
		if (fill_buffer() < 0)
			return "ended before it sent its hello";
		while (take_line(message, &wrong)) {
			if (wrong)
				continue;
			fail_if_error(message);
			if (message->type == MESSAGE_HELLO)
				return message->hello.protocol == PROTOCOL ?
					       NULL :
					       "speaks another version of the protocol";
		}
	}
	return "did not send its hello in time";
}

static void enqueue(const struct control_message *message)
{
	pthread_mutex_lock(&channel.lock);
	if (control_waiting == QUEUE_LENGTH)
		fail("%s sent messages out of order", channel.other);
	channel.queue[(channel.first + control_waiting++) % QUEUE_LENGTH] = *message;
	pthread_cond_signal(&channel.arrived);
	pthread_mutex_unlock(&channel.lock);
}

/* Queues the messages that have arrived. Returns false after BYE. */
static bool deliver_lines(void)
{
	struct control_message message;
	const char *wrong;

	while (take_line(&message, &wrong)) {
		if (wrong)
			fail("%s sent a message with a wrong %s", channel.other, wrong);
		fail_if_error(&message);
		if (message.type != MESSAGE_ALIVE)
			enqueue(&message);
		if (message.type == MESSAGE_BYE)
			return false;
	}
	return true;
}

/*
 * The watchdog counts the ticks that it has run, and not elapsed time. If this process is
 * suspended, it therefore does not take the pause for a failure of the other end.
 */
struct watchdog {
	int silent, stalled;
	u32 progress;
};

static void tick(struct watchdog *watchdog)
{
	const char *hint = channel.traffic_hint;
	int max_ticks = channel.timeout * TICKS_PER_SECOND;
	u32 progress = meter_progress;

	watchdog->stalled = hint && progress == watchdog->progress ? watchdog->stalled + 1 : 0;
	watchdog->progress = progress;
	channel.is_silent = ++watchdog->silent > max_ticks;
	if (channel.is_silent)
		fail("%s has not answered for %d s", channel.other, channel.timeout);
	/*
	 * This limit is a second longer, since a silent peer is the better explanation of a stall.
	 */
	if (watchdog->stalled > max_ticks + TICKS_PER_SECOND)
		fail("no traffic has got through to %s for %d s; %s", channel.other,
		     channel.timeout, hint);
	control_send(&(struct control_message){ .type = MESSAGE_ALIVE });
}

static void *watch(void *unused)
{
	struct watchdog watchdog = { 0 };
	u64 last_tick = clock_ns();

	while (deliver_lines()) {
		ssize_t count = fill_buffer();
		u64 now = clock_ns();

		if (channel.closing)
			break;
		if (count < 0)
			fail("%s has died or closed the connection", channel.other);
		if (count)
			watchdog.silent = 0;
		if (now - last_tick >= TICK_NS) {
			last_tick = now - last_tick < 2 * TICK_NS ? last_tick + TICK_NS : now;
			tick(&watchdog);
		}
	}
	return unused;
}

void control_watch(int timeout_seconds)
{
	pthread_t thread;
	int error;

	channel.timeout = timeout_seconds;
	error = pthread_create(&thread, NULL, watch, NULL);
	if (error)
		fail("cannot start a thread: %s", strerror(error));
	pthread_detach(thread);
}

void control_expect_traffic(const char *hint)
{
	channel.traffic_hint = hint;
}

struct control_message control_receive(enum message_type type)
{
	struct control_message message;

	pthread_mutex_lock(&channel.lock);
	while (!control_waiting)
		pthread_cond_wait(&channel.arrived, &channel.lock);
	message = channel.queue[channel.first++ % QUEUE_LENGTH];
	control_waiting--;
	pthread_mutex_unlock(&channel.lock);
	if (message.type != type && (type != MESSAGE_BEGIN || message.type != MESSAGE_BYE))
		fail("%s sent a message out of order", channel.other);
	return message;
}

struct connection_info control_exchange(const struct connection_info *ours)
{
	control_send(&(struct control_message){ .type = MESSAGE_CONNECTION_INFO, .info = *ours });
	return control_receive(MESSAGE_CONNECTION_INFO).info;
}

void control_await_close(void)
{
	struct pollfd closed = { .fd = channel.in, .events = POLLRDHUP };
	u64 deadline = deadline_after(channel.is_silent ? 0 : channel.timeout);

	while (poll(&closed, 1, deadline_ms_left(deadline)) < 0 && errno == EINTR)
		continue;
}

void control_close(void)
{
	channel.closing = true;
	control_send(&(struct control_message){ .type = MESSAGE_BYE });
}
