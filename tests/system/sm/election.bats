#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Master election and handover, between two tussah-sm and between tussah-sm and OpenSM.
#
# Unlike the kernel, ibsim never times out a request that it has given to a program (sim_read_pkt in
# its ibsim.c). If that program ends without an answer, OpenSM waits for ever and sweeps no more.
# shellcheck disable=SC2154,SC2317 # helpers.bash sets those variables, and calls those functions
bats_require_minimum_version 1.5.0
load helpers

setup() {
	fabric fattree 24 --radix 8
	printf 'sminfo_polling_timeout 300\npolling_retry_number 4\nsweep_interval 1\ntransaction_timeout 500\n' >empty.conf
}

# wins_and_dies PID_ON_H0: the SM on H20 takes over from that on H0, dies, and is replaced. No LID
# ever changes.
wins_and_dies() {
	wait_until master_is H20
	wait_until role_is H0 STANDBY
	lids | diff first -
	# Requests are answered in order, so after this one the standby has none open.
	kill -STOP "$1"
	role_is H20 MASTER
	kill -KILL "$started"
	wait "$started" || :
	kill -CONT "$1"
	wait_until master_is H0
	wait_until routes_are_sound
	lids | diff first -
}

hand_over_and_fail_back() {
	start H0 "$1" -p 2
	local on_h0=$started
	wait_until master_is H0
	wait_until routes_are_sound
	lids >first
	# With its own cache directory, the second SM can learn the LIDs only from the fabric.
	mkdir other
	OSM_CACHE_DIR=$PWD/other start H20 "$2" -p 9
	wins_and_dies "$on_h0"
}

@test "tussah-sm hands over to tussah-sm, and takes back" {
	hand_over_and_fail_back tussah-sm tussah-sm
}

@test "tussah-sm hands over to OpenSM, and takes back" {
	# A standby OpenSM that outranks its master sends a trap, and waits for a TrapRepress that
	# ibsim drops and never times out. So OpenSM starts with the lower priority, and tussah-sm's is
	# lowered between two of OpenSM's polls.
	echo 'sminfo_polling_timeout 600000' >opensm.conf
	echo 'sm_priority 9' >>empty.conf
	manage
	local ours=$started
	lids >first
	start H20 opensm -F opensm.conf -p 5
	wait_until role_is H20 STANDBY
	wait_until grep -q 'Entering STANDBY' H20.out
	sleep 1
	echo 'sm_priority 2' >>empty.conf
	kill -HUP "$ours"
	wins_and_dies "$ours"
}

@test "OpenSM hands over to tussah-sm, and takes back" {
	hand_over_and_fail_back opensm tussah-sm
}

@test "--once leaves the fabric to its master" {
	start H0 opensm -p 5
	wait_until master_is H0
	run -3 once H20
	master_is H0
}

@test "a lower priority stands by, and a reload can raise it" {
	start H0 opensm -p 5
	wait_until master_is H0
	cp empty.conf own.conf
	start H20 tussah-sm -F own.conf
	wait_until role_is H20 STANDBY
	wait_until tussah-sm status
	tussah-sm status | grep 'Master  *port 1 of "H0"'
	[ -z "$(tussah-sm status | uninstall-sees tussah-sm)" ]
	master_is H0
	echo 'sm_priority 6' >>own.conf
	kill -HUP "$started"
	wait_until master_is H20
}

@test "of equals that start together, the lowest GUID wins" {
	start H20 tussah-sm
	start H10 tussah-sm
	start H15 tussah-sm
	settled() { master_is H10 && role_is H15 STANDBY && role_is H20 STANDBY && routes_are_sound; }
	wait_until settled
}

@test "when two subnets are joined, one master remains" {
	tell_ibsim 'Unlink "S5"[5]'
	tell_ibsim 'Unlink "S5"[6]'
	tell_ibsim 'Unlink "S5"[7]'
	tell_ibsim 'Unlink "S5"[8]'
	cut() { [ "$(on H20 ibhosts | wc -l)" -eq 4 ]; }
	wait_until cut
	manage -p 1
	start H20 tussah-sm -p 7
	wait_until grep -q 'The subnet is up' H20.log
	tell_ibsim 'ReLink "S5"'
	settled() { master_is H20 && role_is H0 STANDBY && routes_are_sound; }
	wait_until settled
}

@test "an SM with another sm_key gets no handover" {
	manage --smkey 7
	start H20 tussah-sm -p 9
	wait_until grep -q '"H20".*has another sm_key' H0.log
	wait_until role_is H20 STANDBY
	master_is H0
}
