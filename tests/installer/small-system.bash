# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What the scenarios stand on. It runs inside a throw-away root, of the KIND deb, rhel or sles,
# whose only repository is the stub distro in STUBS. /srv/one and /srv/two are two releases of
# data/small with the real installer.
# shellcheck disable=SC2154 # KIND and STUBS come from the environment

make_release() {
	local tree=/srv/$1 family
	cp -r tests/installer/data/small "$tree"
	# `rpmbuild -t` refuses a tarball with a second *.spec.
	mv "$tree"/SPECS/tussah.{rpm,}spec
	cp -a install.sh install.pl uninstall.sh mlnxofedinstall make-tarball.sh installer "$tree"
	cp -a --parents userspace/lib/perl "$tree"
	cp -r components/{distros,families,files,ofed} "$tree/components"
	cp components/{memlock,sm}.conf /srv
	for family in "$tree"/components/families/*; do
		sed -i -E '/^compile/d; s/^(package|index|sign)-(deb|rpm) .*/\1-\2 = stub-compiler/' "$family"
		echo 'compile = stub-compiler' >>"$family"
	done
	sed -i 's/^perl = .*/perl = stub-runtime/' "$tree"/components/families/*
	sed -i "s/edition one/edition $1/" "$tree/debian/command"
	set_version "$1" "$2"
}

# set_version RELEASE VERSION
set_version() {
	echo "$2" >"/srv/$1/VERSION"
	sed -i "s/^Version: .*/Version: $2/" "/srv/$1/SPECS/tussah.spec"
	sed -i "1s/(.*)/($2)/" "/srv/$1/debian/changelog"
}

# As in a container. The build tools then go onto the system itself, and its hooks see the build.
without_overlay() {
	rm /usr/bin/nsenter
}

# add_repository NAME ENABLED
add_repository() {
	if [[ $KIND == deb ]]; then
		(($2 == 0)) || echo "deb [trusted=yes] file:$STUBS/deb/$1 ./" >"/etc/apt/sources.list.d/$1.list"
	else
		printf '%s\n' "[$1]" "name=$1" "baseurl=file://$STUBS/rpm/$1" "enabled=$2" gpgcheck=0 >"$(repo_dir)/$1.repo"
	fi
}

repo_dir() {
	[[ $KIND == rhel ]] && echo /etc/yum.repos.d || echo /etc/zypp/repos.d
}

# What this machine has installed would only slow dpkg down.
start_dpkg_afresh() {
	local name
	mv /var/lib/dpkg /var/lib/dpkg.machine
	mkdir -p /var/lib/dpkg/{info,updates,triggers}
	for name in dpkg build-essential; do
		printf '%s\n' "Package: $name" 'Status: install ok installed' "Architecture: $(dpkg --print-architecture)" \
			'Version: 99' 'Maintainer: none' 'Description: stub' ''
		: >"/var/lib/dpkg/info/$name.list"
	done >/var/lib/dpkg/status
}

record_service_starts() {
	# shellcheck disable=SC2016 # for the stand-ins' shell
	printf '%s\n' '#!/bin/sh' 'echo "$*" >>/run/started' | tee /usr/sbin/invoke-rc.d >/usr/bin/deb-systemd-invoke
}

prepare_system() {
	export PATH=${OLD_PERL:+$OLD_PERL/bin:}/usr/sbin:/usr/bin
	mkdir -p /srv
	cp tests/installer/{lib/KillAt.pm,menu.exp} /srv
	make_release one 1.0
	make_release two 2.0
	if [[ $KIND == deb ]]; then
		rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /var/lib/apt/lists/*_*
		echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/tests
		start_dpkg_afresh
		record_service_starts
	fi
	add_repository distro 1
	add_repository off 0
	# The scenarios mount over /var/tmp, /tmp and /home, and the checkout may be in any of them.
	mkdir /run/source
	mount --bind . /run/source
	export TUSSAH_SOURCE=/run/source
	cd /srv || return
	export TMPDIR=/srv/tmp
	mkdir -m 1777 $TMPDIR
	mount -t tmpfs tmpfs /var/tmp
	named_after_us >/srv/named-after-us
}

# Install a package of `spare` as an administrator would.
install_by_hand() {
	if [[ $KIND == deb ]]; then
		dpkg --install "$STUBS"/deb/*/"$1"_"${2-}"*.deb
	else
		rpm --upgrade "$STUBS"/rpm/*/noarch/"$1-${2-}"*.rpm
	fi
}

packages() {
	if [[ $KIND == deb ]]; then
		dpkg-query -W -f '${Package} ${Version} ${db:Status-Status}\n' | grep -v ' not-installed'
	else
		rpm -qa --qf '%{NAME} %{VERSION} installed\n' | sort
	fi
}

is_installed() {
	packages | grep -q "^$1 ${2:-.*} installed"
}

# All that an install changes, less its own records.
snapshot() {
	packages
	find /etc/systemd/system -name 'stub-*' -not -xtype l
	cat /etc/systemd/system-preset/*tussah* 2>/dev/null || :
	grep -rs '' /usr/bin/tussah{,-ofed-compat} /etc/tussah{,-ofed-compat}.conf /usr/share/stubs | sort || :
}

same_as() {
	snapshot | diff "$1" -
}

named_after_us() {
	find /etc /run /usr/bin /var/{cache,lib,tmp} "$TMPDIR" -maxdepth 1 -name '*tussah*' | sort
}

# The machine may have files with such names, as the tests' cache is.
no_trace_of_us() {
	named_after_us | diff /srv/named-after-us -
}

# expect_status STATUS COMMAND...: its output is left in $said.
expect_status() {
	local status=0
	said=$("${@:2}" 2>&1) || status=$?
	echo "$said"
	((status == $1))
}

said() {
	[[ $said == *"$1"* ]]
}

not() {
	if "$@"; then return 1; fi
}

# at_script PACKAGE SCRIPT SHELL_CODE: run the code, once, when that package script is reached.
at_script() {
	# shellcheck disable=SC2016 # for the hook's shell
	printf '%s\n' '#!/bin/bash' "[ \"\$1 \$2\" = '$1 $2' ] || exit 0" 'rm "$0"' "$3" >/etc/stub-hook
	chmod 755 /etc/stub-hook
}

# killed_in_script PACKAGE SCRIPT COMMAND...: as in a power cut, the package manager dies too.
killed_in_script() {
	# shellcheck disable=SC2016 # for the hook's shell
	at_script "$1" "$2" 'kill -KILL -- -"$(cat /run/group)"; exit 1'
	# shellcheck disable=SC2016 # for the new session's shell
	expect_status 137 setsid bash -c 'echo $$ >/run/group; exec "$@"' - "${@:3}"
}

# killed_at_step N COMMAND...: false if COMMAND has fewer steps, and so ran to its end.
killed_at_step() {
	local status=0
	PERL5OPT="-I/srv -MKillAt=$1" "${@:2}" || status=$?
	((status == 0 || status == 137)) || exit 1
	((status == 137))
}
