# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The record of what has passed on which commit, which tests/run writes, resumes from and prints.
#
# Each line has these fields, between tabs: the kind of run, the name of a group or of one of its
# parts, the commit or the digest of the part's inputs, the time, and the numbers of tests that
# passed, failed and were skipped.
# Lines are only ever appended, so a failure stays on record.

RECORD=$TUSSAH_CACHE/record

# Prints nothing unless the source is exactly a commit.
clean_commit() {
	local git=(git --no-optional-locks -C "$TUSSAH_SOURCE") changes
	[[ -e $TUSSAH_SOURCE/.git ]] && changes=$("${git[@]}" status --porcelain --untracked-files=normal) &&
		[[ -z $changes ]] && "${git[@]}" rev-parse HEAD
}

# Runs are of one kind if they run the same tests in the same way.
kind_of_run() {
	local kind=quick name
	[[ -z $TUSSAH_TEST_ALL ]] || kind=--all
	((EUID == 0)) || kind+=' without root'
	for name in TUSSAH_{KERNEL,TEST_SM,TEST_CPUS,TEST_ROOT,TIDY_ONLY,FUZZ_SECONDS,SAMPLES,TEST_PLACE}; do
		[[ -z ${!name-} ]] || kind+=" $name=${!name}"
	done
	echo "$kind"
}

# lines_of NAME [COMMIT]: the last five fields of its lines, in this kind of run.
lines_of() {
	[[ ! -e $RECORD ]] || KIND=$(kind_of_run) NAME=$1 awk -F '\t' -v commit="${2-}" \
		'NF == 7 && $1 == ENVIRON["KIND"] && $2 == ENVIRON["NAME"] && (commit == "" || $3 == commit) {
			print $3, $4, $5, $6, $7
		}' "$RECORD"
}

# digest_of FILE PART: prints nothing unless the *.tap file names the files that decide the part's result.
digest_of() {
	local inputs sums
	inputs=$("$1" --inputs "$2") && [[ -n $inputs ]] || return 0
	mapfile -t inputs <<<"$inputs"
	sums=$(find "$1" "${inputs[@]}" -type f -exec sha256sum {} +) || return 0
	sort <<<"$sums" | sha256sum | cut -d' ' -f1
}

# add_to_record NAME COMMIT RESULTS_FILE [DIGEST]: does nothing if the source is no longer that commit.
add_to_record() {
	[[ -n $2 && $(clean_commit) == "$2" ]] || return 0
	printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\n' "$(kind_of_run)" "$1" "${4:-$2}" "$(date -u +%FT%RZ)" \
		"$(grep -ac ^PASSED "$3")" "$(grep -ac ^FAILED "$3")" "$(grep -ac ^SKIPPED "$3")" >>"$RECORD"
}

# recorded_results NAME COMMIT: prints a line for each result, if its last run on that commit passed.
recorded_results() {
	lines_of "$1" "$2" | tail -n 1 | awk '$4 == 0 {
		for (i = 0; i < $3; i++) print "PASSED"
		for (i = 0; i < $5; i++) print "SKIPPED"
		found = 1
	} END { exit !found }'
}

# print_record COMMIT GROUP...: fails unless the last run of each group on COMMIT has passed.
print_record() {
	local head=${1:-none} group status=0
	shift
	echo "Kind of run: $(kind_of_run). This commit: ${head:0:12}."
	for group; do
		lines_of "$group" | awk -v group="$group" -v head="$head" '
			$4 > 0 { failures[$1]++; delete passed[$1] }
			$4 == 0 { passed[$1] = $2 " " $3 " passed, " $5 " skipped"; order[++count] = $1 }
			END {
				shown = head
				while (!(shown in passed) && count) shown = order[count--]
				note = head in passed ? "" : failures[head] ? "; FAILED on this commit" : "; not run on this commit"
				if (head in passed && failures[head]) note = "; failed runs on this commit: " failures[head]
				printf "%-11s %s%s\n", group, shown in passed ? substr(shown, 1, 12) " " passed[shown] : "no pass", note
				exit !(head in passed)
			}' || status=1
	done
	return "$status"
}
