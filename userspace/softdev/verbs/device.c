// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connects the engine and the broker's client to the verbs layer, once in each process. */
#include "userspace/lib/softdev/settings.h"
#include "userspace/softdev/base/port_counters.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/link/common/liveness.h"
#include "userspace/softdev/verbs/injection.h"
#include "userspace/softdev/verbs/verbs.h"
#include "userspace/softdev/verbs/xrc_shared_qp.h"

#include <endian.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

struct soft_device soft_devices[SOFT_MAX_DEVICES];
static u32 usable_count;
static u64 guids[SOFT_NO_DEVICE + 1];

static void answer(const struct soft_hello *hello, int passed)
{
	if (hello->purpose == SOFT_HELLO_QP_USER) {
		qp_user_serve(passed);
		return;
	}
	if (hello->purpose == SOFT_HELLO_REPORT)
		status_write_report(passed);
	if (hello->purpose == SOFT_HELLO_SAVE_COUNTERS)
		for_each_worker(worker, qp_workers())
			port_counters_save(worker);
	if (hello->purpose == SOFT_HELLO_PING) {
		engine_progress_while_waiting();
		liveness_answer(passed);
	}
	if (hello->purpose == SOFT_HELLO_FAULT)
		injection_answer(passed);
	close(passed);
}

/*
 * A GUID is a locally administered EUI-64, which is constant for a host name and an address. A
 * program on InfiniBand may meet the local devices that it lacks, so they all have one.
 */
static void make_guids(void)
{
	char host[HOST_NAME_MAX + 1] = "";
	u8 address[GID_SIZE];
	u64 of_host;

	gethostname(host, sizeof(host) - 1);
	of_host = host_crc32(0, (const u8 *)host, strlen(host));
	for (u32 i = 0; i < ARRAY_SIZE(guids); i++) {
		gid_of_local_device(address, i);
		if (i < softdev.device_count)
			memcpy(address, softdev.ports[i].gids[1].raw, GID_SIZE);
		guids[i] = (u64)0x02 << 56 | (of_host & 0xffffff) << 32 |
			   host_crc32(0, address, GID_SIZE);
		/* Two interfaces can have the same address. librdmacm tells devices apart by GUID.
		 */
		for (u32 earlier = 0; earlier < i; earlier++)
			guids[i] += guids[earlier] == guids[i];
	}
}

__be64 soft_guid(u32 device)
{
	return htobe64(guids[device]);
}

static void describe_device(struct ibv_device *device, u32 index)
{
	device->node_type = IBV_NODE_CA;
	device->transport_type = IBV_TRANSPORT_IB;
	snprintf(device->name, sizeof(device->name), SOFT_PREFIX "%u", index);
	snprintf(device->dev_name, sizeof(device->dev_name), "uverbs_" SOFT_PREFIX "%u", index);
	snprintf(device->dev_path, sizeof(device->dev_path),
		 "/sys/class/infiniband_verbs/uverbs_" SOFT_PREFIX "%u", index);
	snprintf(device->ibdev_path, sizeof(device->ibdev_path),
		 "/sys/class/infiniband/" SOFT_PREFIX "%u", index);
}

static void configure_once(void)
{
	broker_hooks.fail_device = transport_fail_device;
	if (engine_configure((struct engine_jobs){ delivery_run, answer }) && injection_configure())
		usable_count = softdev.device_count;
	make_guids();
	for (u32 i = 0; i < usable_count; i++)
		describe_device(&soft_devices[i].device, i);
}

u32 soft_configure(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, configure_once);
	return usable_count;
}
