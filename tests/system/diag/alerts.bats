#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What is installed for monitoring: the alert rules and the systemd unit.

load cables

# bats test_tags=all
@test "promtool passes the unit tests of the alert rules, which cover every rule" {
	needs_peers prometheus
	cd "$BATS_TEST_TMPDIR"
	cp "$TUSSAH_PREFIX/share/tussah/prometheus/alerts.yml" "$BATS_TEST_DIRNAME/alert-tests.yml" .
	promtool check rules --lint-fatal alerts.yml
	promtool test rules alert-tests.yml
	diff <(sed -n 's/.*- alert: //p' alerts.yml | sort) <(grep -o 'Infiniband[A-Za-z]*' alert-tests.yml | sort -u)
}

@test "the monitor's unit is valid, and its preset leaves it off" {
	command -v systemd-analyze >/dev/null || skip 'systemd is not installed'
	local root=$BATS_TEST_TMPDIR unit
	unit=$(find "$TUSSAH_PREFIX" -name tussah-diag-monitor.service)
	run -0 systemd-analyze verify --man=no "$unit"
	[ -z "$output" ]
	install -D -t "$root/usr/lib/systemd/system" "$unit"
	install -D -t "$root/usr/lib/systemd/system-preset" "$(find "$TUSSAH_PREFIX" -name 99-tussah-diag.preset)"
	mkdir -p "$root/etc/systemd/system"
	systemctl --root "$root" preset-all
	[ "$(systemctl --root "$root" is-enabled tussah-diag-monitor)" = disabled ]
}
