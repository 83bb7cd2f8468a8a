# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The host's side of the tests of the kernel modules. The tests in NAME.bats call the functions of
# NAME-guest.bash, which run in the guest and hold the assertions.
#
# TUSSAH_KERNEL, TUSSAH_TEST_SM (tussah-sm or opensm) and TUSSAH_TEST_CPUS choose the guest.
# shellcheck disable=SC2034 # guests.bash reads the variables

load ../../lab/guests

GUEST_LIBRARY=${BATS_TEST_FILENAME%.bats}-guest.bash
GUEST_ENV=("SM=${TUSSAH_TEST_SM:-tussah-sm}")
# The guest's own time limit ends a job that hangs.
JOB_TIMEOUT=7200

has_kasan() {
	[[ $KERNEL == *kasan ]]
}

# boot_checked NAME [OPTION OF vm]...: with the slab allocator's checks on, unless KASAN does that job.
boot_checked() {
	local flags=${SLUB_DEBUG:-FZP} limit=3600
	! has_kasan || flags=- limit=7200
	SLUB_DEBUG=$flags boot "$1" --cpus "${TUSSAH_TEST_CPUS:-1}" --timeout "$limit" "${@:2}"
}

# install_program NAME CC_ARGUMENT...: compiles /run/NAME for the guest, which may still be booting.
install_program() {
	cc -O2 -Wall -Wextra -Werror -o "$LAB/$1" "${@:2}"
	guest cp "$LAB/$1" /run
}

boot_fabric_guest() {
	boot_checked guest "$@"
	install_program traffic "$BATS_TEST_DIRNAME"/{traffic,endpoint}.c -libverbs
}

# check WORD...: runs a command in the guest, and shows its trace if it fails.
check() {
	guest traced "$@"
}
