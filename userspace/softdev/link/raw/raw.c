// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/raw/raw.h"

#include "userspace/lib/softdev/devices.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/link/raw/packet_socket.h"
#include "userspace/softdev/link/raw/raw_ring.h"
#include "userspace/softdev/link/raw/raw_sender.h"

#include <unistd.h>

/* The broker may have been started without CAP_NET_RAW. The lock keeps it to CM messages. */
static int give_broker_a_socket(u32 device)
{
	u32 ifindex = softdev.ports[device].ifindex;
	struct broker_message message = { .request = BROKER_PACKET_SOCKET, .id = ifindex };
	const struct frame_filter wanted = { { ifindex }, 1, CM_QPN, PACKET_24_BITS, false };
	int fd = packet_socket_open(), error = fd < 0 ? fd : packet_socket_listen(fd, &wanted);

	if (!error && setsockopt(fd, SOL_SOCKET, SO_LOCK_FILTER, &(int){ 1 }, sizeof(int)))
		error = -errno;
	error = error ?: broker_post_fd(&message, fd);
	if (fd >= 0)
		close(fd);
	return error;
}

static int give_broker_all_sockets(void)
{
	int error = 0;

	for (u32 device = 0; device < softdev.device_count && !error; device++)
		error = give_broker_a_socket(device);
	return error;
}

static int logged(int error)
{
	if (error)
		log_error("--link raw: %s", soft_raw_strerror(error));
	return error;
}

static void restore_packet_sockets(void)
{
	if (logged(give_broker_all_sockets()))
		broker_hooks.fail_device();
}

void raw_follow_interface(u32 device, const struct softdev_port *before)
{
	int error = 0;

	if (before->ifindex == softdev.ports[device].ifindex)
		return;
	for_each_worker(worker, qp_workers())
		error = error ?: raw_ring_listen(worker);
	logged(error ?: give_broker_a_socket(device));
}

/* The control worker only sends. */
static int open_raw(struct worker *worker)
{
	int error = raw_sender_open(worker);

	if (!error && worker != control_worker)
		error = raw_ring_open(worker);
	if (!error && !worker->index) {
		broker_hooks.restore_packet_sockets = restore_packet_sockets;
		error = give_broker_all_sockets();
	}
	return logged(error);
}

static void close_raw(struct worker *worker)
{
	if (!worker->index)
		broker_hooks.restore_packet_sockets = NULL;
	raw_ring_close(worker);
	raw_sender_close(worker);
}

const struct link_ops raw_link = {
	open_raw, close_raw, raw_reserve, raw_commit, raw_flush, raw_receive, raw_place,
};
