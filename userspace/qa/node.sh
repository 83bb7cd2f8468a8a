# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=sh disable=SC2154 # the caller sets $patience
# What `tussah qualify --hosts` runs on each node. It arrives on standard input.

TCP_PORT=18541

say() {
	printf 'tussah: said %s\n' "$(printf %s "$1" | tr -d '\n')"
}

# clush does not tell a node the name that it goes by.
identity() {
	echo "$(uname -n) $(echo "${SSH_CONNECTION-}" | cut -d' ' -f3-)"
}

node_survey() {
	say "$(identity)"
	say "$(tussah status --json </dev/null)"
	say "$(tussah check --json --timeout "$patience" </dev/null)"
}

# The first run checks every byte, and waits for the listener. The second is timed.
call_partner() {
	deadline=$(($(date +%s) + patience))
	until said=$(tussah perf write-bw "$1" -p $TCP_PORT --timeout "$patience" --verify --size 64K -n 16 2>&1); do
		case $said in
		*'cannot reach port'*) [ "$(date +%s)" -ge $deadline ] || { sleep 0.3 && continue; } ;;
		esac
		echo "$said" >&2
		return 1
	done
	say "$(tussah perf write-bw,send-lat "$1" -p $((TCP_PORT + 1)) --timeout "$patience" --size 8,1M -D 0.5 --json)"
}

listen_twice() {
	timeout $((3 * patience)) tussah perf verbs --listen -p $((TCP_PORT + 1)) --timeout "$patience" &
	timeout $((2 * patience)) tussah perf verbs --listen -p $TCP_PORT --timeout "$patience" || kill $!
	wait
}

# node_pair IDENTITY PARTNER...: a node with no partner to call listens.
node_pair() {
	own=$(identity)
	while [ $# -gt 0 ] && [ "$1" != "$own" ]; do
		shift 2
	done
	if [ -n "${2-}" ]; then call_partner "$2"; else listen_twice; fi </dev/null
}
