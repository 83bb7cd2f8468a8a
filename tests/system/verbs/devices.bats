#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2034,SC2016 # hosts.bash reads these variables, and the inner shells expand these
# Several devices, InfiniBand ports, ports that follow their interfaces, and what sysfs shows of them.
bats_require_minimum_version 1.5.0

setup_file() {
	load ../../lab/setup
	build_variant release 'conformance_devices conformance_interface' -DTUSSAH_CONFORMANCE=ON
}

setup() {
	load ../../lab/hosts
}

teardown() {
	remove_hosts
}

# port_counter HOST DEVICE NAME
port_counter() {
	soft "$1" cat "/sys/class/infiniband/$2/ports/1/counters/$3"
}

sent_on() {
	on "$1" cat "/sys/class/net/$2/statistics/tx_bytes"
}

@test "a wrong choice of devices is named, and nothing runs" {
	local mistake
	one_host
	for mistake in '--devices 0:from 1 to 8' '--devices 9:from 1 to 8' '--devices 2x:from 1 to 8' \
		'--netdev lo --netdev nope0:nope0' '--netdev lo --netdev lo:twice' \
		'--netdev lo --devices 2:repeat --netdev' '--infiniband --netdev lo:only RoCE'; do
		# shellcheck disable=SC2086 # options and their values
		run -125 soft a ${mistake%:*} touch ran
		[[ $output == *"${mistake#*:}"* && ! -e $SHARED/ran ]]
	done
}

@test "an inner run keeps the outer one's devices, unless its options conflict" {
	local list='echo $(ibv_devinfo | grep -Eo "tussah.|Ethernet|InfiniBand$")'
	one_host
	[ "$(soft a --devices 2 tussah run sh -c "$list")" = 'tussah0 Ethernet tussah1 Ethernet' ]
	[ "$(soft a --devices 2 --infiniband tussah run --netdev lo sh -c "$list")" = 'tussah0 Ethernet' ]
	[ "$(soft a --netdev lo tussah run --infiniband sh -c 'cat /sys/class/infiniband/*/ports/1/lid')" = 0x1 ]
}

@test "two local devices are as separate as two adapters, on RoCE and on InfiniBand" {
	one_host
	soft a --devices 2 --explain --require-traffic "$TUSSAH_WORK/release/conformance/devices"
	soft a --devices 2 --infiniband --explain --require-traffic "$TUSSAH_WORK/release/conformance/devices"
}

@test "a port follows its interface's state, MTU and addresses" {
	local rail
	one_host
	on a sysctl -q net.ipv6.conf.default.disable_ipv6=1
	for rail in 0 1; do
		on a ip link add "rail$rail" up type veth peer "far$rail"
		on a ip link set "far$rail" up
	done
	on a ip address add 198.51.100.1/24 dev rail0
	on a ip address add 203.0.113.1/24 dev rail1
	wait_until eval 'on a ip link show rail1 | grep -w state.UP'
	on a timeout 120 tussah run --netdev rail0,rail1 --link udp --explain --require-traffic \
		"$TUSSAH_WORK/release/conformance/interface"
}

@test "each interface's device sends through that interface, and rdma_cm picks it by the route" {
	two_hosts
	add_rail
	TRAFFIC=4M pair ibv_rc_pingpong -d tussah1 -g 1 -c -s 65536 -n 64
	start_server rping -s -V -C 50 -S 60000
	TRAFFIC=2M run_client rping -c -V -C 50 -S 60000 -a 203.0.113.1
	finish_server
	(($(sent_on b eth1) > 7000000 && $(sent_on b eth0) < 100000))
	run -125 soft a --peer "${ADDRESS[b]}" true
}

@test "with --infiniband the pingpongs and rping need no flags, and ibstat shows the LID" {
	local kind
	one_host
	RUN=(--infiniband)
	for kind in rc uc ud srq xsrq; do
		TRAFFIC=20K pair "ibv_${kind}_pingpong"
	done
	TRAFFIC=100K pair ibv_ud_pingpong -g 0 -c -n 100
	start_server rping -s -V -C 5
	run_client rping -c -V -C 5 -a 127.0.0.1
	finish_server
	[[ $(soft a --devices 2 ibstat tussah1) == *'State: Active'*'Base lid: 2'*'Link layer: InfiniBand'* ]]
}

@test "scripts find each device in infiniband_verbs, and libibverbs does not look for its driver" {
	one_host
	RUN=(--devices 2)
	run -0 soft a bash -ec 'cd /sys/class/infiniband_verbs; cat abi_version
		for uverbs in /sys/class/infiniband_verbs/uverbs*; do
			test -c "/dev/infiniband/${uverbs##*/}"; cat "$uverbs/ibdev"
		done
		cat /sys/class/infiniband/tussah1/device/infiniband_verbs/*/ibdev'
	[ "$output" = $'6\ntussah0\ntussah1\ntussah1' ]
	run -1 soft a test -e /sys/class/infiniband/tussah2 -o -e /dev/infiniband/uverbs_tussah2
	run -0 soft a env IBV_SHOW_WARNINGS=1 ibv_devices
	[[ ${#lines[@]} == 4 && $output != *arning* ]]
}

@test "a launch script finds its device and GID index with ibdev2netdev and show_gids" {
	two_hosts
	add_rail
	[ "$(soft a ibdev2netdev)" = $'tussah0 port 1 ==> eth0 (Up)\ntussah1 port 1 ==> eth1 (Up)' ]
	[ "$(soft a show_gids | awk '$5 == "203.0.113.1" && $6 == "v2" { print $1, $3, $7 }')" = 'tussah1 1 eth1' ]
}

@test "a port's counters have the traffic of all programs, running or ended" {
	local first
	one_host
	RUN=(--devices 2)
	[ "$(port_counter a tussah1 port_xmit_data)" = 0 ]
	# Each end sends 100 messages of 1,000 bytes, and the counters are in words of four bytes.
	pair ibv_ud_pingpong -d tussah1 -g 0 -s 1000 -n 100
	run -0 soft a bash -c 'cd /sys/class/infiniband/tussah1/ports/1/counters && grep -r . | sort'
	[ "$output" = $'port_rcv_data:50000\nport_rcv_packets:200\nport_xmit_data:50000\nport_xmit_packets:200' ]
	pair ibv_rc_pingpong -d tussah1 -g 0 -s 100 -n 100
	pair ibv_rc_pingpong -d tussah1 -g 0 -s 100000 -n 10
	[ "$(port_counter a tussah1 port_xmit_data) $(port_counter a tussah1 port_rcv_data)" = '555000 555000' ]
	[ "$(port_counter a tussah1 port_xmit_packets)" = "$(port_counter a tussah1 port_rcv_packets)" ]
	[ "$(port_counter a tussah0 port_xmit_packets)" = 0 ]
	[ "$(TEST_USER=daemon port_counter a tussah1 port_xmit_packets)" = 0 ]

	start_server rping -s
	soft a rping -c -a 127.0.0.1 >/dev/null 2>&1 &
	has_grown() { (($(port_counter a tussah0 port_rcv_data) > $1)); }
	wait_until has_grown 0
	first=$(port_counter a tussah0 port_rcv_data)
	wait_until has_grown "$first"
	soft_status a 'any(.qps[0].device == "tussah0")' -e
}

@test "a counter that cannot be kept is an error, and never 0" {
	one_host
	on a mount -o remount,ro /dev/shm
	run -1 port_counter a tussah0 port_xmit_data
	[[ $output == *'cannot keep the counters of tussah0'*'Read-only'* ]]
}

@test "everyday tools read sysfs, and the library takes only the listed functions of the C library" {
	local device=/sys/class/infiniband/tussah0 listed taken
	one_host
	run -0 soft a bash -ec 'ls -ld $0 $0/device/net/lo >/dev/null; [[ -r $0 ]]; env test -r $0; stat -c %F $0
		test -L $0/device/net/lo; readlink $0/device/net/lo; awk 1 $0/node_type' "$device"
	[ "$output" = $'directory\n/sys/class/net/lo\n1: CA' ]
	listed=$(sed -nE 's/^([^#:]+):.*/\1/p' "$BATS_TEST_DIRNAME/interposed" | xargs -n 1 | sort)
	taken=$(nm -D --defined-only "$TUSSAH_PREFIX"/lib*/tussah/libtussah-verbs.so |
		awk '$2 == "T" && $3 !~ /^_?ibv_/ { sub(/@.*/, "", $3); print $3 }' | sort -u)
	diff <(echo "$listed") <(echo "$taken")
}
