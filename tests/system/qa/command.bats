#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016 # text of checks
# tussah qualify itself: its input, its verdict and its reports.

setup() {
	load helpers
	start_in_scratch
}

@test "wrong usage and wrong settings are named, and nothing is written" {
	local line
	qualify 2 --frobnicate
	[[ $output == *'unknown option: frobnicate'* ]]
	qualify 2 --only nothing
	[[ $output == *'no group "nothing"'*packaging* ]]
	qualify 2 --acceptance
	[[ $output == *'--acceptance needs --hosts'* ]]
	qualify 2 --acceptance --hosts node1 --only links
	[[ $output == *'--only does not go with --acceptance'* ]]
	qualify 2 --peer '-oProxyCommand=x'
	for line in 'speed = 1' 'timeout = soon' 'format = 2' 'min.x = fast' 'min. = 1' 'manual.6 = seen' 'target.a = /dev/sda' \
		'PEER = b' 'just words'; do
		printf 'peer = a\n%s\n' "$line" >settings
		qualify 1
		[[ $output == *'settings:2: '* ]]
	done
	: >settings
	site_check mine <<<'check "99: a row that there is not" { :; }'
	qualify 1
	[[ $output == *'mine.bats:2: the report has no row 99'* ]]
	[ ! -e out ]
}

@test "every row but the manual ones has a check" {
	local row rows
	qualify 0 --list
	mapfile -t rows < <(awk '$2 == "=" && $3 != "manual" { print $1 }' "$TUSSAH_SOURCE/userspace/qualify/checklist/criteria.conf")
	((${#rows[@]} > 10))
	for row in "${rows[@]}"; do
		awk '{ print "," $2 "," }' <<<"$output" | grep -qF ",$row,"
	done
}

@test "a row that was left out or skipped is not run, and the verdict is then incomplete" {
	site_check mine <<-'END'
		check "1: skipped" { skip "no time"; }
		check "2: beside the point" { not_applicable "no such thing"; }
		check "resets a link" { disruptive "resets a link"; touch "$QA_WORK/../disturbed"; }
	END
	TMPDIR=$PWD qualify 3 --only mine,packaging
	report_has .verdict '"incomplete"'
	row_is 1 'not run' 'not run'
	report_has '.criteria[0].reason' '"no time"'
	row_is 2 passed simulated
	row_is 6 'not run' 'not run'
	row_is 10 manual manual
	check_is 'resets a link' 'not run' '*only with --disruptive'
	[ ! -e disturbed ]
	# The page starts with the checks of those groups, and no others.
	grep -A1 '<h2>The checks that were run' out/report.html >chosen
	grep -q 'class="mark passed"' chosen
	report_has '[.checks[] | select(.group == "mine" or .group == "packaging")] | length' "$(grep -o '<li>' chosen | wc -l)"
	grep -q '<summary>1 passed, 1 not applicable</summary>' out/report.html
	xmllint --xpath '//testsuite[@name="verdict"]//failure/@message' out/junit.xml | grep incomplete
	TMPDIR=$PWD qualify 3 --only mine --disruptive
	[ -e disturbed ]
}

@test "a site's checks, figures and thresholds count, in files saved on Windows too" {
	site_check mine <<-'END'
		check "measures" { figure site.speed 12.5 MB/s; evidence echo hello; expect hello; }
	END
	printf '\xef\xbb\xbfMin.Site.Speed = "12"\r\n\r\n\tmanual.10 = Read on Monday  # by QA\r\nmax.site.speed=13' >settings
	sed -i -e 's/$/\r/' -e '1s/^/\xef\xbb\xbf/' checks/mine.bats
	qualify 3 --only mine
	row_is site passed simulated
	report_has '.criteria[] | select(.id == "10").reason' '"Read on Monday"'
	report_has '.checks[] | select(.title == "measures").evidence' '"$ echo hello\\nhello\\n"'
	echo 'min.site.sped = 1' >settings
	qualify 3 --only mine
	row_is site 'not run' 'not run'
	echo 'min.site.speed = 13' >settings
	qualify 1 --only mine
	check_is 'at least 13' failed 'it is 12.5 MB/s'
}

@test "a threshold holds for every measurement, and a site's own setup or empty benchmark loses no record" {
	site_check mine <<-'END'
		setup() { :; }
		check "measures" { figure speed 1 MB/s; figure speed 20 MB/s; figure speed 10 MB/s; }
		check "saves nothing" { benchmark nothing true; }
	END
	printf '%s\n' 'min.speed = 10' 'max.speed = 10' >settings
	qualify 1 --only mine
	check_is 'at least 10' failed 'it is 1 MB/s'
	check_is 'at most 10' failed 'it is 20 MB/s'
	check_is 'saves nothing' failed '*saved no run'
}

@test "failures, hangs and broken files fail, and any output stays text in all three reports" {
	site_check mine <<-'END'
		check "<script>&" { evidence printf '<script>]]>\001\377\033[1m é'; fail '<b>"why"'; }
		check "hangs" { defer touch "$QA_WORK/../undone"; evidence sleep 100; }
		check "talks" { evidence seq 100000; }
		check "records" { record ran_on '<script>'; table '<script>' '<script>' '<script>'; }
	END
	site_check broken <<<'check "4: never runs" { if; }'
	echo 'timeout = 1' >settings
	TMPDIR=$PWD qualify 1 --only mine,broken --json
	check_is script failed '<b>\\"why\\"'
	check_is hangs failed 'no result within 1 s'
	check_is 'never runs' failed
	row_is 4 failed simulated
	[ -e undone ]
	report_has '.checks[] | select(.title == "talks").evidence | [length < 33000, test("left out.*100000"; "m")]' '\[true,true]'
	[[ $(xmllint --xpath 'string(//testcase[@name="<script>&"]/system-out)' out/junit.xml) == *'<script>]]>?'*' é'* ]]
	run ! grep -E '<script|<b>"why|(src|href)="[^#d]' out/report.html
	iconv -f UTF-8 -t UTF-8 out/report.html >/dev/null
}

@test "a signal undoes what was set up, and the report says what was not run" {
	site_check mine <<-'END'
		check "waits" { serve server sleep 1000; cp server.pid "$QA_WORK/.."; evidence sleep 1000; }
	END
	TMPDIR=$PWD "${QUALIFY[@]}" --only mine --device tussah0 3>&- &
	WAIT=60 wait_until test -s server.pid
	kill $!
	wait $! || ended=$?
	[ "$ended" = 130 ]
	run ! grep -sv ') Z ' "/proc/$(<server.pid)/stat"
	check_is waits 'not run' 'the run was interrupted'
	[ "$(echo tussah-qualify.*)" = 'tussah-qualify.*' ]
}

@test "the verdict, the pairs' outliers, and the parsers under seeded damage" {
	perl -I "$TUSSAH_SOURCE/userspace/qualify" -I "$TUSSAH_SOURCE/userspace/lib/perl" "$BATS_TEST_DIRNAME/rules.pl"
}
