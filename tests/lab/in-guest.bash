# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Functions for scripts that run in a guest. Starting a program is slow under emulation, so these
# use the shell's builtins where they can.

# shellcheck source=userspace/qualify/checklist/retry.bash
. "${BASH_SOURCE[0]%/*}/../../userspace/qualify/checklist/retry.bash"
# shellcheck source=tests/lab/hold.bash
. "${BASH_SOURCE[0]%/*}/hold.bash"
: "${WAIT:=120}" "${WAIT_INTERVAL:=0.1}"

# Replaces the program of that name with a timed read from a pipe that nobody writes to.
exec {silent_pipe}<> <(:)
sleep() {
	read -rt "$1" -u "$silent_pipe" || :
}

# file_has FILE TEXT
file_has() {
	local text=''
	IFS= read -rd '' text <"$1" || :
	[[ $text == *"$2"* ]]
}

# is_gone PID: the process has exited, whether or not it has been reaped.
is_gone() {
	[[ ! -e /proc/$1 ]] || file_has "/proc/$1/stat" ') Z '
}

# guid_of DEVICE: the GUID of its first port.
guid_of() {
	local gid
	gid=$(<"/sys/class/infiniband/$1/ports/1/gids/0")
	gid=${gid:20}
	echo "0x${gid//:/}"
}

# Some program listens on a TCP port.
tcp_listens() {
	[[ -n $(ss -Hltn) ]]
}

mount_cgroups() {
	[[ -e /sys/fs/cgroup/cgroup.controllers ]] || mount -t cgroup2 cgroup2 /sys/fs/cgroup
}

# kernel_has MODULE|memory_cgroup|slab_traces|syn_cookies
kernel_has() {
	case $1 in
	memory_cgroup) mount_cgroups && grep -qw memory /sys/fs/cgroup/cgroup.controllers ;;
	# The flag U records who allocated what. Without this directory, the kernel truncates that list.
	slab_traces) file_has /proc/cmdline U,kmalloc && [[ -d /sys/kernel/debug/slab ]] ;;
	# Without SYN cookies, TCP accepts no connection on a backlog of 0.
	syn_cookies) [[ -e /proc/sys/net/ipv4/tcp_syncookies ]] ;;
	*) modprobe --dry-run --quiet "$1" ;;
	esac
}
