# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Functions for the jobs that the tests of upper-layer protocols send to their guests.

WAIT_INTERVAL=0.2
# shellcheck source=tests/lab/in-guest.bash
. "${BASH_SOURCE[0]%/*}/../../lab/in-guest.bash"

all_active() {
	local state
	for state in /sys/class/infiniband/tib*/ports/1/state; do
		file_has "$state" ACTIVE || return
	done
}

# start NAME COMMAND...: in the background, with its output in /run/NAME.log.
start() {
	: >"/run/$1.log"
	"${@:2}" >>"/run/$1.log" 2>&1 &
	echo $! >"/run/$1.pid"
}

# awaits NAME TEXT: waits for TEXT in the output of a program that `start` has started.
awaits() {
	wait_until file_has "/run/$1.log" "$2" || { cat "/run/$1.log" && return 1; } >&2
}

stop() {
	local pid
	[[ -s /run/$1.pid ]] || return 0
	pid=$(<"/run/$1.pid")
	: >"/run/$1.pid"
	kill -KILL "$pid" 2>/dev/null || :
	wait_until is_gone "$pid"
}

# start_sm NAME DEVICE [OPTION]...
start_sm() {
	start "$1" tussah-sm --guid "$(guid_of "$2")" --state-dir "/run/$1.state" \
		--config "${BASH_SOURCE[0]%/*}/data/opensm.conf" "${@:3}"
}

load_ipoib() {
	modprobe ib_ipoib recv_queue_size=32 send_queue_size=32
}

# join OWN_NUMBER OTHER_NUMBER: one adapter, cabled to the other guest's. Guest 1 has the SM.
join() {
	ip address add "192.0.2.$1/24" dev eth0
	ip link set eth0 mtu 9000 up
	hostname "node$1"
	tussah fabric up --adapters 1 --tunnel "192.0.2.$2"
	(($1 != 1)) || start_sm sm tib0
	load_ipoib
	ip address add "10.0.0.$1/24" dev ib0
	wait_until all_active
	ip link set ib0 up
	wait_until ping -c 1 -W 1 "10.0.0.$2"
}

name_initiator() {
	echo "InitiatorName=iqn.2026-12.example.tussah:initiator" >/etc/iscsi/initiatorname.iscsi
}

# If the answer to a discovery arrives before the kernel has acknowledged its request, iscsiadm waits
# 30 s for it and then crashes (discovery_sendtargets() of open-iscsi 2.1.8). On one CPU, a real-time
# priority keeps the kernel's worker from sending the request that early.
give_iscsiadm_priority() {
	mv /usr/sbin/iscsiadm /usr/libexec
	printf '%s\n' '#!/bin/sh' 'exec chrt --fifo 1 /usr/libexec/iscsiadm "$@"' >/usr/sbin/iscsiadm
	chmod 755 /usr/sbin/iscsiadm
}

start_iscsid() {
	[[ ! -s /run/iscsid-daemon.pid ]] || return 0
	modprobe ib_iser
	name_initiator
	give_iscsiadm_priority
	start iscsid-daemon iscsid --foreground
	wait_until grep -q ISCSIADM_ABSTRACT /proc/net/unix
}

# An NFSv4 client reaches an export by walking down from the root. The guest's root is an overlay,
# which nfsd cannot export, so nfsd is given another root.
prepare_nfs_root() {
	mkdir -p /run/nfs-root/run/shares /run/shares
	mount --bind /run/shares /run/nfs-root/run/shares
	printf '%s\n' '[exports]' rootdir=/run/nfs-root '[nfsd]' {grace,lease}-time=10 threads=2 >/etc/nfs.conf
}

start_nfsd() {
	[[ ! -e /proc/fs/nfsd/threads ]] || return 0
	prepare_nfs_root
	mount -t nfsd nfsd /proc/fs/nfsd
	exportfs -r
	start mountd rpc.mountd --foreground -N 3
	rpc.nfsd -N 3
	echo Y >/proc/fs/nfsd/v4_end_grace || :
}

FIO_OPTIONS=(--name=verify --direct=1 --ioengine=libaio --iodepth=4 --rw=randwrite --verify=crc32c
	--verify_fatal=1 --verify_state_save=0 --thread --clocksource=clock_gettime --disk_util=0 --eta=never --minimal)

# verified_io FILE SIZE: fio writes blocks of many sizes, then reads and checks them.
verified_io() {
	fio "${FIO_OPTIONS[@]}" --filename="$1" --size="$2" --bsrange=4k-512k
}

# Writes and verifies until stop_fio.
start_fio() {
	start fio fio "${FIO_OPTIONS[@]}" --filename="$1" --size=16M --bs=128k --time_based --runtime=1h --verify_backlog=8
	fio_advances
}

# The fifth field of fio's terse report is its first error, and the sixth the KiB that it has verified.
stop_fio() {
	local report
	kill "$(</run/fio.pid)"
	wait_until is_gone "$(</run/fio.pid)"
	cat /run/fio.log
	IFS=';' read -ra report < <(grep '^3;' /run/fio.log)
	((report[4] == 0 && report[5] >= 2048))
}

fio_advances() {
	WAIT=400 wait_until has_sent $(($(sent_bytes) + (3 << 20)))
}

sent_bytes() {
	local json pattern='"sent_bytes": ([0-9]+)'
	json=$(tussah fabric show --json)
	[[ $json =~ $pattern ]] && echo "${BASH_REMATCH[1]}"
}

has_sent() {
	(($(sent_bytes) > $1)) || { sleep 1 && false; }
}

storage_is() {
	[[ $(tussah storage list) == *", $1"* ]]
}

# new_fabric ADAPTERS [OPTION]...: replaces the fabric of the previous test.
new_fabric() {
	stop sm
	stop standby
	tussah fabric down
	ip -all netns delete
	rm -rf /run/*.state
	tussah fabric up --adapters "$@"
}

# reaches NUMBER ADDRESS
reaches() {
	wait_until ip netns exec "n$1" ping -c 1 -W 1 "$2"
}

# spread COUNT: moves ibN into the namespace nN, as 10.0.0.N+1 and fd00::N+1.
spread() {
	local n
	wait_until all_active
	for ((n = 0; n < $1; n++)); do
		printf '%s\n' "netns add n$n" "link set ib$n netns n$n"
	done | ip -batch -
	for ((n = 0; n < $1; n++)); do
		ip -n "n$n" -batch - <<-END
			address add 10.0.0.$((n + 1))/24 dev ib$n
			link set ib$n up
			link set lo up
		END
		((n > 1)) || ip -n "n$n" address add "fd00::$((n + 1))/64" dev "ib$n" nodad || (($1 > 2))
	done
	reaches 0 "10.0.0.$1"
}

# set_mode MODE MTU: sets the IPoIB mode and the MTU of ib0 and ib1.
set_mode() {
	local n
	for n in 0 1; do
		ip -n "n$n" link set "ib$n" type ipoib mode "$1"
		ip -n "n$n" link set "ib$n" mtu "$2"
	done
}
