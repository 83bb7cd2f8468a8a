#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016 # scripts for inner shells
# tests/run records only what has really passed, and its tests do not see the machine's state.

bats_require_minimum_version 1.5.0

# A checkout with the runner, no product, and one group. Its part "two" fails while $OUT/broken exists.
setup() {
	export OUT=$BATS_TEST_TMPDIR TUSSAH_CACHE=$BATS_TEST_TMPDIR/cache
	unset "${!GIT_@}" TUSSAH_{KERNEL,SAMPLES}
	mkdir -p "$OUT/tree/tests"/{lab/data,small}
	cd "$BATS_TEST_DIRNAME/.." || return
	cp --parents run lab/{setup.bash,record.bash,isolated,data/machine-state} "$OUT/tree/tests"
	cd "$OUT/tree" || return
	export TUSSAH_KEPT=$OUT
	echo 'build_product() { :; }; install_packages() { :; }' >>tests/lab/setup.bash
	touch tests/small/packages
	echo '*' >tests/small/without-root
	cat >tests/small/small.tap <<-'END'
		#!/bin/bash
		[[ $1 != --parts ]] || { printf '%s\n' one two && exit; }
		[[ $1 != --inputs ]] || { [[ $2 != *one* || ! -e input ]] || echo input; exit; }
		echo "${1:-whole}" >>"$OUT/ran"
		[[ ! -e $OUT/edit ]] || touch new-file
		if [[ $1 == *two* && -e $OUT/broken ]]; then echo 'not ok'; else echo ok; fi
	END
	chmod +x tests/small/small.tap
	git init -q
	commit
}

commit() {
	git add -A
	git -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false commit -q --allow-empty -m test
}

# runs STATUS PARTS ARGUMENT...: the run ends with STATUS, and has run exactly those parts.
runs() {
	: >"$OUT/ran"
	run "-$1" tests/run "${@:3}"
	[[ $(tr -d '^$' <"$OUT/ran" | xargs) == "$2" ]]
}

# bats test_tags=all
@test "a run resumes at what has not passed on this commit, and a failure stays on record" {
	local first
	first=$(git rev-parse --short=12 HEAD)
	touch "$OUT/broken"
	runs 1 'one two' --all
	runs 1 '' --all --record
	[[ $output == *'no pass; FAILED on this commit' ]]
	rm "$OUT/broken"
	runs 0 two --all --resume
	[[ $output == *'2 passed, 0 failed' ]]
	runs 0 '' --all --resume
	runs 0 '' --all --record
	[[ $output == *"small       $first "*' 2 passed, 0 skipped; failed runs on this commit: 1' ]]

	commit
	runs 1 '' --all --record
	[[ $output == *"small       $first "*'not run on this commit' ]]
	runs 0 'one two' --all --resume
	touch "$OUT/broken"
	runs 1 'one two' --all
	runs 1 '' --all --record
}

# bats test_tags=all
@test "a part that names its inputs is run again only when one of them has changed" {
	echo 1 >input
	commit
	runs 0 'one two' --all --resume
	commit
	runs 1 '' --all --record
	runs 0 two --all --resume
	[[ $output == *'2 passed, 0 failed' ]]
	runs 0 '' --all --record
	echo 2 >input
	commit
	runs 0 'one two' --all --resume
	echo '# another test' >>tests/small/small.tap
	commit
	runs 0 'one two' --all --resume
}

# bats test_tags=all
@test "a quick run, a filter, another kernel and a changed tree are no pass of --all" {
	runs 0 whole
	runs 0 '' --record
	runs 0 one --all --filter one
	TUSSAH_KERNEL=6.12-kasan runs 0 'one two' --all
	TUSSAH_KERNEL=6.12-kasan runs 0 '' --all --record
	TUSSAH_FUZZ_SECONDS=1 runs 0 'one two' --all
	# The first of these runs starts in a clean tree, and the second in a changed one.
	touch "$OUT/edit"
	runs 0 'one two' --all
	runs 0 'one two' --all
	runs 2 '' --all --resume
	rm "$OUT/edit" new-file
	runs 1 '' --all --record
	runs 0 'one two' --all --resume
}

# In a copy of the machine, with nothing mounted over the planted files.
on_used_machine() {
	((EUID == 0)) || skip 'it needs root; use sudo'
	cp -r "$BATS_TEST_DIRNAME/../lab" "$OUT"
	cd / || return
	"$OUT/lab/throwaway" -- bash -ec '
		planted=(/var/lib/tussah/sm/status.json /etc/tussah/sm.conf /etc/libsdp.conf /tmp/xrc_domain_server /dev/shm/tussah-1)
		for file in "${planted[@]}"; do mkdir -p "${file%/*}" && echo theirs >"$file"; done
		PATH=$0:$PATH
		eval "$1"
		[[ $(cat "${planted[@]}" | uniq -c | xargs) == "5 theirs" ]]' "$OUT/lab" "$1"
}

@test "a test neither sees nor changes what the machine's users have left, and may not add to it" {
	on_used_machine '
		isolated -- sh -ec "for file; do test ! -s \$file; mkdir -p \${file%/*}; echo ours >\$file; done" sh "${planted[@]}"
		isolated -- throwaway -- sh -c "test ! -e /var/lib/tussah && test ! -e /etc/libsdp.conf"
		rm -rf /var/cache/opensm
		status=0
		isolated -- mkdir /var/cache/opensm || status=$?
		((status == 125))'
}
