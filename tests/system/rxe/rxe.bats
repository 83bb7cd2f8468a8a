#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2034 # hosts.bash and guests.bash read these variables, within one test
# tussah0 against the kernel's Soft-RoCE, in a guest at the other end of a tap.
bats_require_minimum_version 1.5.0

setup() {
	load ../../lab/hosts
	load ../../lab/guests
}

teardown() {
	local status=0
	shut_down guest || status=1
	remove_hosts
	return "$status"
}

# boot_with_rxe KERNEL
boot_with_rxe() {
	kernel "$1" >/dev/null
	one_host
	RUN=(--netdev tap0) SERVER_ADDRESS=${ADDRESS[b]}
	on a ip tuntap add tap0 mode tap
	on a ip address add "${ADDRESS[a]}/24" dev tap0
	on a ip link set tap0 up
	cc -Wall -Wextra -Werror -D_GNU_SOURCE -o "$SHARED/both-devices" \
		"$BATS_TEST_DIRNAME/both-devices.c" -lrdmacm -libverbs
	ENTER=(on a) GUEST_ENV=("SHARED=$SHARED") JOB_TIMEOUT=300
	VM=vm KERNEL=$1 boot guest --timeout 900 --tap tap0 --share "$SHARED"
	guest add_rxe "${ADDRESS[b]}"
}

to_the_guest() {
	local status=0
	guest serve "$@" || return
	run_client "$@" "${ADDRESS[b]}" || status=$?
	guest finish && return "$status"
}

from_the_guest() {
	local status=0
	start_server "--require-traffic=$TRAFFIC" "$@" || return
	guest "$@" "${ADDRESS[a]}" || status=$?
	finish_server && return "$status"
}

both_ways() {
	retry_if perftest_lost_the_clock to_the_guest "$@"
	(($(counter dropped_icrc) == 0))
	run ! grep 'invalid data' "$SHARED"/*.log
	retry_if perftest_lost_the_clock from_the_guest "$@"
	run ! grep 'invalid data' "$SHARED"/*.log "$LAB"/guest/{output,errors}.*
}

talk_to_rxe() {
	local operation
	TRAFFIC=200K both_ways ibv_rc_pingpong -g 1 -c -e -n 50
	for operation in send write read; do
		TRAFFIC=1M both_ways "ib_${operation}_bw" -F -n 8 -s 200000 -u 18
	done
	ping_both_ways
}

ping_both_ways() {
	guest serve rping -s -V -C 10 -S 5001
	TRAFFIC=50000 run_client rping -c -V -C 10 -S 5000 -a "${ADDRESS[b]}"
	guest finish
	start_server rping -s -V -C 10 -S 5001
	guest rping -c -V -C 10 -S 5000 -a "${ADDRESS[a]}"
	finish_server
}

share_a_host_with_rxe() {
	guest "tussah run -- sh -c 'ibv_devices && ls /sys/class/infiniband' 2>&1" >"$SHARED/listed"
	[[ $(<"$SHARED/listed") == *tussah0*rxe0*rxe0*tussah0 ]]
	guest ip address add 198.51.100.77/32 dev lo
	guest tussah run -- ./both-devices "${ADDRESS[b]}" 198.51.100.77 '2>&1' >"$SHARED/crossed" ||
		{ cat "$SHARED/crossed"; return 1; }
	[[ $(<"$SHARED/crossed") == "rxe0 ${ADDRESS[b]} librxe"*" librxe"*"
tussah0 198.51.100.77 libtussah-verbs.so libtussah-verbs.so" ]]
	guest tussah run --netdev eth0 -- ibv_devinfo -d tussah0 >"$SHARED/taken" 2>&1 || :
	grep 'is already taken' "$SHARED/taken"
}

@test "rxe on Linux 6.1: traffic and rdma_cm both ways, and both devices in one process" {
	boot_with_rxe 6.1
	talk_to_rxe
	share_a_host_with_rxe
}

# bats test_tags=all
@test "rxe on Linux 6.12: the same, and atomics, UC, UD and IPv6" {
	boot_with_rxe 6.12
	talk_to_rxe
	TRAFFIC=80 both_ways ib_atomic_bw -F -n 10
	TRAFFIC=80K both_ways ibv_uc_pingpong -g 1 -c -e -n 20
	TRAFFIC=20K both_ways ibv_ud_pingpong -g 1 -c -e -n 20 -s 1024
	TRAFFIC=80K both_ways ibv_rc_pingpong -g 0 -c -e -n 20
	share_a_host_with_rxe
}

raw_to_the_guest() {
	local status=0
	guest serve "$@" -x 1 || return
	TRAFFIC=1M run_client "$@" -x 3 "${ADDRESS[b]}" || status=$?
	guest finish && return "$status"
}

# The guest's kernel has VLANs, which the test host's may lack.
use_a_vlan() {
	guest ping_on_a_vlan
	python3 "$BATS_TEST_DIRNAME/../verbs/ethernet_roce.py" check "$SHARED/vlan.pcap" >"$SHARED/kinds"
	cat "$SHARED/kinds"
	[[ $(xargs <"$SHARED/kinds") =~ ^vlan100-v1\ [0-9]+\ vlan100-v2-ipv4\ [0-9]+$ ]]
}

# bats test_tags=all
@test "the raw link talks to rxe, and works on a VLAN" {
	local program operation
	boot_with_rxe 6.12
	TEST_CAPABILITY=net_raw
	# rxe has no RoCE v1, so it has the IPv4 address at another index.
	RUN+=(--link raw)
	for program in ibv_{rc,uc}_pingpong 'ibv_ud_pingpong -s 1024'; do
		guest serve "$program" -g 1 -c -e -n 20
		# shellcheck disable=SC2086 # it may have options
		TRAFFIC=20K run_client $program -g 3 -c -e -n 20 "${ADDRESS[b]}"
		guest finish
		run ! grep 'invalid data' "$SHARED"/*.log
	done
	for operation in send write read; do
		retry_if perftest_lost_the_clock raw_to_the_guest "ib_${operation}_bw" -F -n 8 -s 200000 -u 18
	done
	ping_both_ways
	use_a_vlan
}

# bats test_tags=all
@test "the raw link works where a packet socket has no GSO, as on Linux 6.1" {
	boot_with_rxe 6.1
	use_a_vlan
}
