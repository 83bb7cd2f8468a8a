// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/smp.h"

#define QDR_BIT 4
#define NDR_BIT 8

/* The bits that an active link shows. A speed includes what a reader that lacks it should see. */
static const struct {
	const char *name;
	u32 mbps;
	u8 bits, extended_bits;
} lane_speeds[LANE_SPEEDS] = {
	[LANE_SDR] = { "SDR", 2500, 1, 0 },
	[LANE_DDR] = { "DDR", 5000, 2, 0 },
	[LANE_QDR] = { "QDR", 10000, QDR_BIT, 0 },
	[LANE_FDR10] = { "FDR10", 10000, QDR_BIT | SMP_SPEED_FDR10, 0 },
	[LANE_FDR] = { "FDR", 14000, QDR_BIT, 1 },
	[LANE_EDR] = { "EDR", 25000, QDR_BIT, 2 },
	[LANE_HDR] = { "HDR", 50000, QDR_BIT, 4 },
	[LANE_NDR] = { "NDR", 100000, QDR_BIT, NDR_BIT },
	[LANE_XDR] = { "XDR", 200000, QDR_BIT, NDR_BIT | SMP_EXTENDED_SPEED_XDR },
};

static const struct {
	u8 lanes, bit;
} link_widths[] = { { 1, 1 }, { 2, 16 }, { 4, 2 }, { 8, 4 }, { 12, 8 } };

/*
 * The places of XDR and FDR10 are those of rdma-core's libibmad/fields.c. Each is the lowest bit of
 * its field.
 */
static const struct {
	u32 width, speed, extended, extended2, vendor;
} mode_set_fields[] = {
	[SMP_MODES_SUPPORTED] = { PORT_INFO_WIDTH_SUPPORTED, PORT_INFO_SPEED_SUPPORTED,
				  PORT_INFO_EXT_SPEED_SUPPORTED, PORT_INFO_EXT2_SPEED_SUPPORTED,
				  MAD_FIELD(63, 1) },
	[SMP_MODES_ENABLED] = { PORT_INFO_WIDTH_ENABLED, PORT_INFO_SPEED_ENABLED,
				PORT_INFO_EXT_SPEED_ENABLED, PORT_INFO_EXT2_SPEED_ENABLED,
				MAD_FIELD(95, 1) },
	[SMP_MODES_ACTIVE] = { PORT_INFO_WIDTH_ACTIVE, PORT_INFO_SPEED_ACTIVE,
			       PORT_INFO_EXT_SPEED_ACTIVE, PORT_INFO_EXT2_SPEED_ACTIVE,
			       MAD_FIELD(127, 1) },
};

struct link_offer smp_get_modes(const u8 *port_info, u8 fdr10, enum smp_modes which)
{
	struct link_offer modes = { (u8)mad_get(port_info, mode_set_fields[which].width),
				    (u8)mad_get(port_info, mode_set_fields[which].speed),
				    (u8)mad_get(port_info, mode_set_fields[which].extended) };

	if (modes.extended_speeds == SMP_EXTENDED_SPEEDS_OFF)
		modes.extended_speeds = 0;
	if (fdr10 & 1 << which)
		modes.speeds |= SMP_SPEED_FDR10;
	if (mad_get(port_info, mode_set_fields[which].extended2) & 1)
		modes.extended_speeds |= SMP_EXTENDED_SPEED_XDR;
	return modes;
}

void smp_put_modes(u8 *port_info, u8 *fdr10, enum smp_modes which, struct link_offer modes)
{
	mad_put(port_info, mode_set_fields[which].width, modes.widths);
	mad_put(port_info, mode_set_fields[which].speed, modes.speeds);
	mad_put(port_info, mode_set_fields[which].extended, modes.extended_speeds);
	mad_put(port_info, mode_set_fields[which].extended2,
		!!(modes.extended_speeds & SMP_EXTENDED_SPEED_XDR));
	*fdr10 = (u8)((*fdr10 & ~(1 << which)) | !!(modes.speeds & SMP_SPEED_FDR10) << which);
}

u8 smp_get_fdr10(const u8 *vendor_port_info)
{
	u8 fdr10 = 0;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(mode_set_fields); i++)
		fdr10 |= (u8)(mad_get(vendor_port_info, mode_set_fields[i].vendor) << i);
	return fdr10;
}

void smp_put_fdr10(u8 *vendor_port_info, u8 fdr10)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(mode_set_fields); i++)
		mad_put(vendor_port_info, mode_set_fields[i].vendor, fdr10 >> i);
}

struct link_offer smp_modes_of(struct link_mode mode)
{
	return (struct link_offer){ (u8)smp_width_bit(mode.lanes), lane_speeds[mode.speed].bits,
				    lane_speeds[mode.speed].extended_bits };
}

struct link_offer smp_modes_up_to(struct link_mode mode)
{
	struct link_offer modes = { 0 };
	u32 i;

	for (i = 1; i <= mode.lanes; i++)
		modes.widths |= (u8)smp_width_bit(i);
	for (i = 0; i <= mode.speed; i++) {
		/* FDR10 is no standard speed, so a faster port need not have it. */
		if (i != LANE_FDR10 || i == mode.speed)
			modes.speeds |= lane_speeds[i].bits;
		modes.extended_speeds |= lane_speeds[i].extended_bits;
	}
	return modes;
}

struct link_mode smp_best_mode(struct link_offer modes)
{
	struct link_mode mode = { 1, LANE_SDR };
	u32 i;

	for (i = 0; i < ARRAY_SIZE(link_widths); i++)
		if (modes.widths & link_widths[i].bit)
			mode.lanes = link_widths[i].lanes;
	for (i = 0; i < LANE_XDR; i++)
		if (i <= LANE_FDR10 ? (modes.speeds & lane_speeds[i].bits) == lane_speeds[i].bits :
				      modes.extended_speeds & lane_speeds[i].extended_bits)
			mode.speed = (u8)i;
	if (modes.extended_speeds & SMP_EXTENDED_SPEED_XDR)
		mode.speed = LANE_XDR;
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
