#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# tussah-sm on ibsim, checked with infiniband-diags.
# shellcheck disable=SC2154,SC2317 # helpers.bash sets those variables, and calls those functions
bats_require_minimum_version 1.5.0
load helpers

@test "1,000 hosts come up Active, with at most 990 routes on a link" {
	fabric fattree 1000
	once H0
	routes_are_sound >verdict
	jq -e '.hosts == 1000 and .max_link_load <= 990' verdict
	[ "$(on H0 iblinkinfo -l | grep -c ' Active/')" -eq 6608 ]
}

@test "a torus comes up from a switch's port 0, with LMC" {
	fabric torus 3 4 3 --hosts-per-switch 2
	once S7 --lmc 2
	routes_are_sound
	[ "$(on H5 smpquery -D portinfo 0 | field LMC)" -eq 2 ]
}

@test "two hosts back to back find a path" {
	printf 'Hca 1 "H0"\n[1] "H1"[1]\n\nHca 1 "H1"\n[1] "H0"[1]\n' >"$BATS_TEST_TMPDIR/pair"
	fabric "$BATS_TEST_TMPDIR/pair"
	manage
	[ "$(on H1 saquery --src-to-dst 2:1 | field dlid)" -eq 1 ]
}

@test "a cut link is healed after its trap, and used again when it is back" {
	fabric fattree 60 --radix 8
	manage --sweep 0
	routes_are_sound
	mv found.fts whole.fts
	tell_ibsim 'Unlink "S5"[6]'
	wait_until grep -q 'link between port 6 of "S5".*is gone' H0.log
	wait_until routes_are_sound
	tell_ibsim 'ReLink "S5"[6]'
	restored() { routes_are_sound && cmp whole.fts found.fts; }
	wait_until restored
}

@test "saquery, sminfo, ibroute and ibtracert work" {
	fabric fattree 60 --radix 8
	manage --qos
	local h9 h50 leaf
	h9=$(lid_of H9) h50=$(lid_of H50) leaf=$(lid_of S0)
	[ "$(on H9 saquery -c | field 'Class version')" -eq 2 ]
	[ "$(on H9 saquery NR "$h50" | field NodeDescription)" = H50 ]
	[ "$(on H9 saquery PIR "$h50" | field LinkState)" = Active ]
	[ "$(on H9 saquery LR "$(lid_of H1)/1" | field ToLID)" -eq "$leaf" ]
	[ "$(on H9 saquery SWIR "$leaf" | field LinearFDBTop)" = 0x7F ]
	[ "$(on H9 saquery SMIR | field SMState)" -eq 3 ]
	[ "$(on H9 saquery -g | field MGID)" = ff12:401b:ffff::ffff:ffff ]
	[ "$(on H9 saquery GIR "$h50/0" | field 'GUID 0')" = "$(on H50 ibstat -p)" ]
	on H9 saquery LFTR "$leaf/0" | grep -P "^\s+$(lid_of H1)\t2$"
	on H9 saquery MFTR "$leaf/0/0" | grep 0xc000
	on H9 saquery --smkey 1 PKTR "$h50/1/0" | grep 0xffff
	on H9 saquery SL2VL "$leaf/1/2" | grep 'VL: 0| 1| 2| 3| 4| 5| 6| 7| 0| 1'
	on H9 saquery VLAR "$leaf/1/1" | grep 'Weight: 0| 4| 4'
	on H9 saquery --src-to-dst "$h9:$h50" >path
	[ "$(field mtu <path) $(field rate <path) $(field pkey <path)" = '0x84 0x90 0xFFFF' ]
	on H9 sminfo | grep 'priority 0 state 3'
	on H9 ibroute "$leaf" | grep '^100 valid lids'
	on H9 ibtracert "$h9" "$h50" | grep '^To ca.*"H50"'
}

@test "osmtest's flows that pass on OpenSM here pass" {
	fabric fattree 4 --radix 8
	manage
	local flow
	for flow in c q ${TUSSAH_TEST_ALL:+'f -s1'}; do
		# shellcheck disable=SC2086 # several words
		on H2 timeout 300 osmtest -g "$(on H2 ibstat -p)" -l osmtest.log -f $flow | grep 'OSMTEST.*PASS'
	done
}

@test "SIGHUP applies new partitions, and keeps the old ones when the file is bad" {
	fabric fattree 8
	echo 'Default: ALL=full; a=0x12, ipoib, mtu=2048, rate=100G: ALL_CAS=full;' >open.conf
	manage
	has_key() { on H3 smpquery -D pkeys 0 | grep -q "$1"; }
	has_key 0x8012
	printf 'Default: ALL=full;\nb=0x34, mtu=9000: ALL;\n' >open.conf
	kill -HUP "$started"
	wait_until grep 'open.conf:2: mtu must be.*The running settings stay' H0.log
	has_key 0x8012
	printf '\xef\xbb\xbfDefault: ALL=full;\r\nb=0x34: ALL;' >open.conf
	kill -HUP "$started"
	wait_until has_key 0x0034
	run ! has_key 0x8012
}

@test "LIDs outlive the SM and the fabric, and OpenSM's guid2lid is taken over" {
	fabric fattree 40 --radix 8
	on H30 opensm "${isolated[@]}" -o -f opensm.log
	lids >by-opensm
	end_fabric
	fabric fattree 40 --radix 8
	once H0
	lids | diff by-opensm -
	end_fabric
	rm guid2lid
	fabric fattree 40 --radix 8
	once H0
	lids | diff by-opensm -
}

@test "kill -9 at any moment leaves state that the next start can use" {
	fabric fattree 128
	local delay
	for delay in 0.01 0.03 0.05 0.08 0.12 0.2; do
		start H0 tussah-sm --reassign_lids --lmc $((${#delay} % 2))
		sleep "$delay"
		kill -KILL "$started"
		wait "$started" || :
		[ -z "$(tussah-sm status | uninstall-sees tussah-sm)" ]
		run -3 --separate-stderr tussah-sm status --json
		[ -z "$stderr" ]
		# ibsim can die with a client that is killed, and the next client would wait for ever.
		end_fabric
		fabric fattree 128
	done
	once H0
	routes_are_sound
	# These exist only if one of the killed SMs got that far.
	rm -f state/*/{acknowledged,baseline,control}
	[ "$(echo state/*/*)" = "$(echo state/*/{guid2lid,lock,status.json})" ]
}

@test "--dry-run beside OpenSM lists changes and makes none" {
	fabric fattree 40 --radix 8
	start H30 opensm
	wait_until routes_are_sound
	mv found.fts before.fts
	on H0 tussah-sm "${isolated[@]}" --dry-run --json >plan
	jq -e '.live_lids_changed == 0 and .managers[0].at.node == "H30" and any(.changes[]; .what == "unicast table")' plan
	on H0 tussah-sm "${isolated[@]}" --dry-run --lmc 1 | grep -E '^port 1 of "H7".*LMC 0 -> 1'
	routes_are_sound
	cmp before.fts found.fts
	[ ! -e state ]
}

@test "-B returns once it runs; status and Prometheus's parser read its reports" {
	fabric fattree 8
	run -3 tussah-sm status
	on H0 tussah-sm "${isolated[@]}" -B -f H0.log -J pid --metrics sm.prom 3>&-
	wait_until tussah-sm status
	tussah-sm status | uninstall-sees tussah-sm | grep "is the subnet's master on"
	tussah-sm status --json | jq -e '.managers[0] | .running and .role == "master" and .fabric.host_ports == 8 and .routes.proven'
	run -1 on H0 tussah-sm "${isolated[@]}" -B -f H0.log
	[[ $output == *'already running'* ]]
	wait_until grep -q tussah_sm_port_ sm.prom
	python3 - <<-'END'
		from prometheus_client.parser import text_string_to_metric_families as parse
		families = {family.name: family.samples for family in parse(open("sm.prom").read())}
		assert families["tussah_sm_host_ports"][0].value == 8
		assert len(families["tussah_sm_port_symbol_errors"]) == 52  # both ends of 26 links
		assert any(sample.value for sample in families["tussah_sm_port_transmit_bytes"])
	END
	kill "$(<pid)"
	wait_until test ! -e pid
}

@test "the first InfiniBand port is chosen, never an Ethernet one" {
	local sys=$BATS_TEST_TMPDIR/sys name layer guid
	while read -r name layer guid; do
		mkdir -p "$sys/$name"/ports/1/{gids,pkeys}
		(cd "$sys/$name" && echo '1: CA' >node_type && echo "0:0:0:$guid" | tee node_guid >sys_image_guid &&
			cd ports/1 && echo 0 | tee lid_mask_count sm_lid sm_sl lid rate cap_mask >pkeys/0 &&
			echo '4: ACTIVE' | tee phys_state >state && echo "$layer" >link_layer &&
			echo "fe80:0:0:0:0:0:0:$guid" >gids/0)
	done <<<$'mlx5_0 Ethernet a\nmlx5_1 InfiniBand b\nmlx5_2 InfiniBand c'
	choose() {
		# shellcheck disable=SC2016 # for the inner shell
		unshare -m sh -c 'mount -t tmpfs none /sys/class && mount -t tmpfs none /dev && cp -r "$0" /sys/class/infiniband && exec "$@"' \
			"$sys" tussah-sm -F "$sys.conf" --dry-run "$@"
	}
	: >"$sys.conf"
	run -1 choose
	[[ $output == *'Cannot open port 1 of mlx5_1'* ]]
	run -1 choose -g 0xc
	[[ $output == *'port 1 of mlx5_2'* ]]
	run -1 choose -g 0xa
	[[ $output == *'No InfiniBand port here has GUID'* ]]
	rm -r "$sys"/mlx5_[12]
	run -1 choose
	[[ $output == *'This host has no InfiniBand port'* ]]
}

# bats test_tags=all
@test "every engine brings up every shape" {
	local shape engine
	for shape in 'fattree 1000 --drop-links 3' 'torus 6 6 6 --hosts-per-switch 4' 'dragonfly 8 4 4' 'random 200 8 1000'; do
		# shellcheck disable=SC2086 # several words
		fabric $shape
		echo 0x200003 >roots
		for engine in auto minhop updn ftree; do
			once H0 -R "$engine" -a roots
			routes_are_sound
		done
		end_fabric
	done
}

# bats test_tags=all
@test "real fabrics come up, with real configuration files" {
	[[ -d ${TUSSAH_SAMPLES-}/sm ]] || skip 'TUSSAH_SAMPLES names no directory with sm/*.topo'
	local file
	for file in "$TUSSAH_SAMPLES"/sm/*.topo; do
		fabric "$file"
		once ''
		routes_are_sound
		end_fabric
	done
	fabric fattree 40
	for file in "$TUSSAH_SAMPLES"/sm/*.partitions.conf; do once H0 -P "$file"; done
	for file in "$TUSSAH_SAMPLES"/sm/*.opensm.conf; do once H0 -F "$file" -Q -f stderr; done
}
