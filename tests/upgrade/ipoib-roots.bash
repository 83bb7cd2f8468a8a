# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Images that each look as if one network tool were installed.

declare -gA PROGRAM_OF=([netplan]=usr/sbin/netplan [NetworkManager]=usr/sbin/NetworkManager [wicked]=usr/sbin/wicked
	[networkd]=usr/lib/systemd/systemd-networkd [ifupdown]=sbin/ifquery)

# make_image TOOL DIR
make_image() {
	install -D /dev/null "$2/${PROGRAM_OF[$1]}"
	mkdir -p "$2"/etc/{infiniband,network,netplan,systemd/system/multi-user.target.wants} "$2/usr/lib/x86_64-linux-gnu"
	printf '%s\n' ID=debian VERSION_ID=12 >"$2/etc/os-release"
	echo SET_IPOIB_CM=yes >"$2/etc/infiniband/openib.conf"
	case $1 in
	netplan)
		echo 'network: {}' >"$2/etc/netplan/50-cloud-init.yaml"
		printf 'infiniband-mode\0' >"$2/usr/lib/x86_64-linux-gnu/libnetplan.so.0.0"
		;;
	networkd) ln -s /unit "$2/etc/systemd/system/multi-user.target.wants/systemd-networkd.service" ;;
	ifupdown) echo 'source /etc/network/interfaces.d/*' >"$2/etc/network/interfaces" ;;
	esac
}
