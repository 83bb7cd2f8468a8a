# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Turns the rows of the adapter table into initializers of struct adapter_model.
function(compile_models table output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
  file(STRINGS ${table} rows REGEX "^[0-9a-z]+:")
  set(word " +([^ ]+)")
  foreach(row ${rows})
    if(NOT row MATCHES "^([^:]+):([^ -]+)-?([^ ]*)${word}${word}${word}${word} +(.+)$")
      message(FATAL_ERROR "${table}: malformed row: ${row}")
    endif()
    if("${CMAKE_MATCH_3}" STREQUAL "")
      set(CMAKE_MATCH_3 ${CMAKE_MATCH_2})
    endif()
    string(APPEND code "{ \"${CMAKE_MATCH_1}:${CMAKE_MATCH_2}\", \"${CMAKE_MATCH_1}:${CMAKE_MATCH_3}\"")
    foreach(column RANGE 4 8)
      string(APPEND code ", \"${CMAKE_MATCH_${column}}\"")
    endforeach()
    string(APPEND code " },\n")
  endforeach()
  string(REPLACE "\"-\"" "\"\"" code "${code}")
  file(GENERATE OUTPUT ${output} CONTENT "${code}")
endfunction()
compile_models(${PROJECT_SOURCE_DIR}/userspace/lib/perl/Tussah/adapters.txt
               ${CMAKE_CURRENT_BINARY_DIR}/models.inc)

add_library(tussah_host STATIC
  adapters.c devices.c diagnose_adapter.c findings.c host_fields.c
  in_use.c memlock.c models.c modules.c port_types.c sysfs.c ulps.c)
tussah_unite(tussah_host in_use.c)
target_include_directories(tussah_host PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tussah_host PUBLIC tussah_report)

add_library(tussah_subnet STATIC subnet.c)
target_link_libraries(tussah_subnet PUBLIC tussah_host tussah_wire PkgConfig::UMAD)

pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
add_library(tussah_snapshot STATIC archive.c snapshot.c)
target_link_libraries(tussah_snapshot PUBLIC tussah_host PkgConfig::ZLIB)
