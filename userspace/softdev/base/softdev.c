// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/base/softdev.h"

#include "userspace/softdev/base/log.h"

#include <sys/random.h>

struct softdev softdev;

void softdev_add_hooks(struct softdev_hooks *hooks)
{
	if (hooks->added)
		return;
	hooks->next = softdev.hooks;
	hooks->added = true;
	softdev.hooks = hooks;
}

u32 softdev_random(void)
{
	static u32 random_words[64];

	while (!softdev.random_left) {
		ssize_t got = getrandom(random_words, sizeof(random_words), 0);

		if (got < 0 && errno != EINTR)
			log_fatal("getrandom: %m");
		softdev.random_left = got > 0 ? got / sizeof(*random_words) : 0;
	}
	return random_words[--softdev.random_left];
}

u32 softdev_device_for(const u8 gid[GID_SIZE])
{
	u32 local = gid_to_local_device(gid);

	if (!softdev.has_netdev)
		return local < softdev.device_count ? local : 0;
	for (u32 device = 0; device < softdev.device_count; device++)
		if (soft_port_find_gid(&softdev.ports[device], gid) >= 0)
			return device;
	return 0;
}
