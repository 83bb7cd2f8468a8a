# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=sh disable=SC2154 # the caller sets $patience
# What `tussah qualify --hosts` runs on each node. It arrives on standard input.

TCP_PORT=18541

say() {
	printf 'tussah: said %s\n' "$(printf %s "$1" | tr -d '\n')"
}

# clush does not tell a node under which name it was called. A node therefore recognises itself by
# its host name and the address and port of this ssh login.
identity() {
	echo "$(uname -n) $(echo "${SSH_CONNECTION-}" | cut -d' ' -f3-)"
}

# node_survey EXPECTED_PORTS: the argument may be empty.
node_survey() {
	say "$(identity)"
	say "$(tussah status --json </dev/null)"
	say "$(tussah check --json --timeout "$patience" ${1:+--expect "$1"} </dev/null)"
}

# call_partner NAME DEVICE FAR_DEVICE: without devices, `tussah perf` chooses.
# The first run checks every byte, and waits for the listener. The second is timed. It keeps little
# in flight, so that a very slow node still ends it in time.
call_partner() {
	set -- "$1" --timeout "$patience" ${2:+--device "$2"} ${3:+--far-device "$3"}
	deadline=$(($(date +%s) + patience))
	until said=$(tussah perf write-bw "$@" -p $TCP_PORT --verify --size 64K -n 16 2>&1); do
		case $said in
		*'cannot reach port'*) [ "$(date +%s)" -ge $deadline ] || { sleep 0.3 && continue; } ;;
		esac
		echo "$said" >&2
		return 1
	done
	say "$(tussah perf write-bw,read-bw,send-lat "$@" -p $((TCP_PORT + 1)) --size 8,256K --depth 8 -D 0.3 --json)"
}

# listen_twice NAME IDENTITY: starts a listener for each of the partner's two runs. They accept only
# the partner, by the addresses of its name and the address of its ssh login.
listen_twice() {
	from=$({ getent ahosts "$1" | cut -d' ' -f1 && echo "$2" | cut -s -d' ' -f2; } | grep . | sort -u | paste -s -d,)
	timeout $((3 * patience)) tussah perf verbs --listen --from "$from" -p $((TCP_PORT + 1)) --timeout "$patience" &
	timeout $((2 * patience)) tussah perf verbs --listen --from "$from" -p $TCP_PORT --timeout "$patience" || kill $!
	wait
}

# node_pair (CALLER_IDENTITY CALLER CALLER_DEVICE LISTENER_IDENTITY LISTENER LISTENER_DEVICE)...
# Every node gets the whole list of pairs, and plays its own part in the pair that names it.
node_pair() {
	own=$(identity)
	while [ $# -gt 6 ] && [ "$1" != "$own" ] && [ "$4" != "$own" ]; do
		shift 6
	done
	case $own in
	"$1") call_partner "$5" "$3" "$6" ;;
	"$4") listen_twice "$2" "$1" ;;
	*) echo "this node is not the one that was surveyed: $own" >&2 && return 1 ;;
	esac </dev/null
}

# node_save_fabric DEVICE PORT: says the path of a saved run, which node_examine_fabric removes.
node_save_fabric() {
	saved=$(mktemp) || return
	tussah diag -C "$1" -P "$2" --interval 0 --save "$saved" </dev/null >/dev/null
	if [ -s "$saved" ]; then say "$saved"; else rm -f "$saved"; fi
}

# node_examine_fabric DEVICE PORT SAVED_RUN
node_examine_fabric() {
	say "$(tussah diag -C "$1" -P "$2" --since "$3" --json </dev/null)"
	rm -f "$3"
}
