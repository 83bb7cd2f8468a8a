# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The host's side of the tests of SDP, which are built as those of the fabric are.

load ../fabric/helpers

# boot_sdp_guest CPUS
boot_sdp_guest() {
	VM_MEMORY=2G boot_checked guest --cpus "$1"
	install_program peer "$BATS_TEST_DIRNAME/peer.c" -lrdmacm -libverbs
}

module_loaded() {
	once check set_up
}

module_unloaded() {
	module_loaded && once check unloads
}
