#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah check` on the kernel's own RoCE driver, in one guest.

setup_file() {
	cc -shared -fPIC -o "$BATS_FILE_TMPDIR/faults.so" "$BATS_TEST_DIRNAME/faults.c" -libverbs
	vm --share "$BATS_FILE_TMPDIR" -- "$BATS_TEST_DIRNAME/rxe-guest.sh" "$BATS_FILE_TMPDIR"
}

setup() {
	load helpers
}

@test "traffic is verified on rxe, and the kernel counted it" {
	replay plain 0
	json_is '[.result, .tested]' '["pass",[{"device":"rxe0","port":1}]]'
	finds traffic rxe0/1 ok 'RC send, write and read between two processes: 799299 bytes verified*'
	finds memlock shell ok 'unlimited*'
	[[ $output != *tussah0* ]]
	(($(<"$BATS_FILE_TMPDIR/packets") > 799299 / 1024))
	replay text 0
	[ "${output##*$'\n'}" = 'PASSED: traffic verified on rxe0 port 1' ]
}

@test "and through rdma_cm, as on iWARP" {
	replay cm 0
	finds traffic rxe0/1 ok '*connected by rdma_cm*'
}

@test "status shows the device and its interface" {
	replay status 0
	json_is '.devices[] | [.name, (.ports[] | .state, .link_layer, .interfaces[].name)]' '["rxe0","ACTIVE","Ethernet","d0"]'
}

@test "tussah perf gives bandwidth as a share of the rate that the kernel states" {
	cd "$BATS_FILE_TMPDIR"
	jq -e --argjson gbps "$(cut -d' ' -f1 rate)" '.results[0].rows[0] |
		.line_percent / 100 * $gbps * 1e9 / (8 * .bytes_per_second) | . > 0.99 and . < 1.01' perf.json
}

@test "a port that is down or has no address gives status 3" {
	replay down 3
	finds link rxe0/1 warn '*ip link set d0 up'
	replay no-address 3
	finds traffic rxe0/1 skip '*IP address'
	replay link-local 3
	finds traffic rxe0/1 skip '*only a link-local address*IP address'
}

@test "a user passes with 64 KiB of locked memory, and is told the cause with none" {
	replay user 0
	finds memlock shell warn '*64 KiB*'
	replay no-memlock 1
	finds traffic rxe0/1 fail 'ibv_reg_mr: *locked memory*'
}

@test "wrong bytes fail, although every completion is good" {
	replay decoy 1
	finds traffic rxe0/1 fail 'wrong data after a send of 1 bytes: byte 0 *'
}

@test "a crash or a hang fails, and leaves no process" {
	replay crash 1
	finds traffic rxe0/1 fail '*died: Killed*'
	replay hang 1
	finds traffic rxe0/1 fail 'no result within 2 s*'
	[ ! -s "$BATS_FILE_TMPDIR/leftovers" ]
}

@test "the kernel's error counters are quiet, until the link drops during the traffic" {
	replay plain 0
	finds counters rxe0/1 ok 'none of 10 error counters rose*'
	replay hang 1
	finds counters rxe0/1 fail '*carrier_down_count of d0 by 1*'
}

@test "the members of the kernel's own bond are counted" {
	replay bond 1
	finds bond rxe1/1 warn 'bond0 has no link on m1*'
	finds expect host fail '*found 1 active port; m1 is not active*'
}

@test "a snapshot of the guest gives the guest's reports here" {
	cd "$BATS_FILE_TMPDIR"
	tussah check --json --from snapshot.tar.gz | diff - no-traffic
	tussah status --json --from snapshot.tar.gz | diff - status
	run -1 tussah check --json --from bond.tar.gz --device rxe1 --expect 2
	diff - bond <<<"$output"
	tar -xzOf snapshot.tar.gz --wildcards '*/dmesg.txt' | grep 'rxe0.*added d0'
}

@test "the table has every ID that this kernel's InfiniBand drivers claim" {
	load ../../lab/sysfs
	new_tree
	local id module dir slot=0 expected=''
	while read -r id module; do
		printf -v dir '%s/sys/bus/pci/devices/0000:%02x:00.0' "$TREE" $((++slot))
		put "$dir" "vendor=0x${id%:*}" "device=0x${id#*:}"
		expected+="$id ${module/_core/_ib}"$'\n'
	done < <(sed -nE 's/^alias pci:v0000(....)d0000(....)sv.* (ib_mthca|ib_qib|hfi1|mlx[45]_core)$/\L\1:\2 \3/p' \
		"$(kernel 6.1)"/lib/modules/*/modules.alias)
	((slot > 50))
	run -0 in_tree tussah status --json
	json_is '.adapters[] | "\(.id) \(.module)"' "${expected%$'\n'}"
}
