#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs the programs of tests/conformance, with the library itself built under a sanitizer.

# stage VARIANT SANITIZERS: builds just the device, and lays it out as if installed.
stage() {
	local built=$TUSSAH_WORK/$1 to=$TUSSAH_WORK/$1-prefix
	build_variant "$1" device-and-conformance -DTUSSAH_CONFORMANCE=ON "-DTUSSAH_SANITIZE=$2" \
		-DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g'
	install -D -t "$to/lib/tussah" "$built"/userspace/softdev/*.so
	install -D -t "$to/libexec/tussah" "$built"/userspace/softdev/{broker/tussah-broker,run/tussah-run}
}

setup_file() {
	load ../../lab/setup
	stage asan address,undefined
	stage tsan thread
	build_variant release conformance -DTUSSAH_CONFORMANCE=ON
}

setup() {
	load ../../lab/hosts
	PROGRAM_ENV=(CMOCKA_MESSAGE_OUTPUT=TAP)
	two_hosts
	RUN=()
}

teardown() {
	remove_hosts
}

use_udp() {
	RUN=(--netdev eth0 --link udp)
	PROGRAM_ENV+=("ADDRESS=${ADDRESS[a]}")
}

# use_raw ROCE_VERSION
use_raw() {
	# shellcheck disable=SC2034 # as_user reads it
	TEST_CAPABILITY=net_raw
	RUN=(--netdev eth0 --link raw --roce-version "$1")
	PROGRAM_ENV+=("ADDRESS=${ADDRESS[a]}" "GID_INDEX=$(($1 + 1))")
}

# conform VARIANT PROGRAM...
conform() {
	local program launcher=$TUSSAH_WORK/$1-prefix/libexec/tussah/tussah-run
	[[ $1 != release ]] || launcher=$TUSSAH_PREFIX/libexec/tussah/tussah-run
	for program in "${@:2}"; do
		# TSan cannot live with the widest address randomisation of newer kernels.
		# shellcheck disable=SC2086 # it may be no word
		LIMIT=300 as_user a setarch -R "$launcher" ${EXPLAIN---explain} --require-traffic "${RUN[@]}" -- \
			"$TUSSAH_WORK/$1/conformance/$program"
	done
}

@test "operations, queues and refusals conform in shared memory, under ASan" {
	conform asan operations queues refusals completions failures small lifetime
}

# Only then does a receiver take the fast path.
@test "they also conform without --explain" {
	EXPLAIN='' conform asan operations queues completions failures small
	EXPLAIN='' conform release processes
	EXPLAIN='' conform tsan threads
}

@test "operations, queues and refusals conform on UDP, under ASan" {
	use_udp
	conform asan operations queues refusals completions failures small lifetime
}

@test "rdma_cm conforms within a host, under ASan" {
	conform asan cm
}

# bats test_tags=all
@test "rdma_cm conforms on UDP, under ASan" {
	use_udp
	conform asan cm
}

# bats test_tags=all
@test "RC, UC, UD, XRC and rdma_cm conform over RoCE v1" {
	local frames
	use_raw 1
	conform asan operations queues refusals completions failures small lifetime cm
	conform release processes xrc large stale
	conform tsan threads
	# The frames crossed the loopback interface, and IP saw hardly any of them.
	frames=$(on a cat /sys/class/net/lo/statistics/rx_packets)
	((frames > 100000 && $(on a nstat -asz IpInReceives | awk '/^Ip/ { print $2 }') < frames / 100))
}

# bats test_tags=all
@test "they conform over RoCEv2 on the raw link" {
	use_raw 2
	conform asan operations queues cm
	conform release processes large
}

@test "faults come on demand, and --explain gives each cause once, under ASan" {
	conform asan faults explain
}

# bats test_tags=all
@test "the same on UDP, and under TSan" {
	conform tsan faults explain
	use_udp
	conform asan faults explain
}

@test "processes may sleep, stop, unmap, fork and die" {
	conform release processes xrc large small stale
}

@test "processes may sleep, stop, unmap, fork and die on UDP" {
	use_udp
	conform release processes xrc large small stale
}

@test "stale registrations are refused without userfaultfd too" {
	LIMIT=300 as_user a "$TUSSAH_WORK/release/conformance/forbid" userfaultfd \
		tussah run --explain --require-traffic -- "$TUSSAH_WORK/release/conformance/stale"
}

# bats test_tags=all
@test "so they are with --no-userfaultfd, and XRC is clean under ASan" {
	conform asan xrc
	RUN=(--no-userfaultfd)
	conform release stale
}

@test "operations conform with faults and a capture" {
	RUN=(--fault 'duplicate=3%,reorder=3%,seed=3' --capture "$SHARED/capture.pcap")
	conform asan operations
	conform release xrc lifetime
}

# bats test_tags=all
@test "so does the whole suite, on both links" {
	local link
	for link in auto udp; do
		use_udp
		RUN=(--netdev eth0 --link "$link" --fault 'drop=0.2%,duplicate=1%,reorder=1%,seed=3')
		conform release large small
		RUN=(--netdev eth0 --link "$link" --fault 'duplicate=3%,reorder=3%,seed=3' --capture "$SHARED/capture.pcap")
		conform release operations queues refusals cm processes xrc large small threads
	done
}

@test "every call is clean under TSan" {
	conform tsan threads lifetime
	use_udp
	conform tsan threads lifetime
}

@test "64 processes, 10,000 QPs and 1,000 connections leak nothing" {
	conform release scale
}

# bats test_tags=all
@test "the same on UDP" {
	use_udp
	conform release scale
}

# bats test_tags=all
@test "several devices are clean under ASan and TSan, on RoCE and on InfiniBand" {
	RUN=(--devices 2)
	conform asan devices
	RUN+=(--infiniband)
	conform asan devices
	conform tsan devices
}
