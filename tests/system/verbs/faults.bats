#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2030,SC2031,SC2034 # hosts.bash reads these variables, within one test
# Verified transfers through injected faults and through a lossy network.

bats_require_minimum_version 1.5.0

setup() {
	load ../../lab/hosts
}

teardown() {
	remove_hosts
}

FAULTS=(--fault 'drop=1%,reorder=1%,corrupt=0.1%,seed=7')

# rstream checks each byte of what it receives: MEBIBYTES each way, by RDMA writes.
stream() {
	local test=(rstream -T v -S 1048576 -C "$1" -I 1)
	LIMIT=600 start_server "${test[@]}"
	LIMIT=600 TRAFFIC=$1M run_client "${test[@]}" -s "$SERVER_ADDRESS"
	finish_server
	grep -q '^custom' "$SHARED/client.log"
	(($(counter retransmissions) > 0))
}

# rping checks what comes back: each round is a read and a write.
read_and_write() {
	LIMIT=600 start_server rping -s -V -S 65535 -C "$1"
	LIMIT=600 TRAFFIC=$(($1 * 65535)) run_client rping -c -V -S 65535 -C "$1" -a "$SERVER_ADDRESS"
	finish_server
}

lose_one_in_twenty() {
	local host
	for host in a b; do
		# Offloads would make one batch of packets look like one packet.
		on "$host" ethtool -K eth0 tx-udp-segmentation off gso off >/dev/null
		on "$host" nft 'add table inet t; add chain inet t in { type filter hook input priority 0; };
			add rule inet t in udp dport 4791 numgen random mod 100 < 5 drop'
	done
}

@test "1 GiB is verified through --fault, within a host" {
	one_host
	RUN+=("${FAULTS[@]}")
	stream 512
	(($(counter faults_injected) > 1000 && $(counter dropped_icrc) > 0))
	read_and_write 100
}

@test "a transfer is verified through 5% loss from nftables" {
	two_hosts 9000
	lose_one_in_twenty
	stream 16
	read_and_write 100
}

# XORing byte 93 with 0x0f changes the ICRC exactly as another IPv4 identification would.
@test "damage that the ICRC alone would pass is dropped, even with no UDP checksum" {
	local byte="@th,$(((8 + 93) * 8)),8"
	two_hosts
	on b ethtool -K eth0 tx off >/dev/null
	on a ethtool -K eth0 rx off gro off >/dev/null
	on a nft "add table netdev t; add chain netdev t in { type filter hook ingress device eth0 priority 0; };
		add rule netdev t in udp dport 4791 udp length > 1000 numgen inc mod 20 == 7 $byte set $byte xor 0x0f udp checksum set 0"
	start_server --stats rping -s -V -S 5000 -C 50
	run_client rping -c -V -S 5000 -C 50 -a "$SERVER_ADDRESS"
	finish_server
	(($(counter dropped_icrc "$SHARED/server.log") >= 10))
}

@test "a local pair works when only one end has --link udp" {
	local server client
	two_hosts
	CLIENT=a
	for server in '--netdev eth0' '--netdev eth0 --link udp' ''; do
		client='--netdev eth0 --link udp'
		[[ $server != *udp ]] || client='--netdev eth0'
		RUN=()
		# Without --netdev a server is out of rdma_cm's reach over UDP, and GID 2 is eth0's.
		# shellcheck disable=SC2086 # options and their values
		if [[ -n $server ]]; then
			start_server $server rping -s -V -S 5000 -C 5
			run_client $client rping -c -V -S 5000 -C 5 -a "$SERVER_ADDRESS"
		else
			start_server ibv_ud_pingpong -g 2 -c -n 20 -s 500
			LIMIT=10 run_client $client ibv_ud_pingpong -g 1 -c -n 20 -s 500 "$SERVER_ADDRESS"
		fi
		finish_server
		grep -q 'runs without --link udp' "$SHARED"/{client,server}.log
	done
}

@test "--fault fails the request or the connect that it names, in a program that we did not write" {
	one_host
	start_server rping -s -P
	run soft a --explain --fault connect=reject rping -c -C 1 -a "$SERVER_ADDRESS"
	[[ $status != 0 && $output == *'RDMA_CM_EVENT_REJECTED, error 28'* ]]
	run soft a --fault port=down rping -c -C 1 -a "$SERVER_ADDRESS"
	[[ $status != 0 && $output == *RDMA_CM_EVENT_ADDR_ERROR* ]]
	# Each round of rping's client is two sends.
	run soft a --explain --fault fail=retry_exc_err@5 rping -c -v -C 9 -a "$SERVER_ADDRESS"
	[[ $output == *'IBV_WC_RETRY_EXC_ERR: this fault was injected'* && $output == *'status 12'* ]]
	[ "$(grep -c '^ping data' <<<"$output")" -eq 2 ]
}

@test "--fault may be repeated, and one that could not do what it says is refused" {
	one_host
	run -0 soft a --fault port=down --fault seed=2 ibv_devinfo
	[[ $output == *PORT_DOWN* ]]
	run -125 soft a --fault on=tussah1,port=down true
	[[ $output == *'does not have'* ]]
	run -125 soft a --devices 2 --fault port=down,on=tussah1 true
	[[ $output == *'none follows'* ]]
	run -125 soft a --fault device=fatal true
	[[ $output == *'add a count or a time'* ]]
}

# bats test_tags=all
@test "--explain does not blame the peer for a timeout that was injected" {
	one_host
	start_server rping -s -P
	run soft a --explain --fault port=down@3 rping -c -a "$SERVER_ADDRESS"
	[[ $output == *'IBV_WC_RETRY_EXC_ERR: an injected fault has taken the port down'* ]]
}

# bats test_tags=all
@test "--explain says once that packets cannot be sent, and then that the port is down" {
	two_hosts
	start_server ib_write_bw -F -x 1 -D 60
	soft b --explain ib_write_bw -F -x 1 -D 60 "$SERVER_ADDRESS" >"$SHARED/client.log" 2>&1 &
	wait_until soft_status b 'any(.counters.bytes_completed > 0)' -e
	on b ip link set eth0 down
	wait_until grep -q 'RETRY_EXC_ERR: the port is down, because eth0' "$SHARED/client.log"
	[ "$(grep -c 'could not be sent: Network is unreachable' "$SHARED/client.log")" -eq 1 ]
}

@test "tussah fault reaches a program through its launcher, and only for its own user" {
	local pid
	one_host
	start_server --stats rping -s -P
	pid=$(pid_of a tussah-run)
	TEST_USER=daemon run as_user a tussah fault "$pid" port=down
	[[ $status == 1 && $output == *'not permitted'* ]]
	run as_user a tussah fault "$pid" on=tussah3 port=down
	[[ $status == 1 && $output == *'does not have'* ]]
	run as_user a tussah fault "$pid" port=sideways
	[[ $status == 2 && $output == *'port=down, port=up'* ]]
	run on a tussah fault 1 none
	[[ $status == 1 && $output == *'has the software device open'* ]]
	on a tussah fault "$pid" none
	run_client rping -c -C 1 -a "$SERVER_ADDRESS"
	as_user a tussah fault "$pid" port=down
	LIMIT=1 run soft a rping -c -C 1 -a "$SERVER_ADDRESS"
	[ "$status" -eq 124 ]
	as_user a tussah fault "$pid" none
	run_client rping -c -C 1 -a "$SERVER_ADDRESS"
}

# bats test_tags=all
@test "1 GiB is verified through --fault, between hosts" {
	two_hosts 9000
	RUN+=("${FAULTS[@]}")
	stream 1024
	(($(counter dropped_icrc) > 0))
}

# bats test_tags=all
@test "1 GiB is verified through 5% loss from nftables" {
	two_hosts 9000
	lose_one_in_twenty
	stream 1024
	read_and_write 2000
}
