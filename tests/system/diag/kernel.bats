#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah diag` on the kernel's software fabric, through the real ib_umad.
# With --all also: TUSSAH_TEST_SM=opensm
# bats file_tags=all

load ../fabric/helpers

setup_file() {
	boot guest
}

teardown_file() {
	shut_down guest
}

@test "kernel fabric: healthy from the manager's port and from another" {
	check healthy_tree
}

@test "kernel fabric: a cable that flaps, with perfquery's count" {
	check flapping_cable
}

@test "kernel fabric: a route into a pulled cable agrees with check-routes" {
	check stale_routes
}

@test "kernel fabric: an M_Key" {
	check protected_by_m_key
}
