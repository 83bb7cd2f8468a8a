# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_util STATIC
  arguments.c atomic_file.c child.c file_tree.c key_map.c launcher.c memory.c messages.c nodeset.c paths.c
  same_file.c string.c text.c)
target_link_libraries(tussah_util PUBLIC ${CMAKE_DL_LIBS})

# paths.c gets the relative path from the prefix down to each directory, and from there back up.
set(dir_BIN ${CMAKE_INSTALL_FULL_BINDIR})
set(dir_SBIN ${CMAKE_INSTALL_FULL_SBINDIR})
set(dir_COMMAND ${CMAKE_INSTALL_FULL_LIBEXECDIR}/tussah)
set(dir_LIBRARY ${CMAKE_INSTALL_FULL_LIBDIR}/tussah)
set(dir_DATA ${CMAKE_INSTALL_FULL_DATADIR}/tussah)
foreach(name BIN SBIN COMMAND LIBRARY DATA)
  file(RELATIVE_PATH down ${CMAKE_INSTALL_PREFIX} ${dir_${name}})
  file(RELATIVE_PATH up ${dir_${name}} ${CMAKE_INSTALL_PREFIX})
  target_compile_definitions(tussah_util PRIVATE ${name}_DOWN="${down}" ${name}_UP="${up}")
endforeach()

add_library(tussah_crc OBJECT crc.c)
option(TUSSAH_ISAL "Take CRC-32 from ISA-L where it is installed, and not from zlib" ON)
if(TUSSAH_ISAL)
  pkg_check_modules(ISAL IMPORTED_TARGET GLOBAL libisal)
endif()
if(TUSSAH_ISAL AND ISAL_FOUND)
  target_compile_definitions(tussah_crc PRIVATE HAVE_ISAL)
  target_link_libraries(tussah_crc PUBLIC PkgConfig::ISAL)
else()
  pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
  target_link_libraries(tussah_crc PUBLIC PkgConfig::ZLIB)
endif()
