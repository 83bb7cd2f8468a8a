// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * We register mappings for write protection but never turn it on, so we get the unmap events and no
 * page faults. Each mapping is registered whole, because splitting it would use up vm.max_map_count
 * and break mremap().
 *
 * The kernel blocks a thread that unmaps until its event has been read. That thread may hold any
 * lock, so a separate thread reads the events, and takes only the mutex in stale.c.
 */
#include "userspace/softdev/verbs/userfault.h"

#include "userspace/softdev/base/checkers.h"
#include "userspace/softdev/engine/thread.h"
#include "userspace/softdev/verbs/stale.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Since Linux 5.11, any user may open a userfaultfd with this flag. */
#ifndef UFFD_USER_MODE_ONLY
#define UFFD_USER_MODE_ONLY 1
#endif
/* With this feature, Linux 6.7 can register a mapping of any kind of file. */
#ifndef UFFD_FEATURE_WP_ASYNC
#define UFFD_FEATURE_WP_ASYNC (1 << 15)
#endif

/* A move by mremap() also causes an unmap event. */
#define UNMAP_EVENTS (UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE)

/* The wait is limited, so that a thread that keeps calling madvise() cannot block ibv_reg_mr(). */
#define MAX_WAIT_NS 1000000000
#define WAIT_POLL_US 20

static struct {
	struct device_thread thread;
	_Atomic int fd;
	int stop_fd; /* an eventfd that stops the thread, or -1 if it has not been started */
	bool was_tried, has_explained;
} userfault = { .fd = -1, .stop_fd = -1 };

static void close_uffd(void)
{
	int fd = atomic_exchange(&userfault.fd, -1);

	if (fd >= 0)
		close(fd);
}

/* Reading an event unblocks the thread that unmapped, so access to regions is paused first. */
static void read_unmap_event(void)
{
	struct uffd_msg event;

	stale_begin_events();
	if (read(userfault.fd, &event, sizeof(event)) == sizeof(event) &&
	    (event.event == UFFD_EVENT_UNMAP || event.event == UFFD_EVENT_REMOVE))
		stale_mark_event(event.arg.remove.start, event.arg.remove.end,
				 event.event == UFFD_EVENT_REMOVE);
	stale_unlock();
}

/* The thread closes the descriptor itself, because its own exit may unmap watched memory. */
static void serve_events(void)
{
	struct pollfd fds[] = { { userfault.fd, POLLIN, 0 }, { userfault.stop_fd, POLLIN, 0 } };

	for (;;) {
		int ready = poll(fds, ARRAY_SIZE(fds), -1);

		if (ready < 0 && errno == EINTR)
			continue;
		if (ready < 0 || fds[1].revents || fds[0].revents != POLLIN)
			break;
		read_unmap_event();
	}
	close_uffd();
}

static void forget_userfault(void)
{
	close_uffd();
	if (userfault.stop_fd >= 0)
		close(userfault.stop_fd);
	userfault.stop_fd = -1;
	userfault.was_tried = false;
}

static void stop_userfault(void)
{
	if (userfault.stop_fd >= 0) {
		eventfd_write(userfault.stop_fd, 1);
		thread_join(&userfault.thread);
	}
	forget_userfault();
}

static bool open_uffd(u64 features)
{
	const int flags = O_CLOEXEC | O_NONBLOCK;
	struct uffdio_api handshake = { .api = UFFD_API, .features = features };

	userfault.fd = (int)syscall(SYS_userfaultfd, flags | UFFD_USER_MODE_ONLY);
	if (userfault.fd < 0 && errno == EINVAL)
		userfault.fd = (int)syscall(SYS_userfaultfd, flags);
	if (userfault.fd >= 0 && ioctl(userfault.fd, UFFDIO_API, &handshake))
		close_uffd();
	return userfault.fd >= 0;
}

/* Returns 0 or an errno value. */
static int start_userfault(void)
{
	static struct softdev_hooks hooks = { .in_child = forget_userfault,
					      .at_last_close = stop_userfault };
	int error;

	softdev_add_hooks(&hooks);
	/* Valgrind runs one thread at a time, and would wait in munmap() for ever. */
	if (under_valgrind)
		return ENOSYS;
	if (!open_uffd(UNMAP_EVENTS | UFFD_FEATURE_WP_ASYNC) && !open_uffd(UNMAP_EVENTS))
		return errno;
	userfault.stop_fd = eventfd(0, EFD_CLOEXEC);
	error = userfault.stop_fd < 0 ?
			errno :
			-thread_start(&userfault.thread, "tussah-unmaps", serve_events);
	if (error)
		forget_userfault();
	return error;
}

/* Between an unmapping and the reading of its event, even an empty ioctl fails with EAGAIN. */
static bool has_unread_events(void)
{
	struct uffdio_zeropage nothing = { 0 };
	int fd = userfault.fd;

	return fd >= 0 && ioctl(fd, UFFDIO_ZEROPAGE, &nothing) && errno == EAGAIN;
}

void userfault_wait_for_events(void)
{
	u64 deadline = clock_ns() + MAX_WAIT_NS;

	while (has_unread_events() && clock_ns() < deadline)
		usleep(WAIT_POLL_US);
}

void userfault_watch(const struct mappings *mappings)
{
	struct uffdio_register request = {
		.range = { mappings->start, mappings->end - mappings->start },
		.mode = UFFDIO_REGISTER_MODE_WP,
	};
	int error = 0;

	if (softdev.no_userfaultfd)
		return;
	if (!userfault.was_tried) {
		error = start_userfault();
		userfault.was_tried = error != EMFILE && error != ENFILE;
	}
	if (userfault.fd >= 0 && ioctl(userfault.fd, UFFDIO_REGISTER, &request))
		error = errno;
	if (error && !userfault.has_explained)
		explain("userfaultfd cannot watch a region (%s), so one that is freed before ibv_dereg_mr may go undetected",
			strerror(error));
	userfault.has_explained |= error != 0;
}
