# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016,SC2154 # scripts for the tree; variables of sysfs.bash
# Parts of real nodes, for the trees of tests/lab/sysfs.bash.

# judge -STATUS [OPTION]...
judge() {
	run "$1" in_tree tussah check --json --no-traffic "${@:2}"
}

GEN5=({current,max}_link_width=16 {current,max}'_link_speed=32.0 GT/s PCIe')

# add_rail N [STATE [ATTRIBUTE]...]: a ConnectX-7 with one NDR port.
add_rail() {
	add_card "0000:1$1:00.0" 15b3:1021 "${GEN5[@]}"
	add_device "mlx5_$1" mlx5 28.39.1002
	add_port 1 "${2:-active}" 'rate=400 Gb/sec (4X NDR)' "${@:3}"
}

# add_bond [SECOND ADDRESS]: two functions in a bond. Only the first has a device, which mlx5/main.c
# names mlx5_bond_N. mii_status is from bonding/bond_sysfs_slave.c, and the links from net/core/dev.c.
add_bond() {
	local bond=$TREE/sys/devices/virtual/net/bond0 address n=0
	put "$bond" type=1 carrier=1 mtu=9000 'bonding/slaves=eth0 eth1'
	ln -s ../../devices/virtual/net/bond0 "$TREE/sys/class/net"
	mkdir "$TREE/sys/module/mlx5_ib"
	for address in 0000:3b:00.0 "${1:-0000:3b:00.1}"; do
		add_card "$address" 15b3:101d class=0x020000 "${GEN5[@]}"
		if ((n == 0)); then
			add_device mlx5_bond_0 mlx5 22.39.1002
			add_port 1 active link_layer=Ethernet gid_attrs/ndevs/0=bond0
		fi
		add_interface "eth$n" mtu=9000 speed=100000 flags=0x1803 carrier_up_count=1 bonding_slave/mii_status=up
		ln -s ../../../../virtual/net/bond0 "$INTERFACE/master"
		ln -s "../../../pci0000:00/$address/net/eth$n" "$bond/lower_eth$((n++))"
	done
}

# A ConnectX-8 with four planes. mlx5_ib_add_sub_dev() gives the SMI device a port for each, and any
# name. libibumad's umad_get_smi_gsi_pairs() expects IsSMDisabled (0x400) on the other device.
add_planes() {
	local plane
	add_card 0000:03:00.0 15b3:1023
	add_device mlx5_0 mlx5 40.44.1036
	add_port 1 active 'rate=800 Gb/sec (4X XDR)' cap_mask=0xa751ec48
	add_device a-smi mlx5 40.44.1036
	for plane in 1 2 3 4; do add_port "$plane" active 'rate=200 Gb/sec (1X XDR)' cap_mask=0xa751e848; done
}

# add_interrupts CPU...: gives the last card an interrupt on each. The files are from kernel/irq/proc.c.
add_interrupts() {
	local cpu irq=$((100 * GUIDS))
	for cpu; do
		put "$CARD/msi_irqs" "$((++irq))=msix"
		put "$TREE/irq/$irq" "effective_affinity_list=$cpu" smp_affinity_list=0-255
	done
}

with_interrupts() {
	in_tree sh -c 'mount --bind /irq /proc/irq && exec "$@"' sh "$@"
}

judge_with_interrupts() {
	run -0 with_interrupts tussah check --json --no-traffic
}
