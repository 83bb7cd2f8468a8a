# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(perf_fio tussah_perf)
fuzz_target(perf_message tussah_perf)
fuzz_target(perf_run tussah_perf)
fuzz_target(perf_options tussah_perf tussah_rdma -Wl,--wrap=exit,--wrap=fail
  -Wl,--wrap=memory_strdup,--wrap=memory_grow_by_one,--wrap=free ${FUZZ_OFFLINE})
fuzz_sources(perf_options perf/address.c perf/clients.c perf/help.c perf/options.c)
