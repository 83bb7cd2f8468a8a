#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016,SC2034 # scripts for the guest; variables that the lab reads
# bats file_tags=all
# With --all also: TUSSAH_KERNEL=6.12
# tussah roce and the OFED commands, on rxe over a driver that has mlx5's DCB behaviour. The test host
# is at the other end of dcb0's cable.

load helpers
load ../../lab/hosts

setup_file() {
	build_driver
	bash -c '. "$TUSSAH_SOURCE/tests/lab/setup.bash" && install_packages <(echo lldpad)'
	BATS_TEST_TMPDIR=$LAB one_host
	on a ip tuntap add tap0 mode tap
	on a ip address add "${ADDRESS[a]}/24" dev tap0
	on a ip link set tap0 up
	export SHARED PEER_PID=${HOST_PID[a]}
	ENTER=(on a)
	VM=vm boot guest --tap tap0
	guest make_ports "${ADDRESS[b]}"
}

teardown_file() {
	local status=0
	shut_down guest || status=1
	BATS_TEST_TMPDIR=$LAB remove_hosts
	return "$status"
}

setup() {
	declare -gA ADDRESS=([a]=198.51.100.1 [b]=198.51.100.2) HOST_PID=([a]=$PEER_PID)
	SERVER=a RUN=(--netdev tap0)
}

teardown() {
	guest 'for fault in short_of_buffers overruled; do echo -1 >/sys/module/dcbnet/parameters/$fault; done
		tussah roce reset --force'
}

# refused PATTERN COMMAND...: it fails with such a message, and leaves dcb0 as it was.
refused() {
	run -1 guest "${@:2}"
	# shellcheck disable=SC2053 # a pattern
	[[ $output == *$1* ]]
	has_settings dcb0 rxe0 "$UNTOUCHED"
}

# Prints the DSCP and ECN bits of the RDMA writes and reads that the guest sends over rdma_cm.
marks_on_the_wire() {
	local capture
	on a tshark -q -i tap0 -f "udp port 4791 and src ${ADDRESS[b]}" -c 20 -w - >"$SHARED/wire.pcap" 2>"$SHARED/tshark.log" &
	capture=$!
	wait_until grep -q 'Capture started' "$SHARED/tshark.log"
	start_server rping -s -V -C 10 -S 100 >&2
	guest rping -c -V -C 10 -S 100 -a "${ADDRESS[a]}" >&2
	finish_server >&2
	wait "$capture"
	tshark -r "$SHARED/wire.pcap" -Y 'infiniband.bth.destqp != 1' -T fields -E separator=, \
		-e ip.dsfield.dscp -e ip.dsfield.ecn 2>/dev/null | sort -u | tee /dev/stderr
}

@test "roce shows what iproute2 has set, on a port, a bond with a VLAN and a virtual function" {
	guest 'dcb app add dev dcb1 dscp-prio 10:2; dcb pfc set dev dcb1 prio-pfc 2:on; cm_default rxe0 tos'
	run -0 guest tussah roce --json
	guest tussah roce >"$LAB/shown"
	guest 'dcb app flush dev dcb1 dscp-prio; dcb pfc set dev dcb1 prio-pfc 2:off; ethtool -A dcb1 rx on tx on'
	json_is '.ports | map([.device, .interface, .virtual_function, (.links | map(.name))])' \
		'[["rxe0","dcb0",false,["dcb0"]],["rxe1","bond0",false,["dcb1","dcb2"]],["rxe3","dcb3",true,["dcb0"]]]'
	json_is '.ports[0] | [.active_mtu, .interface_mtu, .cm_tos, .cm_version]' '[1024,1500,0,2]'
	json_is '.ports[1] | .gid_index as $i | .gids[] | select(.index == $i) | [.address, .version, .interface]' \
		'["192.0.2.7",2,"bond0.7"]'
	json_is '.ports[1] | [.bond_mode, .vlans]' '["active-backup",[{"name":"bond0.7","id":7,"mtu":1500,"cm_priority":0}]]'
	json_is '.ports[1].links | map([.dcbx, .trust, .dscp_map, .pfc, .rx_pause])' \
		'[["host","dscp",[{"dscp":10,"priority":2}],[2],0],["host","pcp",[],[],1]]'
	json_is '.ports[0].links[0].counters | map("\(.name) \(.kind) \(.value)") | join(", ")' \
		'rx_discards_phy discard 0, rx_prio3_pause pause 1, rx_prio3_cong_discard discard 2, rx_prio3_marked congestion 3'
	json_is '.ports[0].counters | map(.name)' '["out_of_seq_request","rcvd_seq_err"]'
	json_is '.findings[0].message' 'dcb1 and dcb2, the members of bond0, differ in their PFC'
	cat "$LAB/shown"
	grep -E '192.0.2.7 +bond0.7 +\(use this one\)' "$LAB/shown"
	[[ $(guest show_gids rxe1 | awk '$5 == "192.0.2.7" { print $3 }') == $(jq .ports[1].gid_index <<<"$output") ]]
}

@test "roce apply drops the link once, marks the wire, writes nothing twice, and is reset" {
	local drops writes
	drops=$(guest drops dcb0)
	run -0 guest tussah roce apply --dscp 26 --pfc 3 --dry-run dcb0
	[[ $output == *'dcb0: PFC: none -> 3'*'ToS: 0 -> 106'*'The link of dcb0 will drop'* ]]
	has_settings dcb0 rxe0 "$UNTOUCHED"
	[[ $(marks_on_the_wire) == 0,0 ]]

	guest 'tussah roce apply --dscp 26 --pfc 3 rxe0; file_has /sys/class/net/dcb0/carrier 1'
	has_settings dcb0 rxe0 "$LOSSLESS"
	has_settings dcb1 rxe1 "$UNTOUCHED"
	[[ $(marks_on_the_wire) == 26,2 ]]
	writes=$(guest writes dcb0)
	run -0 guest tussah roce apply --dscp 26 --pfc 3 --json rxe0/1
	json_is '[.changed, .changes]' '[false,[]]'
	[[ $(guest writes dcb0) == "$writes" && $(guest drops dcb0) == $((drops + 1)) ]]

	guest tussah roce apply --dscp 26 --pfc 4,5 --mtu 4200 dcb0
	has_settings dcb0 rxe0 'pfc=4:on,5:on dscp=26:4 pause=off mtu=4200 tos=106'
	run -0 guest tussah roce --json dcb0
	json_is '[.ports[0].active_mtu, .findings]' '[4096,[]]'
	guest 'tussah roce reset; test ! -e /var/lib/tussah/roce-earlier.json'
	has_settings dcb0 rxe0 "$UNTOUCHED"
}

@test "roce apply sets each member of a bond while the bond stays up, and a named VLAN's MTU" {
	local drops
	guest 'wait_until bond_uses dcb1 dcb2'
	drops=$(guest drops bond0)
	guest 'dmesg >/run/dmesg; tussah roce apply --dscp 26 --pfc 3 --mtu 9000 bond0.7; bond_uses dcb1 dcb2'
	# Bonding says this when it has no member left but one whose updelay has not passed.
	run -1 guest 'dmesg | diff /run/dmesg - | grep "ms earlier"'
	has_settings dcb1 rxe1 "${LOSSLESS/1500/9000}"
	has_settings dcb2 rxe1 "${LOSSLESS/1500/9000}"
	run -0 guest tussah roce --json bond0
	json_is '[.ports[0].vlans[0] | .mtu, .cm_priority]' '[9000,5]'
	[[ $(guest drops bond0) == "$drops" ]]
	guest 'tussah roce apply --mtu 1300 bond0; tussah roce reset rxe1; file_has /sys/class/net/bond0.7/mtu 1500'
	has_settings dcb2 rxe1 "$UNTOUCHED"
}

@test "roce restore gives a bond's settings to a member that has not joined, and a member's to its bond" {
	guest install_rule "$TUSSAH_PREFIX"
	guest 'tussah roce apply --dscp 26 --persist bond0
		ip link set dcb2 nomaster; dcb app flush dev dcb2 dscp-prio; rdma link add rxe2 type rxe netdev dcb2
		tussah roce restore rxe2'
	has_settings dcb2 rxe2 'pfc= dscp=26:3 pause=on mtu=1500 tos=106'
	guest 'rdma link delete rxe2; ip link set dcb2 master bond0; tussah roce reset bond0; test ! -e /etc/tussah/roce.json'
	guest 'tussah roce apply --dscp 26 --at-boot dcb1; tussah roce restore rxe1'
	has_settings dcb2 rxe1 'pfc= dscp=26:3 pause=on mtu=1500 tos=106'
}

@test "roce names what differs from the saved settings, and restores only the port that is named" {
	guest install_rule "$TUSSAH_PREFIX"
	guest tussah roce apply --dscp 26 --pfc 3 --persist dcb0
	run -0 guest tussah roce --json dcb0
	json_is .findings '[]'
	guest 'tussah roce apply --dscp 26 --at-boot bond0; dcb pfc set dev dcb0 prio-pfc 3:off'
	run -0 guest tussah roce dcb0
	[[ $output == *'dcb0: PFC is none, but 3 is saved'*'tussah roce restore rxe0/1'* ]]
	guest tussah roce restore rxe0/1
	has_settings dcb0 rxe0 "$LOSSLESS"
	has_settings dcb1 rxe1 "$UNTOUCHED"
	run -0 guest tussah roce --json
	json_is '[.findings[] | select(.check == "saved").subject] | unique' '["dcb1","dcb2","rxe1/1"]'
}

@test "roce apply warns if rdma_cm's traffic is left on a priority without PFC" {
	run -0 guest tussah roce apply --dscp 26 --pfc 3 dcb0
	[[ $output != *fix:* ]]
	run -0 guest tussah roce apply --pfc 4 dcb0
	[[ $output == *'rxe0/1: '*'maps to priority 3, but PFC is on priority 4; fix: '* ]]
}

@test "roce apply undoes every port if a step fails, or reads back otherwise" {
	refused 'dcb2: cannot set PFC to 3: Cannot allocate memory*undone' \
		'echo 2 >/sys/module/dcbnet/parameters/short_of_buffers; tussah roce apply --dscp 26 --pfc 3 --mtu 9000'
	has_settings dcb2 rxe1 "$UNTOUCHED"
	refused 'PFC was set to 3, but reads back as none*undone' \
		'echo 0 >/sys/module/dcbnet/parameters/overruled; tussah roce apply --dscp 26 --pfc 3 dcb0'
	refused 'cannot set MTU to 20000' tussah roce apply --dscp 26 --mtu 20000 dcb0
	refused 'no DCB settings' 'rdma link add rxe9 type rxe netdev wire3; trap "rdma link delete rxe9" EXIT; tussah roce apply --pfc 3'
	refused 'needs root' setpriv --reuid nobody tussah roce apply --pfc 3
	guest test ! -e /var/lib/tussah/roce-earlier.json
}

@test "roce apply refuses to drop the link under a program or storage, unless forced" {
	guest "attach_disk ${ADDRESS[b]}"
	refused 'rxe0/1 is in use by *nvme_rdma*--force' tussah roce apply --dscp 26 --pfc 3 dcb0
	guest detach_disk
	start_server rping -s -S 100 -C 1000000
	guest "rping -c -S 100 -a ${ADDRESS[a]} >/dev/null 2>&1 & echo \$! >/run/rping.pid; wait_until has_qp_of rping"
	refused 'rxe0/1 is in use by rping (pid' tussah roce apply --dscp 26 --pfc 3 rxe3
	refused 'rxe0/1 is in use by rping (pid' mlnx_qos -i dcb0 --pfc 0,0,0,1,0,0,0,0
	guest 'tussah roce apply --dscp 26 dcb0; tussah roce apply --pfc 3 --force dcb0; kill "$(</run/rping.pid)" || :'
	has_settings dcb0 rxe0 "$LOSSLESS"
}

@test "roce apply notices the firmware's DCBX and lldpad" {
	guest mlnx_qos -i dcb0 --dcbx fw
	[[ $(guest dcb dcbx show dev dcb0) != *host* ]]
	refused 'dcb0: the firmware runs DCBX' tussah roce apply --dscp 26 --pfc 3 dcb0
	guest tussah roce apply --dscp 26 --pfc 3 --host-dcbx dcb0
	[[ $(guest dcb dcbx show dev dcb0) == host* ]]
	guest tussah roce reset
	[[ $(guest dcb dcbx show dev dcb0) != *host* ]]
	[[ $(guest mlnx_qos -i dcb0 --dcbx os) == 'DCBX mode: OS controlled'* ]]
	# In a network namespace of its own, lldpad leaves the interfaces of the other tests alone.
	guest 'unshare --net lldpad >/dev/null 2>&1 & echo $! >/run/lldpad.job; wait_until file_has /proc/$!/comm lldpad'
	refused 'lldpad is running' 'trap "kill -KILL $(</run/lldpad.job)" EXIT; tussah roce apply --dscp 26 --pfc 3 dcb0'
}

# The lines are of the kinds that public set-up scripts have.
@test "mlnx_qos, cma_roce_tos and cma_roce_mode set what iproute2 and configfs then show" {
	run -0 guest 'mlnx_qos -i dcb0 --pfc=0,0,0,1,0,0,0,0 --trust=dscp; cma_roce_tos -d rxe0 -t 106; cma_roce_mode -d rxe0 -p 1 -m 2'
	[[ $output == *$'Priority trust state: dscp\n'*$'\tprio:3 dscp:31,30,29,28,27,26,25,24,\n'* ]]
	[[ $output == *$'\tenabled     0   0   0   1   0   0   0   0   \n'*$'\n106\nRoCE v2'* ]]
	has_settings dcb0 rxe0 "$LOSSLESS"
	run -0 guest 'mlnx_qos -i dcb0 --dscp2prio set,26,5 --cable_len=30 --prio2buffer 0,0,0,1,0,0,0,0 \
		--buffer_size 30848,230913,0,0,0,0,0,0 -p 0,1,2,3,4,5,6,7 -s ets,ets,ets,ets,ets,ets,strict,strict \
		-t 10,0,0,90,0,0,0,0 -r 10,0,0,0,0,0,0,0'
	[[ $output == *'(bytes): 30848,230912,0,'*'tc: 0 ratelimit: 10.0 Gbps, tsa: ets, bw: 10%'* ]]
	run -0 guest 'for part in pfc ets buffer maxrate; do dcb $part show dev dcb0; done'
	[[ $output == *'delay 30'*'tc-bw 0:10 1:0 2:0 3:90'*'6:strict'*'prio-tc 0:0 1:1'*'prio-buffer 0:0 1:0 2:0 3:1'* ]]
	has_settings dcb0 rxe0 "${LOSSLESS/26:3/26:5}"
	run -1 guest mlnx_qos -i dcb0 --trust pcp -t 10,0,0,0,0,0,0,0
	has_settings dcb0 rxe0 "${LOSSLESS/26:3/26:5}"
	run -1 guest cma_roce_mode -d rxe0 -m 1
	run -1 guest mlnx_qos -i dcb3
	guest 'mlnx_qos -i dcb0 --trust pcp -f 0,0,0,0,0,0,0,0; cma_roce_tos -d rxe0 -t 0; ethtool -A dcb0 rx on tx on'
	has_settings dcb0 rxe0 "$UNTOUCHED"
}

@test "the installer's --roce flags set and save the settings, and a second run changes nothing" {
	local installer="$TUSSAH_SOURCE/install.sh --configure-only --roce-dscp 26 --roce-pfc 3 --roce-ports dcb0 --json"
	# The guest's root is a private overlay, in which these links stand for the package.
	guest "ln -s $TUSSAH_PREFIX/bin/tussah /usr/bin; ln -s $TUSSAH_PREFIX/libexec/tussah /usr/libexec
		install_rule $TUSSAH_PREFIX"
	output=$(guest "$installer")
	json_is .changed true
	has_settings dcb0 rxe0 "$LOSSLESS"
	output=$(guest "$installer --dry-run")
	json_is .changed false
	output=$(guest tussah roce --json)
	json_is .saved '[{"interface":"dcb0","dscp":26,"priority":3,"pfc_mask":8}]'
}
