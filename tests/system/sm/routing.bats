#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What tussah-sm balances for, on ibsim. check-routes measures the switches' own tables.
# shellcheck disable=SC2154,SC2317 # helpers.bash sets those variables, and calls those functions
bats_require_minimum_version 1.5.0
load helpers

@test "aggregation nodes are reachable, are not hosts, and leave a tree balanced" {
	fabric fattree 128 --radix 8 --aggregation-nodes
	once H0 2>log
	routes_are_sound >verdict
	jq -e '.hosts == 128 and .max_link_load == 124' verdict
	[ "$(grep -c '^Ca.*Aggregation Node' found.topo)" -eq 80 ]
	grep '80 switches and 128 host ports' log
	tussah-sm route --json found.topo | jq -e '.fabric.host_ports == 128 and .routes.max_link_load == 124'
	tussah-sm route found.topo | grep 'host ports 128,'
}

@test "with cn_guid_file, hosts on every switch leave the compute nodes balanced" {
	cd "$BATS_TEST_TMPDIR"
	mkfabric fattree 128 --radix 8 --aggregation-nodes |
		sed -e '/^devid=/d' -e 's/Mellanox Technologies Aggregation Node/storage/' >mixed
	fabric "$BATS_TEST_TMPDIR/mixed"
	# check-routes leaves out of its loads the adapters that have this description.
	compute_load() {
		routes_are_sound >/dev/null
		sed 's/"storage"/"Mellanox Technologies Aggregation Node"/' found.topo >compute.topo
		check-routes --json compute.topo found.fts | jq .max_link_load
	}
	once H0
	[ "$(compute_load)" -gt 124 ]
	on H0 ibnetdiscover -p | awk '$1 == "CA" && !/storage/ { print $4 }' >compute
	once H0 --cn_guid_file compute
	[ "$(compute_load)" -eq 124 ]
}

@test "a root file that names nothing, or that the engine does not use, is a warning" {
	fabric fattree 16 --radix 4
	echo top_level >roots
	run -0 once H0 -a roots
	[[ $output == *'roots is not used'* ]]
	run -0 once H0 -R updn -a roots
	[[ $output == *'roots:1: ignoring "top_level"'*'names no switch of this fabric'* ]]
	routes_are_sound
}
