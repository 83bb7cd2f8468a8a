# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(cm tussah_core tussah_crc)
fuzz_target(run_settings tussah_soft tussah_crc)
