// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/raw/hop_cache.h"

#include "userspace/softdev/base/log.h"

#include <stdlib.h>

#define HOP_LIFETIME_NS 1000000000ull
#define FAILURE_LIFETIME_NS 100000000
/* The kernel asks three times, a second apart. */
#define RESOLUTION_NS 3000000000ull
#define FIRST_LOOK_NS 50000
#define MAX_HELD_BYTES (4u << 20)
#define MAX_CACHED_HOPS 65536

struct hop_key {
	u8 source[GID_SIZE], destination[GID_SIZE];
	u32 ifindex, is_v1;
};

struct cached_hop {
	struct hop_key key;
	struct next_hop hop;
	int error; /* of next_hop_find() */
	u64 expires_at;
	/* These are used while `error` is -EINPROGRESS. */
	u64 asked_at;
	struct list link, frames;
};

struct unrouted_frame {
	struct list link;
	struct roce_path path;
	u32 length;
	u8 bytes[];
};

static void explain_failure(const struct roce_path *path, int error)
{
	const char *why =
		error == -EINPROGRESS  ? "its next hop does not answer" :
		error == -EHOSTUNREACH ? "no route to it leaves by the interface" :
		error == -ENETUNREACH  ? "it is behind a router, which RoCE v1 cannot cross" :
					 strerror(-error);

	explain("packets for %s are dropped: %s", gid_format(path->destination).text, why);
}

/* Sends the frames that have waited, or drops them if the hop has an error. */
static void release_frames(struct hop_cache *cache, struct cached_hop *cached)
{
	struct worker *worker = cache->timer.worker;

	list_remove(&cached->link);
	for (struct list *link; (link = list_pop(&cached->frames));) {
		struct unrouted_frame *frame = container_of(link, struct unrouted_frame, link);

		if (cached->error)
			count(worker, COUNT_UNDELIVERABLE, 1);
		else
			cache->send(worker, &cached->hop, &frame->path, frame->bytes,
				    frame->length);
		cache->held_bytes -= frame->length;
		free(frame);
	}
}

/* A hop that has worked stays in use while we lack a descriptor to read the tables with. */
RARE static void look_up_hop(struct hop_cache *cache, struct cached_hop *cached,
			     const struct roce_path *path)
{
	int before = cached->error, error = next_hop_find(path, cached->key.ifindex, &cached->hop);
	u64 now = clock_ns();

	if (!before && (error == -EMFILE || error == -ENFILE))
		error = 0;
	if (error == -EINPROGRESS && before != -EINPROGRESS) {
		cached->asked_at = now;
		list_append(&cache->unresolved, &cached->link);
	}
	if (error == -EINPROGRESS && now - cached->asked_at < RESOLUTION_NS) {
		cached->error = error;
		cached->expires_at = now + FIRST_LOOK_NS + (now - cached->asked_at) / 2;
		task_wake_by(&cache->timer, cached->expires_at);
		return;
	}
	if (error && (error != before || error == -EINPROGRESS))
		explain_failure(path, error);
	cached->error = error == -EINPROGRESS ? -ETIMEDOUT : error;
	cached->expires_at = now + (error ? FAILURE_LIFETIME_NS : HOP_LIFETIME_NS);
	release_frames(cache, cached);
}

static void look_up_unresolved(struct task *timer)
{
	struct hop_cache *cache = container_of(timer, struct hop_cache, timer);

	list_for_each(link, &cache->unresolved) {
		struct cached_hop *cached = container_of(link, struct cached_hop, link);
		struct roce_path path = { .is_v1 = cached->key.is_v1 };

		memcpy(path.source, cached->key.source, GID_SIZE);
		memcpy(path.destination, cached->key.destination, GID_SIZE);
		if (cached->expires_at <= timer->worker->now)
			look_up_hop(cache, cached, &path);
		else
			task_wake_by(timer, cached->expires_at);
	}
}

static void forget_hop(struct hop_cache *cache, struct cached_hop *cached)
{
	release_frames(cache, cached);
	free(cached);
}

static void forget_all_hops(struct hop_cache *cache)
{
	struct cached_hop *cached;

	for (size_t at = 0; (cached = key_map_next(&cache->hops, &at));)
		forget_hop(cache, cached);
	key_map_clear(&cache->hops);
	cache->last_used = NULL;
}

/* A new hop replaces one whose key has the same hash. Returns NULL if there is no memory. */
RARE static struct cached_hop *find_or_add(struct hop_cache *cache, const struct hop_key *key)
{
	u64 hash = key_map_hash(key, sizeof(*key));
	struct cached_hop *cached = key_map_get(&cache->hops, hash);

	if (cached && !memcmp(&cached->key, key, sizeof(*key)))
		return cached;
	if (cached) {
		key_map_remove(&cache->hops, hash);
		forget_hop(cache, cached);
	}
	if (cache->hops.count == MAX_CACHED_HOPS)
		forget_all_hops(cache);
	cached = malloc(sizeof(*cached));
	if (!cached || key_map_try_put(&cache->hops, hash, cached)) {
		free(cached);
		return NULL;
	}
	*cached = (struct cached_hop){ .key = *key, .error = -ENOENT };
	list_init(&cached->link);
	list_init(&cached->frames);
	return cached;
}

RARE static void hold_or_drop(struct hop_cache *cache, struct cached_hop *cached,
			      const struct roce_path *path, const u8 *bytes, u32 length)
{
	struct unrouted_frame *frame = NULL;

	if (cached && cached->error == -EINPROGRESS && cache->held_bytes + length <= MAX_HELD_BYTES)
		frame = malloc(sizeof(*frame) + length);
	if (!frame) {
		count(cache->timer.worker, COUNT_UNDELIVERABLE, 1);
		return;
	}
	frame->path = *path;
	frame->length = length;
	memcpy(frame->bytes, bytes, length);
	list_append(&cached->frames, &frame->link);
	cache->held_bytes += length;
}

/* Only the timer ends a resolution, since sending the frames that wait would overwrite this one. */
const struct next_hop *hop_cache_route(struct hop_cache *cache, u32 device,
				       const struct roce_path *path, const u8 *frame, u32 length)
{
	struct hop_key key = { .ifindex = softdev.ports[device].ifindex, .is_v1 = path->is_v1 };
	struct cached_hop *cached = cache->last_used;

	memcpy(key.source, path->source, GID_SIZE);
	memcpy(key.destination, path->destination, GID_SIZE);
	if (!cached || memcmp(&cached->key, &key, sizeof(key)) != 0)
		cached = cache->last_used = find_or_add(cache, &key);
	if (cached && cached->expires_at <= cache->timer.worker->now &&
	    cached->error != -EINPROGRESS)
		look_up_hop(cache, cached, path);
	if (cached && !cached->error)
		return &cached->hop;
	hold_or_drop(cache, cached, path, frame, length);
	return NULL;
}

int hop_cache_init(struct hop_cache *cache, struct worker *worker, held_frame_sender *sender)
{
	*cache = (struct hop_cache){ .send = sender };
	list_init(&cache->unresolved);
	return task_init(&cache->timer, worker, look_up_unresolved);
}

void hop_cache_destroy(struct hop_cache *cache)
{
	forget_all_hops(cache);
	task_destroy(&cache->timer);
}
