#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# tussah qualify --hosts, on sshd hosts with the software device.
# bats file_tags=all

setup_file() {
	export CLUSTER=$BATS_FILE_TMPDIR/cluster
	cluster "$CLUSTER" up
	cluster "$CLUSTER" add debian node{1..7}
	for host in head node{1..7}; do
		on "$host" ln -s "$TUSSAH_PREFIX/bin/tussah" /usr/local/bin
	done
}

teardown_file() {
	cluster "$CLUSTER" down
}

setup() {
	load helpers
	start_in_scratch
}

on() {
	cluster "$CLUSTER" on "$@" </dev/null 3>&-
}

# across STATUS NODESET: runs tussah qualify on those nodes.
# All the pairs share two cores, so only a node that is very slow stands out.
across() {
	cluster "$CLUSTER" on head tee /root/settings <<<$'patience = 20\nslow-percent = 10\nlatency-factor = 100000'
	run "-$1" on head tussah qualify --hosts "$2" --only cluster --config /root/settings --output /root/out
	echo "$output"
	on head tar -C /root -c out | tar -x
}

@test "healthy nodes pass, and each has its figures" {
	across 3 'node[1-5]'
	check_is 'every node|nodes have|no node' passed
	report_has '.cluster | [(.nodes | length), all(.nodes[]; .bandwidth > 0 and .latency > 0), .problems]' '\[5,true,\[]]'
}

@test "a dead, an unhealthy, a different, a silent and a slow node are each named, and no other" {
	cluster "$CLUSTER" link node2 down
	on node3 tc qdisc add dev eth0 root tbf rate 20mbit burst 128k latency 200ms
	on head tc qdisc add dev node3 root tbf rate 20mbit burst 128k latency 200ms
	on node4 rm /usr/local/bin/tussah
	cluster "$CLUSTER" on node4 install /dev/stdin /usr/local/bin/tussah <<<$'#!/bin/sh\nexec setarch --uname-2.6 '"$TUSSAH_PREFIX"'/bin/tussah "$@"'
	on node6 ip rule add ipproto udp dport 4791 blackhole
	on node7 rm /usr/local/bin/tussah
	across 1 'node[1-7]'
	report_has '[.cluster.problems[] | "\(.kind) \(.nodeset)"]' \
		'\["dead node2","unhealthy node7","mismatch node4","silent node6","slow node3"]'
	check_is 'every node|nodes have|no node' failed
	grep -q 'node3</td><td>slow' out/report.html
}
