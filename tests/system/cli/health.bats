#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016 # scripts for the tree
# What `tussah check` says of whole nodes, on made-up sysfs trees.

setup() {
	load helpers
	load ../../lab/sysfs
	load nodes
	new_tree
}

@test "ports that never had a link are counted in the verdict, and --expect fails them" {
	add_rail 0
	for rail in 1 2 3; do add_rail "$rail" down counters/link_downed=0; done
	judge -0
	finds ports host warn '1 of 4 ports are active*--expect*'
	json_is '[.ports, .active_ports]' '[4,1]'
	run -0 in_tree tussah check --no-traffic
	[[ ${lines[-1]} == 'PASSED: no traffic was tried; 1 of 4 ports active; '* ]]
	judge -1 --expect 4x400G
	finds expect host fail 'expected 4x400G, but found 1 active port at 400 Gb/s or more; mlx5_1/1 is not active, mlx5_2/1 *'
}

@test "a port that has lost its link fails, unless it was turned off or is not expected" {
	add_rail 0
	add_rail 1 down counters/link_downed=1
	judge -1
	finds ports host fail '*mlx5_1/1 had a link and lost it*'
	judge -0 --expect 1x400G
	judge -0 --device mlx5_0
	judge -1 --device mlx5_1
	run -3 in_tree tussah check --device mlx5_1
	put "$PORT" 'phys_state=3: Disabled'
	judge -0
}

@test "--expect counts each port once, at its rate, and no virtual function" {
	add_rail 0
	add_rail 1 active 'rate=200 Gb/sec (2X NDR)'
	add_rail 2 init
	add_rail 3
	ln -s ../0000:10:00.0 "$CARD/physfn"
	local list
	for list in 2 1x400G 2X200g 1x100G,1x400Gb/s '1x2.5G + 1x400G'; do judge -0 --expect "$list"; done
	for list in 3 2x400G 1x800G 1x400G,2x100G 2x200G,1; do judge -1 --expect "$list"; done
	judge -1 --expect 1x400G --expect 1x400G
	finds expect host fail '*mlx5_1/1 runs at 200 Gb/s*'
	for list in '' 0 x400G 8x 8x400 8x400GB 8x-1G 8x1e3G 8x0x10G -1 9999 8*400G; do
		run -2 in_tree tussah check --expect "$list"
		[[ $output == *'such as 8x400G'* ]]
	done
}

@test "a host with no adapter fails --expect" {
	judge -1 --expect 1
	finds expect host fail '*found 0 active ports -> an adapter or its driver is missing*'
}

@test "a baseline fails each kind of loss, and passes gains and new names" {
	add_rail 0
	add_rail 2 down
	add_rail 1
	judge -0 --save-baseline
	finds baseline host ok 'saved in /etc/tussah/baseline.json, with 2 active ports*'
	[ "$(jq .format "$TREE/etc/tussah/baseline.json")" = 1 ]
	judge -0
	finds baseline host ok 'nothing is lost of its 2 ports and 3 adapters*'

	# loses FILE VALUE SUBJECT PATTERN
	loses() {
		local old
		old=$(<"$1")
		echo "$2" >"$1"
		judge -1
		finds baseline "$3" fail "$4"
		judge -0 --device mlx5_0
		echo "$old" >"$1"
	}
	loses "$PORT/state" '2: INIT' mlx5_1/1 'the port is not active, and was active at 400 Gb/s*'
	loses "$PORT/rate" '200 Gb/sec (2X NDR)' mlx5_1/1 'the port runs at 200 Gb/s*'
	loses "$PORT/link_layer" Ethernet mlx5_1/1 'the port is Ethernet, not InfiniBand*'
	loses "$DEVICE/fw_ver" 28.9.1002 mlx5_1 'the firmware is 28.9.1002, and was 28.39.1002*'
	loses "$DEVICE/fw_ver" '' mlx5_1 'the firmware is unknown*'
	loses "$CARD/current_link_width" 8 mlx5_1 'the PCIe link is x8 at 32 GT/s, and was x16 at 32 GT/s*'
	loses "$CARD/current_link_speed" '16.0 GT/s PCIe' mlx5_1 'the PCIe link is x16 at 16 GT/s*'

	put "$DEVICE" fw_ver=28.100.1 'ports/1/rate=800 Gb/sec (4X XDR)'
	mv "$TREE/sys/class/infiniband/"{mlx5_1,ibp17s0}
	judge -0
	rm "$TREE/sys/class/infiniband/ibp17s0" "$TREE/sys/bus/pci/devices/0000:11:00.0"
	judge -1
	finds baseline mlx5_1/1 fail 'the port is gone*'
	finds baseline 0000:11:00.0 fail 'the adapter that was mlx5_1 is gone*'
	judge -0 --save-baseline
	judge -0
}

@test "a bad host saves no baseline, and a bad baseline is a failure" {
	local file=$TREE/etc/tussah/baseline.json good
	add_rail 0
	judge -0 --save-baseline
	good=$(<"$file")
	judge -1 --save-baseline --expect 2
	finds baseline host fail '*is not saved: a check failed*'
	put "$PORT" 'state=1: DOWN'
	judge -1 --save-baseline
	finds baseline host fail '*is not saved: no port is active*'
	[ "$(<"$file")" = "$good" ]
	put "$PORT" 'state=4: ACTIVE'

	{ printf '\xef\xbb\xbf' && echo "${good//$'\n'/$'\r\n'}"; } >"$file"
	judge -0
	jq '.format = 2' <<<"$good" >"$file"
	judge -1
	finds baseline host fail '*its format is 2*'
	jq '.ports[0].rate_mbps = "fast"' <<<"$good" >"$file"
	judge -1
	finds baseline host fail '*wrong or missing `rate_mbps`*'
	printf '{\n"format": 1,\n]\n' >"$file"
	judge -1
	finds baseline host fail '/etc/tussah/baseline.json:3: not JSON*'
	judge -1 --baseline /tmp/none
	finds baseline host fail '/tmp/none: No such file*'
}

@test "a RoCE bond passes, and each member counts as a port" {
	add_bond
	judge -0 --expect 2x100G --save-baseline
	finds driver 0000:3b:00.1 ok '*in a bond, whose device is mlx5_bond_0*'
	finds pcie 0000:3b:00.1 ok 'x16*'
	finds bond mlx5_bond_0/1 ok 'bond0 has a link on every member (2)*'
	run -0 in_tree tussah status --json
	json_is '[.adapters[].driver_state, .devices[0].ports[0].bond.members[].name]' '["running","bonded","eth0","eth1"]'

	put "$TREE/sys/class/net/eth1" carrier=0 speed=-1 bonding_slave/mii_status=down
	judge -1
	finds bond mlx5_bond_0/1 warn 'bond0 has no link on eth1*'
	finds baseline eth1 fail 'the port is not active*'
	rm "$TREE/etc/tussah/baseline.json"
	judge -1
	finds ports host fail '*eth1 had a link and lost it*'
}

@test "a bond does not excuse another card that has no device" {
	add_bond 0000:5e:00.0
	judge -1
	finds driver 0000:5e:00.0 fail '*'
}

@test "an SMI device gets no traffic and is no port, and a plane that is down warns" {
	add_planes
	run -1 in_tree tussah check --json --expect 1x800G
	json_is '[.tested[].device, .ports]' '["mlx5_0",1]'
	finds expect host ok '*'
	finds smi a-smi ok '*4 of 4 planes are up*'
	finds driver mlx5_0 ok 'ConnectX-8*'
	put "$PORT" 'state=1: DOWN'
	judge -0
	finds smi a-smi warn 'only 3 of the 4 planes*'
}

# The attributes are those of hfi1_0 in prometheus/procfs, testdata/fixtures.ttar.
@test "Omni-Path is named, and is not sent to an InfiniBand subnet manager" {
	add_card 0000:18:00.0 8086:24f0 class=0x020800
	ln -s ../../../bus/pci/drivers/hfi1 "$CARD/driver"
	add_device opap24s0 hfi1verbs 1.27.0
	add_port 1 init
	judge -0
	finds link opap24s0/1 ok 'Omni-Path 4X, 100 Gb/s*'
	finds sm opap24s0/1 warn '*opafm*'
	[[ $output != *tussah-sm* ]]
}

@test "interrupts on another NUMA node warn, and a driver's own spread does not" {
	add_rail 0
	put "$CARD" numa_node=1
	put "$TREE/sys/devices/system/node" "node0/cpulist=$(seq -s, 0 2 254)" "node1/cpulist=$(seq -s, 1 2 255)"
	add_interrupts 249 251 253 255
	judge_with_interrupts
	finds numa mlx5_0 ok 'it is on NUMA node 1, with 4 of its 4 interrupts*'
	add_interrupts 0 2 4 5
	judge_with_interrupts
	finds numa mlx5_0 warn '*node 1, but 3 of its 4 interrupts are on another node -> run irqbalance*'

	# mlx5 gives vector N the CPU cpumask_local_spread(N, node): its own node's first, then the others.
	put "$TREE/sys/devices/system/node" node0/cpulist=0-1,4-7 node1/cpulist=2-3
	add_interrupts 2 3 0 1 4 5 6 7
	judge_with_interrupts
	finds numa mlx5_0 ok '*2 of its 8*'
	rm -r "$TREE"/irq/*
	judge_with_interrupts
	finds numa mlx5_0 skip '*unknown*'
}

# The names are those of mlx5_0 in prometheus/procfs, testdata/fixtures.ttar.
@test "only error counters that rise during the traffic count" {
	add_rail 0 active counters/{symbol_error=7,port_rcv_errors=0,port_xmit_wait=0} hw_counters/{packet_seq_err=3,lifespan=10}
	mkdir -p "$TREE"/opt/libexec/tussah
	cp "$TUSSAH_PREFIX/libexec/tussah/tussah-check" "$TREE/opt/libexec/tussah"
	# during STATUS COMMAND: a stand-in for the traffic runs COMMAND in the port's directory.
	during() {
		printf '#!/bin/sh\ncd /sys/class/infiniband/$1/ports/$2 && %s && echo check-traffic says: done\n' "$2" \
			>"$TREE/opt/libexec/tussah/check-traffic"
		chmod +x "$TREE/opt/libexec/tussah/check-traffic"
		run "$1" in_tree /opt/libexec/tussah/tussah-check --json
	}
	during -0 'echo 900 >counters/port_xmit_wait'
	finds counters mlx5_0/1 ok 'none of 3 error counters rose*'
	during -0 'echo 5 >hw_counters/packet_seq_err'
	finds counters mlx5_0/1 warn '*: packet_seq_err by 2 ->*congestion*'
	during -1 'echo 65535 >counters/symbol_error'
	finds counters mlx5_0/1 fail '*: symbol_error by 65528 ->*cable'
	during -0 true
	finds counters mlx5_0/1 warn 'cannot show new errors*symbol_error*perfquery -R*'
}

@test "a P_Key late in the table is found" {
	add_rail 0 active pkeys/{1..9}=0x0000 pkeys/10=0x0005 pkeys/11=0x8005
	add_ipoib ib0.8005 00 pkey=0x8005
	judge -0
	json_is '[.findings[] | select(.check == "pkey")]' '[]'
	put "$PORT" pkeys/11=0x0000
	judge -0
	finds pkey mlx5_0/1 ok '*limited member*'
}

@test "the manual's Slurm health check drains a bad node, and only that" {
	local rail
	sed -n '\,^#!/bin/sh,,/^exec /{s,/usr/bin/tussah,tussah,; s,/usr/bin/scontrol,printf "%s|",; p}' \
		"$TUSSAH_SOURCE/docs/check.md" >"$TREE/tmp/health"
	for rail in {0..7}; do add_rail "$rail"; done
	SLURMD_NODENAME=n1 run -0 in_tree sh /tmp/health
	[ -z "$output" ]
	put "$PORT" 'state=2: INIT'
	SLURMD_NODENAME=n1 run -0 in_tree sh /tmp/health
	[[ $output == 'update|NodeName=n1|State=DRAIN|Reason=tussah: expect '*'mlx5_7/1 is not active|' ]]
}

@test "options that contradict each other are refused" {
	run -2 tussah check --peer localhost --no-traffic
	run -2 tussah check --peer=-oProxyCommand=true
	run -2 tussah check --peer-device mlx5_0
	run -2 in_tree tussah check --save-baseline -d mlx5_0
}

# CPU time, which other tests do not disturb; on a tree of files the command waits for nothing.
# bats test_tags=all
@test "--no-traffic takes under 100 ms with 8 adapters and large GID tables" {
	local rail
	put "$TREE/sys/devices/system/node" node0/cpulist=0-63 node1/cpulist=64-127
	for rail in {0..7}; do
		add_rail "$rail" active link_layer=Ethernet
		add_interface "eth$rail"
		put "$CARD" numa_node=0
	done
	# Each adapter has 64 interrupts, and 256 GIDs that are all in use. There are 300 other functions.
	perl -MFile::Path=make_path -e 'chdir shift or die;
		sub put { make_path $_[0] =~ s,/[^/]*$,,r; open my $file, ">", $_[0] or die; print $file "$_[1]\n" }
		for $rail (0 .. 7) {
			$port = "sys/class/infiniband/mlx5_$rail/ports/1";
			for (0 .. 255) {
				put "$port/gids/$_", sprintf "0000:" x 5 . "ffff:0a%02x:00%02x", $rail, $_;
				put "$port/gid_attrs/types/$_", "RoCE v2";
				put "$port/gid_attrs/ndevs/$_", "eth$rail";
			}
			for (0 .. 63) {
				put "$port/../../device/msi_irqs/" . ++$irq, "msix";
				put "irq/$irq/effective_affinity_list", $_;
			}
		}
		for $n (1 .. 300) { put "sys/bus/pci/devices/0001:$n/$_", "0x0001" for qw(vendor device class) }' "$TREE"
	kernel_ships other_module_{1..6000}
	run -0 --separate-stderr with_interrupts bash -c 'TIMEFORMAT="%3U %3S"; time tussah check --json --no-traffic --expect 8x400G'
	json_is '[.findings[] | select(.check == "roce" or .check == "numa")] | length' 16
	# shellcheck disable=SC2154 # set by run
	echo "# user and system seconds: $stderr" >&3
	awk '{ exit !($1 + $2 < 0.1) }' <<<"$stderr"
}
