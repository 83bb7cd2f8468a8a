#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # quoted commands; variables of bats and hosts.bash
bats_require_minimum_version 1.5.0

setup() {
	load helpers
	two_hosts 9000
}

teardown() {
	remove_hosts
}

has_port() {
	[[ -n $(on a ss -Hltn "sport = $1") ]]
}

listen() {
	perf a --listen "$@" 2>"$SHARED/listener.log" &
	LISTENER=$!
	wait_until has_port 18530
}

bytes_received() {
	on a cat /sys/class/net/eth0/statistics/rx_bytes
}

start_sshd() {
	ssh-keygen -q -t ed25519 -N '' -f "$SHARED/key"
	printf '%s\n' "HostKey $SHARED/key" "AuthorizedKeysFile $SHARED/key.pub" 'StrictModes no' \
		"ListenAddress ${ADDRESS[a]}" 'PidFile none' 'PermitUserRC no' \
		"SetEnv HOME=$SHARED" >"$SHARED/sshd_config"
	printf '%s\n' 'Host far' "HostName ${ADDRESS[a]}" "IdentityFile $SHARED/key" \
		'KexAlgorithms curve25519-sha256' "UserKnownHostsFile $SHARED/known" >"$SHARED/ssh_config"
	echo "${ADDRESS[a]} $(<"$SHARED/key.pub")" >"$SHARED/known"
	echo 'echo "Welcome to {a}"' >"$SHARED/.bashrc"
	on a sh -c 'mount -t tmpfs run /run && mkdir /run/sshd'
	on a /usr/sbin/sshd -f "$SHARED/sshd_config"
	wait_until has_port 22
}

@test "a listener serves one run after another, over the cable" {
	listen
	run -0 saved b verbs "${ADDRESS[a]}" -s 100,32K -n 20 --verify
	[[ $output == *'takes UDP port 4791 on eth0'* ]]
	holds '.host.name == "b" and .far_host.name == "a" and (.results | length) == 8'
	holds ".results | all(.far_device.address == \"::ffff:${ADDRESS[a]}\" and .device.mtu == 4096)"
	(($(bytes_received) > 4 * 20 * 32768))

	local before
	before=$(bytes_received)
	saved b stream,rr "${ADDRESS6[a]}" -s 50000 -n 100 --verify
	holds ".results | all(.device.name == \"eth0\" and .far_device.address == \"${ADDRESS6[a]}\")"
	figures_are_consistent
	(($(bytes_received) - before > 2 * 100 * 50000))

	saved b send-lat "${ADDRESS6[a]}" -s 8 -n 20
	holds ".results[0].device.address == \"${ADDRESS6[b]}\""
}

@test "a listener that names a test ends with its run, and not with a stray connection" {
	listen rr --timeout 30
	on b bash -c "echo 'GET / HTTP/1.0' >/dev/tcp/${ADDRESS[a]}/18530"
	perf b rr "${ADDRESS[a]}" -s 1 -n 5
	wait "$LISTENER"
}

# Gives b a second address, which a reaches through a router, and makes b connect from it.
call_from_behind_a_router() {
	on b ip address add 203.0.113.7/32 dev eth0
	on b ip route replace "${ADDRESS[a]}" dev eth0 src 203.0.113.7
	on a ip route add 203.0.113.7 via "${ADDRESS[b]}"
}

@test "by default a listener serves nobody behind a router" {
	listen rr
	call_from_behind_a_router
	run -1 perf b rr "${ADDRESS[a]}" -s 1 -n 5
	[[ $output == *'the listener does not serve 203.0.113.7; start it with --from'* ]]
	perf b rr "${ADDRESS6[a]}" -s 1 -n 5
	wait "$LISTENER"
	grep 'refused a connection from 203.0.113.7' "$SHARED/listener.log"
}

@test "a listener serves those that --from names, and no neighbour" {
	listen --from "203.0.113.0/29, ${ADDRESS6[a]}"
	run -1 perf b rr "${ADDRESS[a]}" -s 1 -n 5
	[[ $output == *"does not serve ${ADDRESS[b]}"* ]]
	run -1 perf b rr "${ADDRESS6[a]}" -s 1 -n 5
	[[ $output == *"does not serve ${ADDRESS6[b]}"* ]]
	call_from_behind_a_router
	perf b rr "${ADDRESS[a]}" -s 1 -n 5
	run -2 perf a --listen --from 203.0.113.0/33
	[[ $output == *'expected a network'* ]]
}

@test "the port for a run's traffic takes only the near end" {
	listen
	call_from_behind_a_router
	on b python3 - "${ADDRESS[b]}" "${ADDRESS[a]}" 203.0.113.7 <"$BATS_TEST_DIRNAME/second_caller.py"
	grep "refused a connection from 203.0.113.7, since the near end is ${ADDRESS[b]}" "$SHARED/listener.log"
}

@test "the software device of a run takes no packet from a third address" {
	listen
	on a ip address add 203.0.113.8/32 dev eth0
	on b ip route add 203.0.113.8 via "${ADDRESS[a]}"
	LIMIT=30 perf b send-lat "${ADDRESS[a]}" -t ud -s 8 -D 1000 &
	wait_until soft_status b 'any(.counters.packets_received > 10)' -e >/dev/null
	# Byte 5 of the BTH is the top byte of the destination QPN. The value 1 selects the first process.
	on a python3 -c 'import socket, sys
third = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
third.bind(("203.0.113.8", 0))
third.sendto(bytes([0] * 5 + [1] + [0] * 34), (sys.argv[1], 4791))' "${ADDRESS[b]}"
	wait_until soft_status b 'any(.counters.dropped_wrong_source == 1)' -e >/dev/null
}

@test "with no listener, ssh starts the far end" {
	start_sshd
	mkdir "$SHARED/bin"
	printf '#!/bin/sh\nexec /usr/bin/ssh -F %s "$@"\n' "$SHARED/ssh_config" >"$SHARED/bin/ssh"
	chmod 755 "$SHARED/bin/ssh"
	on b env "PATH=$SHARED/bin:$PATH" tussah perf write-bw,stream root@far -s 64K -n 50 --verify --json=run.json
	holds '.far_host.name == "a"'
	tests_are write-bw stream
	(($(bytes_received) > 2 * 50 * 65536))
	no_far_end() { ! pid_of a tussah-perf; }
	wait_until no_far_end
}

@test "messages that UD loses are not counted" {
	listen
	soft b --fault drop=10%,seed=1 tussah perf send-bw "${ADDRESS[a]}" -t ud -s 64 -n 100 --json=run.json
	holds '.results[0].rows[0] | .lost > 0 and .messages > 0 and .lost + .messages == 100'
}

@test "an absent peer is an error" {
	LIMIT=20 run -1 perf b write-bw "${ADDRESS[a]}" -p 18530
	[[ $output == *'Connection refused; start `tussah perf --listen` there'* ]]
	LIMIT=20 run -1 perf b stream "${ADDRESS[a]}" --ssh 'ssh -F none'
	[[ $output == *'Connection refused'*'either an ssh login or `tussah perf --listen`'* ]]
	LIMIT=20 run -1 perf b stream 198.51.100.9 -p 18530 --timeout 1
	[[ $output == *'cannot reach port 18530 of 198.51.100.9'* ]]
}

# interrupted TEST COMMAND...: runs COMMAND once TEST's traffic flows. That must end the run.
interrupted() {
	local before status=0 client
	before=$(bytes_received)
	LIMIT=30 perf b "$1" "${ADDRESS[a]}" -s 4K -D 1000 --timeout 2 >"$SHARED/client.log" 2>&1 &
	client=$!
	flowing() { (($(bytes_received) > before + 100000)); }
	wait_until flowing
	"${@:2}"
	wait "$client" || status=$?
	cat "$SHARED/client.log"
	((status == 1))
}

signal_far_end() {
	on a kill "-$1" "$(on a pgrep -nx tussah-perf)"
}

@test "a peer that dies or stops is an error" {
	listen
	interrupted write-lat signal_far_end KILL
	grep -E 'has died|has stopped' "$SHARED/client.log"
	interrupted rr signal_far_end STOP
	grep 'has not answered for 2 s' "$SHARED/client.log"
}

# bats test_tags=all
@test "a cut cable is an error at both ends" {
	listen stream
	interrupted stream on a ip link set eth0 down
	grep 'has not answered' "$SHARED/client.log"
	local status=0
	wait "$LISTENER" || status=$?
	((status == 1))
}

# bats test_tags=all
@test "traffic that never arrives is an error, though the peer lives" {
	listen
	LIMIT=30 run -1 soft b --fault drop=100% tussah perf send-lat "${ADDRESS[a]}" -t ud --timeout 2
	[[ $output == *'no traffic has got through'* ]]
}

# check_peer -STATUS OPTION...: sets $finding to the status and message of the finding "peer".
check_peer() {
	run "$1" as_user b tussah check --json --device tussah0 "${@:2}"
	finding=$(jq -r '.findings[] | select(.check == "peer") | "\(.status) \(.message)"' <<<"$output")
}

@test "tussah check --peer verifies traffic over the cable, and fails a peer with a smaller MTU" {
	start_sshd
	run -0 on b tussah check --device tussah0 --peer root@far --ssh "ssh -F $SHARED/ssh_config"
	[[ $output == *'ok    peer '*'tussah0/1 of root@far at MTU 4096: 50331648 bytes verified'* ]]
	(($(bytes_received) > 2 * 256 * 65536))
	listen
	on a ip link set eth0 mtu 1500
	check_peer -1 --peer "${ADDRESS[a]}"
	[[ $finding == "fail the port's MTU is 4096, and that of tussah0/1 of ${ADDRESS[a]} is 1024"* ]]
}

@test "tussah check --peer fails a peer that cannot be reached" {
	check_peer -1 --peer "${ADDRESS[a]}" --ssh 'ssh -F none'
	[[ $finding == 'fail no traffic with '*'Connection refused'* ]]
}

# bats test_tags=all
@test "tussah check --peer finds a path that drops packets of the full MTU" {
	listen
	# tbf drops each packet that is larger than its bucket.
	on b tc qdisc add dev eth0 root tbf rate 1gbit burst 2000 limit 1M
	check_peer -1 --peer "${ADDRESS[a]}"
	[[ $finding == 'fail small packets reach '*'but those of the full MTU of 4096 do not: '* ]]
}
