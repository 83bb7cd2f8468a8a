#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# XDR and FDR10 links, and tussah-sm beside an OpenSM that has assigned an alias GUID.
# bats file_tags=all

load helpers

setup_file() {
	boot_checked guest
	install_program ask-sa "$BATS_TEST_DIRNAME/../sm/ask-sa.c" -libumad
}

teardown_file() {
	shut_down guest
}

@test "XDR and FDR10 links are shown, and paths have their rates" {
	check newer_speeds
}

@test "tussah-sm does not take over from an OpenSM that keeps an alias GUID" {
	check guarded_takeover
}
