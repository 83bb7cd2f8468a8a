// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/smp.h"

static const struct {
	const char *name;
	u32 mbps;
	u8 bit, extended_bit;
} lane_speeds[LANE_SPEEDS] = {
	[LANE_SDR] = { "SDR", 2500, 1, 0 },  [LANE_DDR] = { "DDR", 5000, 2, 0 },
	[LANE_QDR] = { "QDR", 10000, 4, 0 }, [LANE_FDR10] = { "FDR10", 10000, 4, 0 },
	[LANE_FDR] = { "FDR", 14000, 4, 1 }, [LANE_EDR] = { "EDR", 25000, 4, 2 },
	[LANE_HDR] = { "HDR", 50000, 4, 4 }, [LANE_NDR] = { "NDR", 100000, 4, 8 },
};

static const struct {
	u8 lanes, bit;
} link_widths[] = { { 1, 1 }, { 2, 16 }, { 4, 2 }, { 8, 4 }, { 12, 8 } };

struct link_mode smp_best_mode(u32 widths, u32 speeds, u32 extended_speeds)
{
	struct link_mode mode = { 1, LANE_SDR };
	u32 i;

	for (i = 0; i < ARRAY_SIZE(link_widths); i++)
		if (widths & link_widths[i].bit)
			mode.lanes = link_widths[i].lanes;
	for (i = 0; i < LANE_SPEEDS; i++)
		if (i <= LANE_QDR ? speeds & lane_speeds[i].bit :
				    extended_speeds & lane_speeds[i].extended_bit)
			mode.speed = (u8)i;
	return mode;
}

u32 smp_width_bit(u32 lanes)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(link_widths); i++)
		if (link_widths[i].lanes == lanes)
			return link_widths[i].bit;
	return 0;
}

u32 smp_speed_bit(u32 speed)
{
	return lane_speeds[speed].bit;
}

u32 smp_extended_speed_bit(u32 speed)
{
	return lane_speeds[speed].extended_bit;
}

const char *smp_speed_name(u32 speed)
{
	return lane_speeds[speed].name;
}

u32 smp_mode_mbps(struct link_mode mode)
{
	return mode.lanes * lane_speeds[mode.speed].mbps;
}

u32 smp_vl_count(u32 code)
{
	static const u8 counts[] = { 1, 1, 2, 4, 8, 15 };

	return code < ARRAY_SIZE(counts) ? counts[code] : 1;
}

void smp_make_response(u8 mad[MAD_SIZE], u16 status)
{
	mad[MAD_METHOD_BYTE] = MAD_GET_RESPONSE;
	mad_put(mad, SMP_RETURNING, mad[MAD_CLASS_BYTE] == MAD_CLASS_SM_DIRECTED);
	mad_put(mad, SMP_STATUS, status);
}

void smp_start_notice(u8 *notice, u32 type, u32 producer, u32 trap, u16 issuer_lid)
{
	mad_put(notice, NOTICE_IS_GENERIC, 1);
	mad_put(notice, NOTICE_TYPE, type);
	mad_put(notice, NOTICE_PRODUCER, producer);
	mad_put(notice, NOTICE_TRAP, trap);
	mad_put(notice, NOTICE_ISSUER_LID, issuer_lid);
}
