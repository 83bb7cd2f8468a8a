# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_subdirectory(lib)
add_subdirectory(cli)
add_subdirectory(ofed)
add_subdirectory(broker)
add_subdirectory(verbs)
add_subdirectory(cli/run)
add_subdirectory(sm)
add_subdirectory(perf)
