# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
unit_test(cm_connection tussah_core tussah_crc)
unit_test(soft_device tussah_soft tussah_crc)
target_sources(test_soft_device PRIVATE ${PROJECT_SOURCE_DIR}/userspace/softdev/verbs/ranges.c)
unit_test(fault_injection tussah_soft tussah_core tussah_crc)
foreach(source base/schedule.c base/worker.c link/faults.c)
  target_sources(test_fault_injection PRIVATE ${PROJECT_SOURCE_DIR}/userspace/softdev/${source})
endforeach()
