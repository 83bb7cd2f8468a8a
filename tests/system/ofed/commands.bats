#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# OFED's reporting commands, read the way that existing scripts read them.

setup() {
	load ../cli/helpers
	load ../../lab/sysfs
	new_tree
	version=$(<"$TUSSAH_SOURCE/VERSION")
}

two_adapters() {
	add_card 0000:03:00.0 15b3:1003
	add_device mlx4_0 mlx4 2.42.5000
	add_port 1 active 'rate=56 Gb/sec (4X FDR)' counters/symbol_error=3
	add_ipoib ib0 80
	add_ipoib ib0.8001 80 carrier=0 parent=ib0
	add_port 2 down link_layer=Ethernet gid_attrs/ndevs/0=enp3s0d1
	add_interface enp3s0d1 carrier=0
	add_card 0000:81:00.0 15b3:1017
	printf '\x82\x11\x00ConnectX-5 QSFP28\x90\x10\x00PN\x0dMCX555A-ECAT \x78' >"$CARD/vpd"
	add_device mlx5_0 mlx5 16.35.2000
	add_port 1 init
	add_ipoib ibp129s0 00 carrier=0
}

@test "ofed_info" {
	[ "$(ofed_info -s)" = "OFED-tussah-$version:" ]
	[ "$(ofed_info -n)" = "$version" ]
	run -0 ofed_info
	[ "${lines[0]}" = "OFED-tussah-$version:" ]
	grep -qxF "libibverbs1 $(dpkg-query -W -f '${Version}' libibverbs1)" <<<"$output"
	[[ $output != *$'\nbash '* ]]
	run -0 ofed_info --json
	json_is '[.version, any(.packages[]; .name == "libibverbs1")]' "[\"$version\",true]"
	run -2 ofed_info -x
}

@test "ibdev2netdev" {
	run -0 in_tree ibdev2netdev
	[ -z "$output" ]
	two_adapters
	diff - <(in_tree ibdev2netdev) <<-'END'
		mlx4_0 port 1 ==> ib0 (Up)
		mlx4_0 port 1 ==> ib0.8001 (Down)
		mlx4_0 port 2 ==> enp3s0d1 (Down)
		mlx5_0 port 1 ==> ibp129s0 (Down)
	END
	run -0 in_tree ibdev2netdev -v
	[ "${lines[0]}" = '0000:03:00.0 mlx4_0 (MT4099 - NA)  fw 2.42.5000 port 1 (ACTIVE) ==> ib0 (Up)' ]
	[ "${lines[3]}" = '0000:81:00.0 mlx5_0 (MT4119 - MCX555A-ECAT) ConnectX-5 QSFP28 fw 16.35.2000 port 1 (INIT  ) ==> ibp129s0 (Down)' ]
	run -0 in_tree ibdev2netdev --json
	json_is '.interfaces[0]' '{"device":"mlx4_0","port":1,"interface":"ib0","up":true}'
}

@test "ibdev2netdev keeps virtual functions apart while they have no GUID" {
	local n
	for n in 2 10; do
		add_card "0000:03:0$((n / 8)).$((n % 8))" 15b3:1018
		add_device "mlx5_$n" mlx5 16.35.2000
		add_port 1 down gids/0=fe80:0000:0000:0000:0000:0000:0000:0000
		add_ipoib "ib$n" 00 carrier=0
	done
	run -0 in_tree ibdev2netdev
	[ "$output" = $'mlx5_2 port 1 ==> ib2 (Down)\nmlx5_10 port 1 ==> ib10 (Down)' ]
}

@test "hca_self_test.ofed on a good host" {
	needs_root
	two_adapters
	# As a user, so that this machine's own kernel log plays no part.
	run -0 in_tree --userspec=65534:65534 hca_self_test.ofed
	diff - <(grep -v '^Kernel Syslog Check \.' <<<"$output") <<-END

		---- Performing Adapter Device Self Test ----
		Number of CAs Detected ................. 2
		PCI Device Check ....................... PASS
		Kernel Arch ............................ $(uname -m)
		Host Driver Version .................... OFED-tussah-$version: $(uname -r)
		Host Driver RPM Check .................. PASS
		Firmware on CA #0 HCA .................. v2.42.5000
		Firmware Check on CA #0 (HCA) .......... PASS
		Firmware on CA #1 HCA .................. v16.35.2000
		Firmware Check on CA #1 (HCA) .......... PASS
		Host Driver Initialization ............. PASS
		Number of CA Ports Active .............. 1
		Port State of Port #1 on CA #0 (HCA) ... UP 4X FDR (InfiniBand)
		Port State of Port #2 on CA #0 (HCA) ... DOWN (Ethernet)
		Port State of Port #1 on CA #1 (HCA) ... INIT (InfiniBand)
		Error Counter Check on CA #0 (HCA) ..... PASS
		Error Counter Check on CA #1 (HCA) ..... NA
		Node GUID on CA #0 (HCA) ............... 00:02:c9:03:00:00:00:10
		Node GUID on CA #1 (HCA) ............... 00:02:c9:03:00:00:00:20
		------------------ DONE ---------------------
	END
}

@test "hca_self_test.ofed on a bad one" {
	run -1 in_tree hca_self_test.ofed
	[[ $output == *'PCI Device Check ....................... FAIL'*'REASON: there is no RDMA adapter'* ]]
	add_card 0000:03:00.0 15b3:6278
	add_device mthca0 mthca 4.6.2
	add_port 1 active counters/symbol_error=65535 counters/link_downed=0
	add_card 0000:04:00.0 1077:7322
	rm "$TREE/etc/libibverbs.d/mthca.driver"
	run -1 in_tree hca_self_test.ofed --json
	json_is '.lines[] | select(.value == "FAIL") | "\(.label): \(.reasons[])"' \
		"Host Driver RPM Check: mthca0: libibverbs has no provider mthca in /etc/libibverbs.d
Firmware Check on CA #0 (HCA): mthca0: 4.6.2 is older than the minimum, 4.7.600
Host Driver Initialization: 0000:04:00.0: QLogic TrueScale IBA7322: driver ib_qib is not in this kernel, which has dropped it or never had it
Error Counter Check on CA #0 (HCA): port 1: symbol_error is 65535"
}

@test "hca_self_test.ofed does not pass a firmware version that it cannot compare" {
	needs_root
	add_card 0000:03:00.0 15b3:6278
	add_device mthca0 mthca unknown
	add_port 1 active
	run in_tree hca_self_test.ofed --json
	json_is '.lines[] | select(.label | startswith("Firmware")) | .value' $'vunknown\nNA'
}

@test "ofed_uninstall.sh reaches the installed uninstaller, which takes OFED's options" {
	needs_root
	run -0 throwaway -- ofed_uninstall.sh --force --unload-modules --keep-mft --dry-run
	run -22 ofed_uninstall.sh --frobnicate
}

@test "each command has help with an example" {
	local name
	for name in ofed_info ibdev2netdev hca_self_test.ofed openibd ofed_uninstall.sh; do
		run -0 "$name" --help
		[[ ${output,,} == *usage:*example* ]]
	done
	run -2 openibd frobnicate
}

@test "every unit passes systemd-analyze verify without a remark" {
	run -0 env "MANPATH=$TUSSAH_PREFIX/share/man" systemd-analyze verify "$TUSSAH_PREFIX"/lib/systemd/system/*.service
	[[ $output != *openibd* && $output != *tussah* ]]
}
