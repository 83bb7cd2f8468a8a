// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A network driver for tests, whose DCB operations behave as mlx5's do. Each interface dcbN has a
 * cable to an interface wireN, which stands for a switch's port. dcb3 is a virtual function of
 * dcb0.
 *
 * The behaviour is that of drivers/net/ethernet/mellanox/mlx5/core in Linux 6.12. Each comment
 * names the function there, which is in en_dcbnl.c unless it says otherwise. Nothing here queues or
 * pauses a packet.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/rtnetlink.h>
#include <net/dcbnl.h>

#define PORTS 4
#define VIRTUAL_FUNCTION 3
#define DSCPS 64
#define EVENT_DELAY (HZ / 5)
#define TRAINING_TIME (2 * HZ)

static int short_of_buffers = -1;
module_param(short_of_buffers, int, 0644);
MODULE_PARM_DESC(short_of_buffers, "the port that has no room for a lossless buffer");

static int overruled = -1;
module_param(overruled, int, 0644);
MODULE_PARM_DESC(overruled, "the port whose PFC is switched off again when its link returns");

struct dcbnet_port {
	struct net_device *dev, *wire;
	struct platform_device *function;
	struct delayed_work toggle;
	int number;
	u8 dcbx, pfc, dscp_priority[DSCPS];
	u16 cable;
	bool rx_pause, tx_pause;
	struct ieee_ets ets;
	struct ieee_maxrate maxrate;
	struct dcbnl_buffer buffer;
	u64 writes;
};

static struct dcbnet_port ports[PORTS];

static struct dcbnet_port *port_of(struct net_device *dev)
{
	return *(struct dcbnet_port **)netdev_priv(dev);
}

/* mlx5_toggle_port_link() in port.c. The carrier follows later, by an event from the firmware. */
static void toggle_link(struct work_struct *work)
{
	struct dcbnet_port *port = container_of(work, struct dcbnet_port, toggle.work);

	if (netif_carrier_ok(port->dev)) {
		netif_carrier_off(port->dev);
		schedule_delayed_work(&port->toggle, TRAINING_TIME);
		return;
	}
	if (port->number == overruled)
		port->pfc = 0;
	netif_carrier_on(port->dev);
}

/* mlx5e_dcbnl_ieee_getpfc() */
static int get_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	pfc->pfc_cap = IEEE_8021QAZ_MAX_TCS;
	pfc->pfc_en = port_of(dev)->pfc;
	pfc->delay = port_of(dev)->cable;
	return 0;
}

/*
 * mlx5e_dcbnl_ieee_setpfc(): the buffers are worked out after PFC has changed, so an error leaves
 * it changed. mlx5_set_port_pfc() in port.c writes the register of global pause too, with zeros.
 */
static int set_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	struct dcbnet_port *port = port_of(dev);

	port->writes++;
	if (pfc->pfc_en != port->pfc) {
		port->pfc = pfc->pfc_en;
		port->rx_pause = port->tx_pause = false;
		schedule_delayed_work(&port->toggle, EVENT_DELAY);
	}
	if (pfc->pfc_en && port->number == short_of_buffers)
		return -ENOMEM;
	if (pfc->delay && pfc->delay < 1000)
		port->cable = pfc->delay;
	return 0;
}

static bool is_dscp_entry(const struct dcb_app *app)
{
	return app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < DSCPS;
}

/* mlx5e_dcbnl_ieee_setapp(): an entry replaces the DSCP's old one. */
static int add_app(struct net_device *dev, struct dcb_app *app)
{
	struct dcbnet_port *port = port_of(dev);
	struct dcb_app old = *app;

	if (!is_dscp_entry(app))
		return -EINVAL;
	port->writes++;
	old.priority = port->dscp_priority[app->protocol];
	port->dscp_priority[app->protocol] = app->priority;
	dcb_ieee_delapp(dev, &old);
	return dcb_ieee_setapp(dev, app);
}

/* mlx5e_dcbnl_ieee_delapp(): the DSCP gets priority 0. */
static int delete_app(struct net_device *dev, struct dcb_app *app)
{
	struct dcbnet_port *port = port_of(dev);

	if (!is_dscp_entry(app))
		return -EINVAL;
	port->writes++;
	if (app->priority != port->dscp_priority[app->protocol] || dcb_ieee_delapp(dev, app))
		return -ENOENT;
	port->dscp_priority[app->protocol] = 0;
	return 0;
}

static u8 get_dcbx(struct net_device *dev)
{
	return port_of(dev)->dcbx;
}

/* mlx5e_dcbnl_setdcbx(): 0 hands DCBX to the firmware, which only the lack of HOST then shows. */
static u8 set_dcbx(struct net_device *dev, u8 mode)
{
	struct dcbnet_port *port = port_of(dev);

	if (mode & DCB_CAP_DCBX_LLD_MANAGED || (mode && !(mode & DCB_CAP_DCBX_HOST)))
		return 1;
	port->writes++;
	port->dcbx = mode ?: port->dcbx & ~DCB_CAP_DCBX_HOST;
	return 0;
}

static int get_ets(struct net_device *dev, struct ieee_ets *ets)
{
	*ets = port_of(dev)->ets;
	ets->ets_cap = IEEE_8021QAZ_MAX_TCS;
	return 0;
}

/* mlx5e_dbcnl_validate_ets(): the shares of the ETS classes, if there are any, make 100. */
static int set_ets(struct net_device *dev, struct ieee_ets *ets)
{
	int tc, sum = 0, classes = 0;

	for (tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++)
		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS) {
			sum += ets->tc_tx_bw[tc];
			classes++;
		}
	if (classes && sum != 100)
		return -EINVAL;
	port_of(dev)->ets = *ets;
	return 0;
}

static int get_maxrate(struct net_device *dev, struct ieee_maxrate *maxrate)
{
	*maxrate = port_of(dev)->maxrate;
	return 0;
}

static int set_maxrate(struct net_device *dev, struct ieee_maxrate *maxrate)
{
	port_of(dev)->maxrate = *maxrate;
	return 0;
}

static int get_buffer(struct net_device *dev, struct dcbnl_buffer *buffer)
{
	*buffer = port_of(dev)->buffer;
	return 0;
}

/* port_set_buffer() in en/port_buffer.c stores each size in cells of 128 bytes. */
static int set_buffer(struct net_device *dev, struct dcbnl_buffer *buffer)
{
	int i;

	for (i = 0; i < DCBX_MAX_BUFFERS; i++) {
		port_of(dev)->buffer.prio2buffer[i] = buffer->prio2buffer[i];
		port_of(dev)->buffer.buffer_size[i] = round_down(buffer->buffer_size[i], 128);
	}
	return 0;
}

static const struct dcbnl_rtnl_ops dcb_operations = {
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.ieee_setapp = add_app,
	.ieee_delapp = delete_app,
	.ieee_getets = get_ets,
	.ieee_setets = set_ets,
	.ieee_getmaxrate = get_maxrate,
	.ieee_setmaxrate = set_maxrate,
	.dcbnl_getbuffer = get_buffer,
	.dcbnl_setbuffer = set_buffer,
	.getdcbx = get_dcbx,
	.setdcbx = set_dcbx,
};

static void get_pause(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	pause->rx_pause = port_of(dev)->rx_pause;
	pause->tx_pause = port_of(dev)->tx_pause;
}

/* mlx5e_ethtool_set_pauseparam() in en_ethtool.c */
static int set_pause(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	if (pause->autoneg)
		return -EINVAL;
	port_of(dev)->rx_pause = pause->rx_pause;
	port_of(dev)->tx_pause = pause->tx_pause;
	return 0;
}

/* The names are from en_stats.c, but for the last. Each of the others counts its own position. */
static const char statistics[][ETH_GSTRING_LEN] = {
	"rx_discards_phy", "rx_prio3_pause", "rx_prio3_cong_discard",
	"rx_prio3_marked", "rx0_ecn_mark",   "rx_packets",
	"dcb_writes",
};

static int count_strings(struct net_device *dev, int set)
{
	return set == ETH_SS_STATS ? ARRAY_SIZE(statistics) : -EOPNOTSUPP;
}

static void get_strings(struct net_device *dev, u32 set, u8 *names)
{
	memcpy(names, statistics, sizeof(statistics));
}

static void get_statistics(struct net_device *dev, struct ethtool_stats *request, u64 *values)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(statistics) - 1; i++)
		values[i] = i;
	values[i] = port_of(dev)->writes;
}

static int get_link_settings(struct net_device *dev, struct ethtool_link_ksettings *settings)
{
	settings->base.speed = SPEED_100000;
	settings->base.duplex = DUPLEX_FULL;
	return 0;
}

static const struct ethtool_ops ethtool_operations = {
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = get_link_settings,
	.get_pauseparam = get_pause,
	.set_pauseparam = set_pause,
	.get_sset_count = count_strings,
	.get_strings = get_strings,
	.get_ethtool_stats = get_statistics,
};

static netdev_tx_t transmit(struct sk_buff *skb, struct net_device *dev)
{
	struct dcbnet_port *port = port_of(dev);

	skb_orphan(skb);
	if (netif_carrier_ok(port->dev))
		dev_forward_skb(dev == port->dev ? port->wire : port->dev, skb);
	else
		kfree_skb(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops device_operations = {
	.ndo_start_xmit = transmit,
	.ndo_set_mac_address = eth_mac_addr,
};

static struct net_device *new_interface(struct dcbnet_port *port, const char *stem, u8 side)
{
	const u8 address[ETH_ALEN] = { 2, 0, 0, 0, side, port->number };
	struct net_device *dev = alloc_etherdev(sizeof(port));

	if (!dev)
		return NULL;
	*(struct dcbnet_port **)netdev_priv(dev) = port;
	snprintf(dev->name, sizeof(dev->name), "%s%d", stem, port->number);
	dev->netdev_ops = &device_operations;
	dev->max_mtu = 9978;
	eth_hw_addr_set(dev, address);
	return dev;
}

/* mlx5e_dcbnl_initialize() and mlx5e_ets_init() */
static void set_defaults(struct dcbnet_port *port)
{
	int i;

	port->dcbx = DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE;
	port->cable = 7;
	port->rx_pause = port->tx_pause = true;
	port->buffer.total_size = port->buffer.buffer_size[0] = 262016;
	for (i = 0; i < IEEE_8021QAZ_MAX_TCS; i++) {
		port->ets.prio_tc[i] = i < 2 ? 1 - i : i;
		port->ets.tc_tsa[i] = IEEE_8021QAZ_TSA_VENDOR;
	}
	for (i = 0; i < DSCPS; i++)
		port->dscp_priority[i] = i / 8;
}

static int add_port(struct dcbnet_port *port)
{
	struct platform_device *function;
	int error = 0;

	INIT_DELAYED_WORK(&port->toggle, toggle_link);
	set_defaults(port);
	function = platform_device_register_simple("dcbnet", port->number, NULL, 0);
	if (IS_ERR(function))
		return PTR_ERR(function);
	port->function = function;
	port->dev = new_interface(port, "dcb", 1);
	port->wire = new_interface(port, "wire", 2);
	if (!port->dev || !port->wire)
		return -ENOMEM;
	SET_NETDEV_DEV(port->dev, &function->dev);
	port->dev->ethtool_ops = &ethtool_operations;
	/* mlx5e_dcbnl_build_netdev(): a virtual function has no DCB operations. */
	if (port->number == VIRTUAL_FUNCTION)
		error = sysfs_create_link(&function->dev.kobj, &ports[0].function->dev.kobj,
					  "physfn");
	else
		port->dev->dcbnl_ops = &dcb_operations;
	error = error ?: register_netdev(port->wire) ?: register_netdev(port->dev);
	if (!error)
		netif_carrier_on(port->dev);
	return error;
}

static void remove_ports(void)
{
	struct dcbnet_port *port;

	for (port = ports + PORTS; port-- > ports;) {
		struct net_device *ends[] = { port->dev, port->wire };
		size_t i;

		if (!port->function)
			continue;
		for (i = 0; i < ARRAY_SIZE(ends); i++)
			if (ends[i] && ends[i]->reg_state == NETREG_REGISTERED)
				unregister_netdev(ends[i]);
		cancel_delayed_work_sync(&port->toggle);
		for (i = 0; i < ARRAY_SIZE(ends); i++)
			if (ends[i])
				free_netdev(ends[i]);
		platform_device_unregister(port->function);
	}
}

static int __init add_ports(void)
{
	int number, error = 0;

	for (number = 0; number < PORTS && !error; number++) {
		ports[number].number = number;
		error = add_port(&ports[number]);
	}
	if (error)
		remove_ports();
	return error;
}

module_init(add_ports);
module_exit(remove_ports);
MODULE_DESCRIPTION("Network interfaces for tests, with the DCB behaviour of mlx5");
MODULE_LICENSE("Dual BSD/GPL");
