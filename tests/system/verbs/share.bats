#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2030,SC2031,SC2034 # hosts.bash reads these variables, within one test
# `tussah run --share`. The users are nobody and daemon, and the group is staff.

setup() {
	load ../../lab/hosts
	TEST_GROUPS=--groups=staff
}

teardown() {
	remove_hosts
}

@test "a server and its client can be different users of a group" {
	local client
	one_host
	RUN=(--share staff)
	for client in nobody root; do
		TEST_USER=daemon start_server rping -s -V -S 60000 -C 20
		TEST_USER=$client TRAFFIC=1M run_client rping -c -V -S 60000 -C 20 -a "$SERVER_ADDRESS"
		finish_server
	done
	TEST_USER=daemon start_server ibv_ud_pingpong -g 0 -c -n 50 -s 500
	run_client ibv_ud_pingpong -g 0 -c -n 50 -s 500 "$SERVER_ADDRESS"
	finish_server
}

@test "they share --netdev, also after the broker of the first has been killed" {
	local user port=7174
	two_hosts
	for user in daemon nobody; do
		TEST_USER=$user soft a --share staff rping -s -V -P -p $port >"$SHARED/$user.log" 2>&1 &
		wait_until soft_status a "any(.listening == [$port])" -e
		port=7175
	done
	run_client rping -c -V -C 5 -p 7174 -a "$SERVER_ADDRESS"
	run_client rping -c -V -C 5 -p 7175 -a "$SERVER_ADDRESS"
	on a kill -KILL "$(on a pgrep -x -u daemon tussah-broker)"
	wait_until on a grep -q '/port/262/7174/' /proc/net/unix
	wait_until on a grep -q '/port/262/7175/' /proc/net/unix
	run_client rping -c -V -C 5 -p 7174 -a "$SERVER_ADDRESS"
	run_client rping -c -V -C 5 -p 7175 -a "$SERVER_ADDRESS"
}

@test "without it users stay apart, and --explain says whose the listener is" {
	one_host
	TEST_USER=daemon start_server rping -s -P
	run soft a --explain rping -c -C 1 -a "$SERVER_ADDRESS"
	[[ $status != 0 && $output == *"port 7174 is another user's (uid 1)"*--share* ]]
	run soft a --explain --share staff rping -c -C 1 -a "$SERVER_ADDRESS"
	[[ $status != 0 && $output == *"is another user's"* ]]
	run soft a --explain rping -c -C 1 -p 9 -a "$SERVER_ADDRESS"
	[[ $status != 0 && $output == *'nobody listens on port 9'* ]]
}

@test "a user outside the group is refused, and a member is trusted with packets alone" {
	local script gid
	one_host
	script=$(share shared_peer.py) gid=$(getent group staff | cut -d: -f3)
	RUN=(--share staff)
	TEST_GROUPS='' run soft a true
	[[ $status == 125 && $output == *'not in that group'* ]]
	TEST_USER=daemon start_server rping -s -V -P
	TEST_GROUPS='' run as_user a /usr/bin/python3 "$script" "$gid"
	[ "$output" = 'report: no; rings: no; rings that can shrink: no; its slot at the broker: no' ]
	run as_user a /usr/bin/python3 "$script" "$gid"
	[ "$output" = 'report: no; rings: yes; rings that can shrink: no; its slot at the broker: no' ]
	soft_status a '.[0].counters.dropped_malformed > 0' -e
	run_client rping -c -V -C 5 -a "$SERVER_ADDRESS"
	TEST_USER=daemon run as_user a /usr/bin/python3 "$script" "$gid"
	[[ $output == 'report: yes; '*'its slot at the broker: yes' ]]
}
