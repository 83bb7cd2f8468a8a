#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016 # scripts for the tree
# `tussah snapshot`, and `tussah status` and `tussah check` reading one.

setup() {
	load helpers
	load ../../lab/sysfs
	load nodes
	new_tree
	cd "$BATS_TEST_TMPDIR" || return
	ARCHIVE=$TREE/tmp/s.tar.gz
	# The snapshot gets the tree's logs, and not this machine's.
	put "$TREE/tools" dmesg=$'#!/bin/sh\ncat /kernel.log' journalctl=$'#!/bin/sh\ncat /journal.log'
	touch "$TREE"/{kernel,journal}.log
	chmod +x "$TREE"/tools/*
	PATH=/tools:$PATH
}

unpack() {
	mkdir host
	tar -xzf "$ARCHIVE" --strip-components=1 -C host
}

# edited COMMAND...: packs the unpacked snapshot into edited.tar.gz, after COMMAND has changed a copy.
edited() {
	rm -rf copy
	cp -a host copy
	(cd copy && "$@")
	tar -czf edited.tar.gz copy
}

# refuses FILE PATTERN
refuses() {
	run -1 timeout 20 tussah check --from "$1"
	# shellcheck disable=SC2053 # a pattern
	[[ $output == *$2* ]]
}

@test "status and check say the same of a snapshot as of its host" {
	add_rail 2
	put "$CARD" numa_node=1
	add_interrupts 0 1
	add_ipoib ib0.8005 00 pkey=0x8005
	add_rail 1 down counters/link_downed=2
	add_bond
	add_planes
	add_card 0000:81:00.0 15b3:1003 mlx4_port1=ib mlx4_port2=eth
	add_device mlx4_0 mlx4 2.42.5000
	add_card 0000:82:00.0 1077:7322
	kernel_ships ib_qib ib_srp
	put "$TREE/sys/devices/system/node" node0/cpulist=0-3 node1/cpulist=4-7
	put "$TREE/etc/tussah" port-types.conf='0000:81:00.0 ib,ib'
	with_interrupts sh -c 'cd /tmp; tussah snapshot -o s.tar.gz; tussah status --json >status.json
		tussah status >status.txt; tussah check --no-traffic --json >check.json; :'

	run -1 tussah check --json --from "$ARCHIVE"
	diff - "$TREE/tmp/check.json" <<<"$output"
	json_is '[.findings[] | select(.status | IN("warn", "fail")) | .check] | unique - ["memlock"]' \
		'["driver","link","module","numa","pkey","port-type","ports"]'
	tussah status --json --from - <"$ARCHIVE" | diff - "$TREE/tmp/status.json"
	tussah status --from "$ARCHIVE" | tail -n +3 | diff - "$TREE/tmp/status.txt"

	# GNU tar unpacks it, and what it packs again is judged anew.
	unpack
	edited put sys/class/infiniband/mlx5_2/ports/1 'rate=100 Gb/sec (1X NDR)'
	run -1 tussah check --json --from edited.tar.gz --expect 1x400G -d mlx5_2
	finds expect host fail '*mlx5_2/1 runs at 100 Gb/s*'
}

@test "a snapshot has its host's baseline, and what the subnet and the RoCE driver said" {
	add_rail 0
	add_bond
	judge -0 --save-baseline
	put "$TREE/sys/class/infiniband/mlx5_0" fw_ver=28.1.1
	in_tree tussah snapshot -o /tmp/s.tar.gz
	unpack
	jq '(.ports[] | select(.device == "mlx5_0")).sa_unreachable = true' host/tussah/subnet.json >subnet.json
	jq '.ports[0].links |= (map(.dcbx = "host") | .[0].pfc = [3])' host/tussah/roce.json >roce.json
	edited cp ../subnet.json ../roce.json tussah
	run -1 tussah check --json --from edited.tar.gz
	finds baseline mlx5_0 fail 'the firmware is 28.1.1*'
	finds sm mlx5_0/1 warn '*does not answer*'
	json_is '.findings[] | select(.check == "roce" and .status == "fail") | .message' \
		'eth0 and eth1, the members of bond0, differ in their PFC'
}

# The forms are those of OpenSM's osm_subnet.c, osm_sm_mad_ctrl.c and osm_sminfo_rcv.c, of dracut's
# netroot, and of iscsiadm and nvme-cli. Each secret has c0ffee, 16045690984503111693 or Planted in it.
@test "no planted secret is in a snapshot, and what is around them is" {
	local pem=$'-----BEGIN PRIVATE KEY-----\nPlanted1Planted1Planted1Planted1Planted1Planted1Planted1Planted1\nPlanted2==\n-----END PRIVATE KEY-----'
	add_rail 0
	put "$TREE/etc" tussah/signing.key="$pem" tussah/sm.conf=$'sm_priority 7\r\nm_key 0xc0ffee01\r\n  SM_Key=0xC0FFEE02\r
# sa_key 0xc0ffee03\r\nsa_key 16045690984503111693\r\nm_key_protection_level 2' \
		opensm/opensm.conf=$'cc_key 0x00000000c0ffee04\nvs_key \\\n 0xc0ffee05' default/opensm='OPTIONS="-Bk0xc0ffee06"' \
		tussah/qualify.conf='ssh = sshpass -p Planted12 ssh' iscsi/iscsid.conf='node.session.auth.password = Planted3 with spaces'
	put "$TREE/var/lib/tussah" sm/0x1/m_keys=$'# version 1\n0x00000000c0ffee07' installer/last.log="signing"$'\n'"$pem"$'\nsigned'
	put "$TREE/var/cache/opensm" guid2mkey='0x0002c90300000011 0x00000000c0ffee08'
	put "$TREE/sys/kernel/config" nvmet/hosts/h/dhchap_key=DHHC-1:00:Planted4: target/iscsi/t/tpgt_1/auth/password=Planted5
	put "$TREE/var/log" tussah-sm.log=$'Port 0x0002c90300000011 is up\ntried C0FFEE07, 0xc0ffee08 and 0xdeadbeefcafef00d\n0xc0ffee09 is not our M_Key' \
		opensm.log=$'Got SM (b) with sm_key 0x00000000c0ffee0a that doesn\'t match\n\t\tm_key...................0xc0ffee0b\nAttrMod 0x1, M_Key 0xc0ffee0c'
	put "$TREE" kernel.log=$'Command line: ro netroot=iscsi:user:Planted6@192.0.2.1::::iqn rd.iscsi.password=Planted7\nmlx5_core: CREATE_MKEY(0x200) failed, status 5\nbad_pkey_cntr: 0x100' \
		journal.log=$'sudo: COMMAND=nvme connect -S DHHC-1:00:Planted8:\nsudo: COMMAND=iscsiadm -n node.session.auth.password -v Planted9
login with Planted3 with spaces, Planted5 failed\nsudo: COMMAND=smpquery -y 0xc0ffee0d pi 1\nKBUILD_SIGN_PIN=Planted10\n--tls NVMeTLSkey-1:01:Planted11:\nsaw 0xc0ffee0e'
	cp "$(command -v bash)" "$TREE/tmp/opensm"
	mkfifo "$TREE/tmp/never"
	in_tree unshare --pid --fork --mount-proc --propagation unchanged bash -c "$(declare -f wait_until)"'
		echo "read </tmp/never" >/tmp/stay
		/tmp/opensm /tmp/stay -p 14 --smk 0xc0ffee0e -k 0xc0ffee0f &
		wait_until grep -qx opensm /proc/$!/comm && umask 0 && tussah snapshot -o /tmp/s.tar.gz'
	[ "$(stat -c %a "$ARCHIVE")" = 600 ]
	run -1 grep -aiE 'c0ffee|deadbeef|16045690984503111693|Planted' <(zcat "$ARCHIVE")

	unpack
	[ -z "$(find host -mindepth 1 ! -type l -perm /077)" ]
	grep -x 'sm_priority 7' host/etc/tussah/sm.conf
	grep -x 'm_key \[removed\]' host/etc/tussah/sm.conf
	grep -x 'm_key_protection_level 2' host/etc/tussah/sm.conf
	grep -x 'Port 0x0002c90300000011 is up' host/var/log/tussah-sm.log
	grep -x signed host/var/lib/tussah/installer/last.log
	grep -F 'CREATE_MKEY(0x200) failed, status 5' host/tussah/dmesg.txt
	grep -Fx 'bad_pkey_cntr: 0x100' host/tussah/dmesg.txt
	grep -F 'login with [removed], [removed] failed' host/tussah/journal.txt
	grep -F -- '-p 14 --smk [removed]' host/proc/[0-9]*/cmdline
}

@test "a snapshot replaces no file, and says what it left out" {
	put "$TREE/tmp" s.tar.gz=mine
	run -1 in_tree tussah snapshot -o /tmp/s.tar.gz
	[[ $output == *'File exists'* && $(<"$ARCHIVE") == mine ]]
	mkdir -p "$TREE/var/log"
	seq 500000 >"$TREE/var/log/opensm.log"
	run -0 in_tree sh -c 'cd /tmp && tussah snapshot'
	[[ $output == *'tussah-snapshot-'*'.tar.gz'* && $output == *'/var/log/opensm.log: all but the last 2 MiB'* ]]
	[ "$(tar -xzOf "$TREE"/tmp/tussah-snapshot-*.tar.gz --wildcards '*/opensm.log' | sed -n '1p;$p' | xargs)" = '200408 500000' ]
}

@test "a snapshot that was packed again is read, in GNU's format and in POSIX's" {
	local long format
	add_rail 0
	in_tree tussah snapshot -o /tmp/s.tar.gz
	unpack
	long=$(printf 'n%.0s' {1..200})
	echo 1.2.3 >"host/sys/class/infiniband/mlx5_0/$long"
	ln -sf "$long" host/sys/class/infiniband/mlx5_0/fw_ver
	for format in gnu pax 'pax --pax-option=comment=global'; do
		# shellcheck disable=SC2086 # a format and its option
		tar --format $format -czf packed.tar.gz -C host .
		run -0 tussah status --json --from packed.tar.gz
		json_is '.devices[0].firmware' 1.2.3
	done
	tar --format=pax -cf pax.tar -C host .
	sed -E 's/[0-9]{3} path=/999 path=/' pax.tar >overlong.tar
	refuses overlong.tar 'damaged or cut short'
	tar --format=pax -cPf climbs.tar --transform "s,.*,../$long," pax.tar
	refuses climbs.tar 'leads out of its directory'
	truncate -s 1M host/hole
	tar --format=pax --sparse -cf sparse.tar -C host .
	refuses sparse.tar 'more than files, directories and symbolic links'
}

@test "a damaged, foreign or oversized archive is refused with the cause" {
	add_rail 0
	in_tree tussah snapshot -o /tmp/s.tar.gz
	unpack
	refuses none 'No such file'
	refuses host 'it is a directory; pack it with `tar -czf FILE -C DIRECTORY .`'
	seq 1000 >text
	refuses text 'no tar archive'
	head -c -4 "$ARCHIVE" >short
	refuses short 'damaged or cut short'
	edited rm tussah/snapshot.json
	refuses edited.tar.gz 'not written by `tussah snapshot`'
	edited sed -i 's/"format": *1/"format": 2/' tussah/snapshot.json
	refuses edited.tar.gz 'reads only tussah-snapshot 1'
	edited put tussah 'roce.json={"ports": [{"port": "one"}]}'
	refuses edited.tar.gz 'roce.json has a wrong `port`'
	edited truncate -s 17M big
	refuses edited.tar.gz 'limit of 16 MiB'
	edited mkfifo pipe
	refuses edited.tar.gz 'more than files, directories and symbolic links'
	edited mkdir $'sys/class/infiniband/a\e[2J'
	refuses edited.tar.gz 'control character'
	edited mkdir $'sys/class/infiniband/a\xc2\x9b2J'
	refuses edited.tar.gz 'control character'
	edited mkdir -p "$(printf 'd/%.0s' {1..70})"
	refuses edited.tar.gz '64 levels'
	tar -cPf climbs.tar --transform 's,^text,top/../text,' text
	refuses climbs.tar '`..`'
	run -1 tussah check --from - < <(zcat "$ARCHIVE" && head -c 513M /dev/zero)
	[[ $output == *'limit of 512 MiB'* ]]
}

@test "a snapshot's links stay within it, and its text stays text" {
	add_rail 0
	in_tree tussah snapshot -o /tmp/s.tar.gz
	unpack
	echo outside >mine
	edited sh -ec 'cd sys/class/infiniband/mlx5_0; ln -sf "$0" fw_ver; ln -sf "../../../../../../../../../../..$0" node_desc
		rm node_guid; ln -s node_guid node_guid' "$PWD/mine"
	run -0 tussah status --json --from edited.tar.gz
	json_is '.devices[0] | [.firmware, .description, .guid]' '[null,null,null]'
	edited sed -i 's/"kernel": *"/&\\u001b[2J/' tussah/status.json
	run -0 tussah status --from edited.tar.gz
	[[ $output == *'on kernel ?[2J'* ]]
	# Each name in this directory leads back to it, so a pattern with three stars has 300^3 matches.
	edited perl -MFile::Path=make_path -e '$d = "sys/kernel/config/target/iscsi"; make_path $d, "sys/module/ib_isert";
		symlink ".", "$d/$_" for "np", map "tpgt_$_", 1 .. 300'
	refuses edited.tar.gz 'may form a loop'
}
