# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Judges what --hosts found on the nodes.
load "$QA_LIBRARY"

# none_is KINDS: fails if any node has a problem whose kind matches this pattern; see Outliers.pm.
none_is() {
	[[ -n $QA_CLUSTER ]] || not_applicable '--hosts names no nodes'
	if jq -e 'all(.nodes[] | select(.reached); .hardware)' "$QA_CLUSTER" >/dev/null; then
		record ran_on hardware
	else
		simulated
	fi
	note "$QA_NODE_COUNT nodes"
	jq -r --arg kind "$1" '.problems[] | select(.kind | test($kind)) | "\(.nodeset): \(.message)"' "$QA_CLUSTER" >found
	[[ ! -s found ]] || { note "$(<found)" && fail "$(head -n 5 found | paste -sd';')"; }
}

# The other groups ask the switches and the SM through this host's own port.
@test "4, 5, 12: this host has an adapter, if the cluster has" {
	[[ -n $QA_CLUSTER ]] || not_applicable '--hosts names no nodes'
	jq -e 'any(.nodes[]; .hardware)' "$QA_CLUSTER" >/dev/null || not_applicable 'the cluster has no adapter'
	[[ $QA_STAGE == hardware ]] ||
		not_run "the cluster's switches, subnet manager and protocols were not checked: run this on a host with an adapter"
}

@test "7: every node answers" {
	none_is dead
}

@test "4, 7: tussah check passes on every node" {
	none_is unhealthy
}

@test "7: the nodes have the same tussah, kernel and firmware" {
	none_is mismatch
}

@test "7: every node exchanges verified traffic with another" {
	((${QA_NODE_COUNT:-0} != 1)) || not_run '--hosts names only one node'
	none_is 'silent|unproven'
}

@test "7: no node is slow" {
	((${QA_NODE_COUNT:-3} > 2)) || not_applicable 'it takes three nodes to tell which is slow'
	none_is 'slow|path'
}
