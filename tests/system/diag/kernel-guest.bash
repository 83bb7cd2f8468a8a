# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The guest's side of kernel.bats.

# shellcheck source=tests/system/fabric/guest.bash
. "${BASH_SOURCE[0]%/*}/../fabric/guest.bash"

# diag STATUS OPTION...: checks the exit status, and leaves report.json.
diag() {
	local status=0
	tussah diag --json "${@:2}" >report.json || status=$?
	((status == $1)) || { cat report.json && return 1; }
}

reported() {
	jq -e "$@" report.json || { jq -c '.findings[]' report.json && return 1; }
}

routes_are_sound() {
	ibnetdiscover >found.topo && dump_fts -n >found.fts &&
		"$here/../../lab/check-routes" --json --acyclic found.topo found.fts >verdict.json
}

tree_up() {
	managed_fabric --fat-tree 16 --radix 8 --adapters all
	wait_until routes_are_sound
}

healthy_tree() {
	tree_up
	for device in tib0 tib9; do
		diag 0 -C "$device" --interval 0.5
		reported '.links == 32 and .ports_with_counters == 64 and .managers[0].state == "master"'
		reported '.ipoib_groups[0].pkey == "0xffff"'
		# shellcheck disable=SC2016 # for jq
		reported --slurpfile theirs verdict.json '.routes.max_link_load == $theirs[0].max_link_load'
	done
	fails setpriv --reuid=nobody tussah diag 2>refusal
	grep 'needs root' refusal
}

is_active() {
	prints '^LinkState:\.*Active$' smpquery -C tib0 -D portinfo "$@"
}

flapping_cable() {
	local lid
	tree_up
	lid=$(smpquery -C tib0 -D portinfo 0,1 | sed -n 's/^Lid:\.*//p')
	diag 0 --interval 0 --save before
	for _ in 1 2 3 4 5; do
		tussah fabric unplug S0:6
		tussah fabric plug S0:6
	done
	# A manager may ignore a burst of traps from one switch, so it is told to sweep.
	kill -HUP "$(<"$SM.pid")"
	wait_until is_active 0,1 6
	wait_until routes_are_sound
	prints 'LinkDownedCounter:\.*5$' perfquery "$lid" 6
	diag 1 --since before
	reported '.findings[0] | .kind == "link-flaps" and (.evidence | test("LinkDownedCounter[^.;]* 5"))'
	reported '.findings[0] | [.from, .to] | any(.node == "S0" and .port == 6)'
	prints 'LinkDownedCounter:\.*5$' perfquery "$lid" 6
}

stale_routes() {
	tree_up
	hold "$(<"$SM.pid")"
	tussah fabric unplug S3:5
	fails routes_are_sound
	jq -e '.unreachable > 0' verdict.json
	diag 1 --interval 0
	# shellcheck disable=SC2016 # for jq
	reported --slurpfile theirs verdict.json \
		'.findings[0] | .kind == "unreachable" and .routes == $theirs[0].unreachable'
	reported '.findings | any(.summary | test("the manager does not answer"))'
}

protected_by_m_key() {
	clean_up
	tussah fabric up
	printf 'm_key 0x4142434445464748\nm_key_protection_level 2\nm_key_lease_period 0\n' >keyed.conf
	start_sm "$SM" tib0 1 -F keyed.conf
	wait_until all_active
	diag 3 -C tib1 --interval 0
	reported '.findings[0].summary | test("M_Key")'
	diag 0 -C tib1 --interval 0 --m-key-file keyed.conf --save run
	reported '.links == 2'
	zcat run >plain
	fails grep -q ABCDEFGH plain
}
