#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah diag --expect` and `tussah diag diff`.
# shellcheck disable=SC2030,SC2031 # `run` sets output within one test

load cables

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	small_tree | dump_of >plan.topo
	tussah diag topology --csv --from plan.topo >plan.csv
	{ echo 'Switch;Switch port;Peer;Peer port' && small_tree | sed 's/ mlx5_0//; s/|/;/g'; } >typed.csv
	tussah diag --from plan.topo --save plan.run
}

# recabled SED-SCRIPT KIND SUMMARY: each form of the plan gives that one finding.
recabled() {
	local plan
	small_tree | sed "$1" | dump_of >now.topo
	for plan in plan.topo plan.run plan.csv typed.csv; do
		run -1 tussah diag --from now.topo --expect "$plan" --json
		# shellcheck disable=SC2016 # for jq
		holds --arg kind "$2" --arg text "$3" '.findings | length == 1 and .[0].kind == $kind and (.[0].summary | test($text))'
	done
}

@test "a fabric that is cabled as planned has no finding, even if it is irregular" {
	for plan in plan.topo plan.run plan.csv typed.csv; do
		tussah diag --from plan.topo --expect "$plan"
	done
	mkfabric fattree 128 --drop-links 2 >gaps.topo
	run -1 tussah diag --from gaps.topo
	tussah diag topology --csv --from gaps.topo | tussah diag --from gaps.topo --expect -
}

@test "a missing, an extra, a moved and two swapped cables are one finding each" {
	recabled '/leaf2|7/d' missing-cable '"leaf2" port 7.* is missing'
	recabled '/n3 /d' missing-cable '"leaf2" port 1 to "n3'
	recabled '1a leaf1|9|spine1|9' extra-cable '"spine1" port 9.* not in the plan'
	recabled 's/leaf3|2/leaf3|5/' misplaced-cable 'goes to "leaf3" port 5, and not to "leaf3" port 2'
	recabled 's/|n1 /|x /; s/|n4 /|n1 /; s/|x /|n4 /' misplaced-cable 'swapped'
	holds '.findings[0].action | test("\"leaf1\" port 1") and test("\"leaf2\" port 2")'
	recabled 's/leaf1|1/leaf1|3/; s/leaf1|2/leaf1|1/' misplaced-cable 'Several cables'
}

@test "a switch that is absent is one finding, with its hosts" {
	recabled '/leaf2/d' lost-switch '"leaf2" is in the plan, but not in the fabric'
	holds '.findings[0].hosts == 2'
	recabled '1a leaf9|1|n9|1\nleaf9|7|spine1|9' extra-cable '"leaf9" is not in the plan'
}

@test "a replaced adapter is the same host, and a table of uplinks says nothing about hosts" {
	small_tree | sed 's/n1 mlx5_0/&~new/' | dump_of >now.topo
	tussah diag --from now.topo --expect plan.csv
	grep -v ';n[0-9]' typed.csv >uplinks.csv
	tussah diag --from now.topo --expect uplinks.csv
}

@test "a table is read as a spreadsheet saves it" {
	{
		printf '\xef\xbb\xbfCabling of hall 2\t\t\r\n\r\nLabel\tHost\tSwitch\tSwitch Port\tHost Port\tNote\r\n'
		small_tree | awk -F'|' '{ printf "c%d\t %s\t\"%s\"\t%s.0\tP%s\t\"two\r\n\"\"lines\"\"\"\r\n", NR, toupper($3), $1, $2, $4 }'
		printf '\t\tleaf1\t30\t\tspare\r\n\t\t\t\t\t'
	} >saved.csv
	tussah diag --from plan.topo --expect saved.csv
	sed -i 's/^c2\(.*\)\t2.0/c2\1\t4/' saved.csv
	run -1 tussah diag --from plan.topo --expect saved.csv
	[[ $output == *'and not to "leaf1" port 4'* ]]
}

refused() {
	printf 'from,from port,to,to port\n%b\n' "$1" >bad.csv
	run -2 tussah diag --from plan.topo --expect bad.csv --html page.html
	[[ $output == *"$2"* && ! -e page.html ]] || { echo "$output" && return 1; }
}

@test "a table that is wrong or ambiguous is refused, with its line" {
	refused 'leaf1,1,n1,1\nleaf1,1,n2,1' 'bad.csv:3: "leaf1" port 1 already has a cable, on line 2'
	refused 'leaf1,1/1/2,n1,1' 'bad.csv:2: the port of "leaf1" must be a number'
	refused 'leaf1,1,"n1,1' 'bad.csv:2: a quote is not closed'
	refused '' 'the table has no cables'
	small_tree | sed 's/n2 mlx5_0/n1 mlx5_1/' | dump_of >plan.topo
	refused 'leaf1,1,n1,1' 'bad.csv:2: several nodes match "n1"'
	printf 'switch,port,host\nleaf2,1,n3\nleaf2,7,spine1\n' >bad.csv
	run -2 tussah diag --from plan.topo --expect bad.csv
	[[ $output == *'bad.csv:3: "spine1" is a switch, but the table has no column for its port' ]]
	echo 'rack,row' >bad.csv
	run -2 tussah diag --from plan.topo --expect bad.csv
	[[ $output == *'has no headings for a table of cables'* ]]
}

@test "diff names each change once" {
	run -0 tussah diag diff plan.topo plan.run
	[ "$output" = 'Nothing changed.' ]
	small_tree | sed '/spine2/d; s/|n1 /|x /; s/|n4 /|n1 /; s/|x /|n4 /; s/n5 mlx5_0/&~new/; 1a leaf1|3|n7|1' |
		dump_of | sed 's/# "n6 mlx5_0"/# "n66"/' >now.topo
	run -1 tussah diag diff plan.topo now.topo --json
	holds '[.changes[].kind] | sort == ["cable-added", "cables-swapped", "description", "node-replaced", "switch-removed"]'
	holds '.changes[0] | .place.node == "spine2" and (.old_cables | length) == 3'
	run -1 tussah diag diff plan.topo <(sed 's/4xHDR/1xHDR/' plan.topo)
	[[ ${#lines[@]} == 12 && ${lines[0]} == 'link-mode '*'was 4x HDR, is now 1x HDR' ]]
	run -2 tussah diag diff plan.topo
}
