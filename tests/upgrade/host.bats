#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2030,SC2031,SC2154 # variables of bats and the helpers
# The commands read what 1.0.0 wrote, whole. With --all, 1.0.0 reads those files after today's
# commands have written them again, as it must after a --rollback. data/README.md lists the files.

setup() {
	load ../system/cli/helpers
	load ../system/sm/helpers
	load ../lab/sysfs
	load ipoib-roots
	DATA=$BATS_TEST_DIRNAME/data/1.0.0 SOURCE=$TUSSAH_SOURCE
	SM_DIR=0x0000000000100001
	cd "$BATS_TEST_TMPDIR" || return
}

# From here on, every command is 1.0.0's.
roll_back() {
	SOURCE=$(first-release source) || { (($? == 77)) && skip "$SOURCE"; }
	TUSSAH_PREFIX=$(first-release prefix)
	PATH=$TUSSAH_PREFIX/bin:$TUSSAH_PREFIX/sbin:$PATH
	[[ $(tussah --version) == 'tussah 1.0.0' ]]
}

# sm_keeps_lids M_KEY: two of the saved LIDs, 77 and 300, are not what an SM would give out by itself.
sm_keeps_lids() {
	fabric "$DATA/../fabric.net"
	echo "m_key $1" >empty.conf
	# ibsim drops the M_Key, which today's SM reports with status 1.
	run once H0
	[[ $status == 0 || $status == 1 && $output == *'does not keep its M_Key'* ]]
	on H0 ibnetdiscover -p | awk '$1 == "CA" || $1 == "SW" { printf "%s 0x%04x\n", $4, $2 }' | sort -u >found
	awk '/^0x/ { print $1, $2 }' "$DATA/host/var/lib/tussah/sm/$SM_DIR/guid2lid" | sort | diff - found
	end_fabric
}

@test "the subnet manager's LIDs, keys and status" {
	cp -r "$DATA/host/var/lib/tussah/sm" state
	run -3 tussah-sm status --json --state-dir state
	jq -e --slurpfile saved "state/$SM_DIR/status.json" '.managers[0] | . * ($saved[0] | del(.version)) == .' <<<"$output"
	sm_keeps_lids 0x5678
	[[ $(grep -cxE '0x0*(1234|5678)' "state/$SM_DIR/m_keys") == 2 ]]
}

# bats test_tags=all
@test "after a rollback: the subnet manager's LIDs, keys and status" {
	cp -r "$DATA/host/var/lib/tussah/sm" state
	sm_keeps_lids 0x5678
	roll_back
	run -3 tussah-sm status --json --state-dir state
	json_is '.managers[0].fabric.host_ports' 8
	sm_keeps_lids 0x9abc
}

# applies_port_types FILE TYPES: at a boot.
applies_port_types() {
	local address
	rm -rf tree
	new_tree
	install -D "$1" "$TREE/etc/tussah/port-types.conf"
	for address in 03 81; do
		add_card "0000:$address:00.0" 15b3:1003 'mlx4_port1=auto (ib)' 'mlx4_port2=auto (ib)'
		add_device "mlx4_$address" mlx4 2.42.5000
		in_tree tussah port-type --apply "0000:$address:00.0"
	done
	[[ $(cat "$TREE"/sys/bus/pci/devices/*/mlx4_port[12] | xargs) == "$2" ]]
}

@test "port types" {
	applies_port_types "$DATA/host/etc/tussah/port-types.conf" 'ib eth eth eth'
}

# bats test_tags=all
@test "after a rollback: port types" {
	applies_port_types "$DATA/host/etc/tussah/port-types.conf" 'ib eth eth eth'
	in_tree tussah port-type mlx4_81 ib,ib
	cp "$TREE/etc/tussah/port-types.conf" .
	roll_back
	applies_port_types port-types.conf 'ib eth ib ib'
}

# The installer would refuse a file that it does not take for its own, and replace one that differs.
# So a rollback, too, finds the files that it wrote.
# bats test_tags=all
@test "IPoIB's files, for each network tool" {
	local tool plan=("$SOURCE/install.sh" --configure-only -n "$DATA/ipoib/ofed_net.conf" --dry-run --json --root)
	for tool in "${!PROGRAM_OF[@]}"; do
		make_image "$tool" "$tool"
		cp -r "$DATA/ipoib/$tool" .
		run -0 --separate-stderr "${plan[@]}" "$tool"
		json_is '.install | [.files, (.addresses | length)]' '[[],2]'
	done
	rm wicked/etc/sysconfig/network/ifcfg-ib0
	run -0 --separate-stderr "${plan[@]}" wicked
	json_is '.install.files | length' 1
}

@test "saved runs of tussah perf give every cell that 1.0.0's report had" {
	local name
	for name in pair mpi storage; do
		tussah perf report "$DATA/perf/$name.json" -o page.html
		grep -oP '<td>\K[^<]+' page.html >cells
		run -1 grep -vxFf cells "$DATA/perf/$name.cells"
	done
}

# bats test_tags=all
@test "after a rollback: a saved run of tussah perf" {
	unshare --net sh -c 'ip link set lo up && tussah perf send-lat,write-bw,rr -s 8,64K -n 100 --json=new.json'
	roll_back
	tussah perf report "$DATA/perf/pair.json" new.json -o page.html
	grep "tussah $(<"$TUSSAH_SOURCE/VERSION")" page.html
}

@test "saved exports and attachments" {
	local host
	new_tree
	for host in server client; do
		install -D "$DATA/storage/$host.json" "$TREE/var/lib/tussah/storage.json"
		in_tree tussah storage list --json | jq -e --slurpfile saved "$DATA/storage/$host.json" -f "$BATS_TEST_DIRNAME/has-saved.jq"
	done
}
