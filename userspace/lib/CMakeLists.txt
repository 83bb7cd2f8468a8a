# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
foreach(part util report host fabric routing survey examine views rdma roce softdev)
  add_subdirectory(${part})
endforeach()

# The Perl modules that the installer, openibd and qualify share.
install(DIRECTORY perl DESTINATION ${CMAKE_INSTALL_DATADIR}/tussah FILES_MATCHING PATTERN *.pm PATTERN *.txt)
