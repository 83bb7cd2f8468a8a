#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# tussah roce on a made-up sysfs, in an empty network namespace. guest.bats has the tests that need DCB.

setup() {
	load ../cli/helpers
	load ../../lab/sysfs
	new_tree
	mkdir -p "$TREE/var/lib"
	put "$TREE/etc/udev/rules.d" 90-tussah-roce.rules=
	SAVED=$TREE/etc/tussah/roce.json
}

roce() {
	in_tree unshare --net tussah roce "$@"
}

# add_roce_port ADDRESS DEVICE INTERFACE, with the GIDs that mlx5 makes for one IPv4 address
add_roce_port() {
	local index gids=(fe80:0000:0000:0000:0202:c9ff:fe00:0001 0000:0000:0000:0000:0000:ffff:c000:0208) types=('IB/RoCE v1' 'RoCE v2')
	add_card "$1" 15b3:1017
	add_device "$2" mlx5 16.35.2000
	add_port 1 active link_layer=Ethernet hw_counters/{np_cnp_sent=7,out_of_buffer=2,rx_write_requests=9}
	for index in 0 1 2 3; do
		put "$PORT" "gids/$index=${gids[index / 2]}" "gid_attrs/types/$index=${types[index % 2]}" "gid_attrs/ndevs/$index=$3"
	done
	add_interface "$3" ifindex=900
}

@test "roce lists RoCE ports only, with the GID to use, mlx5's ECN and counters, and unknowns as null" {
	run -0 roce
	[[ $output == 'This host has no RoCE port.' ]]
	add_roce_port 0000:03:00.0 mlx5_0 eth2
	put "$TREE/sys/kernel/debug/mlx5/0000:03:00.0/cc_params" np_cnp_dscp=48 np_cnp_prio=6 np_cnp_prio_mode=0
	add_roce_port 0000:03:00.2 mlx5_1 eth2v0
	ln -s ../0000:03:00.0 "$CARD/physfn"
	put "$CARD/physfn/net/eth2r0" dev_port=0 phys_port_name=pf0vf0
	add_roce_port 0000:04:00.0 iwarp0 eth4
	put "$DEVICE" 'node_type=4: RNIC'
	run -0 roce --json
	json_is '.ports | map([.device, .gid_index, .virtual_function, .links[].name, .cnp_dscp, .cnp_priority])' \
		'[["mlx5_0",3,false,"eth2",48,6],["mlx5_1",3,true,"eth2",null,null]]'
	json_is '.ports[0] | [.cm_tos, .links[0].trust, (.counters[] | .kind, .value)]' '[null,null,"congestion",7,"discard",2]'
	run -0 roce eth2
	[[ $output == *'CNPs have DSCP 48 and priority 6'* && $output != *mlx5_1* ]]
	run -1 roce iwarp0
}

@test "roce refuses wrong settings before it looks at any port" {
	local words
	for words in apply 'apply --dscp 64' 'apply --pfc 8' 'apply --pfc 3,' 'apply --pfc 0,0,0,1,0,0,0,0' 'apply --mtu 9k' \
		'apply --roce-version 3' '--dscp 26' 'reset --persist' --dry-run; do
		# shellcheck disable=SC2086 # several words
		run -2 roce $words
	done
	run -1 roce apply --dscp 26 --persist
	[[ $output == *'no RoCE port'* && ! -e $SAVED ]]
}

@test "roce apply --at-boot merges what is saved, and reset removes it" {
	roce apply --at-boot --dscp 26 --pfc 4 --dry-run
	[[ ! -e $SAVED ]]
	roce apply --at-boot --dscp 26 --pfc 4 --mtu 4200 eth2
	roce apply --at-boot --mtu 9000
	run -0 roce --json
	json_is .saved '[{"interface":"eth2","dscp":26,"priority":4,"pfc_mask":16,"mtu":9000},{"mtu":9000}]'
	run -0 roce apply --at-boot --dscp 26 --json eth2
	json_is .changed false
	run -1 roce apply --at-boot --dscp 26 mlx5_0/1
	roce reset
	[[ ! -e $SAVED ]]
	rm "$TREE/etc/udev/rules.d/90-tussah-roce.rules"
	[[ ! -e /usr/lib/udev/rules.d/90-tussah-roce.rules ]] || skip 'the rest needs a host without the installed udev rule'
	run -1 roce apply --at-boot --dscp 26
	[[ $output == *'nothing would restore the settings'* ]]
}

@test "roce reads a saved file as editors write it, and leaves a damaged one alone" {
	local text
	mkdir -p "${SAVED%/*}"
	printf '\xef\xbb\xbf{\r\n"format": 1,\r\n\r\n"saved": [{"dscp": 26}]}' >"$SAVED"
	run -0 roce
	[[ $output == *'Saved for all ports: --dscp 26' ]]
	for text in '{"format": 2}' '{"format": 1, "saved": [{"dscp": 64}]}' '{"format": 1, "saved": [' '[]'; do
		echo "$text" >"$SAVED"
		run -1 roce apply --at-boot --pfc 3
		[[ $output == *'/etc/tussah/roce.json'* && $(<"$SAVED") == "$text" ]]
	done
}
