# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2034 # hosts.bash reads these variables, within one test
# Runs other projects' RDMA programs on the software device. Each function runs on one host or across two.

pingpongs() {
	local kind
	for kind in rc uc srq; do
		TRAFFIC=400K pair "ibv_${kind}_pingpong" -g 1 -c -n 100
	done
	TRAFFIC=100K pair ibv_ud_pingpong -g 0 -c -n 100 -s 1024
	TRAFFIC=400K pair ibv_xsrq_pingpong -g 1 -n 100
	run ! grep 'invalid data' "$SHARED"/*.log
}

cm_pair() {
	start_server "$@"
	run_client "$@" -s "$SERVER_ADDRESS"
	finish_server
}

rdmacm_examples() {
	start_server rping -s -V -C 50 -S 60000
	TRAFFIC=2M run_client rping -c -V -C 50 -S 60000 -a "$SERVER_ADDRESS"
	finish_server
	TRAFFIC=100K cm_pair ucmatose -c 20 -C 10 -S 1000
	TRAFFIC=10K cm_pair udaddy -c 2 -C 10 -S 1000
	TRAFFIC=6M cm_pair rstream -T v -S 65536 -C 10 -I 10
	# These two use rdma_getaddrinfo and the synchronous calls.
	start_server rdma_server
	run_client rdma_client -s "$SERVER_ADDRESS"
	finish_server
}

multicast() {
	local from=127.0.0.1
	[[ $CLIENT == a ]] || from=${ADDRESS[b]}
	soft a stdbuf -oL mckey -m 239.1.2.3 -b "$SERVER_ADDRESS" -C 20 >"$SHARED/server.log" 2>&1 &
	SERVER_JOB=$!
	wait_until grep -q 'joined dgid' "$SHARED/server.log"
	TRAFFIC=2000 run_client mckey -m 239.1.2.3 -b "$from" -C 20 -s
	finish_server
}

perftest_modes() {
	TRAFFIC=6M pair ib_write_bw -R -n 100
	TRAFFIC=6M pair ib_send_bw -R -n 100
	TRAFFIC=400K pair ib_write_bw -c UC -n 100 -s 4096
	TRAFFIC=100K pair ib_send_bw -c UD -n 100 -s 1024
	TRAFFIC=200 pair ib_send_lat -c UD -n 100
	TRAFFIC=6M pair ib_write_bw -c XRC -n 100
	TRAFFIC=800 pair ib_atomic_bw -n 100
	TRAFFIC=800 pair ib_atomic_lat -A CMP_AND_SWAP -n 100
}

qperf_tests() {
	start_server qperf
	TRAFFIC=100K run_client qperf "$SERVER_ADDRESS" -cm1 -t 1 "$@" quit
	finish_server
}

ucx_transports() {
	local transport
	for transport in rc_verbs ud_verbs; do
		TRAFFIC=100K pair ucx_perftest -t am_lat -x "$transport" -d tussah0:1 -D bcopy -s 512 -n 200 -w 10
	done
	TRAFFIC=20M pair ucx_perftest -t tag_bw -s 1048576 -n 20 -w 2
	TRAFFIC=800K pair ucx_perftest -t ucp_put_bw -s 4096 -n 200 -w 10
	TRAFFIC=800K pair ucx_perftest -t ucp_get -s 4096 -n 200 -w 10
	[[ $(cat "$SHARED"/*.log) != *'unused env'* ]]
}

# When the peer disconnects first, libfabric's RxM may report a flush although the device completed every send.
# Both sides have printed their results by then, which with -c means that every byte was right.
rxm_closed_too_soon() {
	grep -q 'Work Request Flushed' "$1" && [[ $(cat "$SHARED"/*.log | grep -c '^64k  *100  *=100') == 2 ]]
}

libfabric_verbs() {
	TRAFFIC=6M pair fi_pingpong -p verbs -e msg -c -S 65536 -I 100
	TRAFFIC=6M pair_once fi_pingpong -p verbs -e rdm -c -S 65536 -I 100 ||
		rxm_closed_too_soon <(cat "$SHARED"/*.log)
	KNOWN_FAULT=rxm_closed_too_soon TRAFFIC=6M pair fi_pingpong -p verbs -e rdm -S 65536 -I 100
}

udapl() {
	start_server dtest -P tussah0 -b 65536 -B 50 -s
	TRAFFIC=3M run_client dtest -P tussah0 -b 65536 -B 50 -h "$SERVER_ADDRESS"
	finish_server
	grep -q PASSED "$SHARED/client.log"
}

# collectives openmpi|mpich MPIRUN_ARGUMENT...
collectives() {
	"mpicc.$1" -O2 -Wall -Wextra -Werror -o "$SHARED/collectives" "$BATS_TEST_DIRNAME/collectives.c"
	CLIENT=a TRAFFIC=20M run_client "mpirun.$1" "${@:2}" -n 4 "$SHARED/collectives"
	grep -q 'verified on 4 ranks' "$SHARED/client.log"
}
