# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Builds dumps from lists of cables, in which each line is NODE|PORT|NODE|PORT.

bats_require_minimum_version 1.5.0

# Three leaves with n1 to n6 on ports 1 and 2, whose ports 7 and 8 lead to two spines.
small_tree() {
	local leaf
	for leaf in 1 2 3; do
		echo "leaf$leaf|1|n$((2 * leaf - 1)) mlx5_0|1"
		echo "leaf$leaf|2|n$((2 * leaf)) mlx5_0|1"
		echo "leaf$leaf|7|spine1|$leaf"
		echo "leaf$leaf|8|spine2|$leaf"
	done
}

# Reads cables, and prints a dump. A node is a switch if "leaf" or "spine" is in its name. Its GUID
# comes from its name, of which a part from "~" on is not shown.
dump_of() {
	python3 -c '
import collections, sys, zlib
ports = collections.defaultdict(dict)
for line in sys.stdin:
    a, a_port, b, b_port = line.rstrip("\n").split("|")
    ports[a][int(a_port)], ports[b][int(b_port)] = (b, b_port), (a, a_port)
def is_switch(name):
    return "leaf" in name or "spine" in name
def node(name):
    return "\"%s-0002c903%08x\"" % ("HS"[is_switch(name)], zlib.crc32(name.encode()))
for name, peers in ports.items():
    print("Switch 36" if is_switch(name) else "Ca 1", node(name), "# \"%s\"" % name.split("~")[0])
    for port, (peer, peer_port) in sorted(peers.items()):
        print("[%d] %s[%s] # lid 0 4xHDR" % (port, node(peer), peer_port))
    print()'
}

# guid_of NAME
guid_of() {
	python3 -c 'import sys, zlib; print("0x0002c903%08x" % zlib.crc32(sys.argv[1].encode()))' "$1"
}

# holds FILTER: jq finds it true of $output.
holds() {
	# shellcheck disable=SC2154 # run sets it
	jq -e "$@" <<<"$output" >/dev/null || { echo "$output" && return 1; }
}

# needs_peers NAME: installs the packages of NAME.packages.
needs_peers() (
	# shellcheck source=tests/lab/setup.bash
	. "$BATS_TEST_DIRNAME/../../lab/setup.bash"
	install_packages "$BATS_TEST_DIRNAME/$1.packages"
)
