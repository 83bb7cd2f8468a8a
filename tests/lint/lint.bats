#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

bats_require_minimum_version 1.5.0

setup() {
	load ../lab/setup
	cd "$TUSSAH_SOURCE" || return
}

# Every file but fuzz seeds and test data. The tarball has no git to ask.
sources() {
	find . \( -name .git -o -path ./build -o -name corpus -o -name data \) -prune -o -type f -print
}

# Files whose name matches $1, or whose #! line matches $2.
written_in() {
	{
		sources | grep -E "$1"
		# shellcheck disable=SC2016 # an awk program
		sources | xargs -d '\n' awk -v want="^#!.*($2)" '{ if ($0 ~ want) print FILENAME; nextfile }'
	} | sort -u
}

@test "clang-format" {
	sources | grep -E '\.[ch]$' | xargs -d '\n' clang-format --dry-run -Werror
}

# The path-sensitive analyser takes several times as long as all other checks, and runs only with --all.
@test "clang-tidy" {
	local dir=$TUSSAH_WORK/tidy checks='-clang-analyzer-*'
	[[ -z $TUSSAH_TEST_ALL ]] || checks=
	cmake -S . -B "$dir" -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
		-DTUSSAH_TESTS=ON -DTUSSAH_CONFORMANCE=ON -DTUSSAH_FUZZ=ON -DCMAKE_BUILD_TYPE=Debug >/dev/null
	jq -r '.[].file' "$dir/compile_commands.json" | sort -u | grep -E "${TUSSAH_TIDY_ONLY:-.}" |
		xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy --quiet --checks="$checks" -p "$dir" 2>/dev/null
}

@test "shellcheck" {
	written_in '\.(sh|bash|bats)$' '[/ ](sh|bash|bats)$' |
		xargs -d '\n' -P "$(nproc)" -n 8 shellcheck --external-sources
}

@test "perlcritic" {
	written_in '\.(pl|pm|t)$' perl | xargs -r -d '\n' perlcritic --quiet --profile .perlcriticrc
}

@test "flake8 and mypy" {
	written_in '\.py$' python | xargs -r -d '\n' flake8
	written_in '\.py$' python | xargs -r -d '\n' -n 1 mypy --ignore-missing-imports \
		--cache-dir "$TUSSAH_WORK/mypy"
}

@test "man pages format without a warning" {
	local page pages
	mapfile -t pages < <(sources | grep '\.[158]$')
	((${#pages[@]}))
	for page in "${pages[@]}"; do
		run man --warnings -E UTF-8 -l -Tutf8 -Z "$page"
		[ "$status" -eq 0 ]
		[[ $output != *warning:* ]]
	done
}

@test "the specs and the Debian changelog have the version in VERSION" {
	local spec version
	version=$(<VERSION)
	for spec in SPECS/*spec; do
		echo "$spec"
		[ "$(sed -n 's/^Version: *//p' "$spec" | sed 's/%.*//' | sort -u)" = "$version" ]
		[[ $(sed -n '/^%changelog/{n;p}' "$spec") == *" - $version-"[1-9]* ]]
	done
	[[ $(head -n 1 debian/changelog) =~ ^tussah\ \("$version"[-\)] ]]
}

@test "every source file has an SPDX line" {
	local bare
	bare=$(written_in '\.([ch]|pl|pm|t|py|sh|bash|bats|spec|[158])$|CMakeLists' . |
		xargs -d '\n' grep -L 'SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause' || :)
	echo "$bare"
	[ -z "$bare" ]
}

@test "no test repeats a command that verifies bytes" {
	local repeats='(eventually|wait_until|retry_if|KNOWN_FAULT=[a-z_]*|until) '
	# shellcheck disable=SC2016 # a regular expression
	local verifies='--verify|_verify|rping .*-V|pingpong .* -c |\$TRAFFIC|tussah check| fio '
	run -1 grep -rnE --exclude=lint.bats "^[^#]*\b${repeats}[^;&|]*($verifies)" tests userspace/qualify/checklist
}

# The exceptions run under a plain sh, which cannot load wait_until.
@test "no test has a polling loop of its own" {
	local plain_sh='^tests/lab/vm:.*usleep|^tests/system/release/exchange\.sh:|^[^ ]*\sat_script '
	written_in '\.(sh|bash|bats)$' '[/ ](sh|bash|bats)$' | sed -n 's|^\./tests/|tests/|p' |
		xargs -d '\n' grep -HnE '^[^#]*\b[u]ntil .*; do\b' >"$BATS_TEST_TMPDIR/loops"
	run -1 grep -vE "$plain_sh" "$BATS_TEST_TMPDIR/loops"
}
