#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Which of a host's ports tussah-sm takes. libibumad reads a made-up /sys/class/infiniband, which has
# the files of its get_ca() and get_port(). No umad device exists, so the SM names its port and stops.
bats_require_minimum_version 1.5.0

SM_DISABLED=0xa751ec48 # CapabilityMask, with and without bit 10
SM_ENABLED=0xa751e848

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p class/infiniband
}

# adapter NAME DRIVER PCI_FUNCTION GUID STATE CAPABILITIES
adapter() {
	local device=class/infiniband/$1 port=class/infiniband/$1/ports/1 file
	mkdir -p "$port"/{gids,pkeys} "pci/$3" "drivers/$2"
	ln -s "$PWD/pci/$3" "$device/device"
	ln -sfn "$PWD/drivers/$2" "pci/$3/driver"
	echo '1: CA' >"$device/node_type"
	echo "0000:0000:0000:$4" | tee "$device/node_guid" >"$device/sys_image_guid"
	for file in lid lid_mask_count sm_lid sm_sl; do echo 0 >"$port/$file"; done
	echo "$5" >"$port/state"
	echo '5: LinkUp' >"$port/phys_state"
	echo '400 Gb/sec (4X NDR)' >"$port/rate"
	echo "$6" >"$port/cap_mask"
	echo InfiniBand >"$port/link_layer"
	echo "fe80:0000:0000:0000:0000:0000:0000:$4" >"$port/gids/0"
	echo 0xffff >"$port/pkeys/0"
}

# chooses TEXT [ARGUMENT...]
chooses() {
	# shellcheck disable=SC2016 # for the inner shell
	run -1 unshare -rm sh -c 'mount --bind class /sys/class && exec "$@"' - \
		tussah-sm --dry-run -F /dev/null -P /dev/null --state-dir state "${@:2}"
	echo "$output"
	[[ $output == *"$1"* ]]
}

@test "port: Omni-Path is passed over, whatever its name" {
	adapter a_opa hfi1 0000:01:00.0 0001 '4: ACTIVE' $SM_ENABLED
	chooses 'port 1 of a_opa is an Omni-Path port'
	adapter mlx5_0 mlx5_core 0000:02:00.0 0002 '1: DOWN' $SM_ENABLED
	chooses 'Cannot open port 1 of mlx5_0.'
	chooses 'is an Omni-Path port' -g 0x1
}

@test "port: one with IsSMDisabled is passed over for its SMI device, or for another" {
	adapter mlx5_0 mlx5_core 0000:01:00.0 0001 '4: ACTIVE' $SM_DISABLED
	chooses 'port 1 of mlx5_0 may not send subnet management packets'
	adapter mlx5_1 mlx5_core 0000:02:00.0 0002 '2: INIT' $SM_ENABLED
	chooses 'Cannot open port 1 of mlx5_1.'
	chooses 'IsSMDisabled' -g 0x1
	adapter smi0 mlx5_core 0000:01:00.0 0001 '4: ACTIVE' $SM_ENABLED
	chooses 'Cannot open port 1 of smi0.' -g 0x1
}

@test "port: every function of an adapter that manages NVLink is passed over, unless it is named" {
	adapter mlx5_0 mlx5_core 0000:05:00.0 0001 '4: ACTIVE' $SM_ENABLED
	adapter mlx5_1 mlx5_core 0000:05:00.2 0002 '4: ACTIVE' $SM_ENABLED
	printf '\x82\x04\x00mezz\x90\x0e\x00VA\x0bSMDL=SW_MNG\x78' >pci/0000:05:00.2/vpd
	chooses 'port 1 of mlx5_0 manages NVLink'
	adapter mlx5_4 mlx5_core 0000:18:00.0 0003 '2: INIT' $SM_ENABLED
	printf '\x82\x03\x00NIC\x78' >pci/0000:18:00.0/vpd
	chooses 'Cannot open port 1 of mlx5_4.'
	chooses 'Cannot open port 1 of mlx5_1.' -g 0x2
}
