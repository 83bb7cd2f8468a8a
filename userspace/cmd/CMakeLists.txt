# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
foreach(command storage fabric check status snapshot dat-conf port-type roce tussah)
  add_subdirectory(${command})
endforeach()
