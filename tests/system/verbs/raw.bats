#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2030,SC2031,SC2034 # hosts.bash reads these variables, within one test
# `tussah run --link raw`, and RoCE v1. conformance.bats and ../rxe have more tests of them.
bats_require_minimum_version 1.5.0

setup() {
	load ../../lab/hosts
	load tshark
	two_hosts
	TEST_CAPABILITY=net_raw RUN=(--netdev eth0 --link raw) LIMIT=30
}

teardown() {
	remove_hosts
}

# ping_with_rdma [OPTION OF THE CLIENT'S tussah run]...
ping_with_rdma() {
	start_server rping -s -V -C 3 -S 30001 -a ::
	run_client "$@" rping -c -V -C 3 -S 30001 -a "$SERVER_ADDRESS"
	finish_server
	(($(counter dropped_icrc) + $(counter dropped_malformed) == 0))
}

frames() {
	python3 "$BATS_TEST_DIRNAME/ethernet_roce.py" "$@"
}

# A bridge on a third host watches the cable. Without offloads, the kernel cuts each GSO batch before that.
watch_the_cable() {
	local host
	add_host switch
	on switch ip link add bridge0 up type bridge
	on a ip link delete eth0
	for host in a b; do
		ip link add eth0 netns "${HOST_PID[$host]}" type veth peer "to-$host" netns "${HOST_PID[switch]}"
		on switch ip link set "to-$host" master bridge0 up
		bring_up "$host"
		on "$host" ethtool -K eth0 tx off tx-udp-segmentation off >/dev/null
	done
	wait_until has_link_local a
	wait_until has_link_local b
	on switch dumpcap -q -P -i to-a -w - >"$SHARED/cable.pcap" 2>"$SHARED/dumpcap" &
	DUMPCAP_JOB=$!
	wait_until grep -q '^File:' "$SHARED/dumpcap"
}

stop_watching() {
	wait_until has_disconnect
	on switch kill "$(pid_of switch dumpcap)"
	wait "$DUMPCAP_JOB" || :
}

@test "the raw link needs its option, CAP_NET_RAW and an Ethernet interface" {
	TEST_CAPABILITY='' run -125 soft a true
	[[ $output == *'--link raw: it needs CAP_NET_RAW'* ]]
	run -125 soft a --share nogroup true
	[[ $output == *'--link raw cannot go with --share'* ]]
	run -125 soft a --roce-version 3 true
	[[ $output == *'expected 1 or 2'* ]]
	on a ip tuntap add tun0 mode tun
	on a ip address add 203.0.113.1/24 dev tun0
	run -125 soft a --netdev tun0 true
	[[ $output == *'tun0 is not an Ethernet interface'* ]]
	RUN=(--netdev eth0)
	run -125 soft a --roce-version 1 true
	[[ $output == *'--roce-version 1 needs --link raw'* ]]
	run -0 soft a ibv_devinfo -v
	[[ $output == *'RoCE v2'* && $output != *'RoCE v1'* ]]
}

@test "each address is in the GID table as RoCE v1 and then as v2" {
	local port=/sys/class/infiniband/tussah0/ports/1 ipv4=0000:0000:0000:0000:0000:ffff:c633:6401
	run -0 soft a ibv_devinfo -v
	[[ $output == *'GID[  0]:'*fe80:*'RoCE v1'*'GID[  1]:'*fe80:*'RoCE v2'* ]]
	[[ $output == *'GID[  2]:'*"$ipv4, RoCE v1"*'GID[  3]:'*"${ADDRESS[a]}, RoCE v2"*'GID[  5]:'*fd00:7::1* ]]
	run -0 soft a cat "$port"/{gids,gid_attrs/types}/{2,3}
	[[ ${lines[*]} == "$ipv4 $ipv4 IB/RoCE v1 RoCE v2" ]]
}

@test "rdma_cm connects two hosts by RoCE v1, with an empty neighbour table" {
	ping_with_rdma --roce-version 1
	# A raw link that fell back to UDP would have sent more than the one empty datagram for ARP.
	(($(on b nstat -asz UdpOutDatagrams | awk '/^Udp/ { print $2 }') == 1))
}

# bats test_tags=all
@test "tshark decodes RoCE v1 for RC, UC, UD and the CM, and its ICRC is right" {
	local wanted
	watch_the_cable
	pair ibv_uc_pingpong -g 2 -c -n 5
	pair ibv_ud_pingpong -g 0 -c -n 5 -s 500
	pair ibv_rc_pingpong -g 4 -c -n 5
	ping_with_rdma --roce-version 1 --capture "$SHARED/own.pcap"
	stop_watching
	decode "$SHARED/cable.pcap" -Y 'eth.type == 0x8915' -T fields -e infiniband.grh.nxthdr \
		-e infiniband.bth.opcode -e infiniband.mad.attributeid -e _ws.malformed -e _ws.expert.message |
		sort -u | tee "$SHARED/seen"
	run ! grep -vE $'^27\t[0-9]+\t(0x[0-9a-f]+)?\t\t$' "$SHARED/seen"
	for wanted in 0 1 2 4 6 7 8 12 13 14 15 17 32 33 34 $'100\t' $'100\t0x001'{0,3,4,5}; do
		grep -q $'^27\t'"$wanted"$'\t' "$SHARED/seen"
	done
	[[ $(frames check "$SHARED/cable.pcap") =~ ^v1\ [0-9]{3}$ ]]
	[[ $(frames check "$SHARED/own.pcap") =~ ^v1\ [0-9]{3}$ ]]
}

# bats test_tags=all
@test "RoCEv2 on the raw link has the right ICRC, on IPv4 and IPv6" {
	watch_the_cable
	pair ibv_rc_pingpong -g 1 -c -n 20
	ping_with_rdma
	stop_watching
	[[ $(frames check "$SHARED/cable.pcap" | xargs) =~ ^v2-ipv4\ [0-9]{3}\ v2-ipv6\ [0-9]{3}$ ]]
	[[ -z $(decode "$SHARED/cable.pcap" -o udp.check_checksum:TRUE -Y 'udp.dstport == 4791 && udp.checksum.status == 0') ]]
}

# bats test_tags=all
@test "the raw link talks to the UDP link, with GSO batches and without" {
	local offload
	for offload in on off; do
		on a ethtool -K eth0 tx "$offload" tx-udp-segmentation "$offload" >/dev/null
		for SERVER_ADDRESS in "${ADDRESS[a]}" "${ADDRESS6[a]}"; do
			RUN=(--netdev eth0)
			ping_with_rdma --link raw
			SERVER=b CLIENT=a SERVER_ADDRESS=${SERVER_ADDRESS%1}2 RUN=(--netdev eth0 --link raw)
			ping_with_rdma --link auto
			SERVER=a CLIENT=b
		done
	done
}

# bats test_tags=all
@test "on one host, programs with and without the raw link connect" {
	CLIENT=a
	ping_with_rdma --link auto
	RUN=(--netdev eth0)
	ping_with_rdma --link raw
}

# bats test_tags=all
@test "the raw link passes the firewall by, but not for its host's other programs" {
	on a nft 'add table inet test; add chain inet test in { type filter hook input priority 0; }
		add rule inet test in udp dport 4791 drop'
	ping_with_rdma
	soft a rping -s -p 1 >/dev/null 2>&1 &
	wait_until is_listening a
	soft a --link auto rping -s -d -p 2 >"$SHARED/behind.log" 2>&1 &
	wait_until soft_status a 'any(.listening | index(2))' -e >/dev/null
	LIMIT=2 run -124 soft b rping -c -C 1 -p 2 -a "${ADDRESS[a]}"
	soft_status a 'map(select(.listening | index(2)))[0].counters.packets_received == 0' -e
}

# bats test_tags=all
@test "RoCEv2 crosses a router, and RoCE v1 does not" {
	add_host c
	ip link add eth0 netns "${HOST_PID[c]}" type veth peer eth1 netns "${HOST_PID[b]}"
	on b sh -c 'ip address add 203.0.113.2/24 dev eth1; ip link set eth1 up; sysctl -q net.ipv4.ip_forward=1'
	on c sh -c 'sysctl -q net.ipv6.conf.eth0.disable_ipv6=1; ip address add 203.0.113.3/24 dev eth0
		ip link set eth0 up; ip route add default via 203.0.113.2'
	on a ip route add 203.0.113.0/24 via "${ADDRESS[b]}"
	CLIENT=c
	ping_with_rdma --roce-version 1
	start_server ibv_rc_pingpong -g 2
	run ! soft c --explain ibv_rc_pingpong -g 2 "${ADDRESS[a]}"
	[[ $output == *'behind a router, which RoCE v1 cannot cross'* ]]
}

# bats test_tags=all
@test "the raw link follows a neighbour to its new MAC address" {
	local before
	start_server ibv_rc_pingpong -g 2 -e -n 100000000
	soft b ibv_rc_pingpong -g 2 -e -n 100000000 "${ADDRESS[a]}" &
	wait_until soft_status a '.[0] | .counters.packets_received > 100 and .qps[0].link == "raw"' -e >/dev/null
	on a sysctl -q net.ipv4.conf.eth0.arp_notify=1
	on a ip link set eth0 address 02:00:00:00:00:77
	before=$(soft_status a '.[0].counters.packets_received')
	wait_until soft_status a ".[0].counters.packets_received > $before + 1000" -e >/dev/null
}

# bats test_tags=all
@test "the raw link checks all of the ICRC, and leaves other hosts' and VLANs' frames alone" {
	local psn
	start_server stdbuf -oL ib_write_bw -F -x 3
	soft b --fault drop=100% ib_write_bw -F -x 3 -u 0 "${ADDRESS[a]}" >/dev/null 2>&1 &
	wait_until grep -q 'remote address' "$SHARED/server.log"
	wait_until soft_status a '.[0].qps[0].state | . == "RTR" or . == "RTS"' -e >/dev/null
	psn=$(sed -n 's/.*remote address.*PSN \(0x[0-9a-f]*\).*/\1/p' "$SHARED/server.log")
	on b python3 "$BATS_TEST_DIRNAME/ethernet_roce.py" send "$(on a cat /sys/class/net/eth0/address)" \
		"${ADDRESS[b]}" "${ADDRESS[a]}" "$(soft_status a '.[0].qps[0].qpn')" "$psn"
	wait_until soft_status a '.[0].counters.packets_received >= 2' -e >/dev/null
	on a tussah status
	soft_status a '.[0].counters | .packets_received == 2 and .dropped_icrc == 33 and
		.dropped_malformed == 1 and .dropped_wrong_source == 3 and .duplicates == 1' -e
}

# bats test_tags=all
@test "a connection request from the network cannot claim to come from this host" {
	CLIENT=a ping_with_rdma --roce-version 1 --capture "$SHARED/own.pcap"
	# This server takes only its first request.
	start_server rping -s -V -C 3 -a ::
	on b python3 "$BATS_TEST_DIRNAME/ethernet_roce.py" repeat "$(on a cat /sys/class/net/eth0/address)" "$SHARED/own.pcap"
	run_client rping -c -V -C 3 -a "$SERVER_ADDRESS"
	finish_server
}
