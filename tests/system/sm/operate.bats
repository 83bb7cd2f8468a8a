# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The commands that operate a running tussah-sm, checked with infiniband-diags and OpenSM.
# shellcheck disable=SC2154,SC2317 # helpers.bash sets those variables, and calls those functions
bats_require_minimum_version 1.5.0
load helpers

# S0 to S3 are the leaves, with uplinks on ports 5 to 8, and S4 and S5 are the spines.
setup() {
	fabric fattree 16 --radix 8
}

restart() {
	kill "$started" && wait "$started"
	manage
}

keys_of() {
	on "$1" smpquery -D pkeys 0 | grep -o '0x....' | grep -v '0x[08]000' | xargs
}

all_keys() {
	for host in H{0..7}; do keys_of "$host"; done
}

# The ports by which S1 sends to hosts.
ports_in_use() {
	on H3 ibroute "$(lid_of S1)" | awk '/Channel Adapter/ { print $2 + 0 }' | sort -u | xargs
}

status_fails_with() {
	local said
	said=$(tussah-sm status) && return 1
	grep -- "$1" <<<"$said"
}

@test "reload reports its result, and is for root alone" {
	run -3 tussah-sm reload
	manage
	tell_ibsim 'Unlink "S1"[5]'
	wait_until status_fails_with 'is gone'
	on H3 dump_fts -n >before
	echo 'a=0x12 : ALL_CAS=full ;' >>open.conf
	run -0 tussah-sm reload --pid "$started"
	[[ $output == *'No route moved'* ]]
	[ "$(keys_of H5)" = '0xffff 0x8012' ]
	on H3 dump_fts -n | cmp - before
	run -0 tussah-sm reload --reroute
	[ "$(tussah-sm status --json | jq '.managers[0].routes.repaired')" = false ]

	echo 'b=0x13 : nobody ;' >>open.conf
	run -1 tussah-sm reload
	[[ $output == *'open.conf:3: a member is'*'The running settings stay'* ]]
	run -3 tussah-sm reload --pid 1

	# The second time, only the SM's own check of the client's user is left.
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups) program
	exec {program}<"$(command -v tussah-sm)"
	for mode in 600 666; do
		chmod "$mode" state/*/control
		run -1 env -C state "${nobody[@]}" "/proc/self/fd/$program" drain --state-dir . S4
		[[ $output == *'Only root may do this'* ]]
	done
	run ! grep Draining H0.log
}

@test "a lost switch and a drain last across a restart, by names from the map" {
	on H3 ibswitches | awk '/"S4"/ { print $3, "\"spine A\"" }' >names
	echo "node_name_map_name $PWD/names" >empty.conf
	manage
	run -0 tussah-sm drain 'spine A'
	[[ $output == *'"spine A"'*'safe to power off' ]]
	[ "$(ports_in_use)" = '1 2 3 4 7 8' ]
	restart
	[ "$(ports_in_use)" = '1 2 3 4 7 8' ]
	routes_are_sound
	run -1 tussah-sm drain S5
	[[ $output == *'would be cut off'*'"H15"'*'Nothing was drained'* ]]
	tell_ibsim 'Unlink "S4"'
	wait_until eval 'tussah-sm status | grep "spine A.*not on the fabric"'
	tussah-sm status

	tussah-sm undrain spine
	status_fails_with 'spine A is gone'
	restart
	wait_until status_fails_with 'spine A is gone'
	run -1 tussah-sm status --json
	jq -e '.managers[0] | .fabric.problems == 1 and .problems[0].from.node == "spine A" and
		.findings[0].kind == "lost-switch"' <<<"$output"
	tussah-sm acknowledge
	tussah-sm status
	restart
	wait_until tussah-sm status
}

@test "status calls a drained switch safe only while the whole subnet is up" {
	manage
	tussah-sm drain S4
	tussah-sm status | grep '"S4".*safe to power off'
	tell_ibsim 'Error "H9" 100'
	run tussah-sm reload
	wait_until status_fails_with '"S4".*drain it again'
}

@test "a standby takes no drain, and the master says that it knows of none" {
	manage -p 5
	local master=$started
	start H5 tussah-sm
	wait_until grep -q 'Standing by' H5.log
	run -2 tussah-sm drain S4
	[[ $output == *'several subnet managers run here'*'(master)'* ]]
	run -1 tussah-sm drain --guid "$(on H5 ibstat -p)" S4
	[[ $output == *'is a standby'* ]]
	run -0 tussah-sm drain --pid "$master" S4
	[[ $output == *'"H5"'*'does not know of this drain'*'safe to power off' ]]
}

@test "partitions are edited by host names, and OpenSM reads the result alike" {
	printf '# ours\nDefault=0x7fff, ipoib : ALL=limited, SELF=full; # closed\n' >open.conf
	cp open.conf original
	manage
	tussah-sm partition add blue=0x12 'H[1-4]'
	tussah-sm partition add --limited blue H5,H6
	tussah-sm partition add red H6 H7
	tussah-sm partition remove blue H2 H6
	[ "$(keys_of H1), $(keys_of H2), $(keys_of H5)" = '0x7fff 0x8012, 0x7fff, 0x7fff 0x0012' ]
	run -0 tussah-sm partition list
	[[ $output == *'blue '*'0x0012 '*' 3 '*' 1 '*'H[1,3-5]'* ]]
	[ "$(tussah-sm partition list --json red | jq -r '.partitions[].members[].node' | xargs)" = 'H6 H7' ]

	# Neither an unknown host nor a refused reload leaves a change behind.
	cp open.conf edited
	run -1 tussah-sm partition add blue 'H[15-16]'
	run -1 tussah-sm partition add --limited Default H0
	[[ $output == *'open.conf is as it was'* ]]
	cmp open.conf edited
	tussah-sm status
	all_keys >ours

	tussah-sm partition remove blue
	tussah-sm partition remove red
	cmp open.conf original
	[ "$(keys_of H6)" = 0x7fff ]

	end_fabric
	fabric fattree 16 --radix 8
	on H0 opensm -F empty.conf -P edited -o -f opensm.log
	all_keys | diff - ours
}
