# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=sh
# One host calls `serve ITS_ADDRESS` and the other `call THAT_ADDRESS`. Each program checks what it gets.

soft() {
	tussah run --netdev eth0 --explain --require-traffic=10K -- "$@"
}

# pingpong rc|uc|ud PORT [SERVER]. The program exits with 0 on wrong data, so its output is checked.
pingpong() {
	soft "ibv_$1_pingpong" -g 1 -c -n 50 -s 1000 -p "$2" ${3:+"$3"} >"$1.log"
	cat "$1.log"
	! grep -q 'invalid data' "$1.log"
}

all_listen() {
	[ "$(cat /proc/net/tcp /proc/net/tcp6 | grep -cE ':0000 0A ')" = 4 ] &&
		tussah status --json | tr -d ' \n' | grep -q '"listening":\[[^]]'
}

serve() {
	soft tussah perf verbs --listen &
	servers=$!
	soft rping -s -V -C 20 -S 60000 -a "$1" &
	servers="$servers $!"
	for kind in 'rc 18001' 'uc 18002' 'ud 18003'; do
		pingpong "${kind% *}" "${kind#* }" &
		servers="$servers $!"
	done
	until all_listen; do sleep 1; done
	busybox nc -l -p 2222 </dev/null
	for server in $servers; do
		wait "$server"
	done
}

call() {
	# The port is active once the kernel has noted the carrier, which may take it a second.
	while grep -qx down /sys/class/net/eth0/operstate; do sleep 0.1; done
	until busybox nc "$1" 2222 </dev/null 2>/dev/null; do sleep 1; done
	soft tussah perf verbs "$1" -p 18530 --verify --size 8,1001,64K -n 20 --timeout 60 --json=run.json
	soft rping -c -V -C 20 -S 60000 -a "$1"
	pingpong rc 18001 "$1"
	pingpong uc 18002 "$1"
	pingpong ud 18003 "$1"
}
