// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/softdev/fault_list.h"

#include "userspace/lib/softdev/port.h"
#include "userspace/lib/softdev/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define SEPARATORS ", \t\r\n"
#define SECOND 1000000000ull
#define MAX_DELAY (10 * SECOND)
#define MAX_TIME (1000000 * SECOND)

/* A part of the list. It does not end in a NUL. */
struct fault_word {
	const char *start, *end;
};

static const char *const kind_names[FAULT_KINDS] = { "drop", "duplicate", "reorder", "corrupt" };

static const struct {
	const char *name, *value;
} action_names[] = {
	[FAULT_FAIL_REQUEST] = { "fail", NULL },
	[FAULT_REJECT_CONNECT] = { "connect", "reject" },
	[FAULT_TIME_OUT_CONNECT] = { "connect", "timeout" },
	[FAULT_PORT_DOWN] = { "port", "down" },
	[FAULT_PORT_UP] = { "port", "up" },
	[FAULT_DEVICE_FATAL] = { "device", "fatal" },
};

/* By their values in enum ibv_wc_status. Those of the RD service and of tag matching are left out.
 */
static const char *const status_names[] = {
	[1] = "LOC_LEN_ERR",	[2] = "LOC_QP_OP_ERR",	 [4] = "LOC_PROT_ERR",
	[5] = "WR_FLUSH_ERR",	[6] = "MW_BIND_ERR",	 [7] = "BAD_RESP_ERR",
	[8] = "LOC_ACCESS_ERR", [9] = "REM_INV_REQ_ERR", [10] = "REM_ACCESS_ERR",
	[11] = "REM_OP_ERR",	[12] = "RETRY_EXC_ERR",	 [13] = "RNR_RETRY_EXC_ERR",
	[16] = "REM_ABORT_ERR", [19] = "FATAL_ERR",	 [20] = "RESP_TIMEOUT_ERR",
	[21] = "GENERAL_ERR",
};

const char *fault_status_name(u32 status)
{
	return status < ARRAY_SIZE(status_names) ? status_names[status] : NULL;
}

/* If the word starts with `prefix`, this removes that. */
static bool skip_prefix(struct fault_word *word, const char *prefix)
{
	size_t length = strlen(prefix);

	if ((size_t)(word->end - word->start) < length ||
	    strncasecmp(word->start, prefix, length) != 0)
		return false;
	word->start += length;
	return true;
}

static bool word_is(struct fault_word word, const char *text)
{
	return skip_prefix(&word, text) && word.start == word.end;
}

/* Cuts the word at a separator, and returns what follows. That has no start if there is none. */
static struct fault_word split_word(struct fault_word *word, char separator)
{
	const char *at = memchr(word->start, separator, word->end - word->start);
	struct fault_word rest = { at ? at + 1 : NULL, word->end };

	word->end = at ?: word->end;
	return rest;
}

/*
 * Reads a decimal number as a multiple of 1/`unit`. This avoids strtod(), which follows the
 * program's locale. Returns false if there is no number, or it is too fine or above `most`.
 */
static bool parse_decimal(struct fault_word word, u64 unit, u64 most, u64 *value)
{
	struct fault_word fraction = split_word(&word, '.');
	bool has_digit = false;

	for (*value = 0; word.start < word.end; word.start++, has_digit = true)
		if (!isdigit((u8)*word.start) || __builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, (*word.start - '0') * unit, value) ||
		    *value > most)
			return false;
	for (; fraction.start && fraction.start < fraction.end;
	     fraction.start++, has_digit = true) {
		unit /= 10;
		if (!unit || !isdigit((u8)*fraction.start))
			return false;
		*value += (*fraction.start - '0') * unit;
	}
	return has_digit && *value <= most;
}

/* If the word ends with `suffix`, this removes that. */
static bool skip_suffix(struct fault_word *word, const char *suffix)
{
	size_t length = strlen(suffix);

	if ((size_t)(word->end - word->start) < length ||
	    !word_is((struct fault_word){ word->end - length, word->end }, suffix))
		return false;
	word->end -= length;
	return true;
}

/* This and the other parse_*() functions below return NULL, or what is wrong. */
static const char *parse_percentage(struct fault_word word, u64 *chance)
{
	if (skip_suffix(&word, "%") &&
	    parse_decimal(word, FAULT_CERTAIN / 100, FAULT_CERTAIN, chance))
		return NULL;
	return "expected a percentage from 0% to 100% in steps of 0.0001%, such as 0.5%";
}

static bool read_time(struct fault_word word, u64 most, u64 *time)
{
	u64 unit = skip_suffix(&word, "us") ? SECOND / 1000000 :
		   skip_suffix(&word, "ms") ? SECOND / 1000 :
		   skip_suffix(&word, "s")  ? SECOND :
					      0;

	return word_is(word, "0") ? (*time = 0, true) :
				    unit && parse_decimal(word, unit, most, time);
}

static const char *parse_trigger(struct fault_word word, struct fault_event *event)
{
	bool is_for_each = event->action < FAULT_PORT_DOWN;

	/* With no trigger, it is the next request or connect that fails, and a port changes now. */
	event->trigger = FAULT_AT_TIME;
	if (!word.start || read_time(word, MAX_TIME, &event->when))
		return NULL;
	event->trigger = FAULT_AT_COUNT;
	if (parse_decimal(word, 1, UINT64_MAX, &event->when) && event->when)
		return NULL;
	event->trigger = FAULT_BY_CHANCE;
	if (is_for_each && !parse_percentage(word, &event->when))
		return NULL;
	return is_for_each ?
		       "after @, expected a count, a time or a percentage: 100, 1.5s or 0.1%" :
		       "after @, expected a count of requests or a time: 100 or 1.5s";
}

static const char *parse_status(struct fault_word word, u8 *status)
{
	skip_prefix(&word, "IBV_WC_");
	for (*status = 0; *status < ARRAY_SIZE(status_names); ++*status) {
		struct fault_word bare = word;
		const char *name = status_names[*status];

		skip_suffix(&bare, "_ERR");
		if (name && strlen(name) - strlen("_ERR") == (size_t)(bare.end - bare.start) &&
		    !strncasecmp(name, bare.start, bare.end - bare.start))
			return NULL;
	}
	return "expected an error status of ibv_poll_cq, such as retry_exc_err or rem_access_err";
}

static const char *parse_event(struct fault_word name, struct fault_word value, u32 devices,
			       struct faults *faults)
{
	struct fault_word when = split_word(&value, '@');
	struct fault_event event = { .devices = devices };
	const char *problem =
		"expected drop=, duplicate=, reorder=, corrupt=, delay=, fail=, connect=, port=, device=, on=, seed= or none";

	for (; event.action < ARRAY_SIZE(action_names) && problem; event.action += !!problem) {
		if (!word_is(name, action_names[event.action].name))
			continue;
		if (event.action == FAULT_FAIL_REQUEST)
			problem = parse_status(value, &event.status);
		else if (word_is(value, action_names[event.action].value))
			problem = NULL;
		else
			problem =
				"expected connect=reject, connect=timeout, port=down, port=up or device=fatal";
	}
	problem = problem ?: parse_trigger(when, &event);
	if (!problem && faults->event_count == FAULT_MAX_EVENTS)
		problem = "at most 32 faults can wait for their time";
	if (!problem)
		faults->events[faults->event_count++] = event;
	return problem;
}

static const char *parse_device(struct fault_word word, u32 *devices)
{
	u64 index;

	if (!skip_prefix(&word, SOFT_PREFIX) ||
	    !parse_decimal(word, 1, SOFT_MAX_DEVICES - 1, &index))
		return "expected a software device, such as " SOFT_PREFIX "1";
	*devices = 1u << index;
	return NULL;
}

static const char *refuse_for_one_device(u32 devices)
{
	return devices == ~0u ? NULL : "it applies to every device, so put it before on=";
}

static const char *parse_item(struct fault_word name, u32 *devices, struct faults *faults)
{
	struct fault_word value = split_word(&name, '=');
	const char *problem;
	u64 chance;

	if (!value.start && word_is(name, "none")) {
		*faults = NO_FAULTS;
		faults->clears = true;
		return NULL;
	}
	value.start = value.start ?: value.end;
	if (word_is(name, "seed")) {
		faults->has_seed = true;
		return parse_decimal(value, 1, UINT64_MAX, &faults->seed) ?
			       NULL :
			       "expected a whole number";
	}
	if (word_is(name, "on"))
		return parse_device(value, devices);
	if (word_is(name, "delay"))
		return read_time(value, MAX_DELAY, &faults->delay) ?
			       refuse_for_one_device(*devices) :
			       "expected a time of up to 10s, such as 200us or 5ms";
	for (u32 kind = 0; kind < FAULT_KINDS; kind++) {
		if (!word_is(name, kind_names[kind]))
			continue;
		problem = parse_percentage(value, &chance);
		faults->chance[kind] = problem ? 0 : chance;
		return problem ?: refuse_for_one_device(*devices);
	}
	return parse_event(name, value, *devices, faults);
}

int faults_parse(const char *text, struct faults *faults, const char **where, const char **problem)
{
	struct faults changed = *faults;
	bool awaits_fault = false;
	u32 devices = ~0u;

	changed.has_seed = changed.clears = false;
	while (*(text += strspn(text, SEPARATORS))) {
		struct fault_word item = { text, text + strcspn(text, SEPARATORS) };

		*where = text;
		*problem = parse_item(item, &devices, &changed);
		if (*problem)
			return -EINVAL;
		text = item.end;
		awaits_fault = skip_prefix(&item, "on=");
	}
	if (awaits_fault) {
		*problem = "on= applies to the faults after it, and none follows";
		return -EINVAL;
	}
	*faults = changed;
	return 0;
}

const char *faults_check_devices(const struct faults *faults, u32 device_count)
{
	for (u32 i = 0; i < faults->event_count; i++)
		if (!(faults->events[i].devices & ((1u << device_count) - 1)))
			return "on= names a device that the program does not have";
	return NULL;
}
