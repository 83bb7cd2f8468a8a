# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The functions that drain.bats runs in its guest.
# shellcheck source=tests/system/fabric/guest.bash
. "${BASH_SOURCE[0]%/*}/guest.bash"

export TUSSAH_SM_STATE_DIR=$PWD/state

# The module logs a debug line for each packet that it sends again, with REASON_RETRANSMITTED.
log_retransmissions() {
	local names
	names=$(grep -oE '^\s+REASON_\w+' "$here/../../../core/transport/reasons.h")
	RETRANSMITTED="QP [0-9]+: reason $(($(grep -n 'REASON_RETRANSMITTED$' <<<"$names" | cut -d: -f1) - 1)),"
	echo 'func host_report +p' >/proc/dynamic_debug/control
}

retransmissions() {
	dmesg | grep -cE "$RETRANSMITTED" || :
}

qp_lines() {
	dmesg | grep -cE 'QP [0-9]+: reason' || :
}

has_retransmitted_since() {
	(($(retransmissions) > $1))
}

# Starts a stream across the spine. Sets $cable to its uplink, and $switch to the spine behind that.
stream_across_the_spine() {
	local route
	SM=tussah-sm managed_fabric --fat-tree 16 --radix 8 --adapters H0,H15
	log_retransmissions
	start_stream tib0 tib1
	route=$(ibtracert "$(lid_of tib0)" "$(lid_of tib1)" | grep -E '"S[45]"$')
	cable=S0:$(sed -E 's/^\[([0-9]+)\].*/\1/' <<<"$route")
	switch=$(cut -d'"' -f2 <<<"$route")
}

unplug_without_drain() {
	local before
	stream_across_the_spine
	before=$(retransmissions)
	# The SM is held, so that it cannot repair the routes between two of the stream's rounds.
	hold "$(<tussah-sm.pid)"
	tussah fabric unplug "$cable"
	wait_until has_retransmitted_since "$before"
	kill -CONT "$(<tussah-sm.pid)"
	stream_ends_well
	refuses 'The link between .* is gone' tussah-sm status
}

# drain_and_unplug cable|switch
drain_and_unplug() {
	local before target logged
	stream_across_the_spine
	target=$cable
	[[ $1 == cable ]] || target=$switch
	# The kernel logs at most ten such lines in five seconds, and none may be left out here.
	sleep 5
	logged=$(qp_lines)
	prints 'safe to power off$' tussah-sm drain "$target"
	before=$(retransmissions)
	hold "$(<tussah-sm.pid)"
	tussah fabric unplug "$target"
	stream_advances
	kill -CONT "$(<tussah-sm.pid)"
	wait_until prints 'Drained .*: not on the fabric' tussah-sm status
	stream_ends_well
	(($(retransmissions) == before && $(qp_lines) - logged < 10))
}
