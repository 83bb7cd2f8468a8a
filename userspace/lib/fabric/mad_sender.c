// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/mad_sender.h"

#include "userspace/lib/util/memory.h"

#define MIN_WINDOW 4 /* OpenSM's default, which all hardware is known to bear */
#define RESPONSES_TO_RAISE_CEILING 1024
/* A switch may take this long to set the SL-to-VL maps of all its ports (OpenSM 48457afe). */
#define LONG_TIMEOUT_MS 500
/* After this many requests in a row have timed out, the rest of a target's queue fails unsent. */
#define MAX_FAILURES_IN_A_ROW 2
/* After a timeout, a target must send this many responses to get its full window back. */
#define THROTTLED_RESPONSES 16

/*
 * The kernel owns a TID's upper 32 bits, and refuses a TID that is still in use. So the lower bits
 * hold the slot's index, the number of the try, and a serial number for each use of the slot.
 */
#define TID_TRY_SHIFT 8
#define TID_SERIAL_SHIFT 16
#define TID_SERIAL_MASK 0xffff
#define MAX_TRIES 255

void mad_sender_init(struct mad_sender *sender, struct mad_transport *transport)
{
	*sender = (struct mad_sender){ .transport = transport, .deadline_ms = TIME_NEVER };
	for (u32 i = 0; i < MAD_MAX_WINDOW; i++)
		sender->free_slots[i] = i;
}

void mad_sender_set_limits(struct mad_sender *sender, const struct mad_sender_limits *limits)
{
	sender->limits = *limits;
	sender->ceiling = limits->window;
	sender->window = min_u32(limits->window, MIN_WINDOW);
	sender->probe_m_key = limits->m_keys[0];
}

bool mad_target_extend(struct mad_target *target, const struct mad_target *from, u8 port)
{
	if (from->hops == SMP_MAX_HOPS)
		return false;
	memcpy(target->path, from->path, sizeof(target->path));
	target->hops = from->hops + 1;
	target->path[target->hops] = port;
	return true;
}

static bool has_room(const struct mad_sender *sender, const struct mad_target *target)
{
	return target->in_flight < (target->throttled_for ? 1 : sender->limits.target_window);
}

static void mark_ready(struct mad_sender *sender, struct mad_target *target)
{
	if (target->ready || !target->first || !has_room(sender, target))
		return;
	target->ready = true;
	target->next_ready = NULL;
	*(sender->first_ready ? &sender->last_ready->next_ready : &sender->first_ready) = target;
	sender->last_ready = target;
}

void mad_submit(struct mad_sender *sender, const struct mad_request *request)
{
	struct mad_request *copy = memory_dup(request, sizeof(*request));
	struct mad_target *target = request->target;

	copy->next = NULL;
	if (!target->first && !target->in_flight)
		target->failures_in_a_row = 0;
	*(target->first ? &target->last->next : &target->first) = copy;
	target->last = copy;
	if (request->pending)
		++*request->pending;
	mark_ready(sender, target);
}

/* `done` may free the target and the counter, so it comes last. */
static void finish(struct mad_request *request, const struct mad_reply *reply)
{
	if (request->pending)
		--*request->pending;
	request->done(request, reply);
	free(request);
}

static bool is_smp(const struct mad_target *target)
{
	return target->mgmt_class == MAD_CLASS_SM_DIRECTED;
}

static u32 data_offset(const struct mad_target *target)
{
	return target->mgmt_class == MAD_CLASS_SA ? SA_DATA : SMP_DATA;
}

/* The first try has the likeliest M_Key, and each retry has the next one in the list. */
static u64 m_key_for_try(const struct mad_sender *sender, const struct mad_slot *slot)
{
	const struct mad_sender_limits *limits = &sender->limits;
	u32 first = 0;

	if (!slot->tries || !limits->m_key_count)
		return slot->first_m_key;
	while (first < limits->m_key_count && limits->m_keys[first] != slot->first_m_key)
		first++;
	return limits->m_keys[(first + slot->tries) % limits->m_key_count];
}

static void put_directed_path(u8 *mad, const struct mad_request *request)
{
	const struct mad_target *target = request->target;

	memcpy(mad + SMP_INITIAL_PATH, target->path, target->hops + 1);
	if (request->probe_port)
		mad[SMP_INITIAL_PATH + target->hops + 1] = request->probe_port;
	mad_put(mad, SMP_HOP_COUNT, target->hops + (request->probe_port != 0));
	mad_put(mad, SMP_DR_SLID, LID_PERMISSIVE);
	mad_put(mad, SMP_DR_DLID, LID_PERMISSIVE);
}

/* A retry cannot make up for a short timeout, since the kernel drops a response that is late. */
static u32 timeout_for(const struct mad_sender *sender, const struct mad_request *request)
{
	bool is_slow = is_smp(request->target) && request->attribute == SMP_SL_TO_VL &&
		       request->modifier & (SMP_ALL_INPUT_PORTS | SMP_ALL_OUTPUT_PORTS);

	return is_slow && sender->limits.timeout_ms < LONG_TIMEOUT_MS ? LONG_TIMEOUT_MS :
									sender->limits.timeout_ms;
}

static void transmit(struct mad_sender *sender, struct mad_slot *slot, u64 now_ms)
{
	const struct mad_request *request = slot->request;
	const struct mad_target *target = request->target;
	struct mad_address to = { .lid = target->lid,
				  .qpn = target->qpn,
				  .sl = target->sl,
				  .pkey_index = target->pkey_index };
	struct mad_header header = {
		.mgmt_class = target->mgmt_class,
		.class_version = target->mgmt_class == MAD_CLASS_SA ? SA_CLASS_VERSION :
				 target->mgmt_class == MAD_CLASS_CONGESTION ?
								      MAD_CONGESTION_CLASS_VERSION :
								      1,
		.method = request->method,
		.attribute = request->attribute,
		.modifier = request->modifier,
		.tid = slot->serial << TID_SERIAL_SHIFT | slot->tries << TID_TRY_SHIFT |
		       (u32)(slot - sender->slots),
	};
	u32 timeout_ms = timeout_for(sender, request);
	u8 mad[MAD_SIZE] = { 0 };

	mad_encode_header(&header, mad);
	if (is_smp(target)) {
		to.lid = LID_PERMISSIVE;
		slot->latest_m_key = m_key_for_try(sender, slot);
		mad_put(mad, SMP_M_KEY, slot->latest_m_key);
		put_directed_path(mad, request);
	}
	if (request->fill)
		request->fill(request, mad + data_offset(target));
	slot->tries++;
	slot->deadline_ms = now_ms + timeout_ms;
	sender->deadline_ms = min_u64(sender->deadline_ms, slot->deadline_ms);
	sender->sent++;
	/* A send that fails is treated as a lost packet, and is retried at the deadline. */
	sender->transport->send(sender->transport, &to, mad, MAD_SIZE, timeout_ms);
}

static struct mad_request *take_next(struct mad_sender *sender)
{
	struct mad_target *target = sender->first_ready;
	struct mad_request *request = target->first;

	sender->first_ready = target->next_ready;
	target->ready = false;
	target->first = request->next;
	return request;
}

void mad_sender_flush(struct mad_sender *sender, u64 now_ms)
{
	while (sender->first_ready && sender->first_tries < sender->window &&
	       sender->in_flight < sender->limits.window) {
		struct mad_request *request = take_next(sender);
		struct mad_target *target = request->target;
		struct mad_slot *slot;

		if (target->failures_in_a_row >= MAX_FAILURES_IN_A_ROW) {
			mark_ready(sender, target);
			finish(request, &(struct mad_reply){ .status = -ETIMEDOUT });
			continue;
		}
		slot = &sender->slots[sender->free_slots[sender->in_flight++]];
		*slot = (struct mad_slot){
			.request = request,
			.serial = (slot->serial + 1) & TID_SERIAL_MASK,
			.round = sender->round,
			.window = sender->window,
			.first_m_key = request->probe_port ? sender->probe_m_key : target->m_key,
		};
		target->in_flight++;
		sender->first_tries++;
		mark_ready(sender, target);
		transmit(sender, slot, now_ms);
	}
	sender->window = min_u32(sender->window, sender->first_tries + MIN_WINDOW);
}

/* Counts a first try that has had its response or its timeout, and ends a round if it is due. */
static void end_first_try(struct mad_sender *sender, const struct mad_slot *slot)
{
	bool was_full = sender->first_tries-- >= sender->window;

	sender->left_in_round -= slot->round != sender->round;
	if (sender->left_in_round)
		return;
	sender->round++;
	sender->left_in_round = sender->first_tries;
	sender->window += was_full && sender->window < sender->ceiling;
}

static void complete(struct mad_sender *sender, struct mad_slot *slot,
		     const struct mad_reply *reply)
{
	struct mad_request *request = slot->request;

	if (slot->tries == 1)
		end_first_try(sender, slot);
	slot->request = NULL;
	sender->free_slots[--sender->in_flight] = slot - sender->slots;
	request->target->in_flight--;
	mark_ready(sender, request->target);
	finish(request, reply);
}

static void time_out(struct mad_sender *sender, struct mad_slot *slot, u64 now_ms)
{
	const struct mad_sender_limits *limits = &sender->limits;
	struct mad_request *request = slot->request;
	u32 tries = (limits->retries + 1) * (request->extra_retries ? 2 : 1) *
		    (limits->m_key_count ? limits->m_key_count : 1);

	sender->timeouts++;
	if (!request->probe_port)
		request->target->throttled_for = THROTTLED_RESPONSES;
	if (slot->tries < min_u32(tries, MAX_TRIES)) {
		if (slot->tries == 1)
			end_first_try(sender, slot);
		transmit(sender, slot, now_ms);
		return;
	}
	if (!request->probe_port && request->target->failures_in_a_row < MAX_FAILURES_IN_A_ROW)
		request->target->failures_in_a_row++;
	complete(sender, slot, &(struct mad_reply){ .status = -ETIMEDOUT });
}

/* Adjusts the windows, and remembers the M_Key that worked. */
static void count_response(struct mad_sender *sender, const struct mad_slot *slot)
{
	struct mad_target *target = slot->request->target;

	/* A retry that needed another M_Key is no sign of loss. */
	if (slot->tries > 1 && slot->latest_m_key == slot->first_m_key) {
		sender->ceiling =
			min_u32(sender->ceiling,
				slot->window > MIN_WINDOW + 1 ? slot->window * 3 / 4 : MIN_WINDOW);
		sender->window = min_u32(sender->window, sender->ceiling);
	} else if (!(++sender->responses % RESPONSES_TO_RAISE_CEILING)) {
		sender->ceiling += sender->ceiling < sender->limits.window;
	}
	target->failures_in_a_row = 0;
	target->throttled_for -= target->throttled_for > 0;
	if (slot->latest_m_key != slot->first_m_key)
		*(slot->request->probe_port ? &sender->probe_m_key : &target->m_key) =
			slot->latest_m_key;
}

void mad_sender_receive(struct mad_sender *sender, const struct mad_incoming *incoming, u64 now_ms)
{
	struct mad_header header;
	struct mad_reply reply;
	struct mad_slot *slot;

	if (mad_decode_header(&header, incoming->mad, MAD_SIZE))
		return;
	slot = &sender->slots[header.tid % MAD_MAX_WINDOW];
	if (!slot->request || slot->serial != (header.tid >> TID_SERIAL_SHIFT & TID_SERIAL_MASK) ||
	    header.mgmt_class != slot->request->target->mgmt_class ||
	    header.attribute != slot->request->attribute)
		return;
	/* A faulty SMA may answer for another port or block (OpenSM b7b1505d). */
	if (is_smp(slot->request->target) && header.modifier != slot->request->modifier)
		return;
	if (incoming->undelivered) {
		if ((u8)(header.tid >> TID_TRY_SHIFT) + 1u == slot->tries)
			time_out(sender, slot, now_ms);
		return;
	}
	reply = (struct mad_reply){ .status = (int)mad_get(incoming->mad, SMP_STATUS),
				    .m_key = slot->latest_m_key };
	if (reply.status & MAD_BUSY)
		return; /* it is sent again at its deadline */
	reply.data = reply.status ? NULL : incoming->mad + data_offset(slot->request->target);
	count_response(sender, slot);
	complete(sender, slot, &reply);
}

void mad_sender_expire(struct mad_sender *sender, u64 now_ms)
{
	if (now_ms < sender->deadline_ms)
		return;
	sender->deadline_ms = TIME_NEVER;
	for (struct mad_slot *slot = sender->slots; slot < sender->slots + MAD_MAX_WINDOW; slot++) {
		if (slot->request && slot->deadline_ms <= now_ms)
			time_out(sender, slot, now_ms);
		else if (slot->request)
			sender->deadline_ms = min_u64(sender->deadline_ms, slot->deadline_ms);
	}
}

void mad_sender_cancel(struct mad_sender *sender)
{
	const struct mad_reply reply = { .status = -ETIMEDOUT };

	for (struct mad_slot *slot = sender->slots; slot < sender->slots + MAD_MAX_WINDOW; slot++)
		if (slot->request)
			complete(sender, slot, &reply);
	while (sender->first_ready) {
		struct mad_request *request = take_next(sender);

		mark_ready(sender, request->target);
		finish(request, &reply);
	}
}
