// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Writes a run as JSON, and reads one back from a file that cannot be trusted. */
#include "userspace/perf/run.h"

#include "userspace/lib/report/json.h"
#include "userspace/lib/report/json_parse.h"
#include "userspace/lib/util/memory.h"

/* A row is one object of 15 values, and a test has a few more objects of its own. */
#define MAX_JSON_CONTAINERS (RUN_MAX_RESULTS * (RUN_MAX_ROWS + 16))

const struct field host_fields[] = {
	FIELD_TEXT(host_facts, name),
	FIELD_TEXT(host_facts, system),
	FIELD_TEXT(host_facts, kernel),
	FIELD_TEXT(host_facts, architecture),
	FIELD_TEXT(host_facts, cpu),
	FIELD_NUMBER(host_facts, cpus, UINT32_MAX),
	FIELD_NUMBER(host_facts, memory_bytes, INT64_MAX),
	FIELD_TEXT(host_facts, tussah),
	{ 0 },
};

const struct field device_fields[] = {
	FIELD_TEXT(device_facts, name),
	FIELD_NUMBER(device_facts, port, UINT8_MAX),
	FIELD_TEXT(device_facts, description),
	FIELD_TEXT(device_facts, link_layer),
	FIELD_TEXT(device_facts, address),
	FIELD_NUMBER(device_facts, mtu, UINT32_MAX),
	FIELD_NUMBER(device_facts, rate_mbps, UINT32_MAX),
	{ 0 },
};

static const struct field row_fields[] = {
	FIELD_NUMBER(row, size, INT64_MAX),
	FIELD_TEXT(row, pattern),
	FIELD_NUMBER(row, messages, INT64_MAX),
	FIELD_NUMBER(row, lost, INT64_MAX),
	FIELD_REAL(row, seconds),
	FIELD_REAL(row, bytes_per_second),
	FIELD_REAL(row, line_percent),
	FIELD_REAL(row, messages_per_second),
	FIELD_REAL(row, min_us),
	FIELD_REAL(row, median_us),
	FIELD_REAL(row, p99_us),
	FIELD_REAL(row, p999_us),
	FIELD_REAL(row, max_us),
	FIELD_REAL(row, cpu_percent),
	FIELD_REAL(row, far_cpu_percent),
	{ 0 },
};

static const struct field result_fields[] = {
	FIELD_TEXT(result, test),
	FIELD_TEXT(result, transport),
	FIELD_TEXT(result, latency),
	FIELD_FLAG(result, verified),
	FIELD_NUMBER(result, depth, UINT32_MAX),
	FIELD_NUMBER(result, ranks, UINT32_MAX),
	FIELD_OBJECT(result, device, device_fields),
	FIELD_OBJECT(result, far_device, device_fields),
	{ 0 },
};

static const struct field run_fields[] = {
	FIELD_NUMBER(run, format, INT64_MAX),
	FIELD_TEXT(run, kind),
	FIELD_TEXT(run, time),
	FIELD_OBJECT(run, host, host_fields),
	FIELD_OBJECT(run, far_host, host_fields),
	{ 0 },
};

void run_write(const struct run *run, FILE *out)
{
	json_object *top = fields_to_json(run_fields, run);
	json_object *results = json_put_array(top, "results");

	array_for_each(result, run->results, run->result_count) {
		json_object *object = fields_to_json(result_fields, result);
		json_object *rows = json_put_array(object, "rows");

		json_object_array_add(results, object);
		for (size_t r = 0; r < result->row_count; r++)
			json_object_array_add(rows, fields_to_json(row_fields, &result->rows[r]));
	}
	report_write_json(out, top);
	json_object_put(top);
}

/* Returns the length of an array of objects, or 0 if `list` is something else or is too long. */
static size_t count_objects(json_object *list, size_t max)
{
	size_t count =
		json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;

	for (size_t i = 0; i < count; i++)
		if (!json_object_is_type(json_object_array_get_idx(list, i), json_type_object))
			return 0;
	return count <= max ? count : 0;
}

static int read_result(struct text *text, json_object *object, size_t index, struct result *result)
{
	const char *wrong = fields_from_json(result_fields, object, result);
	json_object *rows = json_object_object_get(object, "rows");
	size_t count = count_objects(rows, RUN_MAX_ROWS);

	if (wrong || !*result->test)
		return json_refuse(text, "results[%zu] has a wrong `%s`", index, wrong ?: "test");
	if (!count)
		return json_refuse(text, "results[%zu].rows must list 1 to %d objects", index,
				   RUN_MAX_ROWS);
	for (size_t i = 0; i < count; i++) {
		wrong = fields_from_json(row_fields, json_object_array_get_idx(rows, i),
					 MEMORY_APPEND(result->rows, result->row_count));
		if (wrong)
			return json_refuse(text, "results[%zu].rows[%zu] has a wrong `%s`", index,
					   i, wrong);
	}
	return 0;
}

static int read_run(struct text *text, json_object *top, struct run *run)
{
	json_object *results = json_object_object_get(top, "results");
	const char *wrong = fields_from_json(run_fields, top, run);
	size_t count = count_objects(results, RUN_MAX_RESULTS);

	if (strcmp(run->kind, RUN_KIND) != 0)
		return json_refuse(text, "not a run saved by `tussah perf --json`");
	if (run->format != RUN_FORMAT)
		return json_refuse(text, "its format is %lld, and this tussah reads only format %d",
				   (long long)run->format, RUN_FORMAT);
	if (wrong)
		return json_refuse(text, "it has a wrong `%s`", wrong);
	if (!count)
		return json_refuse(text, "`results` must list 1 to %d objects", RUN_MAX_RESULTS);
	for (size_t i = 0; i < count; i++)
		if (read_result(text, json_object_array_get_idx(results, i), i,
				MEMORY_APPEND(run->results, run->result_count)))
			return -EINVAL;
	return 0;
}

int run_parse(struct text *text, struct run *run)
{
	json_object *top = NULL;
	int error = json_parse_text(text, "the run", MAX_JSON_CONTAINERS, &top);

	*run = (struct run){ 0 };
	if (error == -E2BIG)
		error = json_refuse(text, "it holds more than a run of %d tests with %d rows each",
				    RUN_MAX_RESULTS, RUN_MAX_ROWS);
	if (!error)
		error = read_run(text, top, run);
	json_object_put(top);
	return error;
}
