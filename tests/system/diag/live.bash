# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Tests of `tussah diag` on ibsim. The subnet manager is at H0, and the command runs at H5.

bats_require_minimum_version 1.5.0
load ../sm/helpers

# managed_by tussah-sm|opensm [OPTION]...: starts it, and waits for the subnet. Sets $started.
managed_by() {
	start H0 "$@"
	wait_until is_up
}

is_up() {
	on H5 iblinkinfo -l >links && ! grep -qE 'Initialize|Armed' links && role_is H0 MASTER
}

# exits STATUS COMMAND...
exits() {
	local status=0
	"${@:2}" || status=$?
	((status == $1))
}

# diag STATUS OPTION...: takes one sample, checks the exit status, and leaves report.json.
diag() {
	exits "$1" on H5 tussah diag --interval 0 --json "${@:2}" >report.json || reported false
}

# reported FILTER: jq finds it true of report.json.
reported() {
	jq -e "$@" report.json >/dev/null || { jq -c ".findings[], del(.findings)" report.json && return 1; }
}

# found KIND...: these are all the findings but advice, in this order.
found() {
	# shellcheck disable=SC2016 # for jq
	reported --arg kinds "$*" '[.findings[] | select(.severity != "advice").kind] | join(" ") == $kinds'
}

# simulate COMMAND: gives ibsim a console command, and waits until it has been carried out.
simulate() {
	tell_ibsim "$@"
	on H5 smpquery -D nodedesc 0 >/dev/null
}
