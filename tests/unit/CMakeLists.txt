# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# cmocka 2 deprecates assertions whose successors the distros' cmocka 1 lacks.
add_compile_options(-Wno-deprecated-declarations)

# unit_test(NAME LIBRARY...) builds NAME.c, a cmocka program that needs no root and no network.
function(unit_test name)
  add_executable(test_${name} ${name}.c)
  target_link_libraries(test_${name} PRIVATE PkgConfig::CMOCKA ${ARGN})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  get_filename_component(area ${area} DIRECTORY)
  add_subdirectory(${area})
endforeach()
