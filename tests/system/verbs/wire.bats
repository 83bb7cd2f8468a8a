#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The packets on the wire are valid RoCEv2, according to tshark and scapy.
bats_require_minimum_version 1.5.0

setup() {
	load ../../lab/hosts
	load tshark
}

teardown() {
	remove_hosts
}

check_capture() {
	# The kernel may give a sender one of traceroute's UDP ports, which tshark remarks on.
	decode "$1" -Y udp -T fields -e infiniband.bth.opcode -e infiniband.mad.attributeid \
		-e _ws.malformed -e _ws.expert.message |
		sed -E 's/Possible traceroute: hop #[0-9]+, attempt #[0-9]+//' | sort -u >"$SHARED/seen"
	cat "$SHARED/seen"
	# Every packet has an opcode, and tshark reports no problem with any.
	run ! grep -vE $'^[0-9]+\t(0x[0-9a-f]+)?\t\t$' "$SHARED/seen"
	for wanted in 4 6 7 8 12 13 14 15 17 $'100\t0x001'{0,3,4,5}; do
		grep -q "^$wanted"$'\t' "$SHARED/seen"
	done
	python3 "$BATS_TEST_DIRNAME/check_capture.py" "$1" "$2"
}

ping_with_rdma() {
	start_server rping -s -V -C 3 -S 30001
	run_client "$@" rping -c -V -C 3 -S 30001 -a "$SERVER_ADDRESS"
	finish_server
}

# on_the_cable INTERFACE_MTU PATH_MTU
on_the_cable() {
	two_hosts "$1"
	[[ $(soft a ibv_devinfo) =~ active_mtu:[[:space:]]*$2\  ]]
	# Without offloads the capture shows packets as a real cable would carry them.
	on a ethtool -K eth0 tx off gso off tx-udp-segmentation off >/dev/null
	on b ethtool -K eth0 tx off gso off tx-udp-segmentation off >/dev/null
	on a dumpcap -q -P -i eth0 -f 'udp port 4791' -w - >"$SHARED/cable.pcap" 2>"$SHARED/dumpcap" &
	wait_until grep -q '^File:' "$SHARED/dumpcap"
	ping_with_rdma
	wait_until has_disconnect
	on a kill "$(pid_of a dumpcap)"
	wait $! || :
	check_capture "$SHARED/cable.pcap" "$2"
}

@test "an MTU of 1500 gives full packets of 1024 that tshark and scapy accept" {
	on_the_cable 1500 1024
}

@test "an MTU of 9000 gives full packets of 4096" {
	on_the_cable 9000 4096
}

@test "--capture shows traffic within a host as RoCEv2, without root" {
	one_host
	ping_with_rdma --capture "$SHARED/own.pcap"
	check_capture "$SHARED/own.pcap" 4096
}

# Leaves a QP on host a that waits for a packet with the PSN in $psn.
start_silent_pair() {
	two_hosts
	start_server stdbuf -oL ib_write_bw -F
	# The real client connects, but nothing that it sends arrives. It is stopped so that it cannot give up.
	soft b --fault drop=100% ib_write_bw -F -u 0 "${ADDRESS[a]}" >/dev/null 2>&1 &
	wait_until grep -q 'remote address' "$SHARED/server.log"
	wait_until soft_status a '.[0].qps[0].state | . == "RTR" or . == "RTS"' -e >/dev/null
	on b kill -STOP "$(pid_of b ib_write_bw)"
	psn=$(sed -n 's/.*remote address.*PSN \(0x[0-9a-f]*\).*/\1/p' "$SHARED/server.log")
}

# as_rxe STEP...: see foreign_sender.py.
as_rxe() {
	local region
	read -ra region < <(sed -n 's/.*local address.*RKey \(0x[0-9a-f]*\) VAddr \(0x[0-9a-f]*\).*/\1 \2/p' "$SHARED/server.log")
	on b python3 "$BATS_TEST_DIRNAME/foreign_sender.py" "${ADDRESS[b]}" "${ADDRESS[a]}" \
		"$(soft_status a '.[0].qps[0].qpn')" "$psn" "${region[@]}" "$@"
}

@test "another device's packet is asked for again if its identification may be damage" {
	start_silent_pair
	# Messages 0 and 1 each arrive damaged and then whole. The last packet is a true duplicate.
	as_rxe 20000:0:0x0f 20001:0:0 20002:0:0 20003:1:0x55 20004:1:0 20005:1:0
	wait_until soft_status a '.[0].counters.packets_received == 6' -e >/dev/null
	on a tussah status
	soft_status a '.[0] | .counters.duplicates == 1 and .qps[0].state != "ERR"' -e
}

# 101 is UDP_NO_CHECK6_TX. The bytes have no ICRC, which the device counts.
@test "an IPv6 datagram with no UDP checksum reaches the device" {
	start_silent_pair
	on b python3 -c 'import socket, sys
sender = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
sender.setsockopt(socket.IPPROTO_UDP, 101, 1)
sender.sendto(bytes(4) + int(sys.argv[2]).to_bytes(4, "big"), (sys.argv[1], 4791))' \
		"${ADDRESS6[a]}" "$(soft_status a '.[0].qps[0].qpn')"
	wait_until soft_status a '.[0].counters.dropped_icrc == 1' -e >/dev/null
}

@test "each kind of bad packet is dropped or NAKed, and counted" {
	start_silent_pair
	on b python3 "$BATS_TEST_DIRNAME/bad_packets.py" "${ADDRESS[b]}" "${ADDRESS[a]}" \
		"$(soft_status a '.[0].qps[0].qpn')" "$psn"
	wait_until soft_status a '.[0].qps[0].state == "ERR"' -e >/dev/null
	on a tussah status
	soft_status a '.[0].counters | .dropped_malformed == 2 and .naks_sent >= 1 and
		([.dropped_icrc, .dropped_unknown_qp, .dropped_pkey, .dropped_wrong_source,
			.dropped_qp_type, .dropped_out_of_sequence, .refused_key_unknown] | all(. == 1))' -e
}
