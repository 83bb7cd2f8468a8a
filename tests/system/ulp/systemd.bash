# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# For jobs in a guest: systemd, and files that outlast the guest.

# What the storage commands and their tools write, and what is exported.
KEPT=(/etc/systemd/system /etc/iscsi /var/lib/tussah /var/lib/nfs/etab /etc/{exports,tmpfiles}.d /run/shares.img)

# Hides every unit that the host has enabled.
hide_units() {
	local dir
	for dir in /etc/systemd/system /lib/systemd/system-generators \
		/lib/systemd/system/{multi-user,sysinit,sockets,timers}.target.wants; do
		mkdir -p "$dir"
		mount -t tmpfs -o mode=755 none "$dir"
	done
}

# install_units PREFIX
install_units() {
	cp "$1/lib/systemd/system/tussah-storage.service" /etc/systemd/system
	printf '%s\n' '[Unit]' DefaultDependencies=no {After,Wants}=multi-user.target Wants=systemd-journald.service \
		'[Service]' 'ExecStart=/bin/touch /run/booted' >/etc/systemd/system/booted.service
	systemctl --quiet --root / enable iscsid.socket
	name_initiator
}

# The exported files are in a file system image that is kept whole across the reboot. A copy of a
# file would have another identity than the file that was exported.
mount_shares() {
	[[ -e /run/shares.img ]] || mkfs.ext4 -q /run/shares.img 24M
	modprobe loop
	mkdir -p /run/shares
	mount -o loop /run/shares.img /run/shares
}

# start_systemd PREFIX ARCHIVE: with the files in ARCHIVE, if `keep_files` has written it.
# systemd is process 1 of a namespace, which the agent then enters.
start_systemd() {
	local spaces
	hide_units
	mkdir -p /run/mnt /etc/{exports,tmpfiles}.d
	rm -f /.dockerenv /etc/fstab
	printf '[Manager]\nDefaultTimeoutStartSec=600\n' >/etc/systemd/system.conf
	if [[ -e $2 ]]; then tar -xPf "$2"; else install_units "$1"; fi
	give_iscsiadm_priority
	mount_shares
	prepare_nfs_root
	start systemd unshare --pid --mount-proc --fork --kill-child /lib/systemd/systemd --unit=booted.service
	WAIT=800 wait_until test -e /run/booted
	spaces=/proc/$(</run/systemd.pid)/ns
	printf '%s\n' nsenter "--mount=$spaces/mnt" "--pid=$spaces/pid_for_children" >/run/agent.enter
}

# keep_files ARCHIVE
keep_files() {
	sync -f /run/shares
	tar -cPf "$1" "${KEPT[@]}"
}
