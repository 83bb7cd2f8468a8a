# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(packet tussah_core tussah_crc)
target_sources(fuzz_packet PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit/transport/endpoint.c)
target_compile_definitions(fuzz_packet PRIVATE ENDPOINT_MEMORY=4096 ENDPOINT_LOG=4)
fuzz_target(burst tussah_core)
target_sources(fuzz_burst PRIVATE ${PROJECT_SOURCE_DIR}/userspace/softdev/link/forms.c)
fuzz_target(ethernet tussah_wire tussah_crc)
