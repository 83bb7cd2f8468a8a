#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2034 # hosts.bash reads these variables, within one test
# Other projects' programs on several devices, and on InfiniBand ports.
bats_require_minimum_version 1.5.0
# bats file_tags=all

setup() {
	load ../../lab/hosts
	load programs
}

teardown() {
	remove_hosts
}

bytes_sent_by() {
	echo $((4 * $(soft "$CLIENT" cat "/sys/class/infiniband/$1/ports/1/counters/port_xmit_data")))
}

# With UCX's default settings, each device must carry at least a third of 100 MiB.
ucx_uses_two_rails() {
	local device
	(($(bytes_sent_by tussah0) + $(bytes_sent_by tussah1) == 0))
	TRAFFIC=100M pair ucx_perftest -t tag_bw -s 1048576 -n 100 -w 2
	for device in tussah0 tussah1; do
		echo "$device sent $(bytes_sent_by "$device") bytes"
		(($(bytes_sent_by "$device") > 35000000))
	done
}

@test "UCX uses two rails on two local devices, RoCE or InfiniBand" {
	one_host
	RUN=(--devices 2)
	ucx_uses_two_rails
	remove_hosts
	one_host
	RUN=(--devices 2 --infiniband)
	ucx_uses_two_rails
}

@test "UCX uses two rails on two interfaces" {
	local interface
	two_hosts 9000
	add_rail
	ucx_uses_two_rails
	for interface in eth0 eth1; do
		(($(on b cat "/sys/class/net/$interface/statistics/tx_bytes") > 35000000))
	done
}

@test "on InfiniBand, qperf runs its RC, UC and UD tests with no flags" {
	one_host
	RUN=(--infiniband)
	start_server qperf
	TRAFFIC=100K run_client qperf "$SERVER_ADDRESS" -t 1 rc_bi_bw rc_bw rc_lat rc_rdma_read_bw \
		rc_rdma_read_lat rc_rdma_write_bw rc_rdma_write_lat rc_rdma_write_poll_lat rc_compare_swap_mr \
		rc_fetch_add_mr ver_rc_compare_swap ver_rc_fetch_add uc_bi_bw uc_bw uc_lat uc_rdma_write_bw \
		uc_rdma_write_lat uc_rdma_write_poll_lat ud_bi_bw ud_bw ud_lat quit
	finish_server
}

@test "on InfiniBand, librdmacm's examples, multicast, perftest and UCX's transports run" {
	one_host
	RUN=(--infiniband)
	rdmacm_examples
	multicast
	perftest_modes
	ucx_transports
}
