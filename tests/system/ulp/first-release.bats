#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Storage that release 1.0.0 saved on this pair of guests, after an upgrade and after a rollback.

setup() {
	load helpers
	load storage
	DATA=$TUSSAH_SOURCE/tests/upgrade/data/1.0.0/storage
	boot_storage_pair
}

teardown() {
	shut_down client server
}

# all_is_up GUEST TUSSAH: it lists each entry that 1.0.0 saved as up, and with every saved value.
all_is_up() {
	output=$(in_guest "$1" "$2" storage list --json)
	jq -e --slurpfile saved "$DATA/$1.json" -f "$TUSSAH_SOURCE/tests/upgrade/has-saved.jq" <<<"$output"
	json_is '[.exports[], .attachments[] | .state] | unique' '["up"]'
}

# bats test_tags=all
@test "what 1.0.0 saved is restored whole, and 1.0.0 can take it down again" {
	local protocol old
	for protocol in srp iser nvme nfs; do
		make_backing $protocol $protocol 1M
	done
	both "install -D $DATA/server.json /var/lib/tussah/storage.json; tussah storage restore" \
		"install -D $DATA/client.json /var/lib/tussah/storage.json; tussah storage restore --wait 120"
	all_is_up server tussah
	all_is_up client tussah
	server file_has /var/lib/tussah/storage.json identity

	old=$(first-release prefix)/bin/tussah || { (($? == 77)) && skip "${old%/bin/*}"; }
	all_is_up server "$old"
	all_is_up client "$old"
	client "$old storage restore; for name in srp iser nvme nfs; do $old storage detach \$name; done"
	server "$old storage restore; for name in srp iser nvme nfs; do $old storage unexport \$name; done"
	both 'test ! -e /var/lib/tussah/storage.json' 'test ! -e /var/lib/tussah/storage.json'
}
