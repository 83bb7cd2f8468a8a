# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(perf_fio tussah_perf)
fuzz_target(perf_message tussah_perf)
fuzz_target(perf_run tussah_perf)
