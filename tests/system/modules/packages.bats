#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The packages of the modules, built and installed in throw-away roots. The bodies are in
# scenarios.bash.

setup() {
	load ../../lab/setup
	cd "$TUSSAH_SOURCE" || return
	export SCRATCH=$TUSSAH_WORK/module-packages
}

# inside ROOT_COMMAND... SCENARIO
inside() {
	"${@:1:$#-1}" -- bash -eEx -o pipefail -c ". tests/system/modules/scenarios.bash; ${*: -1}" 3>&-
}

@test "a module that does not build blocks no kernel update" {
	inside throwaway broken_build
}

@test "tussah-dkms builds as an RPM, and installs where dkms is" {
	inside rpm-root rhel dkms_rpm
}

# bats test_tags=all
@test "DKMS: install, boot and load; add a second kernel, boot that, and find the module rebuilt" {
	inside throwaway dkms_on_two_kernels
}

# bats test_tags=all
@test "--with-sdp alone installs all that a program needs to run over SDP" {
	inside throwaway sdp_alone
}

# bats test_tags=all
@test "signed DEBs for two kernels install side by side, and hold no private key" {
	inside throwaway signed_debs
}

# bats test_tags=all
@test "a kmod for RHEL calls weak-modules (simulated)" {
	inside rpm-root rhel 'binary_rpm kmod /usr/sbin/weak-modules extra'
}

# bats test_tags=all
@test "a KMP for SLES calls weak-modules2 (simulated)" {
	inside rpm-root sles 'binary_rpm kmp /usr/lib/module-init-tools/weak-modules2 updates'
}
