#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah diag` on ibsim, compared with infiniband-diags and check-routes.
# With --all also: TUSSAH_TEST_SM=tussah-sm
# shellcheck disable=SC2016,SC2154 # $theirs is for jq, and `start` sets $started

load live

SM=${TUSSAH_TEST_SM:-opensm}

# H0 to H15, four on each of the leaves S0 to S3, whose ports 5 to 8 lead to S4 and S5.
tree() {
	fabric fattree 16 --radix 8
	managed_by "${1:-$SM}" -s 0
}

# Prints the method of each MAD that strace saw go to ibsim, where a MAD follows 32 bytes of address.
methods_in() {
	sed -n 's/.*write([0-9]*, "\(.*\)"\.*, 288).*/\1/p' "$1" | cut -dx -f37 | cut -c1-2
}

healthy_and_unchanged() {
	tree "$1"
	simulate 'PerformanceSet "S1"[5] PortCounters.SymbolErrorCounter=3'
	on H5 strace -xx -s 64 -e trace=write -o trace tussah diag --interval 0.1 --json >report.json
	reported '.verdict == "healthy" and .switches == 6 and .host_ports == 16 and .links == 32'
	reported '.ports_with_counters == 64 and .interval_ms >= 100 and .routes.max_link_load > 0'
	reported '[.managers[] | .node, .state] == ["H0", "master"]'
	reported '.ipoib_groups == [{pkey: "0xffff", mtu: 2048, mbps: 10000}]'
	[ "$(methods_in trace | wc -l)" -gt 400 ]
	[ "$(methods_in trace | sort -u)" = 01 ]
	[ "$(on H5 perfquery "$(lid_of S1)" 5 | field SymbolErrorCounter)" = 3 ]
	# The same trace does show a Set.
	on H5 strace -xx -s 64 -e trace=write -o trace perfquery -R "$(lid_of S1)" 5
	methods_in trace | grep -x 02
}

@test "a healthy fabric under OpenSM is found healthy, with Gets alone" {
	healthy_and_unchanged opensm
}

@test "a healthy fabric under tussah-sm is found healthy, with Gets alone" {
	healthy_and_unchanged tussah-sm
	run -0 on H5 tussah diag --interval 0
	[[ ${#lines[@]} -le 10 && ${lines[-1]} == 'Verdict     Healthy.' ]]
}

@test "a bad cable is named with perfquery's counts, from a saved run too, and only for its jobs" {
	tree
	simulate 'PerformanceSet "S2"[1] PortCounters.SymbolErrorCounter=40000'
	simulate 'PerformanceSet "S2"[1] PortCounters.PortRcvErrors=65535'
	diag 1 --save run
	found errors
	reported '.findings[0] | [.from.node, .from.port, .to.node, .to.port, .hosts] == ["S2", 1, "H8", 1, 1]'
	on H5 perfquery "$(lid_of S2)" 1 >counters
	jq -r '.findings[0].evidence' report.json | tr -d , >evidence
	grep "SymbolErrorCounter[^.;]* $(field SymbolErrorCounter <counters)" evidence
	grep "PortRcvErrors[^.;]* $(field PortRcvErrors <counters)" evidence
	exits 1 tussah diag --from run --json >again.json
	diff report.json again.json
	run -1 tussah diag --from run --hosts 'H[7-9]'
	[[ $output == *'From      "S2" port 1'*'To        "H8" port 1'*Evidence*Touches*Do*'1 fault.' ]]
	tussah diag --from run --hosts 'H[0-3],H12'
}

@test "every counter agrees with perfquery" {
	local pairs=(SymbolErrorCounter:symbol_errors LinkErrorRecoveryCounter:link_recoveries
		LinkDownedCounter:link_downed PortRcvErrors:receive_errors PortXmitDiscards:transmit_discards
		PortRcvRemotePhysicalErrors:remote_physical_errors PortRcvSwitchRelayErrors:switch_relay_errors
		PortXmitConstraintErrors:transmit_constraint_errors PortRcvConstraintErrors:receive_constraint_errors
		LocalLinkIntegrityErrors:link_integrity_errors ExcessiveBufferOverrunErrors:buffer_overruns
		VL15Dropped:vl15_dropped PortXmitWait:transmit_wait_ticks) i lid
	ours() { sed -n "s/^tussah.*_port_$1_total{.*port=\"1\",node=\"S2\".*} //p" metrics; }
	tree
	for i in "${!pairs[@]}"; do
		simulate "PerformanceSet \"S2\"[1] PortCounters.${pairs[i]%:*}=$((i + 1))"
	done
	simulate 'PerformanceSet "S2"[1] PortCountersExtended.PortRcvData=5000000000'
	lid=$(lid_of S2)
	# Every MAD adds to the traffic counters, so those must lie between two readings.
	on H5 perfquery -x "$lid" 1 >before
	diag 1 --save run
	on H5 perfquery -x "$lid" 1 >after
	on H5 perfquery "$lid" 1 >narrow
	run -1 tussah diag monitor --once --from run --metrics metrics
	for i in "${!pairs[@]}"; do
		[ "$(field "${pairs[i]%:*}" <narrow)" = $((i + 1)) ]
		[ "$(ours "${pairs[i]#*:}")" = $((i + 1)) ]
	done
	for i in PortRcvData:receive_bytes:4 PortXmitData:transmit_bytes:4 PortRcvPkts:receive_packets:1 \
		PortXmitPkts:transmit_packets:1; do
		IFS=: read -r theirs name unit <<<"$i"
		[ "$(ours "$name")" -ge $(($(field "$theirs" <before) * unit)) ]
		[ "$(ours "$name")" -le $(($(field "$theirs" <after) * unit)) ]
	done
}

@test "--since gives rates, and names a link that was lost" {
	tree
	simulate 'PerformanceSet "S1"[6] PortCounters.SymbolErrorCounter=100'
	diag 0 --save run
	run -0 on H5 tussah diag --since run
	simulate 'PerformanceSet "S1"[6] PortCounters.SymbolErrorCounter=400'
	simulate 'Unlink "S3"[8]'
	wait_until routes_are_sound H5
	exits 1 on H5 tussah diag --since run --save run --json >report.json
	found lost-link errors
	reported '.findings[1].evidence | test("300")'
}

# same_verdict STATUS: both agree on the routes that the switches hold.
same_verdict() {
	diag "$1"
	on H5 ibnetdiscover >found.topo
	on H5 dump_fts -n >found.fts
	exits "$1" check-routes --json --acyclic found.topo found.fts >verdict.json
	cat verdict.json
}

@test "routes: the load and a credit loop agree with check-routes" {
	fabric torus 6 1 1 --radix 4
	echo 'max_op_vls 1' >one-vl.conf
	managed_by opensm -s 0 -R minhop -F one-vl.conf
	same_verdict 1
	found credit-loop
	reported --slurpfile theirs verdict.json '.routes.max_link_load == $theirs[0].max_link_load'
	jq -e '.acyclic == false' verdict.json
}

# misroute LID SWITCH:PORT...: has OpenSM load the present tables, with these entries changed.
misroute() {
	on H5 dump_fts | awk -v lid="$(printf '0x%04x' "$1")" -v changes=" ${*:2} " '
		/^Unicast/ { name = $NF; gsub(/[():]/, "", name) }
		$1 == lid && match(changes, " " name ":") { $2 = sprintf("%03d", substr(changes, RSTART + RLENGTH)) }
		{ print }' >tables
	kill "$started"
	wait "$started" || :
	managed_by opensm -s 0 -R file -U tables
}

@test "routes: a forwarding loop agrees with check-routes" {
	tree opensm
	misroute "$(lid_of H15)" S2:5 S4:5
	same_verdict 1
	found forwarding-loop
	reported --slurpfile theirs verdict.json '.findings[0].routes == $theirs[0].looping'
}

# check-routes calls this a loop too. But only one table can be at fault, so that one is named.
# bats test_tags=all
@test "routes: a leaf that sends its own host's packets away agrees with check-routes" {
	tree opensm
	misroute "$(lid_of H15)" S3:5
	same_verdict 1
	found unreachable
	reported --slurpfile theirs verdict.json '.findings[0] | .from.node == "S3" and .routes == $theirs[0].looping'
}

# bats test_tags=all
@test "routes: an unreachable host agrees with check-routes" {
	tree opensm
	misroute "$(lid_of H15)" S2:1
	same_verdict 1
	found unreachable
	jq -e '.unreachable == 4' verdict.json
	reported '.findings[0].routes == 4'
}

# bats test_tags=all
@test "routes: sound ones on a torus and a dragonfly agree with check-routes" {
	for shape in 'torus 3 3 3' 'dragonfly 4 2 2'; do
		# shellcheck disable=SC2086 # several words
		fabric $shape
		managed_by tussah-sm -s 0
		same_verdict 0
		reported --slurpfile theirs verdict.json '.findings == [] and .routes.max_link_load == $theirs[0].max_link_load'
		end_fabric
	done
}

# ibsim hands a vendor's MAD to the program at that port, which its library then crashes.
@test "nodes that claim to be Mellanox's but lack its attributes are healthy, and so is their manager" {
	mkfabric fattree 8 --radix 4 | sed 's/^\(Hca\|Switch\)/vendid=0x2c9\n&/' >"$BATS_TEST_TMPDIR/vendor.net"
	fabric "$BATS_TEST_TMPDIR/vendor.net"
	managed_by "$SM" -s 0
	on H5 smpquery -D nodeinfo 0 | grep 'VendorId.*0x0002c9'
	diag 0
	reported '.nodes_with_firmware == 0'
	role_is H0 MASTER
}

@test "with no manager, that is the one fault" {
	fabric fattree 16 --radix 8
	diag 1
	found no-master
	reported '.links == 32'
}

@test "a shared LID, a mute agent and a mute node are each named" {
	tree
	simulate 'Error "H9"[1] 100 18'
	diag 3
	found unread
	reported '.findings[0].summary | test("counters of \"H9\".*does not answer")'
	simulate 'Error "H9"[1] 100'
	diag 3
	found silent-node
	reported '.host_ports == 15 and (.findings[0].from | [.node, .port]) == ["S2", 2]'
	simulate 'Error "H9"[1] 0'
	simulate "Baselid \"H9\"[1] $(lid_of H12)"
	diag 1
	found duplicate-lid
}

@test "a link that goes down between the samples gives a partial result, and progress is shown" {
	tree
	on H5 script -qfec 'tussah diag --interval 2' terminal >/dev/null 3>&- &
	wait_until grep -qs 'waiting for the second sample' terminal
	simulate 'Unlink "H15"[1]'
	exits 3 wait $!
	grep 'changed during the scan: port 4 of "S3".* lost its link' terminal
}

@test "a port is chosen by name, and a wrong one is refused" {
	tree
	diag 0 -C ibsim0 -P 1
	run -2 on H5 tussah diag -C mlx5_9
	[[ $output == *'there is no port'*mlx5_9* ]]
	echo old >run
	simulate 'Unlink "H5"[1]'
	diag 3 --save run
	reported '.verdict == "unknown" and (.findings[0].summary | test("has no link"))'
	[ "$(<run)" = old ]
}
