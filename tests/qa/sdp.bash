# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What the checks over SDP share.

needs_sdp() {
	needs_peer
	needs_module tussah_sdp
	needs_far_module tussah_sdp
}

sdp_bytes() {
	awk '/^(sent|received)_/ { bytes += $NF } END { printf "%.0f\n", bytes }' /proc/net/sdpstats
}

# over_sdp BYTES COMMAND...: the counters must show that SDP carried that many.
over_sdp() {
	local before
	before=$(sdp_bytes)
	"${@:2}"
	note "SDP carried $(($(sdp_bytes) - before)) bytes"
	(($(sdp_bytes) - before >= $1)) || fail 'the traffic did not use SDP'
}
