# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Test hosts for bats: network namespaces, each with a sysfs of its own, joined by a veth pair.
# Programs run on them as an ordinary user, in the directory $SHARED. remove_hosts kills them all.

# shellcheck source=userspace/qualify/checklist/retry.bash
. "$(dirname "${BASH_SOURCE[0]}")/../../userspace/qualify/checklist/retry.bash"

declare -gA ADDRESS=([a]=198.51.100.1 [b]=198.51.100.2) ADDRESS6=([a]=fd00:7::1 [b]=fd00:7::2)
declare -gA HOST_PID=()
STARTED=()

# Each host is also a PID namespace, so killing its first process kills every process on the host.
add_host() {
	local ready=$BATS_TEST_TMPDIR/host-$1
	# shellcheck disable=SC2016 # for the inner shell
	unshare --net --mount --uts --pid --mount-proc --kill-child bash -c '
		mount -t sysfs sysfs /sys && mount -t tmpfs -o size=64m shm /dev/shm &&
			ip link set lo up && hostname "$1" && : >"$2" && while :; do sleep 3600 & wait; done
	' host "$1" "$ready" </dev/null >/dev/null 3>&- &
	STARTED+=($!)
	wait_until test -e "$ready"
	read -r "HOST_PID[$1]" <"/proc/$!/task/$!/children" || :
}

one_host() {
	SHARED=$(mktemp -d /tmp/tussah-test.XXXXXX)
	chmod 1777 "$SHARED"
	add_host a
	SERVER=a CLIENT=a SERVER_ADDRESS=127.0.0.1 RUN=()
}

# bring_up HOST [MTU]: gives its eth0 its addresses.
bring_up() {
	on "$1" sysctl -q net.ipv6.conf.eth0.accept_dad=0
	on "$1" ip address add "${ADDRESS[$1]}/24" dev eth0
	on "$1" ip address add "${ADDRESS6[$1]}/64" dev eth0
	on "$1" ip link set eth0 mtu "${2:-1500}" up
}

# two_hosts [MTU]
two_hosts() {
	local host
	one_host
	add_host b
	ip link add eth0 netns "${HOST_PID[a]}" type veth peer eth0 netns "${HOST_PID[b]}"
	for host in a b; do
		bring_up "$host" "${1-}"
	done
	wait_until has_link_local a
	wait_until has_link_local b
	CLIENT=b SERVER_ADDRESS=${ADDRESS[a]} RUN=(--netdev eth0)
}

# After two_hosts: joins them by eth1 too, in 203.0.113.0/24, and gives their programs a device on each link.
add_rail() {
	local host mtu
	mtu=$(on a cat /sys/class/net/eth0/mtu)
	ip link add eth1 netns "${HOST_PID[a]}" type veth peer eth1 netns "${HOST_PID[b]}"
	for host in a b; do
		on "$host" sysctl -q net.ipv6.conf.eth1.accept_dad=0
		on "$host" ip address add "203.0.113.${ADDRESS[$host]##*.}/24" dev eth1
		on "$host" ip link set eth1 mtu "$mtu" up
	done
	wait_until has_link_local a eth1
	wait_until has_link_local b eth1
	RUN+=(--netdev eth1)
}

has_link_local() {
	[[ -n $(on "$1" ip -6 address show dev "${2:-eth0}" scope link) ]]
}

remove_hosts() {
	((${#STARTED[@]})) || return 0
	kill -KILL "${STARTED[@]}" 2>/dev/null || :
	wait "${STARTED[@]}" 2>/dev/null || :
	rm -rf "$SHARED"
	STARTED=() HOST_PID=()
	rm -f "$BATS_TEST_TMPDIR"/host-*
}

# on HOST COMMAND...: as root.
on() {
	nsenter -t "${HOST_PID[$1]}" --net --mount --uts --pid --wd="$SHARED" "${@:2}" 3>&-
}

# as_user HOST COMMAND...: as TEST_USER, with no capabilities and no HOME, for up to LIMIT seconds.
# TEST_GROUPS may be --groups=LIST, and TEST_CAPABILITY may name one that it keeps.
as_user() {
	local capabilities=(--bounding-set=-all)
	[[ -z ${TEST_CAPABILITY-} ]] || capabilities=(--{bounding-set,inh-caps,ambient-caps}"=-all,+$TEST_CAPABILITY")
	on "$1" setpriv --reuid="${TEST_USER:-nobody}" --regid=nogroup "${TEST_GROUPS:---clear-groups}" --no-new-privs \
		"${capabilities[@]}" env -i "PATH=$PATH" "${PROGRAM_ENV[@]}" \
		timeout -k 2 "${LIMIT:-120}" "${@:2}"
}

# soft HOST PROGRAM...: runs PROGRAM on the software device. The array RUN holds options for
# `tussah run`, and TEST_WRAPPER a command to start `tussah run` under.
soft() {
	as_user "$1" "${TEST_WRAPPER[@]}" tussah run "${RUN[@]}" "${@:2}"
}

soft_status() {
	on "$1" tussah status --json | jq "${@:3}" ".software_processes | $2"
}

# Succeeds if a program on the host listens for a TCP or an rdma_cm connection.
is_listening() {
	[[ -n $(on "$1" ss -Hltn) ]] || soft_status "$1" 'any(.listening | length > 0)' -e >/dev/null
}

start_server() {
	soft "$SERVER" "$@" >"$SHARED/server.log" 2>&1 &
	SERVER_JOB=$!
	wait_until is_listening "$SERVER" || { cat "$SHARED/server.log"; return 1; }
}

server_has_ended() {
	! kill -0 "$SERVER_JOB" 2>/dev/null
}

finish_server() {
	local status=0
	wait "$SERVER_JOB" || status=$?
	cat "$SHARED/server.log"
	return "$status"
}

# The client must move at least TRAFFIC bytes through tussah0. An empty EXPLAIN leaves out --explain.
run_client() {
	echo "+ $*"
	# shellcheck disable=SC2086 # it may be empty
	soft "$CLIENT" ${EXPLAIN---explain} --stats "--require-traffic=${TRAFFIC:-1}" "$@" \
		>"$SHARED/client.log" 2>&1 || { tail -n 40 "$SHARED"/*.log; return 1; }
	cat "$SHARED/client.log"
	# No program that the tests run changes a send buffer too soon.
	! grep -q 'was changed before its completion' "$SHARED/client.log"
}

pair_once() {
	local status=0
	start_server "$@" || return
	run_client "$@" "$SERVER_ADDRESS" || status=$?
	# The server of a client that failed may wait for ever.
	((status == 0)) || WAIT=5 wait_until server_has_ended || return
	finish_server && return "$status"
}

# pair PROGRAM...: runs a server and its client, which takes the same arguments and then the server's
# address. KNOWN_FAULT names the function that recognises a failure to retry; see retry_if.
pair() {
	retry_if "${KNOWN_FAULT:-perftest_lost_the_clock}" pair_once "$@"
}

# counter NAME [FILE]: prints a counter from the line that `tussah run --stats` wrote.
counter() {
	sed -nE "s/^tussah run:.* $1=([0-9]+).*/\1/p" "${2:-$SHARED/client.log}" | grep . || echo 0
}

# pid_of HOST NAME: prints the PID within the host's PID namespace.
pid_of() {
	on "$1" pgrep -x "$2"
}

# share FILE: copies a file from beside the test to where any user can read it, and prints its path.
share() {
	cp "$BATS_TEST_DIRNAME/$1" "$SHARED" && echo "$SHARED/$1"
}
