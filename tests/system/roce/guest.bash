# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The functions that run in the guests of this group. DRIVER is the path of dcbnet.ko.

# shellcheck source=tests/lab/in-guest.bash
. "${BASH_SOURCE[0]%/*}/../../lab/in-guest.bash"
PATH=$PATH:/usr/sbin

# rxe0 is on dcb0, whose cable leads to the test host. rxe1 is on a bond, and rxe3 on the virtual function.
make_ports() {
	modprobe -a rdma_rxe rdma_ucm bridge 8021q
	modprobe bonding max_bonds=0
	insmod "$DRIVER"
	echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore
	ip -batch - <<-END
		link add switch type bridge
		link set eth0 master switch up
		link set wire0 master switch up
		link set switch up
		link add bond0 type bond mode active-backup miimon 100 updelay 1500
		link set dcb1 master bond0
		link set dcb2 master bond0
		link set bond0 up
		link set dcb0 up
		link set dcb3 up
		link add bond0.7 link bond0 up type vlan id 7 egress-qos-map 2:5
		address add $1/24 dev dcb0
		address add 192.0.2.7/24 dev bond0.7
	END
	rdma link add rxe0 type rxe netdev dcb0
	rdma link add rxe1 type rxe netdev bond0
	rdma link add rxe3 type rxe netdev dcb3
}

# cm_default DEVICE tos|mode, read without tussah.
cm_default() {
	local dir=/sys/kernel/config/rdma_cm/$1
	[[ -d /sys/module/rdma_cm ]] || modprobe rdma_cm
	[[ -d ${dir%/*} ]] || mount -t configfs none /sys/kernel/config
	mkdir "$dir"
	echo "$(<"$dir/ports/1/default_roce_$2")"
	rmdir "$dir"
}

# settings INTERFACE DEVICE: one line of what iproute2, ethtool and the kernel's own files say.
settings() {
	local pfc apps pause
	pfc=$(dcb pfc show dev "$1" prio-pfc | { grep -o '[0-7]:on' || :; })
	apps=$(dcb -N app show dev "$1" dscp-prio)
	pause=$(ethtool -a "$1")
	[[ $pause =~ RX:[[:space:]]*(on|off) ]] && pause=${BASH_REMATCH[1]}
	[[ "$apps " =~ \ (26:[0-7])\  ]] && apps=${BASH_REMATCH[1]}
	echo "pfc=${pfc//$'\n'/,} dscp=$apps pause=$pause mtu=$(<"/sys/class/net/$1/mtu") tos=$(cm_default "$2" tos)"
}

drops() {
	echo "$(<"/sys/class/net/$1/carrier_down_count")"
}

writes() {
	ethtool -S "$1" | sed -n 's/.*dcb_writes: //p'
}

bond_uses() {
	local member
	for member; do file_has "/sys/class/net/$member/bonding_slave/mii_status" up || return; done
}

install_rule() {
	cp "$1/lib/udev/rules.d/90-tussah-roce.rules" /etc/udev/rules.d
}

has_qp_of() {
	[[ $(rdma resource show qp) == *"comm $1"* ]]
}

# Connects NVMe over RDMA to a target in this guest, through rxe0.
attach_disk() {
	local target=/sys/kernel/config/nvmet
	modprobe -a nvmet-rdma nvme-rdma
	mkdir "$target/subsystems/disk" "$target/ports/1"
	echo 1 >"$target/subsystems/disk/attr_allow_any_host"
	echo rdma >"$target/ports/1/addr_trtype"
	echo ipv4 >"$target/ports/1/addr_adrfam"
	echo "$1" >"$target/ports/1/addr_traddr"
	echo 4420 >"$target/ports/1/addr_trsvcid"
	ln -s "$target/subsystems/disk" "$target/ports/1/subsystems"
	echo "transport=rdma,traddr=$1,trsvcid=4420,nqn=disk,keep_alive_tmo=300" >/dev/nvme-fabrics
}

detach_disk() {
	echo 1 >/sys/class/nvme/nvme0/delete_controller
	rm /sys/kernel/config/nvmet/ports/1/subsystems/disk
}

# The site's own configuration, and the installed rule and unit. A udev rule adds the RDMA device
# when the interface appears, as mlx5_ib would.
install_site() {
	install_rule "$1"
	cp "$1/lib/systemd/system/tussah-roce@.service" /etc/systemd/system
	echo "ACTION==\"add\", SUBSYSTEM==\"net\", KERNEL==\"dcb0\", RUN+=\"$(command -v rdma) link add rxe0 type rxe netdev dcb0\"" \
		>/etc/udev/rules.d/80-rxe.rules
	# The distro's rule would load every storage module.
	ln -s /dev/null /etc/udev/rules.d/90-rdma-ulp-modules.rules
	printf '%s\n' '[Match]' Name=dcb0 '[Link]' MTUBytes=1400 '[Network]' Address=192.0.2.1/24 \
		>/etc/systemd/network/50-site.network
	printf '%s\n' '[Unit]' DefaultDependencies=no After=multi-user.target \
		'Wants=multi-user.target systemd-journald.service systemd-udevd.service systemd-networkd.service' \
		'Wants=sys-kernel-config.mount dbus.socket dbus.service coldplug.service' After=coldplug.service \
		'[Service]' 'ExecStart=/bin/touch /run/booted' >/etc/systemd/system/booted.service
	printf '%s\n' '[Unit]' DefaultDependencies=no After=systemd-udevd.service '[Service]' Type=oneshot \
		'ExecStart=/bin/udevadm trigger --action=add --subsystem-match=net --settle' >/etc/systemd/system/coldplug.service
}

# start_site PREFIX ARCHIVE: loads the driver, as an initramfs would, and starts systemd as process 1
# of a namespace that later jobs enter. The files come from ARCHIVE, if `keep_site` has written it.
start_site() {
	# shellcheck source=tests/system/ulp/systemd.bash
	. "${BASH_SOURCE[0]%/*}/../ulp/systemd.bash"
	hide_units
	rm -f /.dockerenv /etc/fstab
	printf '[Manager]\nDefaultTimeoutStartSec=600\n' >/etc/systemd/system.conf
	if [[ -e $2 ]]; then tar -xPf "$2"; else install_site "$1"; fi
	modprobe -a rdma_rxe configfs
	insmod "$DRIVER"
	unshare --pid --mount-proc --fork --kill-child /lib/systemd/systemd --unit=booted.service >/run/systemd.log 2>&1 &
	WAIT=400 wait_until test -e /run/booted
	printf '%s\n' nsenter "--mount=/proc/$!/ns/mnt" "--pid=/proc/$!/ns/pid_for_children" >/run/agent.enter
}

keep_site() {
	tar -cPf "$1" /etc/systemd/{system,network} /etc/udev/rules.d /etc/tussah /var/lib/tussah
}

# The port exists, networkd has configured it, and neither udev nor systemd has work left.
is_settled() {
	udevadm settle
	[[ -d /sys/class/infiniband/rxe0 && $(ip address show dcb0) == *192.0.2.1* && -z $(systemctl list-jobs --no-legend) ]]
}

reload_driver() {
	rmmod dcbnet
	insmod "$DRIVER"
	WAIT_INTERVAL=1 wait_until is_settled
}
