# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(port_types tussah_host)
fuzz_target(vpd tussah_vpd)
fuzz_target(storage_records tussah_storage)
fuzz_target(storage_peers tussah_storage)
fuzz_target(baseline tussah_expect)
fuzz_target(expect tussah_expect)
fuzz_target(secrets tussah_secrets)
fuzz_target(snapshot tussah_snapshot)
fuzz_target(process_report tussah_host tussah_soft tussah_crc)
fuzz_target(host_files tussah_roce tussah_snapshot tussah_subnet)
fuzz_sources(host_files cmd/status/status_sdp.c cmd/check/diagnose_interrupts.c cmd/check/diagnose_ipoib.c
  cmd/check/diagnose_memlock.c cmd/check/diagnose_port.c cmd/check/diagnose_ulps.c)
