#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah run` and `tussah env`, as in someone else's CI: no capabilities, no HOME, no /dev/infiniband.
# shellcheck disable=SC2016 # the inner shells expand these
bats_require_minimum_version 1.5.0

setup() {
	load ../../lab/hosts
	one_host
}

teardown() {
	remove_hosts
}

# compile NAME CC_ARGUMENT...
compile() {
	cc -Wall -Wextra -Werror -D_GNU_SOURCE -o "$SHARED/$1" "${@:2}"
}

@test "the program keeps its exit status and its signal" {
	local options
	for options in --explain --stats; do
		run -7 soft a "$options" sh -c 'exit 7'
		run -0 as_user a python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
			tussah run "$options" sh -c 'kill -USR1 $$'
		[ "${lines[-1]}" = -10 ]
		run -3 soft a "$options" sh -c 'trap "exit 3" TERM; kill $([ -n "$TUSSAH_TALLY" ] &&
			echo $PPID || echo $$); sleep 20 >&- 2>&- & wait'
	done
	run -127 soft a /no/such/program
	run -126 soft a /etc/passwd
}

@test "a wrong option is named, and nothing runs" {
	local mistake
	for mistake in --bogus '--netdev nope0' '--link tcp' '--link udp' '--fault drop=1' '--fault lose=1%' \
		'--capture /proc/none' '--netdev lo --peer node2' --require-traffic=lots; do
		# shellcheck disable=SC2086 # an option and its value
		run -125 soft a $mistake touch ran
		[[ $output == *"${mistake##*[ =]}"* && ! -e $SHARED/ran ]]
	done
	run -125 soft a
}

@test "--require-traffic fails a run that moved nothing" {
	run -125 soft a --require-traffic ibv_devinfo
	[[ $output == *"moved 0 bytes"* ]]
	run -1 soft a --require-traffic false
	start_server ibv_rc_pingpong -g 0
	run -125 soft a --require-traffic --fault drop=100% sh -c 'timeout 1 ibv_rc_pingpong -g 0 localhost; :'
}

@test "no thread and no process starts before the device is opened" {
	run -0 soft a python3 -c 'import ctypes, os
verbs = ctypes.CDLL("libibverbs.so.1")
verbs.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
device = ctypes.c_void_p(verbs.ibv_get_device_list(None)[0])
print(len(os.listdir("/proc/self/task")), os.system("pgrep tussah-broker") != 0)
verbs.ibv_open_device(device)
print(len(os.listdir("/proc/self/task")))'
	[ "$output" = $'1 True\n2' ]
}

@test "shell and Python scripts can list and read sysfs" {
	run -0 soft a bash -ec 'ls /sys/class/infiniband; test -d /sys/class/infiniband/tussah0
		cat /sys/class/infiniband/*/ports/1/state; read -r type </sys/class/infiniband/tussah0/node_type
		echo "$type"; ls -laR /sys/class/infiniband{,_verbs} >/dev/null
		find /sys/class/infiniband/ -name link_layer -exec cat {} +
		grep -rh RoCE /sys/class/infiniband/tussah0/ports | uniq
		cd /sys/class/infiniband/tussah0; cat ports/1/gids/0; exec sh -c "sleep 0.3; ls device/net"'
	[ "$output" = "tussah0
4: ACTIVE
1: CA
Ethernet
RoCE v2
0000:0000:0000:0000:0000:ffff:7f00:0001
lo" ]
	run -0 soft a python3 -c 'import glob, os, pathlib
print(os.listdir("/sys/class/infiniband"), len(glob.glob("/sys/class/infiniband/*/ports/1/gids/*")))
print(pathlib.Path("/sys/class/infiniband/tussah0/node_guid").read_text().strip().replace(":", ""))'
	[ "${lines[0]}" = "['tussah0'] 3" ]
	[[ $(soft a ibv_devices) == *"${lines[1]}"* ]]
}

@test "/dev/infiniband lists the devices, unless the host has that directory" {
	run -0 on a unshare --mount bash -ec 'mount --bind /dev/null "$0"; mount -t tmpfs none /dev; touch /dev/null
		mount --bind "$0" /dev/null
		tussah run --devices 2 -- bash -ec "ls /dev/infiniband; ls -la /dev/infiniband/ 2>&1 | grep -c ^[cd]r; echo /dev/infiniband/u*0"
		mkdir -p /dev/infiniband/own
		tussah run -- ls /dev/infiniband' "$(mktemp -p "$BATS_TEST_TMPDIR")"
	[ "${lines[*]}" = 'rdma_cm uverbs_tussah0 uverbs_tussah1 5 /dev/infiniband/uverbs_tussah0 own' ]
}

@test "sysfs is there, and is removed, when the broker sees other mounts" {
	start_server rping -s
	run -0 on a unshare --mount bash -c "$(declare -f wait_until)"'
		mount -t tmpfs none /dev/shm
		setpriv --reuid=nobody tussah run ls /sys/class/infiniband
		WAIT=10 wait_until eval "! ls /dev/shm | grep ."'
	[ "$output" = tussah0 ]
}

@test "sysfs is whole when /dev/shm is full, and missing with an error when every place is" {
	local read=(setpriv --reuid=nobody tussah run cat /sys/class/infiniband/tussah0/ports/1/state)
	local full='for place in $0; do mount -t tmpfs -o size=4k none $place && head -c 4096 /dev/zero >$place/fill; done; exec "$@"'
	run -0 on a unshare --mount sh -c "$full" /dev/shm "${read[@]}"
	[ "$output" = '4: ACTIVE' ]
	run -1 on a unshare --mount sh -c "$full" '/dev/shm /tmp /var/tmp' "${read[@]}"
	[[ $output == *'cannot write the files of /sys/class/infiniband/tussah0'*'No space left'* ]]
}

@test "sysfs follows the port's state" {
	on a ip link add eth0 up type veth peer eth1
	on a ip address add 198.51.100.1/24 dev eth0
	run -0 on a tussah run --netdev eth0 bash -c "$(declare -f wait_until)"'
		show() { read -r state </sys/class/infiniband/tussah0/ports/1/state; echo "$state"; }
		show; ip link set eth1 up; wait_until eval "ip link show eth0 | grep -w state.UP" && show'
	[ "$output" = $'1: DOWN\n4: ACTIVE' ]
}

@test "--capture replaces only an earlier capture, and keeps it from other users" {
	as_user a cp /bin/true app
	run -125 soft a --capture app ./app
	[[ $output == *'is not a capture'* ]]
	cmp /bin/true "$SHARED/app"
	soft a --capture old.pcap true
	chmod 644 "$SHARED/old.pcap"
	soft a --capture old.pcap true
	[ "$(stat -c '%a %s' "$SHARED/old.pcap")" = '600 24' ]
}

@test "dlopen with dlvsym finds the device, and a program's run path still works" {
	mkdir "$SHARED/plugins"
	compile plugins/libplugin.so -shared -x c - <<<'int plugin = 1;'
	compile opener "$BATS_TEST_DIRNAME/opener.c" -Wl,-rpath,'$ORIGIN/plugins'
	for name in libibverbs.so.1 libibverbs.so; do
		run -0 soft a "$SHARED/opener" "$name" libplugin.so
		[ "$output" = tussah0 ]
	done
}

@test "UCX gets its weak fence, unless the user has chosen another" {
	run -0 soft a printenv UCX_FENCE_MODE
	[ "$output" = weak ]
	run -0 as_user a env UCX_FENCE_MODE=ep_based tussah run printenv UCX_FENCE_MODE
	[ "$output" = ep_based ]
}

@test "a program built with ASan runs" {
	compile opener -fsanitize=address "$BATS_TEST_DIRNAME/opener.c"
	run -0 soft a "$SHARED/opener" libibverbs.so.1
	[ "$output" = tussah0 ]
}

@test "a static or setuid program gets a warning" {
	compile static -static -x c - <<<'int main(void) { return 0; }'
	run -0 soft a "$SHARED/static"
	[[ $output == *"warning: $SHARED/static is statically linked"* ]]
	install -m 4755 /bin/true "$SHARED/privileged"
	run -0 soft a "$SHARED/privileged"
	[[ $output == *"warning: "*setuid* ]]
	run -0 soft a true
	[ -z "$output" ]
}

@test "an installed tree works after it is moved to a path with a space and a quote" {
	cp -r "$TUSSAH_PREFIX" "$SHARED/it's here"
	run -0 as_user a sh -c 'eval "$("$1/bin/tussah" env)"; ls /sys/class/infiniband; ibv_devices' \
		sh "$SHARED/it's here"
	[[ ${lines[0]} == tussah0 && ${lines[-1]} == *tussah0* ]]
}

# The commands between a pair of marks in the guide, less those that install.
recipe() {
	sed -n "/<!-- recipe: $1 -->/,/^\`\`\`\$/p" "$TUSSAH_SOURCE/docs/software-device.md"
}

@test "the guide's recipes for GitHub Actions and Docker work" {
	local kind
	declare -f wait_until >"$SHARED/wait.bash"
	cat >"$SHARED/Makefile" <<END
SHELL = /bin/bash
check:
	. $SHARED/wait.bash; ibv_rc_pingpong -g 0 & \\
		wait_until eval 'ss -Hltn | grep .' && ibv_rc_pingpong -g 0 localhost && wait \$\$!
END
	recipe github | sed -nE 's/^ *(- )?run: ([^|].*)/\2/p' >"$SHARED/github"
	recipe docker | sed -nE -e 's/^RUN //p' -e '/^CMD /{s/^CMD //;s/[]",[]//g;p}' >"$SHARED/docker"
	if [[ -n $TUSSAH_TEST_ALL ]]; then
		cp -r "$TUSSAH_SOURCE" "$SHARED/tussah"
	else
		mkdir "$SHARED/opt" && ln -s "$TUSSAH_PREFIX" "$SHARED/opt/tussah"
	fi
	for kind in github docker; do
		# This machine has the packages already, and the test's own directory stands for /opt.
		sed -i -e '/apt-get/d' -e "s|/opt/|$SHARED/opt/|g" "$SHARED/$kind"
		grep -q 'install.sh --prefix' "$SHARED/$kind"
		# A quick run takes the build that it has. The group installer tests --prefix.
		[[ -n $TUSSAH_TEST_ALL ]] || sed -i '/install.sh/d' "$SHARED/$kind"
		LIMIT=600 run -0 as_user a env PATH=/usr/bin:/bin sh -ex "$SHARED/$kind"
		[[ $output == *"1000 iters"* ]]
	done
}

# bats test_tags=all
@test "one build stands in front of a current rdma-core and of the distro's, in one job" {
	local conda=$TUSSAH_CACHE/conda-rdma-core
	command -v micromamba || skip "micromamba is not installed"
	[[ -x $conda/bin/rping ]] || micromamba create -qy -p "$conda" -c conda-forge 'rdma-core>=60'
	start_server "$conda/bin/rping" -s -V -C 20
	run grep -h 'libibverbs\.so' "/proc/$(pgrep --ns "${HOST_PID[a]}" --nslist pid -x rping)/maps"
	[[ $output == *"$conda"* && $output != */usr/lib/* ]]
	run_client sh -c 'rping -c -V -C 20 -a 127.0.0.1 && "$0/bin/ibv_devinfo" -v' "$conda"
	finish_server
	for kind in rc ud srq xsrq; do
		pair "$conda/bin/ibv_${kind}_pingpong" -g 0 -n 50 -s 1000
	done
	pair "$conda/bin/ibv_rc_pingpong" -g 0 -n 50 -N -t
}
