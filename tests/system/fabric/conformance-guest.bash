# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The functions that conformance.bats runs in its guest.
# shellcheck source=tests/system/fabric/guest.bash
. "${BASH_SOURCE[0]%/*}/guest.bash"

# Write DEVICE.log, and DEVICE.failed with the names of the tests that failed.
run_suite() {
	python3 tests/run_tests.py -v --dev "$@" >"$1.log" 2>&1 || :
	grep -E '^Ran [0-9]{3} tests' "$1.log"
	sed -nE 's/^(ERROR|FAIL): //p' "$1.log" | sort -u >"$1.failed"
}

on_rxe() {
	cp -r /usr/share/doc/rdma-core/tests .
	gunzip -r tests
	modprobe -a rdma_rxe rdma_ucm
	ip link add near type veth peer name other
	ip addr add 192.0.2.1/24 dev near
	ip link set near up
	ip link set other up
	rdma link add rxe0 type rxe netdev near
	run_suite rxe0 --gid 1
	rdma link delete rxe0
}

on_the_fabric() {
	managed_fabric --adapters 2
	ipoib_pair
	run_suite tib0
	[[ -z $(comm -13 rxe0.failed tib0.failed) ]] || { grep -A 25 -E '^(ERROR|FAIL): ' tib0.log && false; }
	(($(grep -c ' ok$' tib0.log) >= 80))
}

# The program's other tests depend on the provider too, which here is rxe's.
error_completions() {
	local name
	managed_fabric --adapters 2
	for name in an_atomic_with_a_bad_lkey a_placeholder_rkey a_refused_rkey an_address_handle only_24_bits \
		a_datagram_that_is_too_long only_the_qp_that_bound; do
		DEVICE=tib0 /run/completions "$name*" 2>&1 | tee completions.log
		grep -qF '[  PASSED  ] 1 test' completions.log
	done
}

# summary DEVICE: as TAP comments.
summary() {
	echo "# $1: $(grep -c ' ok$' "$1.log") passed; $(grep -E '^(OK|FAILED)' "$1.log")"
	sed 's/^/#   /' "$1.failed"
}
