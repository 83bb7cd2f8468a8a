#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016 # scripts for the guest
# bats file_tags=all

setup_file() {
	load cross
	install_packages "$BATS_TEST_DIRNAME/cross.packages"
	# A first boot fills the cache, because the test hosts have no network to download with.
	"$BATS_TEST_DIRNAME/s390x-guest" "$BATS_FILE_TMPDIR" 'test "$(uname -m)" = s390x'
}

setup() {
	load cross
	load ../../lab/hosts
	one_host
}

teardown() {
	remove_hosts
}

# guest SCRIPT [TAP]
guest() {
	on a "$BATS_TEST_DIRNAME/s390x-guest" "$BATS_TEST_TMPDIR" "$@"
}

@test "the software device conforms on s390x, through shared memory" {
	guest "$(conformance_script shm)"
}

@test "the software device conforms on s390x, over UDP" {
	guest "$(conformance_script udp)"
}

@test "s390x and x86-64 exchange verified traffic, with each as the client" {
	local here=${ADDRESS[a]} there=${ADDRESS[b]} functions guest_job
	functions=$(<"$BATS_TEST_DIRNAME/exchange.sh")
	on a ip tuntap add eth0 mode tap
	on a ip address add "$here/24" dev eth0
	on a ip link set eth0 up
	guest "$functions; ip address add $there/24 dev eth0; ip link set eth0 up; call $here; serve $there" eth0 &
	guest_job=$!
	# The interface has no carrier until the guest is there.
	WAIT=300 wait_until has_link_local a
	LIMIT=600 as_user a sh -ec "$functions; serve $here; call $there"
	wait "$guest_job"
	jq -e '.host.architecture == "x86_64" and .far_host.architecture == "s390x" and
		[.results[].verified] == [range(8) | true]' "$SHARED/run.json"
}
