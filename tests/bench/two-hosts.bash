# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sets up the hosts a and b for a benchmark of the software device, until the script ends.
# shellcheck disable=SC2034 # hosts.bash reads the variables
# shellcheck source=tests/lab/setup.bash
. "${BASH_SOURCE[0]%/*}/../lab/setup.bash"
# shellcheck source=tests/lab/hosts.bash
. "${BASH_SOURCE[0]%/*}/../lab/hosts.bash"

BATS_TEST_TMPDIR=$(mktemp -d)
trap 'remove_hosts; rm -r "$BATS_TEST_TMPDIR"' EXIT
two_hosts 9000
results=$BATS_TEST_TMPDIR
# --explain reads each message twice more, which programs in real use do not pay for.
EXPLAIN=
# Without quickack, perftest waits for a delayed TCP ACK at each step of its set-up.
on a ip route change local 127.0.0.1 dev lo table local quickack 1
for host in a b; do
	on $host ip route change 198.51.100.0/24 dev eth0 quickack 1
done

within_a_host() {
	CLIENT=a SERVER_ADDRESS=127.0.0.1 RUN=()
}

between_hosts() {
	CLIENT=b SERVER_ADDRESS=${ADDRESS[a]} RUN=(--netdev eth0)
}

# figure COLUMN FILE: prints that column of the file's last line of numbers.
figure() {
	awk -v column="$1" '$1 ~ /^[0-9]+$/ && NF >= 5 { figure = $column } END { print figure; exit figure == "" }' "$2"
}

# perftest COLUMN PROGRAM OPTION...
perftest() {
	pair "${@:2}" -F -x "${GID_INDEX:-1}" >"$SHARED/pair.log" || { cat "$SHARED/pair.log" >&2 && return 1; }
	figure "$1" "$SHARED/client.log"
}

# ucx COLUMN OPTION...: runs ucx_perftest with the variables in the array UCX.
ucx() {
	as_user a env "${UCX[@]}" ucx_perftest >"$SHARED/server.log" 2>&1 &
	wait_until is_listening a
	as_user "$CLIENT" env "${UCX[@]}" ucx_perftest "$SERVER_ADDRESS" -f "${@:2}" >"$SHARED/client.log"
	wait $!
	figure "$1" "$SHARED/client.log"
}
