// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/check/baseline.h"

#include "userspace/lib/host/diagnose.h"
#include "userspace/lib/report/json_parse.h"
#include "userspace/lib/util/atomic_file.h"

#define BASELINE_KIND "tussah-baseline"
#define BASELINE_FORMAT 1
#define BASELINE_MAX_OBJECTS 8192
#define OR_SAVE "; if this is intended: sudo tussah check --save-baseline"

static const struct field saved_port_fields[] = {
	FIELD_TEXT(check_link, id),	      FIELD_TEXT(check_link, name),
	FIELD_TEXT(check_link, device),	      FIELD_TEXT(check_link, link_layer),
	FIELD_INTEGER(check_link, rate_mbps), { 0 },
};

static const struct field saved_adapter_fields[] = {
	FIELD_TEXT(baseline_adapter, address),
	FIELD_TEXT(baseline_adapter, device),
	FIELD_TEXT(baseline_adapter, firmware),
	FIELD_INTEGER(baseline_adapter, pcie_width),
	FIELD_INTEGER(baseline_adapter, pcie_speed_mts),
	{ 0 },
};

static const struct field baseline_fields[] = {
	FIELD_INTEGER(host_baseline, format),
	FIELD_TEXT(host_baseline, kind),
	FIELD_ARRAY(host_baseline, ports.items, ports.count, saved_port_fields, .key = "ports"),
	FIELD_ARRAY(host_baseline, adapters, adapter_count, saved_adapter_fields),
	{ 0 },
};

static const char *device_of(const struct host_adapter *adapter)
{
	return string_or(adapter->device, adapter->bond_device);
}

struct host_baseline baseline_of_host(const struct host_info *host, const struct check_links *links)
{
	struct host_baseline baseline = { .format = BASELINE_FORMAT, .kind = BASELINE_KIND };

	array_for_each(link, links->items, links->count)
		if (link->active)
			*MEMORY_APPEND(baseline.ports.items, baseline.ports.count) = *link;
	array_for_each(adapter, host->adapters, host->adapter_count) {
		const struct host_device *device = host_find_device(host, device_of(adapter));
		struct baseline_adapter *saved;

		/* Virtual functions come and go with the guests and containers that use them. */
		if (!device || device->virtual_function)
			continue;
		saved = MEMORY_APPEND(baseline.adapters, baseline.adapter_count);
		SET_TEXT(saved->address, adapter->address);
		SET_TEXT(saved->device, device->name);
		SET_TEXT(saved->firmware, adapter->firmware);
		saved->pcie_width = adapter->pcie.width;
		saved->pcie_speed_mts = adapter->pcie.speed_mts;
	}
	return baseline;
}

int baseline_save(const struct host_baseline *baseline, const char *path)
{
	struct atomic_file file;
	int error = atomic_file_open(&file, path, 0644);
	json_object *object;

	if (error)
		return error;
	object = fields_to_json(baseline_fields, baseline);
	report_write_json(file.stream, object);
	json_object_put(object);
	return atomic_file_commit(&file);
}

static int read_baseline(struct text *text, json_object *top, struct host_baseline *baseline)
{
	const char *wrong = fields_from_json(baseline_fields, top, baseline);

	if (strcmp(baseline->kind, BASELINE_KIND) != 0)
		return json_refuse(text, "not a baseline saved by `tussah check --save-baseline`");
	if (baseline->format < 0)
		wrong = "format";
	else if (baseline->format != BASELINE_FORMAT)
		return json_refuse(text, "its format is %lld, and this tussah reads only format %d",
				   (long long)baseline->format, BASELINE_FORMAT);
	if (!baseline->ports.count)
		wrong = wrong ?: "ports";
	array_for_each(port, baseline->ports.items, baseline->ports.count)
		wrong = wrong ?: *port->id ? NULL : "id";
	array_for_each(adapter, baseline->adapters, baseline->adapter_count)
		wrong = wrong ?: *adapter->address ? NULL : "address";
	return wrong ? json_refuse(text, "it has a wrong or missing `%s`", wrong) : 0;
}

int baseline_parse(struct text *text, struct host_baseline *baseline)
{
	json_object *top;
	int error = json_parse_text(text, "the baseline", BASELINE_MAX_OBJECTS, &top);

	*baseline = (struct host_baseline){ 0 };
	if (!error)
		error = read_baseline(text, top, baseline);
	json_object_put(top);
	return error;
}

static void compare_port(struct findings *findings, const struct check_link *was,
			 const struct check_link *now)
{
	struct finding_subject subject =
		finding_subject(findings, now ? now->name : string_or(was->name, was->id));
	struct string loss;

	if (!now)
		loss = string_format("the port is gone");
	else if (!now->active)
		loss = string_format("the port is not active");
	else if (*was->link_layer && strcmp(was->link_layer, now->link_layer) != 0)
		loss = string_format("the port is %s, not %s", now->link_layer, was->link_layer);
	else if (now->rate_mbps < was->rate_mbps)
		loss = now->rate_mbps < 0 ?
			       string_format("the port's rate is unknown") :
			       string_format("the port runs at %g Gb/s", now->rate_mbps / 1e3);
	else
		return;
	if (was->rate_mbps > 0)
		string_append(&loss, ", and was active at %g Gb/s", was->rate_mbps / 1e3);
	finding_fix(finding_add(&subject, "baseline", FINDING_FAIL, "%s", loss.text),
		    "check its adapter, cable and switch port" OR_SAVE);
}

/* A version that cannot be compared is not known to be as new. */
static bool is_firmware_older(const char *now, const char *was)
{
	int order;

	return *was && strcmp(now, was) != 0 &&
	       (adapter_firmware_compare(now, was, &order) || order < 0);
}

static void compare_adapter(struct findings *findings, const struct baseline_adapter *was,
			    const struct host_info *host)
{
	struct finding_subject subject = finding_subject(findings, was->address);
	const struct host_adapter *now = NULL;

	array_for_each(adapter, host->adapters, host->adapter_count)
		if (!strcmp(adapter->address, was->address) && *device_of(adapter))
			now = adapter;
	if (!now) {
		finding_fix(finding_add(&subject, "baseline", FINDING_FAIL,
					"the adapter that was %s is gone, or has no driver",
					was->device),
			    "see `lspci` and `dmesg`, and reseat the card" OR_SAVE);
		return;
	}
	subject = finding_subject(findings, string_or(now->device, now->address));
	if (is_firmware_older(now->firmware, was->firmware))
		finding_fix(finding_add(&subject, "baseline", FINDING_FAIL,
					"the firmware is %s, and was %s",
					string_or(now->firmware, "unknown"), was->firmware),
			    "burn that version again with mstflint" OR_SAVE);
	if (now->pcie.width < was->pcie_width || now->pcie.speed_mts < was->pcie_speed_mts)
		finding_fix(
			finding_add(
				&subject, "baseline", FINDING_FAIL,
				"the PCIe link is %s, and was %s",
				now->pcie.width < 0 ?
					"unknown" :
					describe_pcie(now->pcie.width, now->pcie.speed_mts).text,
				describe_pcie(was->pcie_width, was->pcie_speed_mts).text),
			"reseat the card" OR_SAVE);
}

void baseline_diagnose(struct findings *findings, const struct host_baseline *baseline,
		       const struct host_info *host, const struct check_links *links,
		       const char *device)
{
	struct finding_subject subject = finding_subject(findings, "host");
	size_t before = findings->count, ports = 0, adapters = 0;

	array_for_each(was, baseline->ports.items, baseline->ports.count) {
		const struct check_link *now = links_find(links, was->id);

		if (device && !now && strcmp(device, was->device) != 0)
			continue;
		compare_port(findings, was, now);
		ports++;
	}
	array_for_each(was, baseline->adapters, baseline->adapter_count) {
		if (device && strcmp(device, was->device) != 0)
			continue;
		compare_adapter(findings, was, host);
		adapters++;
	}
	if (findings->count == before)
		finding_add(&subject, "baseline", ports + adapters ? FINDING_OK : FINDING_SKIP,
			    "nothing is lost of its %zu port%s and %zu adapter%s", ports,
			    ports == 1 ? "" : "s", adapters, adapters == 1 ? "" : "s");
}

void baseline_free(struct host_baseline *baseline)
{
	fields_free(baseline_fields, baseline);
}
