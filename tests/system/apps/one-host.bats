#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2034 # hosts.bash reads these variables, within one test
bats_require_minimum_version 1.5.0

setup() {
	load ../../lab/hosts
	load programs
	one_host
}

teardown() {
	remove_hosts
}

@test "the pingpongs run over RC, UC, UD, SRQ and XRC" {
	pingpongs
}

@test "librdmacm's examples run" {
	rdmacm_examples
}

@test "mckey's multicast arrives" {
	multicast
}

@test "perftest runs with rdma_cm, UC, UD, XRC and atomics" {
	perftest_modes
}

@test "qperf runs its RDMA tests" {
	qperf_tests rc_bw rc_rdma_read_bw rc_rdma_write_lat ver_rc_fetch_add
}

@test "ucx_perftest runs on rc_verbs and ud_verbs" {
	ucx_transports
}

@test "fi_pingpong runs on the verbs provider" {
	# libfabric leaves loopback addresses out.
	on a ip link add eth0 type veth peer other-end
	on a ip address add "${ADDRESS[a]}/24" dev eth0
	on a ip link set other-end up
	on a ip link set eth0 up
	SERVER_ADDRESS=${ADDRESS[a]}
	libfabric_verbs
}

@test "uDAPL's dtest passes" {
	udapl
}

@test "Open MPI runs collectives" {
	collectives openmpi --oversubscribe
}

@test "MPICH runs collectives" {
	collectives mpich
}
