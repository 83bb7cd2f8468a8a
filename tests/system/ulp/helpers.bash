# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The host's side of the tests of upper-layer protocols. guest.bash has the guests' side.

load ../cli/helpers
load ../../lab/hosts
load ../../lab/guests

# Two guests, `server` at 10.0.0.1 and `client` at 10.0.0.2, on one fabric under tussah-sm.
boot_pair() {
	make_bridge server client
	VM_MEMORY=2G boot server --tap server
	boot client --tap client
	both 'join 1 2' 'join 2 1'
}

# refuses GUEST PATTERN WORD...: the command exits with 1, and says why.
refuses() {
	run -1 in_guest "$1" "${@:3}"
	# shellcheck disable=SC2053,SC2154 # a pattern; set by run
	[[ $output == *$2* ]] || { echo "$output" && return 1; }
}

# switch_bytes GUEST: what the switch has received from, and sent to, the guest's first adapter.
switch_bytes() {
	in_guest "$1" tussah fabric show --json |
		jq -r 'first(.nodes[] | select(.type == "switch")).ports[0] | "\(.received_bytes) \(.sent_bytes)"'
}

# crosses GUEST OUT IN WORD...: the command succeeds, and that many bytes leave and reach the adapter.
crosses() {
	local out in out_after in_after
	read -r out in < <(switch_bytes "$1")
	in_guest "$1" "${@:4}"
	read -r out_after in_after < <(switch_bytes "$1")
	echo "the switch counted $((out_after - out)) bytes out and $((in_after - in)) in"
	((out_after - out >= $(numfmt --from=iec "$2") && in_after - in >= $(numfmt --from=iec "$3")))
}
