/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The results of a run: a `struct result` for each test, with a `struct row` for each message size.
 * run_json.c saves them and reads them back.
 */
#ifndef TUSSAH_PERF_RUN_H
#define TUSSAH_PERF_RUN_H

#include <stdio.h>

#include "userspace/lib/report/fields.h"
#include "userspace/lib/util/text.h"

#define RUN_KIND "tussah-perf"
#define RUN_FORMAT 1
#define RUN_MAX_BYTES (16 << 20)
#define RUN_MAX_RESULTS 256
#define RUN_MAX_ROWS 256
#define MIB 1048576.0
#define GIGABIT 125000000.0 /* in bytes */

struct host_facts {
	char name[72], system[96], kernel[72], architecture[24], cpu[96], tussah[32];
	u64 cpus, memory_bytes;
};

/* What was measured: an RDMA port, a network interface, a disk or file, or an MPI library. */
struct device_facts {
	char name[256], description[128], link_layer[24], address[48];
	u64 port, mtu;
	u64 rate_mbps; /* the link's nominal rate, or 0 if it has none */
};

/* The figures for one message size or storage pattern. One that was not measured is NAN. */
struct row {
	char pattern[32];
	u64 size, messages, lost;
	double seconds, bytes_per_second, messages_per_second;
	double line_percent; /* the bandwidth's share of the slower end's link */
	double min_us, median_us, p99_us, p999_us, max_us;
	double cpu_percent, far_cpu_percent;
};

struct result {
	char test[32], transport[16];
	char latency[24]; /* what a sample times: one of the LATENCY_ names */
	bool verified;
	u64 depth, ranks;
	struct device_facts device, far_device;
	struct row *rows;
	size_t row_count;
};

#define LATENCY_HALF "half_round_trip"
#define LATENCY_ROUND_TRIP "round_trip"
#define LATENCY_COMPLETION "completion"
#define LATENCY_CALL "call"

struct run {
	u64 format;
	char kind[16], time[32];
	struct host_facts host, far_host;
	struct result *results;
	size_t result_count;
};

extern const struct field host_fields[], device_fields[];

struct host_facts facts_of_host(void);

/* Returns an empty run with this host's facts and the present time. */
struct run run_new(void);
void run_free(struct run *run);

struct row row_new(u64 size);

/* Sets a row's count, time and rates. Each message moved `bytes`. */
void row_set_rates(struct row *row, u64 messages, double bytes, double seconds);

void run_write(const struct run *run, FILE *out);

/* Returns 0, or -EINVAL with text->error set. The caller frees `run` in either case. */
int run_parse(struct text *text, struct run *run);

#endif
