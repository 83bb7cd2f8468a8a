#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What tussah-sm does with no adapter.
bats_require_minimum_version 1.5.0
load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# load_of SHAPE...: the most routes on a link.
load_of() {
	mkfabric "$@" | tussah-sm route - --json | jq -e '.routes | select(.proven) | .max_link_load'
}

@test "route: the damaged tree meets its target" {
	[ "$(load_of fattree 1000 --drop-links 3 --seed 1)" -le 1500 ]
}

@test "route: check-routes agrees with the figures and the tables, before and after a failure" {
	fabric dragonfly 4 2 2
	once H0
	on H0 ibnetdiscover >whole.topo
	tussah-sm route whole.topo --json --tables whole.fts >ours
	check-routes --json --acyclic --to-switches whole.topo whole.fts >theirs
	[ "$(jq -c '.routes | [.max_link_load, .load_lower_bound, .max_hops]' ours)" = \
		"$(jq -c '[.max_link_load, .load_lower_bound, .max_hops]' theirs)" ]

	tussah-sm route whole.topo --fail S4:3 --fail H70 --json --tables cut.fts >ours
	jq -e '.after_failure | .routes_moved > 0 and [.cut_off[].host.node] == ["H70"]' ours
	run -1 check-routes whole.topo cut.fts
	tell_ibsim 'Unlink "S4"[3]'
	tell_ibsim 'Unlink "H70"'
	gone() { on H0 ibnetdiscover >cut.topo && ! grep -q '"H70"' cut.topo; }
	wait_until gone
	check-routes --json --acyclic --to-switches cut.topo cut.fts >theirs
	[ "$(jq .after_failure.routes.max_link_load ours)" = "$(jq .max_link_load theirs)" ]
}

@test "route: the page draws each switch and the failure, and a name stays text" {
	mkfabric fattree 32 --radix 8 | sed 's|^Switch.*"S3"$|& # "<script>\&x"|' >fabric.net
	tussah-sm route fabric.net --fail S9 --html page.html --svg map.svg | grep 'Cut off  *host ports 0'
	[ "$(grep -c '<circle' page.html)" -eq 12 ]
	[ "$(grep -c '^failed</title>' page.html)" -eq 8 ]
	grep -F '&#60;script&#62;&#38;x' page.html
	run ! grep -F '<script>&x' page.html
	sed -n '/^<svg/,/^<\/svg>/p' page.html | cmp - map.svg
}

@test "route: bad input is named, and nothing is written" {
	mkfabric fattree 8 >fabric.net
	run -2 tussah-sm route fabric.net --fail S0:30 --html page.html
	[[ $output == 'There is no cable on "S0:30".' ]]
	run -2 tussah-sm route fabric.net --fail nobody --html page.html
	head -n 7 fabric.net >short.net
	run -2 tussah-sm route short.net --html page.html
	[[ $output == 'short.net:4: "S0" is not described'* ]]
	[ ! -e page.html ]
	run -1 tussah-sm route fabric.net --html missing/page.html
}

@test "route: two hosts back to back are a subnet" {
	printf 'Ca 2 "one"\n[1] "two"[1]\n\nCa 2 "two"\n[1] "one"[1]\n' >pair
	tussah-sm route pair --html page.html --tables tables | grep 'switches 0, host ports 2, links 1'
	tussah-sm route pair --fail one:1 | grep 'Cut off  *host ports 2'
}

@test "no output replaces an input, or another output" {
	mkfabric fattree 8 >dump
	echo 0x200000 >roots
	echo 'lmc 1 # ours' >sm.conf
	echo 'a=1 : ALL ;' >p.conf
	ln -s dump link
	cksum dump roots sm.conf p.conf >sums
	run -2 tussah-sm route dump --html ./dump
	[[ $output == 'Writing to ./dump would damage the input dump.'* ]]
	run -2 tussah-sm route dump --tables link
	run -2 tussah-sm route - --html link <dump
	run -2 tussah-sm route dump -a roots --tables roots
	run -2 tussah-sm route dump --html new --tables ./new
	local flag input
	for flag in --create-config --log_file --pidfile --metrics; do
		for input in sm.conf p.conf roots; do
			run -2 tussah-sm -F sm.conf -P p.conf -a roots --dry-run "$flag" "$input"
			[[ $output == *"would damage the input $input."* ]]
		done
	done
	cksum dump roots sm.conf p.conf | diff sums -
	[ ! -e new ]
}

@test "OpenSM's own template is read, with one line for the ignored keys" {
	opensm -c opensm.conf -p 4 >/dev/null
	cat opensm.conf opensm.conf >twice.conf
	echo 'Default : ALL=full ;' >p.conf
	tussah-sm -F twice.conf -P p.conf -c ours.conf 2>warnings
	grep -x 'sm_priority 4' ours.conf
	[ "$(wc -l <warnings)" -eq 1 ]
	grep '^twice.conf: ignoring [0-9]* keys' warnings
	tussah-sm -F twice.conf -P p.conf -c ours.conf --verbose 2>warnings
	[ "$(grep -c 'twice.conf:[0-9]*: ignoring console\.' warnings)" -eq 1 ]
	run -0 tussah-sm -F ours.conf -c again.conf
	[ -z "$output" ]
	cmp ours.conf again.conf
}

@test "settings whose loss would cut ports off are refused unless overridden" {
	printf '# site\nm_key_per_port TRUE\n' >site.conf
	run -2 tussah-sm -F site.conf -c out.conf
	[[ $output == 'site.conf:2: m_key_per_port TRUE is not supported'*--allow-unsupported* ]]
	run -2 tussah-sm -F /dev/null -P missing.conf -c out.conf
	[ ! -e out.conf ]
	tussah-sm -F site.conf --allow-unsupported -c out.conf
}

@test "OpenSM's flags are taken, and bad ones refused" {
	run -0 tussah-sm -F /dev/null -P /dev/null -g 0x12 -p 15 -R ftree,updn,dfsssp -l 2 -s 0 -Q -r -B -A -maxsmps 64 -c out.conf
	[[ $output == *'Ignoring --ucast_cache'*'no dfsssp engine'* ]]
	[ "$(grep -cxE 'guid 0x0*12|sm_priority 15|routing_engine ftree,updn|lmc 2|sweep_interval 0|max_wire_smps 64|(qos|reassign_lids|daemon) TRUE' out.conf)" -eq 9 ]
	run -2 tussah-sm -F /dev/null -p 16
	[[ $output == '--priority must be a number from 0 to 15'* ]]
	run -2 tussah-sm -F /dev/null --smkey 10 -c out.conf
	[[ $output == *'write 0x before'* ]]
	run -2 tussah-sm --no-such-flag
	run -2 tussah-sm stats
	tussah sm route --help | grep '^Examples'
}

@test "systemd accepts the units, which nothing enables" {
	local units=$TUSSAH_PREFIX/lib/systemd/system
	run -0 systemd-analyze verify --man=no "$units/tussah-sm.service" "$units/tussah-sm@.service"
	[[ $output != *tussah-sm* ]]
	[ -z "$(find "$TUSSAH_PREFIX" -type l -name 'tussah-sm*')" ]
}

# bats test_tags=all
@test "route: 40,000 hosts" {
	[ "$(load_of fattree 40000 --radix 56)" -le 40000 ]
}
