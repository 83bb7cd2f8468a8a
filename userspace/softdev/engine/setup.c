// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/engine/setup.h"

#include "userspace/lib/softdev/devices.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/engine/post_batch.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/link/common/capture.h"
#include "userspace/softdev/link/link.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct soft_run_counters *run_counters;
static char *capture_path;

static const char *setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/*
 * Maps the counters of `tussah run --stats`. The file is gone once that command has ended, which is
 * not an error for a daemon that it started.
 */
static void map_run_counters(const char *path)
{
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	struct stat file;

	if (fd < 0)
		return;
	if (!fstat(fd, &file) && file.st_size == sizeof(*run_counters) &&
	    fcntl(fd, F_GET_SEALS) > 0)
		run_counters = mmap(NULL, sizeof(*run_counters), PROT_READ | PROT_WRITE, MAP_SHARED,
				    fd, 0);
	if (run_counters == MAP_FAILED)
		run_counters = NULL;
	close(fd);
}

/* A closed device keeps no descriptor, so this only checks that the file can be opened. */
static bool check_capture(const char *path)
{
	bool usable = capture_open(path);

	capture_close();
	capture_path = path ? strdup(path) : NULL;
	return usable && (capture_path || !path);
}

/* A worker keeps the same block of counters when the process opens the device again. */
static struct soft_counters *counter_block(const struct worker *worker)
{
	static struct soft_counters *blocks[MAX_WORKERS + 1];
	static pid_t owner;

	if (owner != getpid())
		memset(blocks, 0, sizeof(blocks));
	owner = getpid();
	if (!blocks[worker->index])
		blocks[worker->index] =
			&run_counters
				 ->blocks[atomic_fetch_add(&run_counters->taken, 1) %
					  SOFT_RUN_BLOCKS]
				 .counters;
	return blocks[worker->index];
}

static bool read_share(const char *group)
{
	char *end;

	if (!group)
		return true;
	softdev.scope = (struct scope){ true, strtoul(group, &end, 10) };
	if (*end)
		log_error(ENV_SHARE " is not the number of a group: %s", group);
	return !*end;
}

bool setup_read_environment(void)
{
	const char *netdev = setting(ENV_NETDEV), *link = setting(ENV_LINK);
	const char *peer = setting(ENV_PEER);
	const struct device_settings devices = { netdev, setting(ENV_DEVICES),
						 setting(ENV_INFINIBAND) };
	struct string problem;

	softdev.device_count = soft_devices_discover(&devices, softdev.ports, &problem);
	softdev.is_infiniband = devices.infiniband;
	softdev.has_netdev = netdev;
	softdev.has_raw_link = netdev && link && !strcmp(link, "raw");
	softdev.force_wire = softdev.has_raw_link || (netdev && link && !strcmp(link, "udp"));
	softdev.cm_prefers_v1 =
		softdev.has_raw_link && !strcmp(setting(ENV_ROCE_VERSION) ?: "", "1");
	capture_has_ethernet = setting(ENV_CAPTURE_ETHERNET);
	softdev.no_userfaultfd = setting(ENV_NO_USERFAULTFD);
	explaining = setting(ENV_EXPLAIN);
	if (!softdev.device_count) {
		log_error("cannot use %s", problem.text);
		return false;
	}
	softdev.has_one_peer = peer;
	if (peer && gid_parse(softdev.peer, peer)) {
		log_error(ENV_PEER " is no IP address: %s", peer);
		return false;
	}
	if (!read_share(setting(ENV_SHARE)))
		return false;
	if (softdev.has_raw_link && !soft_devices_allow_raw(softdev.ports, softdev.device_count,
							    softdev.scope.is_group, &problem)) {
		log_error("%s", problem.text);
		return false;
	}
	map_run_counters(setting(ENV_TALLY));
	return check_capture(setting(ENV_CAPTURE));
}

static int open_epoll(struct worker *worker)
{
	worker->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	worker_tick(worker);
	return worker->epoll_fd < 0 ? -errno : 0;
}

static void close_epoll(struct worker *worker)
{
	if (worker->epoll_fd >= 0)
		close(worker->epoll_fd);
	worker->epoll_fd = -1;
}

static int open_links(struct worker *worker)
{
	if (run_counters)
		worker->counters = counter_block(worker);
	return link_open(worker) ?: post_batch_open(worker);
}

static void close_links(struct worker *worker)
{
	post_batch_close(worker);
	link_close(worker);
	memset(worker->port_counts, 0, sizeof(worker->port_counts));
	worker->own_counters = (struct soft_counters){ 0 };
	worker->counters = &worker->own_counters;
}

int setup_open_worker(struct worker *worker)
{
	int error = open_epoll(worker) ?: open_links(worker);

	if (error) {
		close_epoll(worker);
		close_links(worker);
	}
	return error;
}

int setup_open(hello_handler *handler)
{
	int error = open_epoll(control_worker) ?: slot_open(handler);

	if (!error)
		capture_open(capture_path);
	error = error ?: open_links(control_worker);
	for_each_worker(worker, qp_workers())
		error = error ?: setup_open_worker(worker);
	return error;
}

/* The epoll sets are closed first, because a child shares them with its parent. */
void setup_close(void)
{
	for_each_worker(worker, all_workers())
		close_epoll(worker);
	for_each_worker(worker, all_workers())
		close_links(worker);
	capture_close();
	broker_close();
	slot_close();
}
