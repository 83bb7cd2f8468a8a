#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016 # scripts for the guest
# IPoIB, and what tussah check says when it fails. One guest, with each ibN in a namespace nN.

setup_file() {
	load helpers
	VM_MEMORY=3G boot guest
	guest load_ipoib
}

setup() {
	load helpers
}

teardown_file() {
	shut_down guest
}

# streams NAMESPACE ADDRESS: iperf3 from n0, in which tib0's interface is.
streams() {
	guest "start iperf3 ip netns exec $1 iperf3 --server --one-off --forceflush
		wait_until file_has /run/iperf3.log listening"
	# iperf3 ends with what its socket still holds, which is twice the window at most.
	crosses guest 3584K 0 "ip netns exec n0 iperf3 --client $2 --bytes 4M --window 256K"
}

look() {
	output=$(guest "tussah check --json --no-traffic --device $1")
}

@test "IPoIB: iperf3 in datagram mode on IPv4, and in connected mode on IPv6" {
	guest 'new_fabric 2; start_sm sm tib0; spread 2'
	streams n1 10.0.0.2
	# RHEL 9.6's kernel discards a raw IPv6 packet of 16 KB or more, also on veth.
	guest 'set_mode connected 65520; wait_until ip netns exec n0 ping -c 1 -W 1 -M do -s 15000 fd00::2'
	streams n1 fd00::2
}

# bats test_tags=all
@test "IPoIB: datagram mode on IPv6, and connected mode on IPv4" {
	guest 'new_fabric 2; start_sm sm tib0; spread 2; reaches 0 fd00::2'
	streams n1 fd00::2
	guest 'set_mode connected 65520; wait_until ip netns exec n0 ping -c 1 -W 1 -M do -s 60000 10.0.0.2'
	streams n1 10.0.0.2
}

# bats test_tags=all
@test "IPoIB: multicast reaches those who joined, and the switch sends it to no other" {
	local idle
	guest 'new_fabric 4; start_sm sm tib0; spread 4
		for n in 1 2; do
			start listener$n ip netns exec n$n socat -u UDP4-RECV:5000,ip-add-membership=239.1.2.3:ib$n -
		done
		say() { echo "$1" | ip netns exec n0 socat -u - UDP4-SENDTO:239.1.2.3:5000,ip-multicast-if=10.0.0.1; }
		heard() { say "$1" && file_has listener1.log "$1" && file_has listener2.log "$1"; }
		wait_until heard hello'
	bystander() { guest tussah fabric show --json | jq '.nodes[] | select(.device == "tib3").ports[0].received_bytes'; }
	idle=$(bystander)
	head -c 64000 /dev/urandom >"$LAB/message"
	crosses guest 64000 0 "ip netns exec n0 socat -u -b 2000 - \
		UDP4-SENDTO:239.1.2.3:5000,ip-multicast-if=10.0.0.1 <$LAB/message"
	guest "has_it() { tail -c 64000 \$1 | cmp - $LAB/message; }
		wait_until has_it listener1.log; wait_until has_it listener2.log; stop listener1; stop listener2"
	(($(bystander) - idle < 32000))
}

# bats test_tags=all
@test "IPoIB: a partition joins full members to all, and keeps out the rest" {
	guest 'new_fabric 4
		echo "Default=0x7fff, ipoib : ALL=full; Five=0x0005, ipoib :
			$(guid_of tib0)=full, $(guid_of tib1)=limited, $(guid_of tib2)=limited;" >partitions
		start_sm sm tib0 -P partitions; spread 4
		for n in 0 1 2 3; do
			ip -n n$n link add link ib$n name five type ipoib pkey 0x8005
			ip -n n$n address add 10.5.0.$((n + 1))/24 dev five
			ip -n n$n link set five up
		done
		reaches 1 10.5.0.1; reaches 2 10.5.0.1; reaches 1 10.0.0.3; reaches 3 10.0.0.1'
	streams n1 10.5.0.2
	refuses guest '100% packet loss' ip netns exec n1 ping -c 3 -W 2 10.5.0.3
	run ! guest ip netns exec n3 ping -c 3 -W 2 10.5.0.1
	refuses guest '100% packet loss' ip netns exec n0 ping -c 3 -W 2 10.5.0.4
}

# Taking an interface down forgets its paths and groups, which only a working SM can restore.
needs_the_sm() {
	guest 'ip -n n0 link set ib0 down; ip -n n0 link set ib0 up; reaches 0 10.0.0.2'
	streams n1 10.0.0.2
}

# bats test_tags=all
@test "IPoIB: traffic resumes after a restart of the subnet manager, and after a failover" {
	guest 'new_fabric 3; start_sm sm tib0 -p 5; spread 2; stop sm; start_sm sm tib0 -p 5'
	needs_the_sm
	guest 'start_sm standby tib2 -p 1
		wait_until eval "tussah-sm status --state-dir /run/standby.state | grep standby"
		stop sm; port=/sys/class/infiniband
		wait_until file_has $port/tib1/ports/1/sm_lid $(<$port/tib2/ports/1/lid)'
	needs_the_sm
}

# bats test_tags=all
@test "IPoIB: 128 interfaces join the broadcast group, and all reach one another" {
	local first
	guest 'sysctl -q net.ipv4.neigh.default.{gc_thresh{1,2,3}=65536,delay_first_probe_time=3600} \
			net.core.devconf_inherit_init_net=1 net.ipv6.conf.default.disable_ipv6=1 net.ipv4.conf.all.arp_accept=1
		new_fabric all --fat-tree 128; start_sm sm tib0 --sweep 0'
	guest WAIT=600 spread 128
	# One gratuitous ARP from each interface avoids 8,128 broadcast ARP requests, one for each pair.
	guest 'for ((n = 0; n < 128; n++)); do
			wait_until ip netns exec n$n arping -q -U -c 1 -I ib$n 10.0.0.$((n + 1)) &
			((n % 8 < 7)) || wait
		done'
	for first in {0..127..16}; do
		crosses guest $((16 * 56)) $((16 * 56)) "for n in {$first..$((first + 15))}; do"' \
			ip netns exec n$n fping --quiet --interval=1 --retry=8 --timeout=3000 --generate 10.0.0.1 10.0.0.128
		done'
	done
	guest sysctl -q net.ipv6.conf.default.disable_ipv6=0
}

@test "check: no subnet manager, one that has ended, and a port stuck in Init" {
	guest new_fabric 2
	look tib1
	finds sm tib1/1 warn 'no subnet manager has activated the port*enable --now tussah-sm'
	guest 'start_sm sm tib0; wait_until all_active'
	look tib1
	finds sm tib1/1 ok 'LID *'
	guest stop sm
	look tib1
	finds sm tib1/1 warn 'the subnet manager at LID * does not answer*enable --now tussah-sm'
	guest 'tussah fabric unplug tib1; tussah fabric plug tib1'
	look tib1
	finds sm tib1/1 warn 'the port is stuck in INIT, though the subnet manager at LID *read its log*'
}

@test "check: a wrong P_Key, a missing broadcast group and mismatched MTUs" {
	guest 'new_fabric 2
		echo "Default=0x7fff, ipoib, mtu=5 : ALL=full; Bare=0x0006 : ALL=full;" >partitions
		start_sm sm tib0 -P partitions --sweep 0; wait_until all_active'
	look tib1
	json_is '[.findings[] | select(.check | IN("pkey", "broadcast", "mtu"))]' '[]'
	# The SM that brought the link up would restore its MTU in any sweep. A new one leaves it.
	guest 'echo 0x8005 >/sys/class/net/ib1/create_child; echo 0x8006 >/sys/class/net/ib1/create_child
		stop sm; ibportstate -C tib1 -D 0 1 mtu 4
		start_sm sm tib0 -P partitions --sweep 0; awaits sm "The subnet is up"'
	look tib1
	finds pkey tib1/1 warn 'ib1.8005 is in partition 0x0005, and the port is not a member -> add the port*'
	finds broadcast tib1/1 warn 'ib1.8006 cannot come up: partition 0x0006 has no broadcast group -> add the flag ipoib*'
	finds mtu tib1/1 warn '*ib1 has an MTU of 4096*only 2048 -> *mtu=4 for partition 0x7fff*'
}

# bats test_tags=all
@test "check: a group that is faster than the link" {
	guest 'new_fabric 2; echo "Default=0x7fff, ipoib, rate=24 : ALL=full;" >partitions
		start_sm sm tib0 -P partitions; wait_until all_active'
	look tib1
	finds broadcast tib1/1 warn 'the broadcast group of ib1 needs * Gb/s*lower the rate*'
}
