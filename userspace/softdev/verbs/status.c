// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Writes this process's report for `tussah status`. */
#include "userspace/softdev/verbs/infiniband.h"

#include <stdlib.h>
#include <unistd.h>

void (*status_list_listeners)(u16 ports[SOFT_REPORT_MAX_PORTS]);

void status_write_report(int fd)
{
	size_t size =
		sizeof(struct soft_process_report) + soft_qps.count * sizeof(struct soft_qp_report);
	struct soft_process_report *report = calloc(1, size);
	const struct soft_qp *qp;

	if (!report)
		return;
	for (u32 i = 0; i < softdev.device_count && softdev.has_netdev; i++)
		stpcpy(stpcpy(strchr(report->netdev, '\0'), i ? "," : ""), softdev.ports[i].netdev);
	if (status_list_listeners)
		status_list_listeners(report->listening);
	report->counters = workers_sum_counters();
	for (size_t at = 0; (qp = key_map_next(&soft_qps, &at));) {
		struct soft_qp_report *row = &report->qps[report->qp_count++];

		row->number = qp->core.number;
		row->peer_number = qp->core.attributes.dest_qpn;
		row->device = qp->av.device;
		row->service = qp->core.service;
		row->state = qp->core.attributes.state;
		row->connected = !gid_is_wildcard(qp->av.gid);
		row->local = qp->av.local;
		row->is_raw = softdev.has_raw_link;
		memcpy(row->peer, visible_gid(qp->av.gid).raw, GID_SIZE);
	}
	size = sizeof(*report) + report->qp_count * sizeof(*report->qps);
	if (pwrite(fd, report, size, 0) < 0)
		explain("cannot answer `tussah status`: %m");
	free(report);
}
