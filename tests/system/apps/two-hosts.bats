#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
bats_require_minimum_version 1.5.0
# bats file_tags=all

setup() {
	load ../../lab/hosts
	load programs
	two_hosts
}

teardown() {
	remove_hosts
}

# A stand-in for ssh. The far end runs each command on host b, with a fresh environment.
start_remote_shell() {
	cat >"$SHARED/serve" <<'END'
#!/bin/sh
read -r command
exec sh -c "$command"
END
	cat >"$SHARED/remote-shell" <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
shift
echo "\$*" | exec socat -t 600 - TCP:${ADDRESS[b]}:2222
END
	chmod 755 "$SHARED"/{serve,remote-shell}
	as_user b socat -t 600 TCP-LISTEN:2222 "EXEC:$SHARED/serve,stderr" >/dev/null 2>&1 &
	wait_until is_listening b
}

@test "between hosts, the pingpongs run over RC, UC, UD, SRQ and XRC" {
	pingpongs
}

@test "between hosts, librdmacm's examples run" {
	rdmacm_examples
}

@test "between hosts, rping runs over IPv6" {
	start_server rping -s -V -C 50 -S 60000 -a ::
	TRAFFIC=2M run_client rping -c -V -C 50 -S 60000 -a "${ADDRESS6[a]}"
	finish_server
}

@test "between hosts, mckey's multicast arrives" {
	multicast
}

@test "between hosts, perftest runs with rdma_cm, UC, UD, XRC and atomics" {
	perftest_modes
}

@test "between hosts, qperf runs its RDMA tests" {
	qperf_tests rc_bi_bw rc_bw rc_lat rc_rdma_read_bw rc_rdma_read_lat rc_rdma_write_bw \
		rc_rdma_write_lat rc_rdma_write_poll_lat rc_compare_swap_mr rc_fetch_add_mr \
		ver_rc_compare_swap ver_rc_fetch_add
}

@test "between hosts, ucx_perftest runs on rc_verbs and ud_verbs" {
	ucx_transports
}

@test "between hosts, fi_pingpong runs on the verbs provider" {
	libfabric_verbs
}

@test "between hosts, uDAPL's dtest passes" {
	udapl
}

@test "Open MPI's remote ranks get the device" {
	start_remote_shell
	collectives openmpi --mca plm_rsh_agent "$SHARED/remote-shell" -H "a:2,${ADDRESS[b]}:2"
	(($(on b cat /sys/class/net/eth0/statistics/tx_bytes) > 10000000))
}

@test "MPICH's remote ranks get the device" {
	start_remote_shell
	collectives mpich -launcher rsh -launcher-exec "$SHARED/remote-shell" \
		-localhost "${ADDRESS[a]}" -hosts "${ADDRESS[a]}:2,${ADDRESS[b]}:2"
	(($(on b cat /sys/class/net/eth0/statistics/tx_bytes) > 10000000))
}
