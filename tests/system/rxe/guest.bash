# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The functions that rxe.bats runs in its guest. They work in the directory that the test host uses.

# shellcheck source=tests/lab/in-guest.bash
. "${BASH_SOURCE[0]%/*}/../../lab/in-guest.bash"
cd "$SHARED" || exit

# add_rxe ADDRESS
add_rxe() {
	ip link set eth0 up
	ip address add "$1/24" dev eth0
	rdma link add rxe0 type rxe netdev eth0
}

# serve COMMAND...: starts a server, and returns once it listens. `finish` waits for it to exit.
serve() {
	rm -f /run/server.status
	{ "$@" >server.log 2>&1 && echo 0 || echo $?; } >/run/server.status &
	WAIT_PID=$! wait_until listens "$1" || { cat server.log && return 1; }
}

listens() {
	tcp_listens || rdma resource show cm_id | grep "LISTEN.*comm $1"
}

finish() {
	WAIT=300 wait_until test -s /run/server.status
	[[ $(</run/server.status) == 0 ]] || { cat server.log && return 1; }
}

# Runs rping over both versions of RoCE between two namespaces, and captures their cable in vlan.pcap.
ping_on_a_vlan() {
	local side version capture server
	ip netns add side1
	ip netns add side2
	ip link add cable netns side1 type veth peer cable netns side2
	for side in 1 2; do
		ip -n "side$side" link set lo up
		ip -n "side$side" link set cable up
		ip netns exec "side$side" ethtool -K cable tx off tx-udp-segmentation off >/dev/null
		ip -n "side$side" link add link cable name vlan100 up type vlan id 100
		ip -n "side$side" address add "203.0.113.$side/24" dev vlan100
	done
	ip netns exec side1 dumpcap -q -P -i cable -w - >vlan.pcap 2>dumpcap.log &
	capture=$!
	WAIT=120 wait_until grep -q '^File:' dumpcap.log
	for version in 1 2; do
		ip netns exec side1 tussah run --netdev vlan100 --link raw -- rping -s -V -C 10 -S 5001 &
		server=$!
		WAIT=120 wait_until side1_listens
		ip netns exec side2 tussah run --netdev vlan100 --link raw --roce-version "$version" \
			--require-traffic=50000 -- rping -c -V -C 10 -S 5000 -a 203.0.113.1
		wait "$server"
	done
	# dumpcap gets packets in blocks, and would lose the last one if it were killed now.
	ip netns exec side2 bash -c 'echo end-of-capture >/dev/udp/203.0.113.1/9'
	WAIT=120 wait_until grep -qa end-of-capture vlan.pcap
	kill "$capture"
	wait "$capture" || :
}

side1_listens() {
	ip netns exec side1 tussah status --json | jq -e '.software_processes | any(.listening | length > 0)' >/dev/null
}
