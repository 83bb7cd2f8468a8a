# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The parts of real.bats that run inside a root, in the source tree. tests/distro uses them too.
# shellcheck source=userspace/qualify/checklist/retry.bash
. userspace/qualify/checklist/retry.bash

as_user() {
	setpriv --reuid=4321 --regid=4321 --clear-groups env HOME=/tmp/home "$@"
}

ends_with() {
	[[ $("${@:2}" | tee -a /dev/stderr | tail -n 1) == "$1" ]]
}

# In a root there is no adapter, so this is tussah0.
moves_traffic() {
	as_user "$1" check | tee -a /dev/stderr | grep -q '^ok .*tussah0'
}

package_names() {
	if command -v dpkg-query >/dev/null; then
		dpkg-query -W -f '${Package}\n'
	else
		rpm -qa --qf '%{NAME}\n' | sort
	fi
}

first_install() {
	package_names >/root/before
	ends_with 'Done: changed.' ./install.sh "$@"
	moves_traffic /usr/bin/tussah
	touch /root/mark
	ends_with 'Done: nothing changed.' ./install.sh "$@"
	[[ -z $(find /etc /usr /var/lib/{dpkg,tussah} /var/cache/tussah -newer /root/mark 2>/dev/null | tee -a /dev/stderr) ]]
}

fresh_debian() {
	[[ ! -e /usr/bin/gcc && -z $(find /usr/share -path "*/perl/*" -name FindBin.pm) && ! -w . ]]
	as_user ./install.sh --typical --dry-run
	first_install --typical
	[[ ! -e /usr/bin/gcc ]]
	retry_if perftest_lost_the_clock unshare --net bash -ec "$(declare -f as_user wait_until perftest_as_user); perftest_as_user"
}

perftest_as_user() {
	ip link set lo up
	as_user timeout 120 tussah run -- ib_write_bw -n 50 &
	WAIT=120 WAIT_PID=$! wait_until eval 'ss -Hltn | grep .'
	as_user timeout 120 tussah run -- ib_write_bw -n 50 127.0.0.1
	wait $!
}

no_service_is_on() {
	local unit
	for unit; do
		[[ -e /lib/systemd/system/$unit.service ]]
		[[ -z $(find /etc/systemd/system /etc/rc?.d -name "$unit.service" -o -name "S??$unit") ]]
	done
}

more_components() {
	./install.sh --with-opensm --with-ofed-compat
	no_service_is_on opensm tussah-sm
	[[ $(ofed_info -s) == "OFED-tussah-$(<VERSION):" ]]
}

# The installed copy of the installer does it, so the source may be gone.
uninstall_by() {
	(cd / && "$@" --purge)
	package_names | diff /root/before -
	[[ -z $(find /etc /opt /run /tmp /usr /var -xdev -iname '*tussah*') ]]
}

# In a copy of this machine, which has the build tools. Its source tree may be hidden from other users.
prefix_without_root() {
	local prefix='/tmp/home/my tools'
	install -d /tmp/tree
	tar -xf "$(./make-tarball.sh --output /tmp/tree)" -C /tmp/tree --strip-components 1
	cd /tmp/tree || return
	install -d -o 4321 /tmp/home "$prefix" "$prefix/bin"
	echo mine >"$prefix/bin/other"
	ends_with 'Done: changed.' as_user ./install.sh --prefix "$prefix"
	ends_with 'Done: nothing changed.' as_user ./install.sh --prefix "$prefix"
	[[ -x $prefix/sbin/tussah-sm && -z $(find "$prefix" -name 'ofed_*' -o -name 'openibd*') ]]
	mv "$prefix" /tmp/home/moved
	moves_traffic /tmp/home/moved/bin/tussah
	printf 'Ca 1 "a"\n[1] "b"[1]\nCa 1 "b"\n' >/tmp/fabric.txt
	ends_with 'Verdict     No fault in the cabling.' as_user /tmp/home/moved/bin/tussah diag --from /tmp/fabric.txt
	as_user /tmp/home/moved/share/tussah/uninstall.sh
	[[ $(find /tmp/home/moved -mindepth 1 -printf '%P ') == 'bin bin/other ' ]]
	rm -r /tmp/home
}

prefix_without_tools() {
	local status=0
	as_user ./install.sh --prefix /tmp/tools 2>/tmp/said || status=$?
	((status == 172))
	grep 'run as root: apt-get install build-essential cmake' /tmp/said
	[[ ! -e /tmp/tools ]]
}

from_bundle() {
	cd /share || return
	first_install --typical
	[[ ! -e /usr/bin/gcc ]]
	uninstall_by /usr/share/tussah/uninstall.sh
}

# The last line is the size of the system in MiB: on disk, and as the sum of its packages.
basic_size() {
	"$1/install.sh" --basic
	[[ ! -e /usr/bin/gcc ]]
	du -sm /etc /usr /var | awk '{ sum += $1 } END { printf "%d ", sum }'
	dpkg-query -W -f '${Installed-Size}\n' | awk '{ sum += $1 } END { printf "%d\n", sum / 1024 }'
}

offline_hpc() {
	local status=0
	/share/install.sh --hpc
	ip link set lo up
	cd /tmp || return
	printf '%s\n' '#include <mpi.h>' 'int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }' | tee job.c >job.cc
	mpicc -o job job.c
	mpicxx -o job job.cc
	# Status 3 means that no check failed, and that some were left out.
	tussah qualify --only packaging,transports --output report || status=$?
	((status == 3))
	if grep -iE 'no (mount|modinfo)|(mount|modinfo) is not' report/report.json; then return 1; fi
}

every_set() {
	first_install --all
	no_service_is_on srp_daemon rpcbind iscsid targetclid tussah-sm
	type mpicc ucx_info fi_info mstflint nvme
	[[ $(package_names | grep -cxE 'opensm|nfs-kernel-server|tgt|iperf3') == 0 ]]
	./install.sh --with-qa-peers
	no_service_is_on opensm nfs-server tgt iperf3
}

switch_on_crb() {
	[[ ! -e /etc/yum.repos.d/crb.repo ]] || sed -i 's/^enabled=0/enabled=1/' /etc/yum.repos.d/crb.repo
}

posing_as_rpm_distro() {
	switch_on_crb
	first_install --hpc --with-ofed-compat
	rpm --verify tussah tussah-verbs tussah-sm tussah-ofed-compat
	(cd / && ofed_uninstall.sh --force --purge)
	package_names | diff /root/before -
	[[ ! -e /var/lib/tussah && ! -e /usr/share/tussah ]]
}

# into_image IMAGE ARGUMENT...
into_image() {
	local image=$1
	mkdir -p "$image/lib/modules/5.0.0-1/kernel"
	printf '%s.ko:\n' ib_core ib_uverbs ib_umad rdma_ucm >"$image/lib/modules/5.0.0-1/modules.dep"
	echo 'nameserver 192.0.2.1' >"$image/etc/resolv.conf"
	./install.sh --root "$image" "${@:2}" --json | tee -a /dev/stderr |
		jq -e '.changed and .target.kernel == "5.0.0-1" and .self_test == null and (.notices | any(test("no ib_ipoib")))'
	[[ $(chroot "$image" tussah --version) == "tussah $(<VERSION)" ]]
	[[ ! -e $image/usr/bin/gcc && ! -e /usr/bin/tussah && $(<"$image/etc/resolv.conf") == *192.0.2.1 ]]
	[[ $(</proc/mounts) != *"$image"* ]]
	ends_with 'Done: nothing changed.' ./install.sh --root "$image" "${@:2}"
}

built_twice() {
	switch_on_crb
	./install.sh --build-only --skip-repo --output /srv/first
	rm -r /var/cache/tussah
	(umask 077 && TZ=Asia/Tokyo ./install.sh --build-only --skip-repo --output /srv/second --builddir /srv/elsewhere)
	diff -r /srv/first /srv/second
}
