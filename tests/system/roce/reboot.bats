#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# bats file_tags=all
# tussah roce apply --persist in a guest with systemd, udev and systemd-networkd, which loses its power
# between the tests. The site's own .network file gives the interface the MTU 1400.

load helpers

setup() {
	build_driver
	VM=vm boot guest
	guest start_site "$TUSSAH_PREFIX" "$LAB/site.tar"
	guest WAIT_INTERVAL=1 wait_until is_settled
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED-} ]] || guest 'cat /run/systemd.log; journalctl -n 80' || :
	shut_down guest
}

@test "roce apply --persist outlasts a driver reload" {
	has_settings dcb0 rxe0 "${UNTOUCHED/1500/1400}"
	run -0 guest tussah roce apply --dscp 26 --pfc 3 --mtu 9000 --persist
	[[ $output == *50-site.network.d* && $output != *failed* ]]
	guest reload_driver
	has_settings dcb0 rxe0 "${LOSSLESS/1500/9000}"
	guest keep_site "$LAB/site.tar"

	# An MTU that can no longer be kept fails the unit, and does not cost the port its PFC.
	guest "sed -i 's/^Name=dcb0/& other0/' /etc/systemd/network/50-site.network
		rm -r /etc/systemd/network/50-site.network.d; networkctl reload; reload_driver"
	has_settings dcb0 rxe0 "${LOSSLESS/1500/1400}"
	run -0 guest "systemctl list-units --failed --no-legend; journalctl -u 'tussah-roce@*'"
	[[ $output == *'tussah-roce@rxe0.service'*failed*'50-site.network gives dcb0 the MTU 1400'* ]]
}

@test "roce apply --persist outlasts a reboot, and reset returns to what was there" {
	[[ -e $LAB/site.tar ]] || skip 'it needs the files of the test before it'
	has_settings dcb0 rxe0 "${LOSSLESS/1500/9000}"
	[[ -z $(guest systemctl list-units --failed --no-legend "'tussah-roce@*'") ]]
	# networkd itself knows the MTU, and does not return to the site's.
	guest 'ip link set dcb0 mtu 2000; networkctl reconfigure dcb0; wait_until file_has /sys/class/net/dcb0/mtu 9000'
	guest tussah roce reset
	has_settings dcb0 rxe0 "${UNTOUCHED/1500/1400}"
	[[ $(guest find /etc/systemd/network /etc/tussah /var/lib/tussah -mindepth 1) == /etc/systemd/network/50-site.network ]]
	guest reload_driver
	has_settings dcb0 rxe0 "${UNTOUCHED/1500/1400}"
}
