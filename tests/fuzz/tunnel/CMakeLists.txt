# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(tunnel tussah_core)
fuzz_target(tunnel_option tussah_fabric PkgConfig::LIBNL ${FUZZ_OFFLINE})
fuzz_sources(tunnel_option cmd/fabric/lookup.c cmd/fabric/tunnel.c)
