#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# In a guest: tussah-sm must pass each of osmtest's flows that OpenSM passes on this fabric.
# shellcheck source=tests/system/fabric/guest.bash
. "${0%/*}/guest.bash"

# Write the flows that pass to the file SM.passed.
run_flows() {
	local flow
	SM=$1 managed_fabric --adapters 2
	for flow in c v f m e s; do
		if osmtest_flow $flow >&2; then echo $flow; fi
	done >"$1.passed"
	grep -x c "$1.passed"
}

same_flows() {
	run_flows tussah-sm
	fails grep -vxFf tussah-sm.passed opensm.passed
}

check "osmtest runs against OpenSM" run_flows opensm
check "tussah-sm passes the flows that OpenSM does" same_flows
echo "# OpenSM passes: $(xargs <opensm.passed); tussah-sm passes: $(xargs <tussah-sm.passed)"
