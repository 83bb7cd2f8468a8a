#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The SDP module and libsdp, between two network namespaces of one guest.
# With --all also: TUSSAH_KERNEL=6.12
# With --all also: TUSSAH_KERNEL=5.10

load helpers

setup_file() {
	local flags=FZP
	# The leak check needs the kernel to record who allocated each object, which is slow.
	[[ -z $TUSSAH_TEST_ALL || $KERNEL == 5.10 ]] || flags='FZP;FZPU,kmalloc-cg-*'
	SLUB_DEBUG=$flags boot_sdp_guest 2
}

setup() {
	module_loaded
}

teardown_file() {
	local status=0
	# Unloading finds leaks, so it is done even if --filter has left out the last test.
	module_unloaded || status=1
	shut_down guest && return "$status"
}

# In Linux 5.10.223, rxe_elem_release() frees a QP although rxe_qp_cleanup() has only queued a work item
# that is inside it. That happens when an arriving packet drops the QP's last reference.
needs_rxe() {
	[[ $KERNEL != 5.10 ]] || skip "this kernel's rxe can crash when a QP is destroyed under traffic"
	needs_kernel_feature rdma_rxe
}

@test "the module loads on a fabric with IPoIB" {
	guest test -e /proc/net/sdp
}

@test "sockets behave as TCP does" {
	check like_tcp 10.0.0.2 far
}

@test "SDP is for root and the named groups, and a port is for one user" {
	check sharing Access Ports
}

# bats test_tags=all
@test "a backlog stays within its listener's cgroup" {
	needs_kernel_feature memory_cgroup
	check within_cgroup
}

# bats test_tags=all
@test "connections stay within the module's limit, and go on" {
	check sharing Limit
}

# bats test_tags=all
@test "a page fault in one program stalls no other" {
	check sharing Stalls
}

# bats test_tags=all
@test "a killed writer's earlier writes arrive" {
	check sharing Death
}

# bats test_tags=all
@test "the same suite passes over TCP" {
	needs_kernel_feature syn_cookies
	check sockets tcp 10.0.0.2 far
}

# bats test_tags=all
@test "the same suite passes over IPv6" {
	check like_tcp fd00::2 far
}

# bats test_tags=all
@test "the same suite passes on rxe" {
	needs_rxe
	check on_rxe 192.0.2.2
}

# bats test_tags=all
@test "the same suite passes on rxe over IPv6" {
	needs_rxe
	check on_rxe fd01::2
}

# bats test_tags=all
@test "the same suite passes through libsdp" {
	check through_libsdp
}

# bats test_tags=all
@test "libsdp joins SDP and TCP" {
	check joins_sdp_and_tcp
}

# bats test_tags=all
@test "a conversation on rxe is captured, and tshark decodes it" {
	needs_rxe
	check capture "$LAB/sdp.pcap"
	python3 "$BATS_TEST_DIRNAME/check_capture.py" "$LAB/sdp.pcap"
}

# bats test_tags=all
@test "a bad peer is reset, and harms no other" {
	check bad_peer
}

@test "nginx serves curl over SDP and TCP on one port" {
	check web
}

# bats test_tags=all
@test "iperf3 runs over SDP, and tussah status lists it" {
	check iperf
}

# bats test_tags=all
@test "a client falls back to TCP" {
	check falls_back
}

# bats test_tags=all
@test "ssh runs over SDP" {
	check secure_shell
}

# bats test_tags=all
@test "Redis runs over SDP" {
	check redis
}

# bats test_tags=all
@test "libsdp follows its rules and its environment" {
	check follows_rules
}

# bats test_tags=all
@test "PostgreSQL runs over SDP" {
	check postgres
}

# bats test_tags=all
@test "1,000 connections at once" {
	check faults many 1000
}

# bats test_tags=all
@test "a killed program gives its peer an error" {
	check faults kill
}

# bats test_tags=all
@test "a pulled cable gives errors, and no end of file" {
	check pulled_cable
}

# bats test_tags=all
@test "no queue, buffer or pinned page is left" {
	needs_kernel_feature slab_traces
	check nothing_leaks
}

# bats test_tags=all
@test "rxe removed under traffic gives errors" {
	needs_rxe
	check rxe_removed
}

# bats test_tags=all
@test "adapters removed under traffic give errors" {
	check faults break tussah fabric down
}

@test "the module unloads" {
	module_unloaded
}
