// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/roce/setting.h"

#include <inttypes.h>

#include <linux/ethtool.h>

#include "userspace/lib/roce/cm_defaults.h"
#include "userspace/lib/roce/dcb.h"
#include "userspace/lib/roce/netdev.h"

const char *const roce_setting_names[] = {
	"dcbx",	   "mtu",	   "dscp_map", "pfc", "pause",	"cable_length",
	"buffers", "buffer_sizes", "maxrate",  "ets", "cm_tos", "cm_version",
};

static const struct setting_traits {
	const char *title;
	size_t length;
	bool is_dcb, is_rounded;
} setting_traits[] = {
	[ROCE_SET_DCBX] = { "DCBX", 1, .is_dcb = true },
	[ROCE_SET_MTU] = { "MTU", 1, .is_dcb = false },
	[ROCE_SET_DSCPS] = { "trust", ROCE_DSCPS, .is_dcb = true },
	[ROCE_SET_PFC] = { "PFC", 1, .is_dcb = true },
	[ROCE_SET_PAUSE] = { "global pause", 2, .is_dcb = false },
	[ROCE_SET_CABLE] = { "cable length", 1, .is_dcb = true },
	[ROCE_SET_BUFFERS] = { "buffers", ROCE_PRIORITIES, .is_dcb = true },
	[ROCE_SET_BUFFER_SIZES] = { "buffer sizes", DCBX_MAX_BUFFERS, true, true },
	[ROCE_SET_MAXRATE] = { "rate limits", IEEE_8021QAZ_MAX_TCS, true, true },
	[ROCE_SET_ETS] = { "ETS", ROCE_ETS_VALUES, true, true },
	[ROCE_SET_TOS] = { "rdma_cm's ToS", 1, .is_dcb = false },
	[ROCE_SET_VERSION] = { "rdma_cm's RoCE version", 1, .is_dcb = false },
};

struct roce_setting roce_setting(enum roce_setting_kind kind, const char *owner, int port)
{
	struct roce_setting setting = { .kind = kind, .port = port };

	SET_TEXT(setting.owner, owner);
	return setting;
}

size_t roce_setting_length(enum roce_setting_kind kind)
{
	return setting_traits[kind].length;
}

bool roce_setting_same(const struct roce_setting *one, const struct roce_setting *other)
{
	return one->kind == other->kind && one->port == other->port &&
	       !strcmp(one->owner, other->owner);
}

bool roce_setting_is_rounded(enum roce_setting_kind kind)
{
	return setting_traits[kind].is_rounded;
}

bool roce_setting_is_dcb(enum roce_setting_kind kind)
{
	return setting_traits[kind].is_dcb;
}

/* Copies the values of a setting out of the kernel's structs, or with `store` into them. */
static void exchange_values(enum roce_setting_kind kind, u64 *values, struct dcb_settings *dcb,
			    bool store)
{
#define EXCHANGE(member) (store ? (void)((member) = values[i]) : (void)(values[i] = (member)))
	for (size_t i = 0; i < roce_setting_length(kind); i++)
		if (kind == ROCE_SET_DSCPS)
			EXCHANGE(dcb->dscps[i]);
		else if (kind == ROCE_SET_PFC)
			EXCHANGE(dcb->pfc.pfc_en);
		else if (kind == ROCE_SET_CABLE)
			EXCHANGE(dcb->pfc.delay);
		else if (kind == ROCE_SET_BUFFERS)
			EXCHANGE(dcb->buffer.prio2buffer[i]);
		else if (kind == ROCE_SET_BUFFER_SIZES)
			EXCHANGE(dcb->buffer.buffer_size[i]);
		else if (kind == ROCE_SET_MAXRATE)
			EXCHANGE(dcb->maxrate.tc_maxrate[i]);
		else if (i < ROCE_ETS_ALGORITHM)
			EXCHANGE(dcb->ets.prio_tc[i]);
		else if (i < ROCE_ETS_SHARE)
			EXCHANGE(dcb->ets.tc_tsa[i - ROCE_ETS_ALGORITHM]);
		else
			EXCHANGE(dcb->ets.tc_tx_bw[i - ROCE_ETS_SHARE]);
#undef EXCHANGE
}

static bool driver_has(const struct dcb_settings *dcb, enum roce_setting_kind kind)
{
	switch (kind) {
	case ROCE_SET_PFC:
	case ROCE_SET_CABLE:
		return dcb->has_pfc;
	case ROCE_SET_BUFFERS:
	case ROCE_SET_BUFFER_SIZES:
		return dcb->has_buffer;
	case ROCE_SET_MAXRATE:
		return dcb->has_maxrate;
	case ROCE_SET_ETS:
		return dcb->has_ets;
	default:
		return true;
	}
}

static int read_dcb_setting(struct roce_setting *setting)
{
	struct dcb_settings dcb;
	int error = dcb_read(setting->owner, &dcb);

	if (error || !driver_has(&dcb, setting->kind))
		return error ?: -EOPNOTSUPP;
	if (setting->kind == ROCE_SET_DCBX)
		setting->values[0] = dcb_firmware_decides(&dcb);
	else
		exchange_values(setting->kind, setting->values, &dcb, false);
	return 0;
}

/* mlx5 hands DCBX to its firmware for the flags 0, and refuses LLD_MANAGED. */
static int write_dcbx(const char *interface, int flags, bool firmware)
{
	const u8 versions = DCB_CAP_DCBX_VER_IEEE | DCB_CAP_DCBX_VER_CEE;
	u8 version = (flags & versions) ?: DCB_CAP_DCBX_VER_IEEE;

	if (!firmware)
		return dcb_write_dcbx(interface, DCB_CAP_DCBX_HOST | version);
	return dcb_write_dcbx(interface, 0);
}

static int write_dcb_setting(struct roce_setting setting)
{
	const char *name = setting.owner;
	struct dcb_settings now, dcb;
	int error = dcb_read(name, &now);

	if (error)
		return error;
	if (setting.kind == ROCE_SET_DCBX)
		return write_dcbx(name, now.dcbx, setting.values[0]);
	dcb = now;
	exchange_values(setting.kind, setting.values, &dcb, true);
	switch (setting.kind) {
	case ROCE_SET_DSCPS:
		return dcb_ignores_dscps(name) ? -EOPNOTSUPP :
						 dcb_write_dscps(name, now.dscps, dcb.dscps);
	case ROCE_SET_PFC:
	case ROCE_SET_CABLE:
		return dcb_write(name, DCB_ATTR_IEEE_PFC, &dcb.pfc, sizeof(dcb.pfc));
	case ROCE_SET_MAXRATE:
		return dcb_write(name, DCB_ATTR_IEEE_MAXRATE, &dcb.maxrate, sizeof(dcb.maxrate));
	case ROCE_SET_ETS:
		return dcb_write(name, DCB_ATTR_IEEE_ETS, &dcb.ets, sizeof(dcb.ets));
	default:
		return dcb_write(name, DCB_ATTR_DCB_BUFFER, &dcb.buffer, sizeof(dcb.buffer));
	}
}

static enum cm_default cm_default_of(const struct roce_setting *setting)
{
	return setting->kind == ROCE_SET_TOS ? CM_DEFAULT_TOS : CM_DEFAULT_VERSION;
}

int roce_setting_read(struct roce_setting *setting)
{
	struct ethtool_pauseparam pause = { .cmd = ETHTOOL_GPAUSEPARAM };
	int64_t result;

	if (setting->port) {
		result = cm_default_read(setting->owner, setting->port, cm_default_of(setting));
		setting->values[0] = result < 0 ? 0 : result;
		return result < 0 ? (int)result : 0;
	}
	if (!netdev_is_reachable(setting->owner))
		return -ENODEV;
	if (roce_setting_is_dcb(setting->kind))
		return read_dcb_setting(setting);
	if (setting->kind == ROCE_SET_MTU) {
		result = sysfs_number(netdev_dir(setting->owner).text, "mtu");
		setting->values[0] = result;
		return result < 0 ? -ENODEV : 0;
	}
	result = netdev_ethtool(setting->owner, &pause);
	setting->values[0] = !!pause.rx_pause;
	setting->values[1] = !!pause.tx_pause;
	return (int)result;
}

int roce_setting_write(const struct roce_setting *setting)
{
	struct ethtool_pauseparam pause = { .cmd = ETHTOOL_GPAUSEPARAM };
	int error;

	if (setting->port)
		return cm_default_write(setting->owner, setting->port, cm_default_of(setting),
					(int)setting->values[0]);
	if (roce_setting_is_dcb(setting->kind))
		return write_dcb_setting(*setting);
	if (setting->kind == ROCE_SET_MTU)
		return sysfs_write(netdev_dir(setting->owner).text, "mtu",
				   roce_setting_value(setting).text);
	error = netdev_ethtool(setting->owner, &pause);
	pause.cmd = ETHTOOL_SPAUSEPARAM;
	pause.rx_pause = setting->values[0];
	pause.tx_pause = setting->values[1];
	return error ?: netdev_ethtool(setting->owner, &pause);
}

struct string roce_setting_subject(const struct roce_setting *setting)
{
	return setting->port ? string_format("%s/%d", setting->owner, setting->port) :
			       string_format("%s", setting->owner);
}

const char *roce_setting_title(const struct roce_setting *setting)
{
	return setting_traits[setting->kind].title;
}

static bool trusts_dscp(const struct roce_setting *dscps)
{
	return !roce_setting_equal(dscps, &(struct roce_setting){ 0 });
}

struct string roce_setting_value(const struct roce_setting *setting)
{
	const u64 *values = setting->values;
	struct string text = { "" };
	u8 dscps[ROCE_DSCPS];

	switch (setting->kind) {
	case ROCE_SET_DCBX:
		return string_format("%s", values[0] ? "firmware" : "host");
	case ROCE_SET_DSCPS:
		for (size_t i = 0; i < ROCE_DSCPS; i++)
			dscps[i] = values[i];
		return trusts_dscp(setting) ?
			       string_format("DSCP (%s)", roce_format_dscps(dscps).text) :
			       string_format("PCP");
	case ROCE_SET_PFC:
		return roce_format_priorities(values[0]);
	case ROCE_SET_PAUSE:
		return string_format("rx %s, tx %s", values[0] ? "on" : "off",
				     values[1] ? "on" : "off");
	default:
		for (size_t i = 0; i < roce_setting_length(setting->kind); i++)
			string_append(&text, "%s%" PRIu64, i ? "," : "", values[i]);
		return text;
	}
}

/*
 * All 64 entries are written. mlx5 keeps a priority for each DSCP that it does not list, and
 * deleting an entry sets that to 0, so a shorter table would not say what the adapter does.
 */
void roce_trust_dscp(struct roce_setting *dscps)
{
	if (!trusts_dscp(dscps))
		for (int dscp = 0; dscp < ROCE_DSCPS; dscp++)
			dscps->values[dscp] = 1 << dscp / ROCE_PRIORITIES;
}
