// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Open contexts, the objects that each owns, and its asynchronous events. */
#include "userspace/softdev/verbs/injection.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

struct async_event {
	struct queued_event event;
	enum ibv_event_type type;
};

static const struct verbs_context blank_context = {
	.query_port = soft_query_port,
	.advise_mr = soft_advise_mr,
	.alloc_parent_domain = soft_alloc_parent_domain,
	.dealloc_td = soft_dealloc_td,
	.alloc_td = soft_alloc_td,
	.query_rt_values = soft_query_rt_values,
	.create_cq_ex = soft_create_cq_ex,
	.query_device_ex = soft_query_device_ex,
	.open_qp = soft_open_qp,
	.create_qp_ex = soft_create_qp_ex,
	.get_srq_num = soft_get_srq_num,
	.create_srq_ex = soft_create_srq_ex,
	.open_xrcd = soft_open_xrcd,
	.close_xrcd = soft_close_xrcd,
	.sz = sizeof(struct verbs_context),
	.context = {
		.ops = {
			._compat_query_device = soft_query_device,
			._compat_query_port = soft_query_old_port,
			.alloc_mw = soft_alloc_mw,
			.bind_mw = soft_bind_mw,
			.dealloc_mw = soft_dealloc_mw,
			.poll_cq = soft_poll_cq,
			.req_notify_cq = soft_req_notify_cq,
			.post_srq_recv = soft_post_srq_recv,
			.post_send = soft_post_send,
			.post_recv = soft_post_recv,
		},
		.num_comp_vectors = COMPLETION_VECTORS,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.abi_compat = __VERBS_ABI_IS_EXTENDED,
	},
};

static const struct {
	const char *name;
	u32 limit;
} kinds[OBJECT_KINDS] = {
	[OBJECT_QP] = { "max_qp", MAX_QPS },
	[OBJECT_SRQ] = { "max_srq", MAX_QPS },
	[OBJECT_WINDOW] = { "max_mw", MAX_KEYS },
	[OBJECT_REGION] = { "max_mr", MAX_KEYS },
	[OBJECT_AH] = { "max_ah", MAX_OBJECTS },
	[OBJECT_CQ] = { "max_cq", MAX_OBJECTS },
	[OBJECT_XRCD] = { "XRC domains", MAX_OBJECTS },
	[OBJECT_PD] = { "max_pd", MAX_OBJECTS },
	[OBJECT_TD] = { "thread domains", MAX_OBJECTS },
};

static struct list contexts = LIST_EMPTY(contexts);
static u32 object_counts[OBJECT_KINDS];

static void free_tables(void)
{
	key_map_clear(&soft_qps);
	key_map_clear(&soft_xrc_proxies);
	key_map_clear(&soft_xrc_srqs);
	key_map_clear(&soft_keys);
}

static struct ibv_context *new_context(struct ibv_device *device)
{
	ENGINE_LOCKED;
	/* Hooks run newest first, so this one runs after those that remove objects. */
	static struct softdev_hooks hooks = { .at_last_close = free_tables };
	struct soft_context *context = malloc(sizeof(*context));
	int error = context ? engine_start() ?: injection_start() : -ENOMEM;

	if (!error)
		error = event_queue_open(&context->events);
	if (error) {
		free(context);
		return refuse_null(-error, "ibv_open_device: %s", strerror(-error));
	}
	context->verbs = blank_context;
	context->device = soft_device_index(device);
	context->verbs.context.device = device;
	context->verbs.context.async_fd = context->events.fd;
	/* There are no commands, but a program may duplicate this for ibv_import_device(). */
	context->verbs.context.cmd_fd = context->events.fd;
	for (u32 kind = 0; kind < OBJECT_KINDS; kind++)
		list_init(&context->objects[kind]);
	softdev_add_hooks(&hooks);
	/* What changed before the open is no event for this context. */
	port_events_start();
	list_append(&contexts, &context->link);
	return &context->verbs.context;
}

struct ibv_context *soft_open_device(struct ibv_device *device)
{
	struct ibv_context *context;

	engine_hold();
	context = new_context(device);
	if (!context)
		engine_release();
	return context;
}

/*
 * Releases all objects, as the kernel does, so that no peer can still reach the program's memory.
 */
static void free_context(struct soft_context *context)
{
	ENGINE_LOCKED;

	for (u32 kind = 0; kind < OBJECT_KINDS; kind++) {
		while (!list_is_empty(&context->objects[kind])) {
			struct object *newest =
				container_of(context->objects[kind].previous, struct object, link);

			object_remove(newest);
			newest->release(newest);
		}
	}
	list_remove(&context->link);
	event_queue_close(&context->events);
	free(context);
}

int soft_close_device(struct ibv_context *context)
{
	free_context(context_of(context));
	engine_release();
	return 0;
}

void *object_new(struct ibv_context *context, enum object_kind kind, size_t size, size_t offset,
		 void (*release)(struct object *object))
{
	struct object *object;
	u8 *whole;

	if (object_counts[kind] == kinds[kind].limit)
		return refuse_null(ENOMEM, "the limit of %s (%u) has been reached",
				   kinds[kind].name, kinds[kind].limit);
	/* The data path writes to queues, and only reads the other objects. */
	whole = kind == OBJECT_CQ || kind == OBJECT_SRQ ? alloc_cache_lines(size) : calloc(1, size);
	if (!whole)
		return NULL;
	object = (struct object *)(whole + offset);
	object->kind = kind;
	object->release = release;
	list_append(&context_of(context)->objects[kind], &object->link);
	object_counts[kind]++;
	return whole;
}

void object_remove(struct object *object)
{
	list_remove(&object->link);
	object_counts[object->kind]--;
}

int object_destroy(struct object *object, const char *call)
{
	ENGINE_LOCKED;

	if (object->users)
		return refuse(EBUSY, "%s: %u other objects still use it", call, object->users);
	object_remove(object);
	object->release(object);
	return 0;
}

/* Numbers count up from a random start, so that a late packet seldom hits a new QP. */
u32 object_number(struct key_map *table, const struct worker *worker, void *value)
{
	static u32 next_numbers[MAX_WORKERS + 1];
	u32 *next = &next_numbers[worker ? worker->index : MAX_WORKERS];
	u32 first = ENDPOINT(softdev.slot, worker ? worker->index : 0) * QPS_IN_WORKER;
	u32 number;

	if (!*next)
		*next = softdev_random();
	do
		number = first + ++*next % (QPS_IN_WORKER * (worker ? 1 : MAX_WORKERS));
	while (key_map_get(table, number));
	return key_map_try_put(table, number, value) ? 0 : number;
}

RARE void async_raise(struct ibv_context *context, enum ibv_event_type type, void *subject,
		      struct event_source *source)
{
	struct async_event *event = malloc(sizeof(*event));

	if (!event)
		return;
	*event = (struct async_event){ { .subject = subject, .source = source }, type };
	event_queue_push(&context_of(context)->events, &event->event);
}

void async_raise_on(u32 device, enum ibv_event_type type)
{
	list_for_each(link, &contexts) {
		struct soft_context *context = container_of(link, struct soft_context, link);

		if (context->device == device)
			async_raise(&context->verbs.context, type, NULL, NULL);
	}
}

void async_raise_everywhere(enum ibv_event_type type)
{
	for (u32 device = 0; device < softdev.device_count; device++)
		async_raise_on(device, type);
}

static bool take_async_event(struct soft_context *context, struct ibv_async_event *out)
{
	ENGINE_LOCKED;
	struct async_event *event = (struct async_event *)event_queue_pop(&context->events);

	if (!event)
		return false;
	out->event_type = event->type;
	out->element.qp = event->event.subject;
	if (event->event.source)
		event->event.source->reported++;
	else
		out->element.port_num = SOFT_PORT;
	free(event);
	return true;
}

int soft_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	while (!take_async_event(context_of(context), event))
		if (event_queue_wait(context->async_fd))
			return -1;
	return 0;
}

void await_acknowledgements(pthread_mutex_t *mutex, pthread_cond_t *changed,
			    const u32 *acknowledged, u32 given)
{
	pthread_mutex_lock(mutex);
	if ((s32)(given - *acknowledged) > 0)
		explain("destroying an object waits until %u of its events are acknowledged",
			given - *acknowledged);
	while ((s32)(given - *acknowledged) > 0)
		pthread_cond_wait(changed, mutex);
	pthread_mutex_unlock(mutex);
}
