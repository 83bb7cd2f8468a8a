#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah diag` on files, which needs no adapter and no root.

load cables

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkfabric fattree 32 --radix 8 >tree.topo
}

@test "a dump reads the same from a file, a pipe, gzip and a saved run" {
	tussah diag --from tree.topo --json --save tree.run >plain.json
	jq -e '.verdict == "healthy" and .host_ports == 32 and .routes == null' plain.json
	gzip <tree.topo | tussah diag --from - --json | diff plain.json -
	tussah diag --from tree.run --json | diff plain.json -
	[ "$(zcat tree.run | head -1)" = 'tussah diag run 1' ]
	tussah diag --from tree.topo | grep 'from a dump, which has no counters'
}

@test "a run of format 1 is read whole" {
	run -1 tussah diag --from "$TUSSAH_SOURCE/tests/fuzz/corpus/saved_run/format-1" --json
	jq -e '.links == 32 and .ports_with_counters == 64 and .managers[0].node == "H0" and
		.routes.max_link_load > 0 and .findings[0].kind == "errors"' <<<"$output"
}

@test "a slow link is named as the node name map says, and the name stays text" {
	sed -i '/"S0"\[5\]\|^\[5\].*"S8"\[1\]/s/4xEDR/1xSDR/' tree.topo
	run -1 tussah diag --from tree.topo --json
	guid=$(jq -r '.findings[0].from.guid' <<<"$output")
	printf '%s "rack 7 %%s \033[2J"\n' "$guid" >names
	run -1 tussah diag --from tree.topo --node-name-map names
	[[ $output == *'"rack 7 %s ?[2J" port 5'* ]]
}

@test "every leaf that lacks uplinks is named, the worst first, and by GUID if it has its maker's name" {
	for leaf in {10..49}; do
		echo "leaf$leaf|1|n$leaf|1"
		for spine in 1 2 3 4; do
			((leaf < 22 && spine == 1 + leaf % 4 || leaf == 21 && spine == 1)) ||
				echo "leaf$leaf|$((30 + spine))|spine$spine|$((leaf - 9))"
		done
	done | sed 's/^leaf21/Quantum Mellanox Technologies~leaf/' >cables
	run -1 tussah diag --from <(dump_of <cables | sed 's/^Switch 36/Switch 40/')
	[ "$(grep -c '^FAULT' <<<"$output") $(grep -c '^  Do' <<<"$output")" = '12 10' ]
	guid=$(guid_of 'Quantum Mellanox Technologies~leaf')
	[ "${lines[2]}" = "FAULT       Quantum Mellanox Technologies $guid has 2 of its 4 uplinks." ]
}

@test "bad files and options are refused with their cause, and nothing is overwritten" {
	tussah diag --from tree.topo --save tree.run
	cp tree.topo before
	head -c 300 tree.run >cut.run
	printf 'Switch 2 "s"\nnonsense\n' >bad.topo
	printf 'Switch 2 "s"\n' >>other.topo
	sed -i '1i switchguid=0x77' other.topo
	while IFS='|' read -r options words; do
		# shellcheck disable=SC2086 # several words
		run -2 tussah diag $options
		[[ $output == *"$words"* ]]
	done <<-'END'
		--from cut.run|cut.run is damaged or cut short
		--from bad.topo|bad.topo:2:
		--from absent|absent: No such file
		--from .|Is a directory
		--from tree.topo --save ./tree.topo|would replace
		--from tree.topo --save x --html x|would replace
		--from tree.topo --save absent/run|absent/run: No such file
		--from tree.topo --since other.topo|another fabric
		--from tree.topo --hosts H[1-|--hosts:
		--from tree.topo --hosts H[30-32]|H32
		--from tree.topo --hosts S1|S1 is not a host
		--from tree.topo -C mlx5_0|does not go with
		--interval soon|--interval takes
		--m-key-file tree.topo|there is no M_Key
		nonsense|no command nonsense
	END
	cmp tree.topo before
}
