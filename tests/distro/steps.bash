# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The steps of distro.tap. They run in /kit/this, inside a root of any distro, and so use nothing that
# a container's image may lack until `prepare` has run. /kit/next and /kit/1.0.0 are other releases.
# shellcheck source=tests/installer/real-scenarios.bash
. tests/installer/real-scenarios.bash

have() {
	command -v "$1" >/dev/null
}

skip() {
	echo "$*"
	exit 77
}

manager() {
	if have apt-get; then echo apt; elif have dnf; then echo dnf; else echo zypper; fi
}

offers() {
	case $(manager) in
	apt) [[ $(apt-cache policy "$1") =~ Candidate:\ [0-9] ]] ;;
	dnf) [[ -n $(dnf -qy repoquery "$1") ]] ;;
	zypper) zypper -qn search --match-exact "$1" ;;
	esac
}

add_packages() {
	case $(manager) in
	apt) DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "$@" ;;
	dnf) dnf -qy --setopt=install_weak_deps=False install "$@" ;;
	zypper) zypper -qn install --no-recommends "$@" ;;
	esac
}

# As the installer would advise, where the root has these repositories but they are off.
switch_on_repositories() {
	local file
	[[ $(manager) != dnf ]] || ! offers epel-release || add_packages epel-release
	for file in /etc/yum.repos.d/*.repo /etc/zypp/repos.d/*.repo; do
		[[ ! -e $file ]] ||
			sed -i -E '/^\[(crb|powertools|ol[0-9]+_codeready_builder|epel|packagehub)\]/I,/^enabled/s/^enabled *= *0/enabled=1/' "$file"
	done
}

prepare() {
	# shellcheck source=/dev/null
	(. /etc/os-release && echo "$PRETTY_NAME") >/kit/title
	case $(manager) in
	apt) apt-get -qq update ;;
	zypper) zypper -qn --gpg-auto-import-keys refresh ;;
	esac
	switch_on_repositories
	{ have find && have diff && have setpriv; } || add_packages findutils diffutils util-linux
	package_names >/root/before
}

newest_kernel() {
	[[ ! -d /lib/modules ]] || find /lib/modules/ -mindepth 2 -maxdepth 2 -name kernel | cut -d/ -f4 | sort -V | tail -n 1
}

# A container has no kernel to build modules for, so it gets its distro's.
add_kernel() {
	if [[ -z $(newest_kernel) ]]; then
		case $(manager) in
		apt)
			if offers "linux-image-$(dpkg --print-architecture)"; then
				add_packages tiny-initramfs "linux-image-$(dpkg --print-architecture)"
			else
				add_packages linux-image-generic
			fi
			;;
		dnf) add_packages kernel ;;
		zypper) add_packages kernel-default ;;
		esac
	fi
	newest_kernel >/kit/kernel
	# A stub root's kernel borrows Debian's headers.
	if [[ -L /kit/headers ]]; then
		rm -r /usr/src/stub-headers
		cp -as "$(readlink /kit/headers)" /usr/src/stub-headers
		sed -i "s/\".*\"/\"$(</kit/kernel)\"/" /usr/src/stub-headers/include/generated/utsrelease.h
	fi
}

boot_files() {
	find /boot /lib/modules/ -maxdepth 2 -name 'vmlinu*' | sort
}

enabled_units() {
	[[ ! -d /etc/systemd/system ]] || find /etc/systemd/system -type l -printf '%f\n' | sort -u
}

# Our packages with their versions, and the checksums of their files. A rollback leaves /etc as it is.
our_packages() {
	local name
	for name in $(package_names | grep tussah); do
		if [[ $(manager) == apt ]]; then
			dpkg-query -W "$name"
			dpkg-query -L "$name"
		else
			rpm -q "$name"
			rpm -ql "$name"
		fi
	done | grep -v ^/etc | while read -r name; do
		if [[ -f $name ]]; then sha256sum "$name"; else echo "$name"; fi
	done
}

runs_release() {
	[[ $(tussah --version) == "tussah $(<"/kit/$1/VERSION")" ]]
	moves_traffic /usr/bin/tussah
}

upgrade_to() {
	our_packages >/root/ours
	ends_with 'Done: changed.' "/kit/$1/install.sh" --typical
	runs_release "$1"
	ends_with 'Done: nothing changed.' "/kit/$1/install.sh" --typical
}

# The installed copy does it, so the source may be gone.
roll_back_to() {
	/usr/share/tussah/install.sh --rollback
	our_packages | diff /root/ours -
	runs_release "$1"
}

has_our_modules() {
	modinfo -k "$(</kit/kernel)" -n tussah_ib tussah_sdp
	boot_files | diff /root/boot -
}

step_typical() {
	prepare
	first_install --typical
	runs_release this
}

step_upgrade() {
	upgrade_to next
}

step_rollback() {
	roll_back_to this
}

# What a host that ran 1.0.0 has stored, beside the installer's own state.
STORED=(etc/tussah/{port-types,qualify}.conf var/lib/tussah/{sm,storage.json})

stored_files() {
	(cd / && find "${STORED[@]}" -type f -not -name lock -exec sha256sum {} + | sort)
}

stored_files_open() {
	stored_files | diff /root/stored -
	[[ $(tussah storage list) == *iqn.2026-12.example.tussah:node1:iser* ]]
	[[ $(tussah sm status --json || :) == *'"host_ports": 8'* ]]
	tussah port-type --apply
	tussah perf report tests/upgrade/data/1.0.0/perf/pair.json -o /root/pair.html
	/usr/share/tussah/uninstall.sh --dry-run
}

step_install_1_0_0() {
	local data=$PWD/tests/upgrade/data/1.0.0
	prepare
	/kit/1.0.0/install.sh --typical
	runs_release 1.0.0
	(cd "$data/host" && cp -r --parents "${STORED[@]:0:3}" /)
	cp "$data/storage/server.json" /var/lib/tussah/storage.json
	stored_files >/root/stored
	stored_files_open
}

step_upgrade_from_1_0_0() {
	upgrade_to this
	stored_files_open
}

# A purge would keep the files that the administrator has saved, and then find them.
step_rollback_to_1_0_0() {
	roll_back_to 1.0.0
	stored_files_open
	ends_with 'Done: nothing changed.' /kit/1.0.0/install.sh --typical
	rm -r /etc/tussah /var/lib/tussah/storage.json
}

step_all() {
	prepare
	add_kernel
	boot_files >/root/boot
	enabled_units >/root/units
	first_install --all -k "$(</kit/kernel)"
	boot_files | diff /root/boot -
	enabled_units | comm -13 /root/units - >/root/enabled
	if grep -E '^(tussah|openibd|opensm|srp_daemon|rpcbind|nfs-server|tgt)' /root/enabled; then return 1; fi
}

step_dkms() {
	offers dkms || skip 'no repository offers dkms'
	has_our_modules
}

step_kmp() {
	# The purge also takes what the step before brought.
	cp /root/before /root/at-first
	first_install --typical --with-fabric --with-sdp --kmp -k "$(</kit/kernel)"
	mv /root/at-first /root/before
	has_our_modules
	package_names | grep -E '^(tussah-modules|kmod-tussah|tussah-kmp)'
}

# no_file_of_ours FIND_ARGUMENT...
no_file_of_ours() {
	[[ -z $(find "$@" -iname '*tussah*' -print 2>/dev/null | tee -a /dev/stderr) ]]
}

only_our_packages_went() {
	[[ $(package_names) != *tussah* && -z $(package_names | sort | comm -23 <(sort /root/before) -) ]]
}

# The preset stays with the distro's packages, whose services it keeps off.
step_uninstall() {
	./uninstall.sh
	only_our_packages_went
	no_file_of_ours /etc /usr /lib/modules/ -xdev -not -path '/etc/systemd/system-preset/*'
}

# The storage tools of --all stay even now, and the preset with them.
step_purge() {
	local preset=/etc/systemd/system-preset/70-tussah.preset unit
	./uninstall.sh --purge
	only_our_packages_went
	no_file_of_ours /etc /usr /lib/modules/ /var/lib /var/log -xdev -not -path $preset
	[[ ! -e $preset ]] || tail -n +2 $preset | while read -r _ unit; do
		[[ -e /lib/systemd/system/$unit || -e /usr/lib/systemd/system/$unit ]]
	done
}
