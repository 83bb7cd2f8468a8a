#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The checks of SDP, in a guest. With --source, only defines them.
# shellcheck source=tests/system/fabric/guest.bash
. "${BASH_SOURCE[0]%/*}/../fabric/guest.bash"
suite=$here/../sdp

far() {
	ip netns exec far "$@"
}

counter() {
	sed -n "s/^$1: //p" /proc/net/sdpstats
}

# moves COUNTER AMOUNT COMMAND...: the command raises the counter by that much or more.
moves() {
	local before
	before=$(counter "$1")
	"${@:3}"
	(($(counter "$1") - before >= $2))
}

set_up() {
	SM=opensm managed_fabric --adapters 2
	ipoib_pair
	ip link set lo up
	ip -n far link set lo up
	ip addr add fd00::1/64 dev ib0 nodad
	ip -n far addr add fd00::2/64 dev ib1 nodad
	modprobe tussah_sdp
}

sockets() {
	timeout $((4 * PATIENCE)) python3 "$suite/sockets.py" "$@"
}

faults() {
	timeout $((4 * PATIENCE)) python3 "$suite/faults.py" "$1" 10.0.0.2 far "${@:2}"
}

like_tcp() {
	moves sent_by_rdma 1 moves keepalives 1 sockets sdp 10.0.0.2 far
	(($(counter violations) == 0))
}

through_libsdp() {
	moves connected 15 tussah sdp -- python3 "$suite/sockets.py" tcp 10.0.0.2 far Data
}

listens_far() {
	far grep -qE ":$(printf %04X "$1") 0+:0000 .* A *$" /proc/net/sdp
}

# serve PORT PROGRAM...: in the far namespace, over both SDP and TCP.
serve() {
	stop server
	ip netns exec far tussah sdp -- "${@:2}" >server.out 2>&1 &
	echo $! >server.pid
	eventually listens_far "$1" || { cat server.out && return 1; }
}

iperf() {
	serve 5201 iperf3 -s
	prints 'listening +:: port 5201' far tussah status
	moves connected 2 tussah sdp -- iperf3 -c 10.0.0.2 -n 4M
	stop server
}

web() {
	head -c 2M /dev/urandom >page
	cat >nginx.conf <<-END
		daemon off; master_process off; pid $PWD/nginx.id; events {}
		http { access_log off; sendfile on; server { listen 80; root $PWD; } }
	END
	serve 80 nginx -e stderr -c "$PWD/nginx.conf"
	moves received_copied 2000000 tussah sdp -- curl -fsS -o by-sdp --noproxy '*' 10.0.0.2/page
	curl -fsS -o by-tcp --noproxy '*' 10.0.0.2/page
	cmp page by-sdp
	cmp page by-tcp
	stop server
}

falls_back() {
	local before
	before=$(counter connected)
	ip netns exec far iperf3 -s -p 5202 >server.out &
	echo $! >server.pid
	eventually far grep -q ":$(printf %04X 5202) " /proc/net/tcp6
	refuses 'Connection refused' tussah sdp --only -- iperf3 -c 10.0.0.2 -p 5202 -n 128K
	echo 'log min-level 7' >rules
	prints 'port 5202: TCP; SDP: Connection refused' \
		tussah sdp --config rules -- iperf3 -c 10.0.0.2 -p 5202 -n 128K
	(($(counter connected) == before))
	stop server
}

secure_shell() {
	rm -f key key.pub
	ssh-keygen -q -t ed25519 -N '' -f key
	head -c 1M /dev/urandom >sent
	mkdir -p /run/sshd
	serve 22 /usr/sbin/sshd -D -e -f /dev/null -h "$PWD/key" -o "AuthorizedKeysFile=$PWD/key.pub" \
		-o StrictModes=no -o UsePAM=yes
	moves sent_copied 1000000 tussah sdp -- ssh -F /dev/null -i key -o BatchMode=yes \
		-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null 10.0.0.2 cat <sent >echoed
	cmp sent echoed
	stop server
}

redis() {
	serve 6379 redis-server --protected-mode no --save ''
	moves connected 10 tussah sdp -- redis-benchmark -h 10.0.0.2 -c 10 -n 500 -t incr -q
	prints '^500$' tussah sdp --only -- redis-cli -h 10.0.0.2 get counter:__rand_int__
	stop server
}

postgres() {
	local bin as_owner=(setpriv --reuid postgres --regid postgres --clear-groups)
	bin=$(echo /usr/lib/postgresql/*/bin)
	chmod 755 .
	install -d -o postgres database
	"${as_owner[@]}" "$bin/initdb" -N -A trust database
	echo 'host all all 10.0.0.0/24 trust' >>database/pg_hba.conf
	serve 5432 "${as_owner[@]}" "$bin/postgres" -D database -h 10.0.0.2 -k '' -F
	eventually "$bin/pg_isready" -h 10.0.0.2
	tussah sdp --only -- "$bin/pgbench" -h 10.0.0.2 -U postgres -i
	moves connected 4 prints 'processed: 80/80' \
		tussah sdp -- "$bin/pgbench" -h 10.0.0.2 -U postgres -c 4 -t 20
	kill -INT "$(<server.pid)"
	eventually is_gone "$(<server.pid)"
}

pulled_cable() {
	faults break tussah fabric unplug tib1
	tussah fabric plug tib1
	eventually all_active
}

on_rxe() {
	modprobe rdma_rxe
	ip link add near type veth peer name other
	ip addr add 192.0.2.1/24 dev near
	ip link set near up
	ip link set other up
	rdma link add rxe0 type rxe netdev near
	moves sent_by_rdma 1 sockets sdp 192.0.2.1 -
}

# Every socket and every link holds the module, so it unloads only if none has leaked.
unloads() {
	eventually rmmod tussah_sdp
	fails test -e /proc/net/sdp
}

[[ ${1-} != --source ]] || return 0
first_check 'the module loads on a fabric with IPoIB' set_up
check 'sockets behave as TCP does' like_tcp
full_check 'the same suite passes over TCP' sockets tcp 10.0.0.2 far
full_check 'the same suite passes over IPv6' sockets sdp fd00::2 far
full_check 'the same suite passes on rxe' on_rxe
full_check 'its tests of data pass through libsdp' through_libsdp
check 'nginx serves curl over SDP and TCP on one port' web
full_check 'iperf3 runs over SDP, and tussah status lists it' iperf
full_check 'a client falls back to TCP' falls_back
full_check 'ssh runs over SDP' secure_shell
full_check 'Redis runs over SDP' redis
full_check 'PostgreSQL runs over SDP' postgres
full_check '1,000 connections at once' faults many 1000
full_check 'a killed reader gives its writer an error' faults kill
full_check 'a pulled cable gives errors, and no end of file' pulled_cable
full_check 'adapters removed under traffic give errors' faults break tussah fabric down
first_check 'the module unloads' unloads
