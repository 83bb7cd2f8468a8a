# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2030,SC2031,SC2034 # hosts.bash reads these variables, within one test
# What a program would notice of a device in software: its speed, debuggers, and error checkers.
bats_require_minimum_version 1.5.0

setup_file() {
	load ../../lab/setup
	build_variant release conformance -DTUSSAH_CONFORMANCE=ON
}

setup() {
	load ../../lab/hosts
	PROGRAMS=$TUSSAH_WORK/release/conformance
	PROGRAM_ENV=(CMOCKA_MESSAGE_OUTPUT=TAP)
}

teardown() {
	remove_hosts
}

one_host_on_udp() {
	two_hosts
	RUN=(--netdev eth0 --link udp)
	PROGRAM_ENV+=("ADDRESS=${ADDRESS[a]}")
}

@test "a connect waits up to 100 ms for its listener, within a host" {
	one_host
	soft a "$PROGRAMS/early"
}

# bats test_tags=all
@test "a connect waits up to 100 ms for its listener, between hosts" {
	two_hosts
	# Linux sends one peer only six ICMP errors in quick succession.
	on a sysctl -q net.ipv4.icmp_ratelimit=0
	PROGRAM_ENV+=("ADDRESS=${ADDRESS[a]}")
	soft a "$PROGRAMS/early" serve "$SHARED/socket" &
	wait_until test -S "$SHARED/socket"
	soft b "$PROGRAMS/early" connect "$SHARED/socket"
	wait $!
}

@test "a host on which nothing has the device open rejects a connect" {
	local address
	two_hosts
	for address in "${ADDRESS[a]}" "$(on a ip -j -6 address show dev eth0 scope link | jq -r '.[0].addr_info[] | .local // empty')%eth0"; do
		LIMIT=5 run ! soft b rping -c -C 1 -a "$address"
		[[ $output == *'RDMA_CM_EVENT_REJECTED, error 8'* ]]
	done
}

# bats test_tags=all
@test "a stopped peer breaks no connection, and a dead one does" {
	one_host
	soft a --explain "$PROGRAMS/stopped"
}

# bats test_tags=all
@test "a stopped peer breaks no connection with --link udp" {
	one_host_on_udp
	soft a --explain "$PROGRAMS/stopped"
}

@test "ibv_reg_mr costs the same whatever else is mapped" {
	one_host
	soft a "$PROGRAMS/mappings"
}

# bats test_tags=all
@test "ibv_reg_mr costs the same on Linux 6.1, which has no PROCMAP_QUERY" {
	# shellcheck disable=SC2016 # for the guest's shell
	run -0 vm --kernel 6.1 -- sh -ec 'sysctl -q vm.nr_hugepages=2
		"$1" run -- "$2/mappings"; "$1" run --explain -- "$2/stale"' - "$TUSSAH_PREFIX/bin/tussah" "$PROGRAMS"
	[[ $output == *'OK ] huge_pages_in_a_region'* ]]
}

@test "ibv_reg_mr reads the list of mappings if the kernel offers nothing better" {
	one_host
	TEST_WRAPPER=("$PROGRAMS/forbid" queries)
	soft a "$PROGRAMS/mappings" '*costs*'
	soft a --explain "$PROGRAMS/stale"
}

# with_tsan COMPILER PROGRAM: builds a conformance program under TSan, and leaves the library as it is.
with_tsan() {
	(cd "$TUSSAH_SOURCE/tests/conformance" && "$1" -fsanitize=thread -O1 -g -D_GNU_SOURCE -I../.. -o "$SHARED/$2" \
		"$2.c" fixture.c cm_fixture.c -lcmocka -libverbs -lrdmacm -pthread)
	# TSan cannot live with the widest address randomisation of newer kernels.
	TEST_WRAPPER=(setarch -R)
}

# bats test_tags=all
@test "TSan finds nothing in correct programs, and still finds a race" {
	local compiler program link
	one_host_on_udp
	for compiler in gcc clang; do
		for program in checked lifetime threads; do
			with_tsan "$compiler" "$program"
			for link in auto udp; do
				RUN=(--netdev eth0 --link "$link")
				soft a "$SHARED/$program"
			done
		done
		run -66 soft a "$SHARED/checked" buggy
		[[ $output == *'data race'*count_without_a_lock*'reported 1 warnings'* ]]
	done
}

# The distro's libraries have possible leaks of their own, so we only look for our name in those.
MEMCHECK=(valgrind --fair-sched=yes --error-exitcode=99 --leak-check=full --errors-for-leak-kinds=definite
	--fullpath-after=)

memcheck_is_clean() {
	grep -q 'ERROR SUMMARY: 0 errors' "$SHARED"/memcheck.*
	run -1 grep -B 8 -E 'userspace/softdev/|libtussah|Warning:|ERROR SUMMARY: [1-9]' "$SHARED"/memcheck.*
}

# bats test_tags=all
@test "memcheck finds nothing in correct programs, and still finds an unset byte" {
	local program link
	one_host_on_udp
	MEMCHECK+=("--log-file=$SHARED/memcheck.%p")
	for link in auto udp; do
		RUN=(--netdev eth0 --link "$link")
		for program in checked operations queues xrc cm; do
			soft a "${MEMCHECK[@]}" "$PROGRAMS/$program" || { cat "$SHARED"/memcheck.* && false; }
			memcheck_is_clean
			rm "$SHARED"/memcheck.*
		done
	done
	run -99 soft a "${MEMCHECK[@]}" "$PROGRAMS/checked" buggy
	grep 'depends on uninitialised value' "$SHARED"/memcheck.*
	grep 'ERROR SUMMARY: 1 errors' "$SHARED"/memcheck.*
}

# bats test_tags=all
@test "memcheck finds nothing in rdma-core's examples, between hosts" {
	two_hosts
	# Each host numbers its processes by itself.
	MEMCHECK+=("--log-file=$SHARED/memcheck.%q{RUN_NAME}")
	start_server env RUN_NAME=1 "${MEMCHECK[@]}" ibv_rc_pingpong -g 1 -n 50 -e
	run_client env RUN_NAME=2 "${MEMCHECK[@]}" ibv_rc_pingpong -g 1 -n 50 -e "$SERVER_ADDRESS"
	finish_server
	start_server env RUN_NAME=3 "${MEMCHECK[@]}" rping -s -C 5
	run_client env RUN_NAME=4 "${MEMCHECK[@]}" rping -c -C 5 -a "$SERVER_ADDRESS"
	finish_server
	memcheck_is_clean
}

@test "a GSO batch that mixes packets for several workers reaches each QP" {
	local qps
	two_hosts
	soft a --stats "$PROGRAMS/mixed_batch" "${ADDRESS[b]}" >"$SHARED/server.log" 2>&1 &
	SERVER_JOB=$!
	wait_until grep -q '^QPs:' "$SHARED/server.log"
	read -ra qps < <(sed -n 's/^QPs://p' "$SHARED/server.log")
	on b python3 "$BATS_TEST_DIRNAME/mixed_batch.py" "${ADDRESS[b]}" "${ADDRESS[a]}" "${qps[@]}"
	finish_server
	(($(counter packets_received "$SHARED/server.log") == 24))
	# The batch arrived as one datagram, and so at one socket.
	on a nstat -asz UdpInDatagrams | grep -E '^UdpInDatagrams +1 '
}
