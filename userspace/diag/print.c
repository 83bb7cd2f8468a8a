// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/print.h"

#include "userspace/lib/report/report.h"

void diag_print_text(const struct diag_run *run)
{
	const struct fabric *fabric = run->survey.fabric;

	printf("%u switches, %u links\n", fabric->switch_count, fabric_link_count(fabric));
}

json_object *diag_report_json(const struct diag_run *run)
{
	json_object *report = report_new();

	json_put_number(report, "switches", run->survey.fabric->switch_count);
	return report;
}
