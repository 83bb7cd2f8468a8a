#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2030,SC2031 # hosts.bash reads these variables, within one test
# Verified transfers through injected faults and through a lossy network.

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
