# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(nodeset tussah_util)
fuzz_target(plan_csv tussah_cabling)
