// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/transport/memory.h"

#include "core/transport/host.h"

static bool is_window(const struct memory_key *key)
{
	return key->kind == KEY_MW_TYPE_1 || key->kind == KEY_MW_TYPE_2;
}

bool memory_covers(const struct memory_key *key, u64 address, u64 length)
{
	return address >= key->address && length <= key->length &&
	       address - key->address <= key->length - length;
}

static enum qp_reason check_owner(const struct memory_key *key, u32 value, const void *pd)
{
	if (!key || !key->valid || key->key != value)
		return REASON_KEY_UNKNOWN;
	return key->pd == pd ? REASON_NONE : REASON_KEY_DOMAIN;
}

/* A type 2 window can be used and invalidated only through the QP that bound it. */
static bool is_of_another_qp(const struct qp *qp, const struct memory_key *key)
{
	return key->kind == KEY_MW_TYPE_2 && key->qpn != qp->number;
}

static enum qp_reason check_use(const struct qp *qp, const struct memory_key *key,
				const struct sge *sge, const struct memory_span *span)
{
	enum qp_reason fault = check_owner(key, sge->lkey, span->pd);

	if (fault)
		return fault;
	if (is_of_another_qp(qp, key))
		return REASON_KEY_DOMAIN;
	if ((key->access & span->access) != span->access ||
	    (is_window(key) && !(span->access & ACCESS_REMOTE)))
		return REASON_KEY_ACCESS;
	return memory_covers(key, sge->address, sge->length) ? REASON_NONE : REASON_KEY_BOUNDS;
}

static bool report(struct qp *qp, enum qp_reason fault, u32 key)
{
	if (fault)
		host_report(qp, fault, key);
	return !fault;
}

static enum qp_reason visit_piece(struct qp *qp, const struct memory_span *span,
				  const struct sge *sge, u32 skip, u32 length,
				  memory_visitor *visit, void *context)
{
	struct memory_key *key = host_find_key(qp, sge->lkey);
	enum qp_reason fault = check_use(qp, key, sge, span);

	if (!fault && visit &&
	    visit(context, is_window(key) ? key->region : key,
		  sge->address - key->address + skip + key->region_offset, length))
		return REASON_KEY_UNMAPPED;
	return fault;
}

/* An empty span touches no key, so a zero-length read or write needs no valid rkey (IBA C9-88). */
bool memory_walk(struct qp *qp, const struct memory_span *span, memory_visitor *visit,
		 void *context)
{
	u32 skip = span->offset, left = span->length, value = 0, i;
	enum qp_reason fault = REASON_NONE;

	host_lock_keys(qp, false);
	for (i = 0; i < span->num_sge && left && !fault; i++) {
		const struct sge *sge = &span->sges[i];
		u32 length;

		if (skip >= sge->length) {
			skip -= sge->length;
			continue;
		}
		value = sge->lkey;
		length = min_u32(sge->length - skip, left);
		fault = visit_piece(qp, span, sge, skip, length, visit, context);
		left -= length;
		skip = 0;
	}
	host_unlock_keys(qp, false);
	return report(qp, !fault && left ? REASON_KEY_BOUNDS : fault, value);
}

bool memory_check(struct qp *qp, const struct memory_span *span)
{
	return memory_walk(qp, span, NULL, NULL);
}

static int gather_piece(void *context, struct memory_key *region, u64 offset, u32 length)
{
	u8 **to = context;

	*to += length;
	return host_read_memory(region, offset, *to - length, length);
}

bool memory_gather(struct qp *qp, const struct memory_span *span, u8 *to)
{
	return memory_walk(qp, span, gather_piece, &to);
}

static int scatter_piece(void *context, struct memory_key *region, u64 offset, u32 length)
{
	const u8 **from = context;

	*from += length;
	return host_write_memory(region, offset, *from - length, length);
}

bool memory_scatter(struct qp *qp, const struct memory_span *span, const u8 *from)
{
	return memory_walk(qp, span, scatter_piece, &from);
}

static bool try_first_sge(struct qp *qp, const struct memory_span *span, memory_visitor *visit,
			  void *context)
{
	enum qp_reason fault;

	host_lock_keys(qp, false);
	fault = visit_piece(qp, span, span->sges, 0, span->length, visit, context);
	host_unlock_keys(qp, false);
	return !fault;
}

bool memory_try_gather(struct qp *qp, const struct memory_span *span, u8 *to)
{
	return try_first_sge(qp, span, gather_piece, &to);
}

bool memory_try_scatter(struct qp *qp, const struct memory_span *span, const u8 *from)
{
	return try_first_sge(qp, span, scatter_piece, &from);
}

bool memory_place(struct qp *qp, const struct memory_span *span, const struct incoming *in)
{
	return in->payload_is_lost ? memory_check(qp, span) : memory_scatter(qp, span, in->payload);
}

struct atomic_call {
	const struct packet *request;
	u64 *original;
};

static int atomic_piece(void *context, struct memory_key *region, u64 offset, u32 length)
{
	const struct atomic_call *call = context;

	(void)length;
	return host_atomic(region, offset, call->request, call->original);
}

bool memory_atomic(struct qp *qp, const struct memory_span *span, const struct packet *request,
		   u64 *original)
{
	struct atomic_call call = { request, original };

	return memory_walk(qp, span, atomic_piece, &call);
}

void memory_unbind(struct memory_key *window)
{
	if (window->region)
		window->region->bound_windows--;
	window->region = NULL;
	window->valid = false;
}

static void apply_binding(struct memory_key *key, const struct key_binding *binding)
{
	key->key = binding->key;
	key->access = binding->access;
	key->address = binding->access & ACCESS_ZERO_BASED ? 0 : binding->address;
	key->length = binding->length;
	key->valid = true;
}

/*
 * A window must be in the QP's PD (IBA C10-72). Type 1 cannot be zero-based (o10-36.2.2). Type 2
 * must be free (o10-37.2.30), and cannot be bound with a length of 0 (o10-37.2.40).
 */
static enum qp_reason check_window(const struct qp *qp, const struct memory_key *window,
				   const struct key_binding *binding)
{
	if (!window || !is_window(window))
		return REASON_KEY_UNKNOWN;
	if (window->pd != qp->pd)
		return REASON_KEY_DOMAIN;
	if (binding->is_type_1 != (window->kind == KEY_MW_TYPE_1))
		return REASON_KEY_STATE;
	if (window->kind == KEY_MW_TYPE_1)
		return binding->access & ACCESS_ZERO_BASED ? REASON_KEY_ACCESS : REASON_NONE;
	if (!binding->length)
		return REASON_KEY_BOUNDS;
	return window->valid ? REASON_KEY_STATE : REASON_NONE;
}

/*
 * The region must allow binding (IBA C10-73), must allow local writes if the window allows remote
 * writes or atomics (C10-74), and must contain the window (C10-75).
 */
static enum qp_reason check_bindable(const struct qp *qp, const struct memory_key *region,
				     const struct key_binding *binding)
{
	enum qp_reason fault = check_owner(region, binding->mr_lkey, qp->pd);
	u32 needed = ACCESS_MW_BIND;

	if (fault)
		return fault;
	if (binding->access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC))
		needed |= ACCESS_LOCAL_WRITE;
	if (is_window(region) || (region->access & needed) != needed)
		return REASON_KEY_ACCESS;
	return memory_covers(region, binding->address, binding->length) ? REASON_NONE :
									  REASON_KEY_BOUNDS;
}

bool memory_bind(struct qp *qp, const struct key_binding *binding)
{
	struct memory_key *window, *region = NULL;
	u32 culprit = binding->key;
	enum qp_reason fault;

	host_lock_keys(qp, true);
	window = host_find_key(qp, binding->key);
	fault = check_window(qp, window, binding);
	if (!fault && binding->length) {
		culprit = binding->mr_lkey;
		region = host_find_key(qp, culprit);
		fault = check_bindable(qp, region, binding);
	}
	if (!fault)
		memory_unbind(window);
	if (!fault && region) {
		apply_binding(window, binding);
		window->qpn = qp->number;
		window->region = region;
		window->region_offset = binding->address - region->address;
		region->bound_windows++;
	}
	host_unlock_keys(qp, true);
	return report(qp, fault, culprit);
}

bool memory_register(struct qp *qp, const struct key_binding *binding)
{
	enum qp_reason fault = REASON_NONE;
	struct memory_key *region;

	host_lock_keys(qp, true);
	region = host_find_key(qp, binding->key);
	if (!region || region->kind != KEY_FAST_REG_MR)
		fault = REASON_KEY_UNKNOWN;
	else if (region->pd != qp->pd)
		fault = REASON_KEY_DOMAIN;
	else if (region->valid)
		fault = REASON_KEY_STATE;
	else
		apply_binding(region, binding);
	host_unlock_keys(qp, true);
	return report(qp, fault, binding->key);
}

bool memory_invalidate(struct qp *qp, const void *pd, u32 value)
{
	enum qp_reason fault = REASON_NONE;
	struct memory_key *key;

	host_lock_keys(qp, true);
	key = host_find_key(qp, value);
	/*
	 * A key that is already free may be invalidated again. A type 1 window cannot be
	 * invalidated (IBA o10-37.2.26), nor can a region with windows bound to it (IBA
	 * 10.6.7.2.6).
	 */
	if (!key || (key->valid && key->key != value))
		fault = REASON_KEY_UNKNOWN;
	else if (key->pd != pd || (key->valid && is_of_another_qp(qp, key)))
		fault = REASON_KEY_DOMAIN;
	else if (key->kind == KEY_MR || key->kind == KEY_MW_TYPE_1 || key->bound_windows)
		fault = REASON_KEY_STATE;
	else
		memory_unbind(key);
	host_unlock_keys(qp, true);
	return report(qp, fault, value);
}

u64 memory_total(const struct sge *sges, u32 count)
{
	u64 total = 0;

	while (count--)
		total += sges[count].length;
	return total;
}
