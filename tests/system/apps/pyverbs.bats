#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# rdma-core's own test suite.

setup() {
	load ../../lab/hosts
}

teardown() {
	remove_hosts
}

# Minimal images leave /usr/share/doc out, so the tests come from the package file.
fetch_suite() {
	local cache partial
	cache=$TUSSAH_CACHE/pyverbs-$(dpkg-query -W -f '${Version}' python3-pyverbs)
	if [[ ! -d $cache ]]; then
		partial=$(mktemp -d "$cache.XXXXXX")
		(cd "$partial" && apt-get -qq -o APT::Sandbox::User=root download python3-pyverbs &&
			dpkg-deb -x ./*.deb . && gunzip usr/share/doc/rdma-core/tests/*.gz)
		mv -T "$partial" "$cache"
	fi
	cp -r "$cache/usr/share/doc/rdma-core/tests" "$SHARED"
}

# Prints the log's skipped tests, without those that depend on whether this host has huge pages.
skipped_tests() {
	awk 'match($0, /^test[^ ]+ \(tests\.[^)]+/) { name = substr($0, 1, RLENGTH); sub(/.*\(tests\./, "", name) }
		/\.\.\. skipped / && !/no huge pages/ { print name }' "$1" | sort
}

# suite_passes [TEST]: TEST is skipped as well as those in pyverbs-skips.
suite_passes() {
	fetch_suite
	LIMIT=600 soft a --require-traffic /usr/bin/python3 tests/run_tests.py -v >"$SHARED/log" 2>&1 ||
		{ grep -A25 -E '^(ERROR|FAIL):|Player .* got' "$SHARED/log" || tail "$SHARED/log"; return 1; }
	echo "# pyverbs: $(tail -n 3 "$SHARED/log" | xargs)" >&3
	grep -q '^Ran 273 tests ' "$SHARED/log"
	diff -u <(grep -h '^test' "$BATS_TEST_DIRNAME/pyverbs-skips" - <<<"${1-}" | sort) \
		<(skipped_tests "$SHARED/log")
}

@test "none of rdma-core's tests fails, and only the listed ones are skipped" {
	one_host
	# With loopback alone, the GID table has no empty entry.
	suite_passes test_device.DeviceTest.test_query_gid_ex_bad_flow
}

# bats test_tags=all
@test "the same holds on the UDP link" {
	two_hosts 9000
	RUN+=(--link udp)
	suite_passes
}
