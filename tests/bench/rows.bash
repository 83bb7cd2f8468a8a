# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A table whose rows each compare two figures. The two are measured alternately, and the row shows the
# median of their ratios. The figures go to the directory $results, and a missed target sets $status.
# shellcheck disable=SC2034,SC2154 # those variables are the caller's
# shellcheck source=tests/bench/rounds.bash
. "${BASH_SOURCE[0]%/*}/rounds.bash"
: "${ROWS:=}"

print_heading() {
	echo "| Work, median of $ROUNDS | Peer | tussah | Peer | Ratio | Target | |"
	echo '|---|---|---|---|---|---|---|'
}

# compare WORK PEER 'at most'|'at least'|within RATIO: prints the row for the files `ours` and `peer`.
# With `within`, RATIO is the distance from 1. A row without a target has an empty bound and ratio.
compare() {
	paste "$results"/{ours,peer} | awk '{ print $1 / $2 }' >"$results/ratios"
	awk -v ratio="$(median "$results/ratios")" -v work="$1" -v name="$2" -v bound="$3" -v target="$4" \
		-v ours="$(median "$results/ours")" -v peer="$(median "$results/peer")" 'BEGIN {
		met = !bound ? 1 : bound == "at most" ? ratio <= target : ratio >= target
		if (bound == "within")
			met = ratio >= 1 - target && ratio <= 1 + target
		printf "| %s | %s | %.4g | %.4g | %.2f | %s %s | %s |\n", work, name, ours, peer, ratio,
			bound, target, !bound ? "" : met ? "met" : "MISSED"
		exit !met }' || status=1
	show_rounds "$results"/{ours,peer}
}

# row WORK PEER BOUND RATIO OUR_FUNCTION PEER_FUNCTION ARGUMENT
row() {
	local round
	[[ $1 =~ $ROWS ]] || return 0
	rm -f "$results"/{ours,peer}
	for ((round = 0; round < ROUNDS; round++)); do
		"$5" "${7-}" >>"$results/ours"
		"$6" "${7-}" >>"$results/peer"
	done
	compare "${@:1:4}"
}
