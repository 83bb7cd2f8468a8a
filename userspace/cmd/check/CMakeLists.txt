# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What a host is expected to have. The fuzzers use this too.
add_library(tussah_expect STATIC baseline.c expect.c links.c)
tussah_unite(tussah_expect)
target_link_libraries(tussah_expect PUBLIC tussah_host)

add_executable(tussah-check
  check.c diagnose_interrupts.c diagnose_ipoib.c diagnose_memlock.c diagnose_port.c diagnose_ulps.c
  error_counters.c options.c peer.c traffic.c)
tussah_unite(tussah-check)
target_link_libraries(tussah-check PRIVATE tussah_expect tussah_roce tussah_snapshot tussah_subnet)

add_executable(check-traffic
  traffic/connect_cm.c traffic/connect_verbs.c traffic/exercise.c traffic/main.c
  traffic/outcome.c)
tussah_unite(check-traffic)
target_link_libraries(check-traffic PRIVATE tussah_rdma)

install(TARGETS tussah-check check-traffic DESTINATION ${TUSSAH_COMMAND_DIR})
tussah_man_pages(tussah-check.1)
