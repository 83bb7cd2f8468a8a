// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sa/sa.h"

#include "userspace/lib/util/memory.h"
#include "userspace/sm/log.h"
#include "userspace/sm/sa/groups.h"
#include "userspace/sm/sa/handlers.h"
#include "userspace/sm/sa/inform.h"
#include "userspace/sm/sa/paths.h"

#include <assert.h>

#define MAX_CLIENT_QUEUE 1024
/* Once this many requests are queued in all, each client may queue only a few. */
#define BUSY_QUEUE 32768
#define BUSY_CLIENT_QUEUE 4
#define MAX_FETCHING 16
/* sa_serve() stops after this much effort. A client then waits effort / EFFORT_PER_MS ms. */
#define EFFORT_PER_MS 1024
#define EFFORT_PER_QUERY 4
#define RESPONSE_TIME 18 /* 4.096 us << 18: a second */

/* Bits of CapabilityMask and CapabilityMask2 in ClassPortInfo. */
#define CAP_UD_MULTICAST 0x0200
#define CAP_MULTIPATH 0x0400
#define CAP_MASK_MATCH 0x2000
#define CAP2_QOS 0x0002
#define CAP2_FULL_PORT_INFO 0x0040
#define CAP2_EXTENDED_SPEEDS 0x0080
#define CAP2_MASK2_MATCH 0x0400
#define CAP2_SEND_ONLY_FULL_MEMBERS 0x1000

struct queued {
	struct queued *next;
	struct mad_incoming incoming;
};

struct client {
	struct client *next;
	struct queued *first, *last;
	u32 count;
	u64 resume_ms;
};

/* This layout is for InformInfo and ClassPortInfo, which are not records. */
static const u16 no_offsets[] = { 0 };
static const struct sa_layout plain_layout = { 0, 72, 0, no_offsets };

static void get_class_port_info(struct query *query)
{
	u8 info[SA_DATA_SIZE] = { 0 };

	mad_put(info, CLASS_INFO_BASE_VERSION, MAD_BASE_VERSION);
	mad_put(info, CLASS_INFO_CLASS_VERSION, SA_CLASS_VERSION);
	mad_put(info, CLASS_INFO_CAPABILITIES,
		CAP_MULTIPATH | CAP_MASK_MATCH |
			(query->sa->sm->config->disable_multicast ? 0 : CAP_UD_MULTICAST));
	mad_put(info, CLASS_INFO_CAPABILITIES2,
		CAP2_FULL_PORT_INFO | CAP2_EXTENDED_SPEEDS | CAP2_MASK2_MATCH |
			CAP2_SEND_ONLY_FULL_MEMBERS | (query->sa->sm->config->qos ? CAP2_QOS : 0));
	mad_put(info, CLASS_INFO_RESPONSE_TIME, RESPONSE_TIME);
	query_offer(query, info);
}

typedef void handler(struct query *query);

static const struct {
	u16 attribute;
	handler *find, *set, *delete;
} handlers[] = {
	{ SA_PATH_RECORD, paths_find, NULL, NULL },
	{ SA_MULTIPATH_RECORD, multipath_find, NULL, NULL },
	{ SA_MEMBER_RECORD, groups_find, groups_join, groups_leave },
	{ SA_SERVICE_RECORD, services_find, services_set, services_delete },
	{ MAD_CLASS_PORT_INFO, get_class_port_info, NULL, NULL },
	{ MAD_INFORM_INFO, NULL, inform_set, NULL },
	{ SA_INFORM_RECORD, inform_find, NULL, NULL },
};

struct sa *sa_new(struct sm *sm)
{
	struct sa *sa = memory_alloc(1, sizeof(*sa));

	sa->sm = sm;
	sa->deadline_ms = TIME_NEVER;
	return sa;
}

void sa_free(struct sa *sa)
{
	sa_reset(sa);
	free(sa);
}

void sa_reset(struct sa *sa)
{
	for (struct client *client = sa->first_waiting; client; client = client->next) {
		for (struct queued *queued = client->first, *next; queued; queued = next) {
			next = queued->next;
			free(queued);
		}
	}
	key_map_free_values(&sa->clients);
	sa->first_waiting = NULL;
	sa->waiting_clients = 0;
	sa->queued = 0;
	sa->deadline_ms = TIME_NEVER;
	groups_reset(sa);
	services_reset(sa);
	inform_reset(sa);
}

static void enqueue_client(struct sa *sa, struct client *client)
{
	client->next = NULL;
	*(sa->first_waiting ? &sa->last_waiting->next : &sa->first_waiting) = client;
	sa->last_waiting = client;
	sa->waiting_clients++;
	sa->deadline_ms = min_u64(sa->deadline_ms, client->resume_ms);
}

void sa_accept(struct sa *sa, const struct mad_incoming *incoming, u64 now_ms)
{
	const struct fabric_end_port *requester =
		sa->sm->fabric && !sa->sm->reset_pending ?
			fabric_end_by_lid(sa->sm->fabric, incoming->from.lid) :
			NULL;
	struct client *client;
	struct queued *queued;

	if (!requester)
		return;
	client = key_map_get(&sa->clients, requester->lid);
	if (!client) {
		client = memory_alloc(1, sizeof(*client));
		key_map_put(&sa->clients, requester->lid, client);
	}
	if (client->count >= (sa->queued < BUSY_QUEUE ? MAX_CLIENT_QUEUE : BUSY_CLIENT_QUEUE)) {
		if (sa->dropped++ % MAX_CLIENT_QUEUE == 0)
			log_rarely(now_ms,
				   "Queries come too fast from %s; some of them are dropped.",
				   fabric_port_name(requester->port).text);
		return;
	}
	queued = memory_dup(&(struct queued){ NULL, *incoming }, sizeof(*queued));
	*(client->first ? &client->last->next : &client->first) = queued;
	client->last = queued;
	sa->queued++;
	if (!client->count++)
		enqueue_client(sa, client);
}

static void put_rmpp_header(u8 *mad, size_t length)
{
	mad_put(mad, SA_RMPP_VERSION, 1);
	mad_put(mad, SA_RMPP_TYPE, 1);
	mad_put(mad, SA_RMPP_FLAGS, SA_RMPP_ACTIVE | SA_RMPP_FIRST | SA_RMPP_LAST);
	mad_put(mad, SA_RMPP_SEGMENT, 1);
	mad_put(mad, SA_RMPP_LENGTH, length - MAD_FIELD_BYTE(SA_KEY));
}

/* Sends the reply, and frees what the query holds. */
static void respond(struct query *query)
{
	struct mad_transport *transport = query->sa->sm->transport;
	struct mad_header header = query->header;
	bool table = query_wants_table(query);
	size_t length = MAD_SIZE;
	u8 empty_reply[MAD_SIZE] = { 0 }, *mad;

	header.status = query->status || query->count || table ? query->status : SA_NO_RECORDS;
	header.method = header.method == MAD_SET ? MAD_GET_RESPONSE : header.method | MAD_RESPONSE;
	mad = header.status || !query->reply ? empty_reply : query->reply;
	mad_encode_header(&header, mad);
	mad_put(mad, SA_COMPONENTS, mad_get(query->incoming.mad, SA_COMPONENTS));
	if (header.status)
		memcpy(mad + SA_DATA, query->record, SA_DATA_SIZE);
	else
		mad_put(mad, SA_RECORD_WORDS, query->layout->size / 8);
	if (table && !header.status) {
		length = SA_DATA + (size_t)query->count * query->layout->size;
		put_rmpp_header(mad, length);
	}
	transport->send(transport, &query->incoming.from, mad, length, 0);
	query->sa->answered++;
	free(query->reply);
	free(query->fetches);
}

/* A query that is waiting for tables to be read from their nodes. */
struct fetch_job {
	struct query query;
	struct fetched {
		u8 record[8 + SMP_DATA_SIZE];
		bool present;
	} * results;
};

static void fetched(const struct mad_request *request, const struct mad_reply *reply)
{
	struct fetch_job *job = request->context;
	struct query *query = &job->query;
	const struct fetch *fetch = request->subject;
	struct fetched *result = &job->results[fetch - query->fetches];

	result->present = reply->data;
	memcpy(result->record, fetch->identity, sizeof(fetch->identity));
	if (reply->data)
		memcpy(result->record + sizeof(fetch->identity), reply->data, SMP_DATA_SIZE);
	if (query->fetches_pending)
		return;
	for (u32 i = 0; i < query->fetch_count; i++)
		if (job->results[i].present)
			query_offer(query, job->results[i].record);
	query->sa->fetching--;
	respond(query);
	fabric_release(query->fabric);
	free(job->results);
	free(job);
}

static void start_fetching(const struct query *query)
{
	struct fetch_job *job = memory_alloc(1, sizeof(*job));

	job->query = *query;
	job->query.record = job->query.incoming.mad + SA_DATA;
	job->results = memory_alloc(query->fetch_count, sizeof(*job->results));
	fabric_hold(query->fabric);
	query->sa->fetching++;
	array_for_each(fetch, query->fetches, query->fetch_count)
		mad_submit(&query->sa->sm->smps, &(struct mad_request){
							 .target = &fetch->end->target,
							 .done = fetched,
							 .context = job,
							 .subject = fetch,
							 .pending = &job->query.fetches_pending,
							 .modifier = fetch->modifier,
							 .attribute = query->fetched_attribute,
							 .method = MAD_GET,
						 });
}

/* The driver of a ConnectX-3 asks for the GUIDs of its virtual functions in this way. */
static void log_refused_alias(const struct query *query)
{
	log_rarely(
		sm_now(query->sa->sm),
		"Alias GUIDs are refused to %s, since tussah-sm does not assign them. Its virtual functions stay down.",
		fabric_port_name(query->requester->port).text);
}

static u16 run_handler(struct query *query)
{
	u8 method = query->header.method;
	handler *run = NULL;

	if (query->header.class_version != SA_CLASS_VERSION)
		return MAD_BAD_VERSION;
	if (method != MAD_GET && method != MAD_SET && method != MAD_DELETE &&
	    !query_wants_table(query))
		return MAD_BAD_METHOD;
	if ((method == MAD_GET_MULTI) != (query->header.attribute == SA_MULTIPATH_RECORD))
		return MAD_BAD_ATTRIBUTE;
	for (size_t i = 0; i < ARRAY_SIZE(handlers) && !run; i++)
		if (handlers[i].attribute == query->header.attribute)
			run = method == MAD_SET	   ? handlers[i].set :
			      method == MAD_DELETE ? handlers[i].delete :
						     handlers[i].find;
	/* records_find() has its own table, and refuses any attribute that is not in it. */
	if (!run && method != MAD_SET && method != MAD_DELETE)
		run = records_find;
	if (!run && method == MAD_SET && query->header.attribute == SA_GUID_INFO_RECORD)
		log_refused_alias(query);
	if (!run)
		return MAD_BAD_ATTRIBUTE;
	run(query);
	return query->fetch_count && query->sa->fetching == MAX_FETCHING ? SA_NO_RESOURCES :
									   query->status;
}

/* Whether this is OpenSM's default SA_Key, in either byte order. */
static bool is_well_known(u64 key)
{
	return key == 1 || key == 1ull << 56;
}

/*
 * Any host can send the default key, and tools do by default. It is trusted only from the SM's own
 * port, or on a subnet that has no M_Key and no partitions to protect.
 */
static bool trusts_well_known_key(const struct query *query)
{
	const struct config *config = query->sa->sm->config;

	if (query->requester == query->fabric->self ||
	    !(config->m_key || config->partitions.separate_hosts))
		return true;
	log_rarely(
		sm_now(query->sa->sm),
		"Queries with the default sa_key are answered as if they had none, since every host knows it. Set a secret sa_key to trust some hosts.");
	return false;
}

/* Serves one request, and returns the effort that it took. */
static u32 serve_request(struct sa *sa, const struct mad_incoming *incoming)
{
	struct query query = { .sa = sa, .fabric = sa->sm->fabric, .incoming = *incoming };
	u64 key = mad_get(incoming->mad, SA_KEY);

	query.requester = fabric_end_by_lid(query.fabric, incoming->from.lid);
	if (!query.requester || mad_decode_header(&query.header, incoming->mad, MAD_SIZE))
		return EFFORT_PER_QUERY;
	/* IBA C15-0.1.5: a wrong key gets no answer, which also makes guessing slow. */
	if (key && key != sa->sm->config->sa_key) {
		log_rarely(sm_now(sa->sm), "A query from %s has the wrong sa_key, and is ignored.",
			   fabric_port_name(query.requester->port).text);
		return EFFORT_PER_QUERY;
	}
	query.has_secret = key && !is_well_known(key);
	query.trusted = query.has_secret || (key && trusts_well_known_key(&query));
	query.layout = sa_layout_of(query.header.attribute);
	if (!query.layout)
		query.layout = &plain_layout;
	query.components = mad_get(incoming->mad, SA_COMPONENTS);
	query.record = query.incoming.mad + SA_DATA;
	query.status = run_handler(&query);
	if (query.fetch_count && !query.status)
		start_fetching(&query);
	else
		respond(&query);
	return EFFORT_PER_QUERY + query.effort;
}

static u32 serve_client(struct sa *sa, struct client *client, u64 now_ms)
{
	struct queued *queued = client->first;
	u32 effort = serve_request(sa, &queued->incoming);

	client->first = queued->next;
	client->count--;
	sa->queued--;
	free(queued);
	client->resume_ms = effort < EFFORT_PER_MS ? 0 : now_ms + effort / EFFORT_PER_MS;
	return effort;
}

void sa_serve(struct sa *sa, u64 now_ms)
{
	u32 effort = 0;

	while (now_ms >= sa->deadline_ms && effort < EFFORT_PER_MS) {
		u32 unvisited = sa->waiting_clients;

		sa->deadline_ms = TIME_NEVER;
		for (; unvisited && effort < EFFORT_PER_MS; unvisited--) {
			struct client *client = sa->first_waiting;

			assert(client);
			sa->first_waiting = client->next;
			sa->waiting_clients--;
			if (client->resume_ms <= now_ms)
				effort += serve_client(sa, client, now_ms);
			if (client->count)
				enqueue_client(sa, client);
		}
		if (unvisited)
			sa->deadline_ms = 0;
	}
}

bool sa_port_has_left(const struct sa *sa, u64 guid)
{
	const struct fabric_end_port *end = key_map_get(&sa->sm->fabric->ends_by_guid, guid);

	return !end || sm_port(end->port)->is_new;
}

void sa_fabric_changed(struct sa *sa, const struct fabric *old)
{
	const struct fabric *fabric = sa->sm->fabric;

	sa->group_limit = MAX_GROUPS;
	for (u32 s = 0; s < fabric->switch_count; s++) {
		u32 capacity = mad_get(fabric->nodes[s]->switch_info, SWITCH_INFO_MULTICAST_CAP);

		if (capacity)
			sa->group_limit = min_u32(sa->group_limit, capacity);
	}
	groups_configure(sa);
	if (!old)
		return;
	inform_drop_departed(sa);
	services_drop_departed(sa);
	groups_drop_departed(sa);
	fabric_for_each_end(end, old)
		if (fabric_end_is_active(end) && sa_port_has_left(sa, end->guid))
			inform_of_port(sa, NOTICE_PORT_LEFT, end);
}

void sa_report_new_ports(struct sa *sa)
{
	fabric_for_each_end(end, sa->sm->fabric)
		if (sm_port(end->port)->is_new && fabric_end_is_active(end))
			inform_of_port(sa, NOTICE_PORT_ARRIVED, end);
}
