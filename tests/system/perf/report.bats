#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2154 # bats sets it
bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_TEST_DIRNAME/data/format-1.json" a.json
}

@test "a report has plots, needs nothing else, and is well formed" {
	tussah perf report a.json
	grep -q 'Median latency, µs' a.html
	grep -q '<title>A, 1 MiB: 8000 MiB/s</title>' a.html
	run -1 grep -Ei '<script|<link|src=|url\(|https?:|nan|inf[^i]' a.html
	sed -n '/<body>/,$p' a.html | sed -e 's|.*<body>|<body>|' -e 's|</html>||' -e 's|<br>||g' \
		-e 's|<details open>|<details>|' | xmllint --noout -
}

@test "two runs are compared size by size" {
	jq '.results[0].rows |= (map(.median_us *= 2 | .bytes_per_second *= 1.25) | .[1:] | reverse)' a.json >b.json
	tussah perf report a.json b.json
	grep -q '<td>4.00</td><td>8.00 <small class="worse">+100%</small>' a-vs-b.html
	grep -q '<td>8000</td><td>10000 <small class="better">+25%</small>' a-vs-b.html
	grep -q '<th>8 B</th><td>1.00</td><td>-</td>' a-vs-b.html
}

@test "a change in the summary is that between the two figures beside it" {
	jq '.results[0].rows |= map(if .size == 8 then .bytes_per_second *= 9 else .bytes_per_second *= 0.5 end)' a.json >b.json
	tussah perf report a.json b.json
	sed -n '/Summary/,/<.table>/p' a-vs-b.html >summary
	grep -q '<td>8000</td><td></td><td>67.1</td>' summary
	grep -q '<td>4000</td><td> <small class="worse">-50%</small></td><td>33.6</td>' summary
}

@test "a run's text stays text" {
	jq '(.. | strings | select(. != "tussah-perf")) = "<script>\"&"' a.json >'<i>.json'
	run -0 tussah perf report '<i>.json' -o -
	[[ $output == *'&#60;script&#62;'* && $output != *'<script'* && $output != *'<i>'* ]]
	run -0 tussah perf report --fragment '<i>.json' -o -
	[[ $output == *'<figcaption>&#60;script&#62;'* && $output != *'<script'* ]]
}

@test "a fragment is one element, with one plot for each test" {
	jq '.results = [.results[0] | (.test = "write-bw"), (.test = "send-lat")]' a.json >b.json
	tussah perf report --fragment b.json
	run -0 xmllint --xpath '/div[@class="plots"]/figure/figcaption/text()' b.html
	[[ ${#lines[@]} == 2 && $output == 'write-bw: Bandwidth, MiB/s'*'send-lat: Median latency'* ]]
}

@test "a run reads the same with a byte order mark and CRLF, on one line, or with a comment" {
	tussah perf report a.json -o clean.html
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$BATS_TEST_DIRNAME/data/format-1.json"; } >a.json
	tussah perf report a.json -o - | cmp - clean.html
	jq -cj . "$BATS_TEST_DIRNAME/data/format-1.json" >a.json
	tussah perf report a.json -o - | cmp - clean.html
	sed '1i// before the upgrade' "$BATS_TEST_DIRNAME/data/format-1.json" >a.json
	tussah perf report a.json -o - | cmp - clean.html
}

@test "a bad run is refused with its cause, and no file is harmed" {
	local change wanted
	echo old >page.html
	while IFS='|' read -r change wanted; do
		jq "$change" a.json >bad.json
		run -1 tussah perf report a.json bad.json -o page.html
		[[ $output == *"bad.json$wanted"* ]]
	done <<-'END'
		.format = 2|: its format is 2
		del(.kind)|: not a run saved by
		.results = {}|: `results` must list
		.results[0].rows[1].p99_us = "slow"|: results[0].rows[1] has a wrong `p99_us`
		.results[0].rows[2].size = -1|: results[0].rows[2] has a wrong `size`
		empty|: the file is empty or cut short
		., .|:
	END
	sed '3s/:/;/' a.json >bad.json
	run -1 tussah perf report bad.json -o page.html
	[[ $output == *'bad.json:3: not JSON'* && $(<page.html) == old ]]
	run -1 tussah perf report a.json -o a.json
	cmp a.json "$BATS_TEST_DIRNAME/data/format-1.json"
}

@test "a file of millions of empty objects is refused in little memory, and the largest run is read" {
	{ printf '[' && yes '{},' | head -n 5000000 | tr -d '\n' && printf '{}]'; } >huge.json
	run -1 prlimit --as=$((100 << 20)) tussah perf report huge.json
	[[ $output == *'huge.json: it holds more than a run of 256 tests'* ]]
	jq -c '.results[0].rows[0] as $row | .results[0] as $result | .results = [range(256) | $result |
		.rows = [range(256) as $size | $row | .size = $size + 1 | with_entries(select(.value != null))]]' a.json >full.json
	tussah perf report full.json
}
