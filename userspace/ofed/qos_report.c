// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/ofed/qos_report.h"

#include <stdio.h>

#define DSCPS_PER_LINE 8

static void report_dscps(const u8 *dscps)
{
	bool trusted = memcmp(dscps, (u8[ROCE_DSCPS]){ 0 }, ROCE_DSCPS) != 0;

	puts(trusted ? "Priority trust state: dscp\ndscp2prio mapping:" :
		       "Priority trust state: pcp");
	for (int priority = 0; priority < ROCE_PRIORITIES; priority++) {
		int count = 0;

		for (int dscp = ROCE_DSCPS; dscp--;) {
			if (!(dscps[dscp] & 1 << priority))
				continue;
			if (count % DSCPS_PER_LINE == 0)
				printf("%s\tprio:%d dscp:", count ? "\n" : "", priority);
			printf("%02d,", dscp);
			count++;
		}
		if (count)
			putchar('\n');
	}
}

static void report_pfc(const struct dcb_settings *dcb)
{
	printf("Cable len: %u\nPFC configuration:\n\tpriority    0   1   2   3   4   5   6   7\n"
	       "\tenabled     ",
	       dcb->pfc.delay);
	for (int priority = 0; priority < ROCE_PRIORITIES; priority++)
		printf("%d   ", dcb->pfc.pfc_en >> priority & 1);
	for (int priority = 0; dcb->has_buffer && priority < ROCE_PRIORITIES; priority++)
		printf("%s%u   ", priority ? "" : "\n\tbuffer      ",
		       dcb->buffer.prio2buffer[priority]);
	putchar('\n');
}

static void report_class(const struct dcb_settings *dcb, int tc)
{
	u8 algorithm = dcb->ets.tc_tsa[tc];

	printf("tc: %d ratelimit: ", tc);
	if (dcb->maxrate.tc_maxrate[tc])
		printf("%.1f Gbps", (double)dcb->maxrate.tc_maxrate[tc] / QOS_KBPS_PER_GBPS);
	else
		printf("unlimited");
	if (algorithm == IEEE_8021QAZ_TSA_ETS)
		printf(", tsa: ets, bw: %u%%\n", dcb->ets.tc_tx_bw[tc]);
	else if (algorithm == IEEE_8021QAZ_TSA_STRICT)
		puts(", tsa: strict");
	else
		puts(algorithm == IEEE_8021QAZ_TSA_VENDOR ? ", tsa: vendor" : ", tsa: unknown");
	for (int priority = 0; priority < ROCE_PRIORITIES; priority++)
		if (dcb->ets.prio_tc[priority] == tc)
			printf("\t priority:  %d\n", priority);
}

void qos_report(const struct dcb_settings *dcb, bool all_classes)
{
	printf("DCBX mode: %s controlled\n", dcb_firmware_decides(dcb) ? "Firmware" : "OS");
	report_dscps(dcb->dscps);
	if (dcb->has_buffer) {
		printf("Receive buffer size (bytes): ");
		for (int buffer = 0; buffer < DCBX_MAX_BUFFERS; buffer++)
			printf("%u,", dcb->buffer.buffer_size[buffer]);
		printf("max_buffer_size=%u\n", dcb->buffer.total_size);
	}
	if (dcb->has_pfc)
		report_pfc(dcb);
	for (int tc = 0; dcb->has_ets && tc < IEEE_8021QAZ_MAX_TCS; tc++)
		if (all_classes || memchr(dcb->ets.prio_tc, tc, sizeof(dcb->ets.prio_tc)))
			report_class(dcb, tc);
}
