#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

load helpers

# The oldest of each that RHEL 8 and SLES 15 have, as far as conda-forge carries it.
oldest=(gcc_linux-64=7.5 sysroot_linux-64=2.28 cmake=3.16 json-c=0.13.1 rdma-core=53 zlib cmocka)

setup() {
	[ "$(uname -m)" = x86_64 ] || skip 'the old compiler is for x86-64'
	command -v micromamba || skip 'micromamba, which fetches the old compiler, is not installed'
	build=$BATS_TEST_TMPDIR/build log=$BATS_TEST_TMPDIR/log
	tools=$TUSSAH_CACHE/toolchain-$(cksum <<<"${oldest[*]}" | cut -d' ' -f1)
	if [ ! -e "$tools/complete" ]; then
		rm -rf "$tools"
		logged "$log" micromamba create -y -p "$tools" -c conda-forge "${oldest[@]}"
		touch "$tools/complete"
	fi
}

# configure CMAKE_ARGUMENT...
configure() {
	CC=$tools/bin/x86_64-conda-linux-gnu-gcc PKG_CONFIG_LIBDIR=$tools/lib/pkgconfig \
		LDFLAGS="-L$tools/lib -Wl,-rpath-link,$tools/lib" \
		logged "$log" "$tools/bin/cmake" -S "$TUSSAH_SOURCE" -B "$build" -G Ninja -DTUSSAH_WERROR=ON "$@"
	grep 'compiler identification is GNU 7\.5\.' "$log"
}

@test "toolchain: SLES 15's gcc 7.5 compiles the installer's quick build, with no warning" {
	configure -DTUSSAH_QUICK=ON -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0
	logged "$log" "$tools/bin/cmake" --build "$build" -- -k 0
}

# bats test_tags=all
@test "toolchain: gcc 7.5, glibc 2.28, CMake 3.16 and json-c 0.13 build it, and the unit tests pass" {
	local newest
	configure -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 -DTUSSAH_TESTS=ON -DCMAKE_INSTALL_PREFIX="$build/prefix"
	logged "$log" "$tools/bin/cmake" --build "$build" --target install -- -k 0
	cd "$build"
	LD_LIBRARY_PATH=$tools/lib logged "$log" "$tools/bin/ctest" --output-on-failure -j "$(nproc)"
	grep '^100% tests passed' "$log"

	run -1 grep -rlF "$TUSSAH_SOURCE" prefix
	# The preloaded library also defines versions of glibc, so only those that are needed count.
	newest=$(grep -rlaZ GLIBC_2 prefix | xargs -0 nm -Du | grep -oE 'GLIBC_2\.[0-9]+' | cut -d. -f2 | sort -n | tail -n 1)
	[ "$newest" -le 28 ]

	# The installer's quick build meets these tools too.
	PKG_CONFIG_LIBDIR=$tools/lib/pkgconfig logged "$log" "$tools/bin/cmake" -DTUSSAH_QUICK=ON .
	logged "$log" "$tools/bin/cmake" --build . -- -k 0
	LD_LIBRARY_PATH=$tools/lib logged "$log" "$tools/bin/ctest" --output-on-failure -j "$(nproc)"
	grep '^100% tests passed' "$log"
}
