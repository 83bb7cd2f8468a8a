# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2034 # guests.bash and the tests read these variables
# For the tests that boot a guest with the network driver in driver/.

load ../../lab/guests
load ../cli/helpers

UNTOUCHED='pfc= dscp= pause=on mtu=1500 tos=0'
LOSSLESS='pfc=3:on dscp=26:3 pause=off mtu=1500 tos=106'

build_driver() {
	[[ -d $LAB/driver ]] || cp -r "$BATS_TEST_DIRNAME/driver" "$LAB"
	kernel "$KERNEL" >/dev/null
	make -s -C "$(kernel --headers "$KERNEL")" M="$LAB/driver" KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES= modules
	GUEST_ENV=("DRIVER=$LAB/driver/dcbnet.ko")
}

# has_settings INTERFACE DEVICE EXPECTED: see `settings` in guest.bash.
has_settings() {
	local got
	got=$(guest settings "$1" "$2")
	[[ $got == "$3" ]] || { echo "$1 has $got, not $3" && return 1; }
}
