// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/health/fresh_load.h"

#include <pthread.h>
#include <stdatomic.h>

#include "userspace/lib/util/memory.h"

#define QUIET_BEFORE_ROUTING_MS 2000

struct fresh_job {
	struct graph graph;
	struct routing_options options;
	pthread_t thread;
	bool has_thread;
	atomic_bool done;
	u32 load;
};

static void *route_afresh(void *argument)
{
	struct fresh_job *job = argument;
	struct routes *routes = routes_compute(&job->graph, &job->options, NULL);

	job->load = routes->quality.max_load;
	routes_free(routes);
	atomic_store(&job->done, true);
	return NULL;
}

void fresh_load_expire(struct fresh_load *fresh, u64 now_ms)
{
	fresh->known = false;
	fresh->job_is_stale = true;
	fresh->start_ms = now_ms + QUIET_BEFORE_ROUTING_MS;
}

void fresh_load_free(struct fresh_load *fresh)
{
	if (fresh->job && fresh->job->has_thread)
		pthread_join(fresh->job->thread, NULL);
	free(fresh->job);
	fresh->job = NULL;
}

static void start_fresh_job(struct fresh_load *fresh, const struct routes *routes,
			    const struct routing_options *options)
{
	struct fresh_job *job = memory_alloc(1, sizeof(*job));

	graph_copy(&job->graph, &routes->graph);
	memcpy(job->options.engines, options->engines, sizeof(options->engines));
	fresh->job = job;
	fresh->job_is_stale = false;
	job->has_thread = routes_take_long(&job->graph) &&
			  !pthread_create(&job->thread, NULL, route_afresh, job);
	if (!job->has_thread)
		route_afresh(job);
}

bool fresh_load_step(struct fresh_load *fresh, const struct routes *routes,
		     const struct routing_options *options, u64 now_ms)
{
	if (fresh->known)
		return false;
	/* A host that leaves makes no link busier, even where fresh routes would now do better. */
	if (routes->quality.max_load <= routes->fair_load ||
	    routes->quality.max_load <= routes->quality.load_bound) {
		fresh->load = 0;
		fresh->known = true;
		return true;
	}
	if (!fresh->job && (now_ms >= fresh->start_ms || !routes_take_long(&routes->graph)))
		start_fresh_job(fresh, routes, options);
	if (!fresh->job || !atomic_load(&fresh->job->done))
		return false;
	fresh->known = !fresh->job_is_stale;
	if (fresh->known)
		fresh->load = fresh->job->load;
	fresh_load_free(fresh);
	return fresh->known;
}
