# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The functions that takeover.bats runs in its guest.
# shellcheck source=tests/system/fabric/guest.bash
. "${BASH_SOURCE[0]%/*}/guest.bash"

# ibnetdiscover asks for FDR10 only on the models that have it, such as SwitchX and ConnectX-3.
newer_speeds() {
	cat >speeds.topo <<-'END'
		vendid=0x2c9
		devid=0xc738
		Switch 3 "s"
		[1] "a"[1] # 4xXDR
		[2] "b"[1] # 4xXDR
		[3] "c"[1] # 4xFDR10

		Ca 1 "a"

		Ca 1 "b"

		vendid=0x2c9
		devid=0x1003
		Ca 1 "c"
	END
	SM=tussah-sm managed_fabric speeds.topo --adapters a,b,c
	prints XDR tussah fabric show
	prints FDR10 tussah fabric show
	[[ $(port_file tib2 rate) == '40 Gb/sec (4X FDR10)' ]]
	[[ $(port_file tib0 rate) == @('800 Gb/sec (4X XDR)'|'400 Gb/sec (4X NDR)') ]]
	prints '"c".*4xFDR10' ibnetdiscover
	prints 'rate\.+0x97$' saquery -C tib1 -p --src-to-dst "$(lid_of tib1):$(lid_of tib0)"
	prints 'rate\.+0x87$' saquery -C tib1 -p --src-to-dst "$(lid_of tib1):$(lid_of tib2)"
}

exits_with() {
	local status=0
	"${@:2}" >printed 2>&1 || status=$?
	cat printed
	((status == $1))
}

guarded_takeover() {
	local ours
	SM=opensm managed_fabric --fat-tree 4 --radix 4 --adapters H0,H3
	ours=(tussah-sm -g "$(guid_of tib1)" -p 15 -F "$here/data/opensm.conf" --state-dir "$PWD/state")
	"${ours[@]}" --dry-run --json >plan
	jq -e '.master_answers and (.refused | not) and all(.features[]; .in_use + .unknown == 0)' plan

	echo "alias $(lid_of tib0) 0x1234" | prints 'alias.*-> done' /run/ask-sa
	wait_until grep -q 1234 /sys/class/infiniband/tib0/ports/1/gids/1
	exits_with 2 "${ours[@]}" --dry-run
	grep 'In use: alias GUIDs, on 1 host port' printed
	exits_with 2 "${ours[@]}" --dry-run -g "$(guid_of tib0)" # on the master's own port
	exits_with 2 timeout "$WAIT" "${ours[@]}"
	grep 'Not starting' printed
	prints 'priority 1 state 3 SMINFO_MASTER' sminfo -C tib1

	start_sm tussah-sm tib1 15 --allow-unsupported
	wait_until grep -q 'The subnet is up' tussah-sm.out
	stop opensm
	stop tussah-sm
	# The alias is still there, but no master answers.
	"${ours[@]}" --once
}
