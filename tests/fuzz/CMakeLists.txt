# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# fuzz_target(NAME LIBRARY...) builds NAME.c. Its seeds are in tests/fuzz/corpus/NAME.
function(fuzz_target name)
  add_executable(fuzz_${name} ${name}.c)
  target_compile_options(fuzz_${name} PRIVATE -Wno-missing-prototypes)
  target_link_libraries(fuzz_${name} PRIVATE -fsanitize=fuzzer ${ARGN})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endfunction()

# fuzz_sources(NAME FILE...) adds files of userspace/ that are in no library.
function(fuzz_sources name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/userspace/)
  target_sources(fuzz_${name} PRIVATE ${ARGN})
endfunction()

# For a target that includes offline.h.
set(FUZZ_OFFLINE -Wl,--wrap=getaddrinfo,--wrap=connect)

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  get_filename_component(area ${area} DIRECTORY)
  add_subdirectory(${area})
endforeach()
