# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Ordinary verbs programs. tests/system/verbs runs them under `tussah run`, on each link.
pkg_check_modules(CONFORMANCE REQUIRED IMPORTED_TARGET cmocka libibverbs librdmacm libseccomp)
add_library(conformance_fixture OBJECT EXCLUDE_FROM_ALL fixture.c cm_fixture.c)
target_link_libraries(conformance_fixture PUBLIC PkgConfig::CONFORMANCE Threads::Threads
                      ${CMAKE_DL_LIBS})
add_custom_target(conformance)
foreach(name checked early mappings mixed_batch stopped
             cm completions devices explain failures faults footprint forbid incast interface
             large lifetime operations processes queues refusals
             scale small stale threads xrc)
  add_executable(conformance_${name} EXCLUDE_FROM_ALL ${name}.c)
  target_link_libraries(conformance_${name} PRIVATE conformance_fixture)
  set_target_properties(conformance_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/conformance)
  add_dependencies(conformance conformance_${name})
endforeach()
add_custom_target(device-and-conformance)
add_dependencies(device-and-conformance conformance tussah-broker tussah-front tussah-run)
