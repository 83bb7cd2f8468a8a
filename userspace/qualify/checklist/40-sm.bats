# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
load "$QA_LIBRARY"
load simulator

@test "5, 6: a subnet manager is master, and its SA finds a path" {
	local lid
	needs_management
	evidence sminfo "${DIAGS[@]}"
	expect SMINFO_MASTER
	lid=$(($(<"/sys/class/infiniband/$QA_DEVICE/ports/$QA_PORT/lid")))
	evidence saquery "${DIAGS[@]}" -p --src-to-dst "$lid:$lid"
	expect "dlid\.+$lid"
}

@test "5: tussah-sm routes this fabric offline, free of deadlock" {
	needs_management
	needs tussah-sm
	timeout "$QA_TIMEOUT" ibnetdiscover "${DIAGS[@]}" >fabric.txt
	grep -q ^Switch fabric.txt || not_applicable 'the fabric has no switch'
	evidence tussah-sm route fabric.txt --svg "$QA_WORK/fabric.svg"
	[[ $QA_DEVICE != tib* ]] || tussah fabric show --svg >"$QA_WORK/fabric.svg"
}

# An IPoIB interface asks for a path to each host that it talks to, and the kernel waits 1 s for it.
@test "8a: tussah-sm brings up 1,000 hosts in 2 minutes, and answers 5,000 path queries within 1 s each" {
	bring_up 1000 5000 4xQDR
	figure sm.bring-up "$SECONDS_TO_ACTIVE" s
	figure sm.slowest-path "$SLOWEST_MS" ms
	((${SECONDS_TO_ACTIVE%.*} < 120)) || fail "it took $SECONDS_TO_ACTIVE s"
	((${SLOWEST_MS%.*} < 1000)) || fail "an answer took $SLOWEST_MS ms"
}
