// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The core's access to keys. The table and the regions change only under the engine's lock, so the
 * data path reads them freely. But any worker may bind or invalidate a window while another uses
 * it. So a window is locked from when it is found until host_unlock_keys(), and binding_mutex
 * protects the regions' counts of their windows.
 */
#include "userspace/softdev/verbs/objects.h"

struct key_map soft_keys;

static pthread_mutex_t binding_mutex = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL struct soft_mw *locked_window;

void host_lock_keys(struct qp *core, bool exclusive)
{
	(void)core;
	if (exclusive)
		pthread_mutex_lock(&binding_mutex);
}

void host_unlock_keys(struct qp *core, bool exclusive)
{
	(void)core;
	if (locked_window) {
		pthread_mutex_unlock(&locked_window->mutex);
		locked_window = NULL;
	}
	if (exclusive)
		pthread_mutex_unlock(&binding_mutex);
}

/* No valid request names two windows. */
RARE static struct memory_key *lock_window(struct memory_key *key)
{
	if (locked_window)
		return NULL;
	locked_window = container_of(key, struct soft_mw, key);
	pthread_mutex_lock(&locked_window->mutex);
	return key;
}

struct memory_key *host_find_key(struct qp *core, u32 value)
{
	struct memory_key *key = key_map_get(&soft_keys, KEY_INDEX(value));

	(void)core;
	return !key || key->kind == KEY_MR ? key : lock_window(key);
}
