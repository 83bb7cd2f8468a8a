#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What public provisioning scripts do around the vendor's installer, on one Debian 12 with no adapter.
# Each test names the repositories on GitHub that its steps come from. flags.t has their command lines.
# bats file_tags=all
# shellcheck disable=SC2016 # the steps are for the shell inside

bats_require_minimum_version 1.5.0

setup() {
	load ../lab/setup
	cd "$TUSSAH_SOURCE" || return
}

on_node() {
	debian-root --keep "$BATS_FILE_TMPDIR/node" 12 -- env PATH=/usr/sbin:/usr/bin bash -exc "$1" 3>&-
}

# haggaie/ansible-role-mlnx-ofed runs it from a read-only image, by its full path. oracle-quickstart/oci-hpc-images
# takes /usr/bin/ofed_info for the mark of an install. microsoft/lisa names a --tmpdir that is not there yet.
# stackhpc/ansible-slurm-appliance looks for the last line. Others pipe in the answer to the vendor's question.
@test "mlnxofedinstall runs from elsewhere, with an answer on its input, and leaves the mark that roles look for" {
	on_node 'installer=$PWD/mlnxofedinstall
		[[ ! -w . && ! -e /usr/bin/ofed_info ]]
		cd /
		yes | "$installer" --basic --with-libibverbs-dev --add-kernel-support --skip-repo --without-fw-update --force \
			--tmpdir /mnt/resource/tmp >/root/said
		[[ -x /usr/bin/ofed_info ]]
		ls /mnt/resource/tmp/*.log
		grep "To load the new driver" /root/said'
}

# haggaie/ansible-role-mlnx-ofed installs again unless `ofed_info -n` is the version that it was given.
@test "ofed_info -n is the version alone, and a second run changes nothing" {
	on_node '[[ $(ofed_info -n) == "$(<VERSION)" ]]
		./mlnxofedinstall --basic --force | tail -n 1 | grep -Fx "Done: nothing changed."'
}

# treydock/puppet-module-mofed and oracle-quickstart/oci-hpc take this name to mean the vendor's drivers.
@test "ofed_info does not pose as the vendor's" {
	run -0 on_node 'ofed_info'
	[[ $output == *OFED-tussah-* && $output != *MLNX_OFED_LINUX* ]]
}

# Aloja/aloja calls the self test by its path, and launch scripts call ibdev2netdev by the vendor's.
@test "the commands are at the paths that scripts spell out" {
	on_node '/usr/sbin/ibdev2netdev
		/usr/bin/hca_self_test.ofed | grep "^Host Driver Version "
		show_gids | grep "^n_gids_found="
		/etc/init.d/openibd status | grep "HCA driver"'
}

# The vendor's uninstall.sh runs the file, and the configure script of VMA greps it.
@test "/etc/infiniband/info names the prefix of the verbs headers, run or read" {
	on_node 'ls "$(/etc/infiniband/info | sed -n "s/^prefix=//p")/include/infiniband/verbs.h"
		ls "$(grep prefix /etc/infiniband/info | cut -d= -f2)/include/infiniband/verbs.h"
		/etc/infiniband/info | grep -Fx "Kernel=$(uname -r)"'
}

# sonjoyp/MemLiner and treydock/puppet-module-mofed enable the unit.
@test "openibd is off until a script enables it" {
	on_node 'apt-get -qq update
		apt-get -qq -y --no-install-recommends install systemd >/dev/null
		systemctl --root / is-enabled openibd | grep -x disabled
		systemctl --root / enable openibd
		systemctl --root / is-enabled openibd'
}

# FDio/csit asks for MFT, and then calls mlxconfig. A stand-in that exits 0 would leave the ports as they were.
@test "--with-mft warns, and the firmware tools stay missing" {
	on_node './mlnxofedinstall --with-mft --dpdk --force --upstream-libs 2>&1 | grep "^Warning: --with-mft is left out"
		[[ -z $(type -p mst mlxconfig mlxfwmanager) ]]'
}

# The vendor's installer removes an earlier OFED in this way.
@test "ofed_uninstall.sh is found on the PATH, offers --keep-mft, and takes the marks away" {
	on_node 'ofed_uninstall.sh --help | grep -e --keep-mft
		ofed_uninstall.sh --force --keep-mft
		for path in /usr/bin/ofed_info /usr/sbin/ibdev2netdev /etc/infiniband/info; do
			[[ ! -e $path && ! -L $path ]]
		done'
}
