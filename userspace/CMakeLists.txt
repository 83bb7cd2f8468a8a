# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
pkg_check_modules(VERBS REQUIRED IMPORTED_TARGET libibverbs)
pkg_check_modules(RDMACM REQUIRED IMPORTED_TARGET librdmacm)
pkg_check_modules(UMAD REQUIRED IMPORTED_TARGET libibumad)

set(TUSSAH_UNIT_DIR lib/systemd/system CACHE STRING "Where systemd units are installed")
set(TUSSAH_PRESET_DIR lib/systemd/system-preset CACHE STRING "Where systemd presets are installed")

add_subdirectory(lib)
# Its link takes longer than any other step, so it must not come last.
add_subdirectory(softdev)
add_subdirectory(sm)
add_subdirectory(diag)
add_subdirectory(perf)
add_subdirectory(cmd)
add_subdirectory(libsdp)
add_subdirectory(ofed)
add_subdirectory(qualify)
