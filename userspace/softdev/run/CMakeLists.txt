# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_launch OBJECT environment.c options.c)
add_executable(tussah-run run.c preloadable.c supervise.c)
add_executable(tussah-env env.c)
foreach(command tussah-run tussah-env)
  target_link_libraries(${command} PRIVATE tussah_launch tussah_soft tussah_util
                        tussah_crc)
endforeach()
add_executable(tussah-fault fault.c)
target_link_libraries(tussah-fault PRIVATE tussah_soft tussah_util tussah_crc)
install(TARGETS tussah-run tussah-env tussah-fault DESTINATION ${TUSSAH_COMMAND_DIR})
install(FILES openmpi.conf valgrind.supp DESTINATION ${TUSSAH_LIBRARY_DIR})
tussah_man_pages(tussah-run.1 tussah-env.1 tussah-fault.1)
