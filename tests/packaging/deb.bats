#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

load helpers

# build_debs NAME OPTIONS ARGUMENT...: into $SCRATCH/NAME, with DEB_BUILD_OPTIONS=OPTIONS.
build_debs() {
	cd "$(unpack_into "$SCRATCH/$1")" || return
	as_builder cp "$TARBALL" ..
	logged "$SCRATCH/$1.log" as_builder DEB_BUILD_OPTIONS="$2" dpkg-buildpackage --no-sign "${@:3}"
}

setup_file() {
	make_release
	build_debs first 'nocheck noautodbgsym'
	[[ -n $TUSSAH_TEST_ALL ]] || return 0
	build_debs quick 'nocheck noautodbgsym' -b --no-pre-clean --build-profiles=nocheck,pkg.tussah.quick
}

teardown_file() {
	rm -rf "$SCRATCH"
}

setup() {
	cd "$SCRATCH/first" || return
}

@test "deb: lintian finds no error or warning, in the source or the binaries" {
	as_builder lintian --fail-on error,warning tussah_*.changes
}

@test "deb: the compiler gets Debian's flags" {
	compile_lines "$SCRATCH/first.log" | every_line_has -fstack-protector-strong
	compile_lines "$SCRATCH/first.log" | every_line_has -D_FORTIFY_SOURCE
}

@test "deb: the source package is the release and a debian directory" {
	grep -x 'Format: 3.0 (quilt)' tussah_*.dsc
	cmp "$TARBALL" "tussah_$VERSION.orig.tar.gz"
}

@test "deb: no package offers a library, or displaces any but our own and a vendor's OFED" {
	local deb
	for deb in *.deb; do
		dpkg-deb --field "$deb" |
			grep -vxF -e 'Replaces: tussah (<< 1.1.0~)' -e 'Conflicts: mlnx-ofed-kernel-utils, mlnx-tools, ofed-scripts' |
			no_line_matches '^(Provides|Replaces|Conflicts):'
		dpkg-deb --ctrl-tarfile "$deb" | tar -t | no_line_matches 'shlibs|symbols|triggers'
	done
	dpkg-deb --field tussah-ofed-compat_*.deb Conflicts | grep -w ofed-scripts
}

@test "deb: the main package needs rdma-core and no Perl, and the installer only perl-base" {
	dpkg-deb --field tussah_*.deb Depends | grep -w rdma-core | no_line_matches perl
	dpkg-deb --field tussah-sm_*.deb Depends | grep -w rdma-core
	[[ $(dpkg-deb --field tussah-installer_*.deb Depends) == "perl-base (>= 5.26), tussah-perl (= $VERSION-"*')' ]]
}

# debian/rules moves the units away, so dh_missing would not notice one that debhelper then overlooks.
@test "deb: every unit that CMake installs is in a package" {
	diff <(find "$TUSSAH_PREFIX/lib/systemd/system" -name '*.service' -printf '%f\n' | sort) \
		<(contents_of . | sed -n 's|.*/systemd/system/\(.*\.service\)$|\1|p' | sort)
}

# bats test_tags=all
@test "deb: the quick profile gives the same files and dependencies, with no compiler warning" {
	local deb
	diff <(contents_of .) <(contents_of ../quick)
	contents_of . | no_line_matches '^.{7}-'
	for deb in *.deb; do
		diff <(dpkg-deb --field "$deb" Depends) <(dpkg-deb --field "../quick/$deb" Depends)
	done
	no_line_matches '\[-W' <"$SCRATCH/quick.log"
	compile_lines "$SCRATCH/quick.log" | every_line_has ' -O2 '
}

@test "deb: an upgrade from 1.0.0, a return and a removal disturb no service and no setting" {
	"$BATS_TEST_DIRNAME/old-layout" deb ../old
	cp "$BATS_TEST_DIRNAME/life-cycle" ..
	throwaway -- ../life-cycle ../old ../first
}

@test "deb: autopkgtest passes" {
	# shellcheck disable=SC2016 # expanded in the copy
	run -0 throwaway -- sh -c 'rm -f /var/lib/man-db/auto-update &&
		apt-get -y --no-install-recommends install "$PWD"/*.deb && autopkgtest --no-built-binaries --user nobody ./*.dsc -- null'
	[ "$(sed -n '/@ summary/,$p' <<<"$output" | grep -c ' PASS$')" = 4 ]
}

@test "deb: dpkg-buildpackage makes tussah-dkms, and its source, and lintian passes them" {
	local source=$SCRATCH/first/tussah-$VERSION
	as_builder mkdir ../dkms
	logged ../dkms.log as_builder sh "$source/debian/modules/build" ../dkms
	[[ $(ls -A ../dkms) == "tussah-dkms_$VERSION-"*_all.deb ]]
	logged ../dkms.log as_builder sh "$source/debian/modules/build" --source ../dkms
	as_builder lintian --fail-on error,warning ../dkms/*.deb ../dkms/*.dsc
}

@test "deb: apt installs them, the programs run, and a purge leaves no file" {
	cp "$BATS_TEST_DIRNAME/use-installed" .
	# shellcheck disable=SC2016 # expanded in the copy
	throwaway -- bash -euxo pipefail -c '
		ours() { find /etc /usr /var/lib -xdev \( -name "*tussah*" -o -name "*openib*" -o -name "*opensmd*" \) | sort; }
		before=$(ours)
		rm -f /var/lib/man-db/auto-update
		apt-get -y --no-install-recommends install "$PWD"/tussah*_*.deb
		./use-installed "$VERSION"
		apt-get -y purge "^tussah"
		[[ $(ours) == "$before" ]]'
}

# bats test_tags=all
@test "deb: a second build, in another directory, gives the same bytes" {
	local deb
	build_debs 'second-and-longer' 'nocheck noautodbgsym'
	cd "$SCRATCH/first"
	for deb in *.deb *.tar.*; do
		cmp "$deb" "../second-and-longer/$deb"
	done
}

# bats test_tags=all
@test "deb: a quick build passes the unit tests, and gives the same bytes in another directory" {
	local deb
	build_debs quick-again noautodbgsym -b --build-profiles=pkg.tussah.quick
	grep -E '^100% tests passed, 0 tests failed out of [1-9]' "$SCRATCH/quick-again.log"
	cd "$SCRATCH/quick"
	for deb in *.deb; do
		cmp "$deb" "../quick-again/$deb"
	done
}

# bats test_tags=all
@test "deb: a plain build runs the unit tests, and makes debug packages that pass lintian" {
	build_debs plain ''
	grep -E '^100% tests passed, 0 tests failed out of [1-9]' "$SCRATCH/plain.log"
	ls ../tussah-dbgsym_*.deb
	as_builder lintian --fail-on error,warning ../tussah_*.changes
}

# bats test_tags=all
@test "deb: the profiles and options leave out the tests, ISA-L, the installer and the debug packages" {
	build_debs lean 'nocheck noautodbgsym' --build=binary --build-profiles=nocheck,pkg.tussah.noisal,pkg.tussah.noinstaller
	cd ..
	printf '%s\n' ./*.deb | no_line_matches 'dbgsym|installer'
	dpkg-deb --field tussah_*.deb | no_line_matches installer
	find . -name '*.deb' -exec dpkg-deb --field {} Depends \; | no_line_matches libisal
	no_line_matches 'tests/unit' <"$SCRATCH/lean.log"
}
