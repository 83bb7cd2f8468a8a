# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
unit_test(sdp_rules tussah_core)
unit_test(sdp_simulation tussah_core)
unit_test(libsdp_rules tussah_sdp_rules)
