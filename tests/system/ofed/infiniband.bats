#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah check` and OFED's commands on InfiniBand ports and IPoIB: tussah's software fabric, under OpenSM.

# bats test_tags=all
@test "on InfiniBand, before and after a subnet manager starts" {
	load ../cli/helpers
	module-vm --timeout 900 --share "$BATS_FILE_TMPDIR" -- "$BATS_TEST_DIRNAME/infiniband-guest.sh" "$BATS_FILE_TMPDIR"

	replay start 0
	replay no-sm 3
	finds sm tib0/1 warn 'no subnet manager*'
	replay check 0
	json_is '[.tested[].device]' '["tib0","tib1"]'
	finds sm tib1/1 ok 'LID *'
	finds ipoib tib0/1 ok 'ib0 is up, MTU 32768, in connected mode ->*'
	finds counters tib0/1 ok 'none of * error counters rose*'
	tussah check --json --from "$BATS_FILE_TMPDIR/snapshot.tar.gz" | diff - "$BATS_FILE_TMPDIR/no-traffic"
	replay cm 0
	replay ibdev2netdev 0
	[ "$output" = $'tib0 port 1 ==> ib0 (Up)\ntib1 port 1 ==> ib1 (Down)' ]
	replay child 0
	[[ $output == $'0x8001\nconnected\n'*' ib1: '* ]]
	replay stop 1
	[[ $output == *'in use by:'*'(opensm)' ]]
}
