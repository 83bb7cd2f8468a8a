#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah sdp` and libsdp on a kernel without the module.

bats_require_minimum_version 1.5.0

setup() {
	[[ ! -e /proc/net/sdp ]] || skip "this kernel has SDP"
	cd "$BATS_TEST_TMPDIR" || return
}

talk() {
	"$@" python3 -c '
import socket
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
client.send(b"heard")
print(listener.accept()[0].recv(9).decode())'
}

@test "without the module a program runs over TCP, whatever the rules say" {
	printf '%s\n' 'use sdp server * *:*' 'use sdp client * *:*' 'log min-level 7' >rules
	run -0 talk tussah sdp --config rules --
	[[ $output == *"modprobe tussah_sdp"*"listen on 127.0.0.1"*": TCP"*"connect to"*": TCP"*heard ]]
}

@test "the program's status is kept, and the launcher's own are apart" {
	run -7 tussah sdp -- sh -c 'exit 7'
	run -127 tussah sdp -- ./absent
	run -125 tussah sdp
	run -125 tussah sdp --only -- true
	[[ $output == *"this kernel has no SDP"* ]]
}

@test "a bad rule stops the launcher, and leaves the bare library on TCP" {
	printf '\nuse sdp client * *:99999\n' >rules
	run -125 tussah sdp --config rules -- true
	[[ $output == *"rules:2: the ports"* ]]
	run -0 talk env LIBSDP_CONFIG_FILE=rules "LD_PRELOAD=$TUSSAH_PREFIX/lib/tussah/libsdp.so"
	[[ $output == "libsdp: rules:2: "*"using TCP"*heard ]]
}
