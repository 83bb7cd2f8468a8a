#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# rdma-core's own test suite, on the kernel's rxe and then on the software fabric; and the core's rules
# for error completions, from tests/conformance.
# With --all also: TUSSAH_KERNEL=6.12
# bats file_tags=all

load helpers

setup_file() {
	boot_checked guest
}

setup() {
	needs_kernel_feature rdma_rxe
}

teardown_file() {
	shut_down guest
}

@test "rdma-core's suite runs on rxe" {
	once check on_rxe
	guest summary rxe0 >&3
}

@test "it has no failure on the fabric that rxe lacks" {
	once check on_rxe
	check on_the_fabric
	guest summary tib0 >&3
}

@test "the fabric reports mistakes as the software device does" {
	install_program completions -D_GNU_SOURCE -I"$TUSSAH_SOURCE" \
		"$TUSSAH_SOURCE"/tests/conformance/{completions,fixture}.c -libverbs -lcmocka
	check error_completions
}
