# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A test keeps one ibsim running, and calls `on NODE COMMAND...` to run a program at a node of it.

# shellcheck source=userspace/qualify/checklist/retry.bash
. "${BASH_SOURCE[0]%/*}/../../../userspace/qualify/checklist/retry.bash"
WAIT=120 WAIT_INTERVAL=0.1

# fabric ARGUMENT...: start ibsim on what mkfabric prints for these, or on a file.
fabric() {
	cd "$BATS_TEST_TMPDIR" || return
	if [[ -f $1 ]]; then cp "$1" fabric.net; else mkfabric "$@" >fabric.net; fi
	# shellcheck disable=SC2016 # for the inner shell
	with-ibsim fabric.net -- sh -c 'echo $$ "$LD_PRELOAD" "$IBSIM_CONSOLE" >"$CALLER_DIR/ready"; exec sleep 3600' \
		</dev/null >ibsim.out 2>&1 3>&- &
	ibsim=$!
	wait_until test -s ready
	read -r inside preload console <ready
	rm ready
	# Keep this host's own configuration files out of the test.
	: >empty.conf
	export OSM_CACHE_DIR=$PWD OSM_TMP_DIR=$PWD TUSSAH_SM_STATE_DIR=$PWD/state
	echo 'Default=0x7fff, ipoib: ALL=full;' >open.conf
	isolated=(-F empty.conf -P open.conf)
}

# This also ends whatever else runs in its namespace.
end_fabric() {
	[[ -n ${ibsim-} ]] || return 0
	kill "$ibsim"
	wait "$ibsim" || :
	ibsim=
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED-} ]] || tail -n 20 "$BATS_TEST_TMPDIR"/*.log
	end_fabric
}

become() {
	local namespaces=(--net)
	# For an ordinary user, with-ibsim has also made a user namespace.
	((EUID == 0)) || namespaces+=(--user --preserve-credentials)
	exec nsenter --target "$inside" "${namespaces[@]}" ${limit:+timeout -v -k 5 "$limit"} env LD_PRELOAD="$preload" ${1:+SIM_HOST="$1"} "${@:2}"
}

# on NODE COMMAND...: has a time limit, because a program waits for ever on an ibsim that has died.
on() {
	local limit=300
	(become "$@") 2> >(grep -v '^ibwarn.*sim_connect' >&2)
}

# start NODE PROGRAM ARGUMENT...: in the background, logging to NODE.log. Sets $started.
start() {
	: >"$1.log"
	local own=("${isolated[@]}")
	[[ " $* " != *" -F "* ]] || own=("${own[@]:2}") # OpenSM would read both
	# A test may stop it. If the runner's process group is orphaned, as under CI, the kernel would
	# then send SIGHUP and SIGCONT to that whole group. So it gets a session of its own.
	become "$1" setsid "$2" "${own[@]}" -f "$1.log" "${@:3}" </dev/null >"$1.out" 2>&1 3>&- &
	# shellcheck disable=SC2034 # for the caller
	started=$!
}

once() {
	on "$1" tussah-sm "${isolated[@]}" --once "${@:2}"
}

# Start tussah-sm on H0, and wait for the subnet.
manage() {
	start H0 tussah-sm "$@"
	wait_until grep -q 'The subnet is up' H0.log
}

tell_ibsim() {
	echo "$*" >"$console"
}

# Checks the routes that infiniband-diags read from the fabric. Prints check-routes's JSON.
routes_are_sound() {
	on "${1-}" ibnetdiscover >found.topo && on "${1-}" dump_fts -n >found.fts &&
		check-routes --json --acyclic --to-switches found.topo found.fts
}

lids() {
	on H3 ibnetdiscover -p | awk '{ print $4, $2 }' | sort -u
}

lid_of() {
	on "$1" smpquery -D portinfo 0 | sed -n 's/^Lid:\.*//p'
}

# field NAME: the value in the NAME....VALUE lines that infiniband-diags print.
field() {
	sed -n "s/^[[:space:]]*$1:\?\.\.*//p"
}

# role_is NODE STATE: the SM on that node reports this state to sminfo.
role_is() {
	on H3 sminfo "$(lid_of "$1")" | grep -q "SMINFO_$2"
}

master_is() {
	role_is "$1" MASTER && [ "$(on H7 smpquery -D portinfo 0 | field SMLid)" = "$(lid_of "$1")" ]
}
