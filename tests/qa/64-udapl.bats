#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
load "$QA_LIBRARY"

@test "6, 13: uDAPL's dtest passes with a generated dat.conf" {
	needs_address
	needs dtest
	evidence tussah dat-conf -o dat.conf
	export DAT_OVERRIDE=$PWD/dat.conf
	serve server stdbuf -oL dtest -P "ofa-v2-$QA_INTERFACE" -s
	eventually has_said server 'is waiting for client'
	evidence dtest -P "ofa-v2-$QA_INTERFACE" -h "$QA_ADDRESS"
	expect PASSED
}
