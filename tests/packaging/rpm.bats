#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

load helpers

# build_rpms DISTRO NAME ARGUMENT...: as a build service would. Makes the source RPM, installs what
# it asks for, and rebuilds it. The packages and build.log go to $SCRATCH/NAME.
build_rpms() {
	local keep=$SCRATCH/$2.root
	cd "$SCRATCH" || return
	# shellcheck disable=SC2016 # expanded in the copy
	rpm-root --keep "$keep" "$1" -- bash -euo pipefail -c '
		top=$SCRATCH/$1
		shift
		logged /tmp/log as_builder rpmbuild -ts -D "_topdir $top" "$@" "$TARBALL"
		mapfile -t needs < <(rpm -qp --requires "$top"/SRPMS/* | grep -v ^rpmlib)
		if [[ -x /usr/bin/dnf ]]; then
			logged /tmp/log dnf -y --enablerepo=crb --enablerepo=epel install "${needs[@]}"
		else
			logged /tmp/log zypper -n install "${needs[@]}"
		fi
		mkdir /result
		install -m 644 "$top"/SRPMS/* /result
		logged /result/build.log as_builder rpmbuild --rebuild -D "_topdir $top" "$@" /result/*.rpm
		install -m 644 "$top"/RPMS/*/*.rpm /result' build_rpms "${@:2}"
	mv "$keep/upper/result" "$SCRATCH/$2"
}

# try_rpms DISTRO DIR INSTALL_COMMAND REMOVE_COMMAND, in a fresh root.
try_rpms() {
	cd "$SCRATCH/$2" || return
	cp "$BATS_TEST_DIRNAME/use-installed" .
	# shellcheck disable=SC2016 # expanded in the copy
	rpm-root "$1" -- bash -euxo pipefail -c '
		ours() { find /etc /usr -xdev \( -name "*tussah*" -o -name "*openib*" -o -name "*opensmd*" \) | sort; }
		before=$(ours)
		packages=(./tussah*."$(uname -m)".rpm ./tussah*.noarch.rpm)
		$1 "${packages[@]}"
		rpm --verify $(rpm -qa "tussah*")
		./use-installed "$VERSION"
		$2 $(rpm -qa --qf "%{NAME} " "tussah*")
		[[ $(ours) == "$before" ]]' try_rpms "$3" "$4"
}

# build_here NAME ARGUMENT...: with Debian's rpm, which has no distro's macros.
build_here() {
	logged "$SCRATCH/$1.log" as_builder rpmbuild -tb --nodeps --without check \
		-D "_topdir $SCRATCH/$1.top" -D '_build_name_fmt %%{NAME}.%%{ARCH}.rpm' \
		-D "_rpmdir $SCRATCH/$1" "${@:2}" "$TARBALL"
}

setup_file() {
	make_release
	export DISTROS=rhel${TUSSAH_TEST_ALL:+ sles}
	for distro in $DISTROS; do
		build_rpms "$distro" "$distro" --without check --without debuginfo
	done
	[[ -z $TUSSAH_TEST_ALL ]] || build_rpms rhel quick --without check --without debuginfo --with quick
}

teardown_file() {
	rm -rf "$SCRATCH"
}

setup() {
	cd "$SCRATCH" || return
	mapfile -t built < <(for distro in $DISTROS; do printf '%s\n' "$distro"/*.rpm; done)
}

# bats test_tags=all
@test "rpm: the source RPM as it is runs the unit tests, with no root and no network" {
	build_rpms rhel plain
	rpm -qp --requires plain/*.src.rpm | grep cmocka
	grep -E '^100% tests passed, 0 tests failed out of [1-9]' plain/build.log
}

@test "rpm: --without check needs no cmocka and builds no test" {
	rpm -qp --requires rhel/*.src.rpm | no_line_matches cmocka
	no_line_matches tests/unit <rhel/build.log
}

@test "rpm: the compiler gets the distro's flags, and no other optimisation level" {
	compile_lines rhel/build.log | every_line_has -flto=auto
	[[ -z $TUSSAH_TEST_ALL ]] || compile_lines sles/build.log | every_line_has -fstack-protector-strong
	# The two files that must end in a tail call ask for -O2 themselves.
	for distro in $DISTROS; do
		compile_lines "$distro/build.log" | grep -vE 'base/libc.c|preload/next.c' | no_line_matches ' -O.* -O'
	done
}

@test "rpm: rpmlint finds no error but the missing signature" {
	echo 'Filters = ["no-signature"]' >rpmlint.toml
	install -m 644 "$TUSSAH_SOURCE/SPECS/tussah.rpmlintrc" .
	run -0 as_builder rpmlint --config rpmlint.toml --rpmlintrc tussah.rpmlintrc rhel/*.rpm
	[[ $output == *' 0 errors,'* ]]
}

@test "rpm: no scriptlet holds a macro, and no package provides a library" {
	rpm -qp --qf '%{NAME}\n' --scripts "${built[@]}" | no_line_matches '%[{_a-z]'
	rpm -qp --provides "${built[@]}" | every_line_has tussah
	rpm -qp --provides "${built[@]}" | no_line_matches '\.so'
}

@test "rpm: dnf installs them, the programs run, and removal leaves no file" {
	try_rpms rhel rhel 'dnf -y install' 'dnf -y remove'
}

# bats test_tags=all
@test "rpm: zypper installs them, the programs run, and removal leaves no file" {
	try_rpms sles sles 'zypper -n install --allow-unsigned-rpm' 'zypper -n remove'
}

@test "rpm: an upgrade from 1.0.0, a return and a removal disturb no service and no setting" {
	"$BATS_TEST_DIRNAME/old-layout" rpm old
	cp "$BATS_TEST_DIRNAME/life-cycle" .
	for distro in $DISTROS; do
		rpm-root "$distro" -- ./life-cycle old "$distro"
	done
}

# bats test_tags=all
@test "rpm: --with quick gives the same files, and they run" {
	diff <(contents_of rhel) <(contents_of quick)
	contents_of rhel | no_line_matches '^.{7}-'
	no_line_matches '\[-W[a-z-]+=?\]' <quick/build.log
	try_rpms rhel quick 'dnf -y install' 'dnf -y remove'
}

@test "rpm: files and payloads have SHA-256 digests, as FIPS demands" {
	[ "$(rpm -qp --qf '%{FILEDIGESTALGO} %{PAYLOADDIGESTALGO}\n' "${built[@]}" | sort -u)" = '8 8' ]
}

@test "rpm: the main package needs rdma-core and no Perl, and ofed-compat excludes a vendor's" {
	rpm -qp --requires rhel/tussah-[0-9]*."$(uname -m)".rpm >requires
	grep -x rdma-core requires
	no_line_matches perl <requires
	rpm -qp --conflicts rhel/tussah-ofed-compat-*.rpm | grep -x ofed-scripts
}

# bats test_tags=all
@test "rpm: --without installer leaves that package out, and nothing asks for it" {
	build_here bare --without installer --without debuginfo --with quick
	rpm -qp --qf '%{NAME}\n' --requires --recommends bare/*.rpm | no_line_matches installer
}

@test "rpm: dnf refuses them when the distro lacks a dependency" {
	run ! rpm-root rhel -- dnf -y --disablerepo=base install rhel/tussah*.{"$(uname -m)",noarch}.rpm
	[[ $output == *'nothing provides'* ]]
}

# bats test_tags=all
@test "rpm: with no distro's macros, builds in two directories give the same bytes, and they install" {
	build_here one --without debuginfo
	build_here another --without debuginfo

	diff -r one another
	rpm -qp --qf '%{NAME}\n' --scripts one/*.rpm | no_line_matches '%[{_a-z]'
	try_rpms rhel one 'dnf -y install' 'dnf -y remove'
}

# bats test_tags=all
@test "rpm: --with isal links ISA-L, and the default does not" {
	build_rpms rhel isal --with isal --without check
	rpm -qp --requires isal/tussah-verbs-*.rpm | grep libisal.so
	rpm -qp --requires rhel/*.rpm | no_line_matches isal
}
