# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What other programs know of the software device: its settings, its port and its status.
add_library(tussah_soft STATIC devices.c fault_list.c port.c processes.c rendezvous.c report.c)
target_link_libraries(tussah_soft PUBLIC tussah_wire tussah_util)
