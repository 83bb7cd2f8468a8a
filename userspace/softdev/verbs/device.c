// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connects the engine and the broker's client to the verbs layer, once in each process. */
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/verbs/verbs.h"
#include "userspace/softdev/verbs/xrc_shared_qp.h"

#include <unistd.h>

static bool is_usable;

static void answer(const struct soft_hello *hello, int passed)
{
	if (hello->purpose == SOFT_HELLO_QP_USER) {
		qp_user_serve(passed);
		return;
	}
	if (hello->purpose == SOFT_HELLO_REPORT)
		status_write_report(passed);
	close(passed);
}

static void configure_once(void)
{
	broker_hooks.fail_device = transport_fail_device;
	is_usable = engine_configure((struct engine_jobs){ delivery_run, answer });
}

bool soft_configure(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, configure_once);
	return is_usable;
}
