// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The files of a host or of its snapshot, as `tussah status` and `tussah check` read and judge
 * them. A form feed starts each: "PATH\nCONTENT" is a file, and "PATH>TARGET" a link.
 */
#include "userspace/cmd/check/diagnose.h"
#include "userspace/cmd/status/status.h"
#include "userspace/lib/host/diagnose.h"
#include "userspace/lib/host/snapshot.h"
#include "userspace/lib/host/subnet.h"
#include "userspace/lib/report/json_parse.h"
#include "userspace/lib/roce/roce.h"

static void add_files(struct file_tree *tree, char *text)
{
	for (char *path; (path = strsep(&text, "\f"));) {
		char *data = path + strcspn(path, "\n>");
		enum file_type type = *data == '>' ? FILE_LINK : FILE_REGULAR;

		if (!*data)
			continue;
		*data++ = 0;
		file_tree_add(tree, path, type, data, strlen(data));
	}
}

/* Like snapshot_get(), which exits where this returns false. */
static bool read_facts(const char *path, const struct field *table, void *to)
{
	json_object *top = NULL;
	struct text text;
	bool valid = !sysfs_open(&text, path, SIZE_MAX >> 1) &&
		     !json_parse_text(&text, "the facts", 1000, &top) &&
		     !fields_from_json(table, top, to);

	json_object_put(top);
	text_close(&text);
	return valid;
}

static void judge_ports(struct findings *findings, const struct host_info *host)
{
	struct subnet_views subnets = { 0 };
	struct roce_host roce = { 0 };

	if (read_facts(SNAPSHOT_DIR "/subnet.json", subnet_views_fields, &subnets))
		array_for_each(device, host->devices, host->device_count)
			array_for_each(port, device->ports, device->port_count) {
				struct finding_subject subject =
					finding_subject_port(findings, device->name, port->number);

				diagnose_port(&subject, port,
					      subnet_find(&subnets, device->name, port->number));
			}
	if (read_facts(SNAPSHOT_DIR "/roce.json", roce_host_fields, &roce))
		array_for_each(port, roce.ports, roce.port_count)
			roce_judge(port, findings);
	fields_free(subnet_views_fields, &subnets);
	fields_free(roce_host_fields, &roce);
}

static void judge_host(struct host_info *host)
{
	struct findings findings = { 0 };

	array_for_each(adapter, host->adapters, host->adapter_count) {
		diagnose_adapter(&findings, adapter);
		diagnose_interrupts(&findings, adapter);
	}
	judge_ports(&findings, host);
	diagnose_ulps(&findings, host);
	array_for_each(limit, host->memlocks, host->memlock_count)
		diagnose_memlock(&findings, limit);
	findings_free(&findings);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	char *text = strndup((const char *)bytes, length);
	struct status_report report = { 0 };
	struct file_tree tree = { 0 };

	add_files(&tree, text);
	sysfs_use_tree(&tree);
	host_read_adapters(&report.host);
	host_read_devices(&report.host);
	host_read_memlocks(&report.host);
	host_read_ulps(&report.host);
	judge_host(&report.host);
	status_read_sdp(&report);
	status_print_sdp(&report);
	free(report.sdp_sockets);
	host_free(&report.host);
	file_tree_free(&tree);
	free(text);
	return 0;
}
