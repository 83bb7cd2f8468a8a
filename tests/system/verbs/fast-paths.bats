#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2034 # hosts.bash reads these variables, within one test
# Checks that the fast paths are used, and that the fallbacks work where those are forbidden. Nothing is timed.

setup_file() {
	load ../../lab/setup
	build_variant release conformance -DTUSSAH_CONFORMANCE=ON
}

setup() {
	load ../../lab/hosts
	programs=$TUSSAH_WORK/release/conformance
	PROGRAM_ENV=(CMOCKA_MESSAGE_OUTPUT=TAP)
}

teardown() {
	remove_hosts
}

# udp_statistic HOST NAME
udp_statistic() {
	on "$1" nstat -asz "$2" | awk -v name="$2" '$1 == name { print $2 }'
}

# The broker owns the sockets, and inherits this restriction from the first program, which starts it.
with_default_buffers() {
	TEST_WRAPPER=("$programs/forbid" buffers)
}

@test "a small send within a host needs no system call" {
	local test=(ib_send_bw -F -N -s 8 -n 300000)
	one_host
	start_server "${test[@]}"
	TRAFFIC=2400000 run_client strace -f --seccomp-bpf -c -U calls,name -o "$SHARED/calls" \
		-e 'trace=!sched_yield,getrusage,ppoll' "${test[@]}" "$SERVER_ADDRESS" || perftest_lost_the_clock "$SHARED/client.log"
	cat "$SHARED/calls"
	# The system calls that strace leaves out are for waiting. On a busy host the peer sleeps now and
	# then, and must be woken.
	(($(awk '$2 == "total" { print $1 }' "$SHARED/calls") < 30000))
}

@test "messages cross under a seccomp filter that forbids sharing" {
	one_host
	TEST_WRAPPER=("$programs/forbid" sharing)
	TRAFFIC=100M run_client "$programs/large"
	run_client "$programs/small"
}

@test "they also do between PID namespaces" {
	local test=(rstream -T v -S 1048576 -C 20 -I 1)
	one_host
	TEST_WRAPPER=(unshare --user --map-current-user --pid --fork --mount-proc)
	start_server "${test[@]}"
	TRAFFIC=20M run_client "${test[@]}" -s "$SERVER_ADDRESS"
	finish_server
}

@test "idle QPs take little memory and no CPU" {
	one_host
	run_client "$programs/footprint"
}

@test "between hosts many packets leave and arrive at once" {
	two_hosts 9000
	TRAFFIC=100M pair ib_write_bw -F -s 1048576 -n 100
	(($(udp_statistic b UdpOutDatagrams) < $(counter packets_sent) / 4))
	(($(udp_statistic a UdpInDatagrams) < $(counter packets_sent) / 4))
}

@test "so does a stream of small sends" {
	two_hosts
	TRAFFIC=800K pair ib_send_bw -F -N -s 8 -n 110000
	(($(udp_statistic b UdpOutDatagrams) < $(counter packets_sent) / 4))
}

@test "a default-sized socket buffer is not overrun, by one QP or by 64" {
	local mtu
	for mtu in 1500 9000; do
		two_hosts $mtu
		with_default_buffers
		# Packets take the most socket buffer space when they arrive one by one.
		on b ethtool -K eth0 tx-udp-segmentation off gso off >/dev/null
		TRAFFIC=50M pair ib_write_bw -F -s 1048576 -n 50
		TRAFFIC=50M pair ib_write_bw -F -s 200000 -n 5 -q 64
		(($(udp_statistic a UdpRcvbufErrors) == 0))
		remove_hosts
	done
}

@test "eight senders share one default-sized buffer, and resend little" {
	two_hosts 9000
	CLIENT=a RUN+=(--link udp)
	with_default_buffers
	TRAFFIC=400M run_client "$programs/incast" 8 400
	(($(counter retransmissions) < $(counter packets_sent) / 4))
}
