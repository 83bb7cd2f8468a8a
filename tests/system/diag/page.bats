#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah diag --html`, and the map that it shares with `tussah-sm route`.

load cables

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# marked CLASSES FILE: counts the map's elements that have these classes. Mark 3 is a fault.
marked() {
	grep -v 'class="legend"' "$2" | grep -c "class=\"$1[ \"]" || :
}

@test "a healthy fabric is grey, and the page fetches nothing" {
	mkfabric fattree 128 >tree.topo
	tussah diag --from tree.topo --html diag.html
	grep 'No fault was found' diag.html
	tussah-sm route tree.topo --html route.html
	for page in diag.html route.html; do
		[ "$(marked '[nhl] m[123]' $page) $(marked 'n m0' $page) $(marked 'h m0' $page)" = '0 14 128' ]
		run ! grep -E 'src=|href="[^#]|url\(|@import' $page
	done
}

@test "each fault is listed and marked, a label keeps its useful part, and a name stays text" {
	small_tree | sed 's|^leaf1|MF0;hall2-leaf1:MQM9701/U1|; s|n6 mlx5_0|</title><script>x|' >cables
	dump_of <cables >plan.topo
	sed '/leaf2/d; /leaf3|7/d; s/leaf3|2/leaf3|3/' cables | dump_of >now.topo
	run -1 tussah diag --from now.topo --expect plan.topo --html page.html
	grep 'The fabric has 3 faults' page.html
	[ "$(grep -c '<details class="finding"' page.html) $(grep -c '<a href="#finding-' page.html)" = '3 3' ]
	[ "$(marked 'n remote m3' page.html) $(marked 'l m3 broken' page.html) $(marked 'h m3' page.html)" = '1 3 1' ]
	grep '>hall2-leaf1</text>' page.html
	[ "$(grep -c '<script' page.html)" = 1 ]
	run -2 tussah diag --from now.topo --html missing/page.html
	[[ $output == *'cannot write missing/page.html'* ]]
}

# bats test_tags=all
@test "a browser finds one host among 11,664" {
	((EUID == 0)) || skip 'the browser gets a network namespace of its own, which needs root'
	needs_peers browser
	mkfabric fattree 11664 >tree.topo
	tussah diag --from tree.topo --html page.html
	(($(stat -c %s page.html) < 4000000))
	timeout 60 unshare --net chromium --headless --no-sandbox --disable-gpu --user-data-dir="$PWD/profile" \
		--dump-dom "file://$PWD/page.html#find=h1166" >dom 2>browser.log 3>&-
	[ "$(grep -o '<circle class="found"' dom | wc -l)" = 1 ]
	grep -o '<div id="matches".*' dom | grep '<button>H1166 (0x[0-9a-f]*); port 1 to S64 port 15'
}
