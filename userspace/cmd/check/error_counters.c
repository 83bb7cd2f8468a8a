// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/check/error_counters.h"

#include <unistd.h>

#define MAX_CACHE_MS 10000 /* the most that the kernel accepts as a lifespan */

/*
 * A damaged packet or a lost link fails the port. A lost packet only warns, since congestion or
 * another program may be the cause.
 */
static const struct error_counter {
	const char *file;
	enum finding_status status;
	int bits; /* of a counter that stops at its maximum (IBA 16.1.3.5), or 0 */
} port_counters[] = {
	{ "counters/symbol_error", FINDING_FAIL, 16 },
	{ "counters/link_error_recovery", FINDING_FAIL, 8 },
	{ "counters/link_downed", FINDING_FAIL, 8 },
	{ "counters/port_rcv_errors", FINDING_FAIL, 16 },
	{ "counters/local_link_integrity_errors", FINDING_FAIL, 4 },
	{ "counters/excessive_buffer_overrun_errors", FINDING_FAIL, 4 },
	{ "counters/port_rcv_remote_physical_errors", FINDING_WARN, 16 },
	{ "counters/port_xmit_discards", FINDING_WARN, 16 },
	{ "counters/port_xmit_constraint_errors", FINDING_WARN, 8 },
	{ "counters/port_rcv_constraint_errors", FINDING_WARN, 8 },
	/* mlx5 */
	{ "hw_counters/rx_icrc_encapsulated", FINDING_FAIL, 0 },
	{ "hw_counters/out_of_sequence", FINDING_WARN, 0 },
	{ "hw_counters/packet_seq_err", FINDING_WARN, 0 },
	{ "hw_counters/implied_nak_seq_err", FINDING_WARN, 0 },
	{ "hw_counters/local_ack_timeout_err", FINDING_WARN, 0 },
	{ "hw_counters/duplicate_request", FINDING_WARN, 0 }, /* rxe too */
	/* rxe */
	{ "hw_counters/link_downed", FINDING_FAIL, 0 },
	{ "hw_counters/out_of_seq_request", FINDING_WARN, 0 },
	{ "hw_counters/rcvd_seq_err", FINDING_WARN, 0 },
	{ "hw_counters/retry_exceeded_err", FINDING_WARN, 0 },
	{ "hw_counters/send_err", FINDING_WARN, 0 },
}, ethernet_counters[] = {
	{ "statistics/rx_crc_errors", FINDING_FAIL, 0 },
	{ "statistics/rx_frame_errors", FINDING_FAIL, 0 },
	{ "carrier_down_count", FINDING_FAIL, 0 },
	{ "statistics/rx_missed_errors", FINDING_WARN, 0 },
};

struct error_reading {
	const struct error_counter *counter;
	char *dir;
	int64_t value;
};

static void add_readings(struct error_readings *readings, const char *dir,
			 const struct error_counter *table, size_t count)
{
	array_for_each(counter, table, count) {
		int64_t value = sysfs_number(dir, counter->file);

		if (value >= 0)
			*MEMORY_APPEND(readings->items, readings->count) =
				(struct error_reading){ counter, memory_strdup(dir), value };
	}
}

static void add_ethernet_readings(struct error_readings *readings, const char *interface)
{
	add_readings(readings, string_format(SYSFS_INTERFACES "/%s", interface).text,
		     ethernet_counters, ARRAY_SIZE(ethernet_counters));
}

struct error_readings error_counters_read(const struct host_device *device,
					  const struct host_port *port)
{
	struct string dir = host_port_dir(device, port);
	struct error_readings readings = { .cache_ms =
						   sysfs_number(dir.text, "hw_counters/lifespan") };

	add_readings(&readings, dir.text, port_counters, ARRAY_SIZE(port_counters));
	array_for_each(member, port->bond.members, port->bond.member_count)
		add_ethernet_readings(&readings, member->name);
	if (!host_port_is_infiniband(port) && !port->bond.member_count && port->interface_count)
		add_ethernet_readings(&readings, port->interfaces[0].name);
	return readings;
}

static void append_counter(struct string *list, const struct error_reading *reading)
{
	string_append(list, "%s%s", *list->text ? ", " : "", basename(reading->counter->file));
	if (!strncmp(reading->dir, SYSFS_INTERFACES, strlen(SYSFS_INTERFACES)))
		string_append(list, " of %s", basename(reading->dir));
}

void error_counters_judge(const struct finding_subject *subject, struct error_readings *before)
{
	struct string risen = { "" }, blind = { "" };
	enum finding_status worst = FINDING_OK;

	/* The kernel counts the lifespan in ticks, which may be 10 ms long. */
	if (before->cache_ms > 0)
		usleep(1000 * (min_u64(before->cache_ms, MAX_CACHE_MS) + 10));
	array_for_each(reading, before->items, before->count) {
		const struct error_counter *counter = reading->counter;
		int64_t now = sysfs_number(reading->dir, counter->file);

		if (now > reading->value) {
			append_counter(&risen, reading);
			string_append(&risen, " by %lld", (long long)(now - reading->value));
			worst = counter->status > worst ? counter->status : worst;
		} else if (now < 0 || (counter->bits && now == (1 << counter->bits) - 1)) {
			append_counter(&blind, reading);
		}
	}
	if (*risen.text)
		finding_fix(
			finding_add(subject, "counters", worst,
				    "errors rose during the traffic: %s", risen.text),
			worst == FINDING_FAIL ?
				"reseat, clean or replace the cable" :
				"packets are being lost: look for congestion or a bad link on the path");
	else if (*blind.text)
		finding_fix(
			finding_add(
				subject, "counters", FINDING_WARN,
				"cannot show new errors, being at the maximum or unreadable: %s",
				blind.text),
			"clear the counters with `sudo perfquery -R -C DEVICE -P PORT`, and check again");
	else if (before->count)
		finding_add(subject, "counters", FINDING_OK, "none of %zu error counters rose",
			    before->count);
	else
		finding_add(subject, "counters", FINDING_SKIP,
			    "the driver has no error counter that tussah knows");
	error_counters_free(before);
}

void error_counters_free(struct error_readings *readings)
{
	array_for_each(reading, readings->items, readings->count)
		free(reading->dir);
	free(readings->items);
}
