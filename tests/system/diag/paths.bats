#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah diag --between`, `diff` and `monitor` on ibsim under OpenSM.
# shellcheck disable=SC2154 # live.bash sets those variables

load live
load cables
load ../../lab/hold

# H0 to H15, four on each of the leaves S0 to S3, whose ports 5 to 8 lead to S4 and S5.
setup() {
	fabric fattree 16 --radix 8
	managed_by opensm -s 0
}

# Prints the output and input port of each hop, as ibtracert finds them.
traced() {
	on H5 ibtracert "$(lid_of "$1")" "$(lid_of "$2")" | sed -n 's/^\[\([0-9]*\)\] -> .*}\[\([0-9]*\)\].*/\1 \2/p'
}

hops_of() {
	jq -r ".paths[$1].hops[] | \"\\(.from.port) \\(.to.port)\"" report.json
}

@test "--between follows ibtracert both ways, and puts errors on their direction" {
	simulate 'PerformanceSet "S2"[2] PortCounters.SymbolErrorCounter=65535'
	simulate 'PerformanceSet "S2"[2] PortCounters.PortXmitDiscards=7'
	diag 1 --between H1 H9 --interval 0.1 --save run
	[ "$(hops_of 0 | wc -l)" = 4 ]
	diff <(hops_of 0) <(traced H1 H9)
	diff <(hops_of 1) <(traced H9 H1)
	reported '.paths[0].hops[3].errors == [{counter: "transmit_discards", total: 7, increase: 0, saturated: false}]'
	reported '.paths[1].hops[0].errors == [{counter: "symbol_errors", total: 65535, increase: null, saturated: true}]'
	reported '.paths[0] | .problem == null and .hops[1].routes > 1 and .hops[1].gbps >= 0'
	run -1 tussah diag --from run --between H9 H1
	[[ ${lines[2]} == *'H9 port 1'*'S2 port 2'*'symbol_errors 65535 (saturated)' ]]
	tussah diag --from run --between H1 H12
	run -2 tussah diag --from run --between H1 H1
	run -2 tussah diag --from run --between H1 nobody
	run -3 tussah diag --from fabric.net --between H1 H9
}

@test "--between says where a path breaks, and diff what changed between two runs" {
	diag 0 --between H1 H9 --save old.run
	uplink=$(jq '.paths[0].hops[1].from.port' report.json)
	hold "$started"
	simulate "Unlink \"S0\"[$uplink]"
	simulate 'PerformanceSet "S1"[1] PortCounters.PortRcvErrors=12'
	diag 1 --between H1 H9 --save new.run
	kill -CONT "$started"
	reported '.paths[0] | (.hops | length) == 1 and (.problem | test("leads nowhere"))'
	run -1 tussah diag diff old.run new.run
	[[ $output == "cable-removed "*"\"S0\" port $uplink"* && $output == *'"S1" port 1: receive_errors +12'* ]]
}

# metric PATTERN: the value of each series that matches.
metric() {
	sed -n "s/^tussah_sm_$1.* //p" diag.prom
}

metric_is() {
	[ "$(metric "$1")" = "$2" ]
}

@test "monitor keeps perfquery's counts and the findings, and says when it has stopped" {
	simulate 'PerformanceSet "S1"[5] PortCounters.SymbolErrorCounter=77'
	become H5 tussah diag monitor --metrics diag.prom --interval 1 >monitor.log 2>&1 3>&- &
	local monitor=$!
	wait_until test -s diag.prom
	metric_is 'port_symbol_errors_total.*port="5",node="S1"' "$(on H5 perfquery "$(lid_of S1)" 5 | field SymbolErrorCounter)"
	[ "$(metric monitor_up) $(metric masters) $(metric links) $(metric 'findings.*"fault"')" = '1 1 32 0' ]
	[ "$(metric port_symbol_errors_total | wc -l)" = 64 ]
	simulate 'PerformanceSet "S1"[5] PortCounters.SymbolErrorCounter=65535'
	wait_until metric_is 'port_saturated.*node="S1".*"symbol_errors"' 1
	metric_is 'port_symbol_errors_total.*port="5",node="S1"' ''
	metric_is 'finding{.*kind="errors",severity="fault"' 1
	kill "$monitor"
	wait "$monitor"
	[ "$(metric '')" = 0 ]
	run -2 on H5 tussah diag monitor --metrics missing/diag.prom
	run -2 tussah diag monitor --metrics fabric.net --once --from fabric.net
}

names_in() {
	sed -n 's/^# TYPE //p' "$1" | sort
}

# bats test_tags=all
@test "promtool accepts the metrics of both programs, and they have the same names" {
	needs_peers prometheus
	simulate 'PerformanceSet "S1"[5] PortCounters.SymbolErrorCounter=65535'
	printf '%s "a \\ b"\n' "$(on H5 ibswitches | awk 'NR == 1 { print $3 }')" >names
	run -1 on H5 tussah diag monitor --metrics diag.prom --once --routes --node-name-map names
	grep -m1 -F 'node="a \\ b"' diag.prom
	kill "$started"
	wait "$started" || :
	manage --metrics sm.prom
	wait_until grep -qs tussah_sm_port_ sm.prom
	promtool check metrics <diag.prom
	promtool check metrics <sm.prom
	[ "$(comm -23 <(names_in diag.prom) <(names_in sm.prom) | xargs)" = 'tussah_sm_masters gauge tussah_sm_monitor_up gauge' ]
	# A rule for a metric that nobody writes would never fire.
	grep -o 'tussah_sm_[a-z_]*' "$TUSSAH_PREFIX/share/tussah/prometheus/alerts.yml" | sort -u >used
	[ -z "$(cat diag.prom sm.prom | names_in - | cut -d' ' -f1 | sort -u | comm -13 - used)" ]
}
