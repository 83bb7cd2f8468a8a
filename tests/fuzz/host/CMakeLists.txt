# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(port_types tussah_host)
fuzz_target(vpd tussah_vpd)
fuzz_target(storage_records tussah_storage)
fuzz_target(storage_peers tussah_storage)
fuzz_target(baseline tussah_expect)
fuzz_target(expect tussah_expect)
fuzz_target(secrets tussah_secrets)
fuzz_target(snapshot tussah_snapshot)
