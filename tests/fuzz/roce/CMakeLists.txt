# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(roce_files tussah_roce_store)
