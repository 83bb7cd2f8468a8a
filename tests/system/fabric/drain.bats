#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# tussah-sm drain under verified RC traffic, on the kernel's fabric.
# bats file_tags=all

load helpers

setup_file() {
	boot_fabric_guest
}

teardown_file() {
	shut_down guest
}

@test "an unplug without a drain causes retransmissions, which these tests can see" {
	check unplug_without_drain
}

@test "a cable that is drained and then unplugged causes no retransmission" {
	check drain_and_unplug cable
}

@test "a switch that is drained and then unplugged causes no retransmission" {
	check drain_and_unplug switch
}
