// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Two processes wake each other through eventfds and poll(). Prints the median one-way time in us.
 */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 20000

static void await_wake(int fd)
{
	eventfd_t count;

	if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1) != 1 || eventfd_read(fd, &count))
		err(EXIT_FAILURE, "cannot wait");
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(void)
{
	static double microseconds[ROUNDS];
	int ping = eventfd(0, 0), pong = eventfd(0, 0);
	pid_t child = fork();

	if (ping < 0 || pong < 0 || child < 0)
		err(EXIT_FAILURE, "cannot start");
	for (int round = 0; round < ROUNDS && !child; round++) {
		await_wake(ping);
		eventfd_write(pong, 1);
	}
	for (int round = 0; round < ROUNDS && child; round++) {
		struct timespec start, end;

		clock_gettime(CLOCK_MONOTONIC, &start);
		eventfd_write(ping, 1);
		await_wake(pong);
		clock_gettime(CLOCK_MONOTONIC, &end);
		microseconds[round] = (double)(end.tv_sec - start.tv_sec) * 1e6 +
				      (double)(end.tv_nsec - start.tv_nsec) / 1e3;
	}
	qsort(microseconds, ROUNDS, sizeof(*microseconds), by_value);
	if (child)
		printf("%.2f\n", microseconds[ROUNDS / 2] / 2);
	return 0;
}
