# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(sdp_stream tussah_core)
fuzz_target(libsdp_conf tussah_sdp_rules)
