#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# tussah qualify --acceptance, on 32 sshd hosts with the software device.
# bats file_tags=all

# Every link is limited to a rate that two cores can give to all pairs at once.
RATE=40mbit

setup_file() {
	export CLUSTER=$BATS_FILE_TMPDIR/cluster
	cluster "$CLUSTER" up
	cluster "$CLUSTER" add debian node{1..32}
	for host in head node{1..32}; do
		on "$host" ln -s "$TUSSAH_PREFIX/bin/tussah" /usr/local/bin
		[[ $host == head ]] || limit "$host" $RATE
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

# limit NODE RATE: of what the node sends.
limit() {
	on "$1" tc qdisc replace dev eth0 root tbf rate "$2" burst 64k latency 400ms
}

# accept STATUS NODESET [OPTION]...: latency is not judged, since the nodes wait for each other's CPU.
accept() {
	cluster "$CLUSTER" on head tee /root/settings <<<"patience = ${PATIENCE:-20}"$'\nslow-percent = 30\nlatency-factor = 999999\nunused-ports = office0'
	run "-$1" on head tussah qualify --acceptance --hosts "${@:2}" --config /root/settings --output /root/out
	echo "$output"
	on head tar -C /root -c out | tar -x
	[[ -z ${KEEP_REPORTS-} ]] || cp out/report.html "$KEEP_REPORTS/acceptance-$BATS_TEST_NUMBER.html"
}

@test "healthy nodes are accepted in two rounds, unless they have less than is expected" {
	accept 0 'node[1-4]'
	[[ $output == *$'\n4 of 4 good\nTo drain: none\n'* && ! -s out/drain ]]
	report_has '.cluster | [.rails[].rounds, all(.nodes[]; .gbps > 0.01 and .gbps < 0.05)]' '\[2,true]'
	accept 1 'node[1-4]' --expect 8x400G
	report_has .summary '"0 of 4 good; node\[1-4] unhealthy"'
}

# Gives node1 to node4 two rails, which are both the software device. The first is also ibsim's
# adapter, where node2's cable is slow. On the second, node3 has no traffic. Only node4 has a third.
pretend_rails() {
	mkfabric fattree 16 --radix 8 | sed -E '/"H2"\[1\]/s/4xEDR/1xSDR/; /^Hca.*"H2"/{n;s/4xEDR/1xSDR/}' |
		cluster "$CLUSTER" on node1 tee /root/fabric >/dev/null
	cat >front <<END
#!/bin/bash
real=$TUSSAH_PREFIX/bin/tussah
case \$1 in
status)
	\$real "\$@" | jq --arg guid "0000:0000:0010:000\$((2 * \${HOSTNAME#node}))" '.devices = [
		{name: "ibsim0", guid: \$guid, ports: [{port: 1, state: "ACTIVE", link_layer: "InfiniBand"}]},
		{name: "smi0", smi: true, ports: [{port: 1, state: "ACTIVE", link_layer: "InfiniBand"}]},
		{name: ("roce0", "office0", if \$guid | endswith("8") then "roce1" else empty end),
			ports: [{port: 1, state: "ACTIVE", link_layer: "Ethernet"}]}]'
	;;
diag)
	$TUSSAH_PREFIX/share/tussah/qa/bin/with-ibsim /root/fabric -- bash -c \
		'. $TUSSAH_PREFIX/share/tussah/qa/retry.bash; PATH+=:$TUSSAH_PREFIX/sbin
		tussah-sm --state-dir state -B -f log && wait_until grep -q "is up" log && exec "\$@"' - \$real "\$@"
	;;
perf)
	[[ \$* != *roce0* || \$HOSTNAME\$3 != *node3* ]] || { echo 'roce0 moves nothing' >&2 && exit 1; }
	set -- "\${@/#ibsim0:1/tussah0}"
	exec \$real "\${@/#roce0:1/tussah0}"
	;;
*) exec \$real "\$@" ;;
esac
END
	for host in node{1..4}; do
		on "$host" rm /usr/local/bin/tussah
		cluster "$CLUSTER" on "$host" install /dev/stdin /usr/local/bin/tussah <front
	done
}

@test "every rail is measured, and a cable that tussah diag finds counts against its node" {
	pretend_rails
	PATIENCE=8 accept 1 'node[1-4]'
	for host in node{1..4}; do
		on "$host" ln -sf "$TUSSAH_PREFIX/bin/tussah" /usr/local/bin
	done
	report_has '.cluster | [[.rails[].name], .fabric.examined]' '\[\["ibsim0:1","roce0:1","roce1:1"],\["ibsim0:1"]]'
	report_has .summary '"1 of 4 good; node3 without traffic, node2 on a bad cable, node4 not proven"'
	report_has '[.cluster.problems[].message]' '\["on roce0:1, *","on roce1:1, *","The link between S0 port 3 and H2 port 1 runs at 1x SDR.*"]'
	[[ $(<out/drain) == 'node[2-3]' ]]
}

@test "among 32 nodes, the planted faults are named and nothing else" {
	# Neighbours, which are partners in the first round.
	limit node7 4mbit
	limit node8 4mbit
	# Slow only in what it receives.
	on head tc qdisc add dev node20 root tbf rate 4mbit burst 64k latency 400ms
	cluster "$CLUSTER" link node12 down
	on node25 ip rule add ipproto udp dport 4791 blackhole
	on node30 rm /usr/local/bin/tussah
	on node1 ip rule add to 192.0.2.2 ipproto udp dport 4791 blackhole
	accept 1 'node[1-32]'
	[[ $output == *$'\n26 of 32 good; node[7-8,20] slow, node25 without traffic, node30 unhealthy, node12 unreachable, bad path node1 to node2\n'* ]]
	[[ $(<out/drain) == 'node[7-8,12,20,25,30]' ]]
	report_has '.cluster.rails[0].rounds <= 9' true
	[[ $(grep -o '<span class="[a-z0-9]*" title' out/report.html | wc -l) == 32 ]]
	grep -q '<span class="bad" title="node20: ' out/report.html
	grep -q 'node12</td><td>unreachable' out/report.html
	run -1 grep -Ew 'dead|silent' out/report.html
}
