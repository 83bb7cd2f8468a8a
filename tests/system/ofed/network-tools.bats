#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The IPoIB files and the kept MTUs of RoCE, given to Debian's own network tools. veth devices stand in for the interfaces.

bats_require_minimum_version 1.5.0
load ../../../userspace/qualify/checklist/retry

setup_file() {
	export LAYER=$TUSSAH_WORK/network-tools
	rm -rf "$LAYER"
	# shellcheck disable=SC2016 # for the inner shell
	throwaway --keep "$LAYER" -- bash -ec '. "$TUSSAH_SOURCE/tests/lab/setup.bash"
		printf "%s\n" ifupdown netplan.io network-manager systemd udev >/run/wanted
		install_packages /run/wanted'
}

teardown_file() {
	rm -rf "$LAYER"
}

# Prints its own definition and the named function's, and a call of the latter: a script that
# configures $1 from scratch, in namespaces of its own.
script_for() {
	declare -f prepare wait_until "$2"
	echo "prepare $1; $2"
}

prepare() {
	local dir link
	mount -t sysfs -o ro sysfs /sys
	for dir in /etc/{infiniband,netplan,udev/rules.d,network/interfaces.d,systemd/network,NetworkManager/system-connections}; do
		mkdir -p "$dir"
		mount -t tmpfs -o mode=755 none "$dir"
	done
	for link in lan ib0 ib1 ib0.8001; do
		ip link add "$link" type veth peer "peer-$link"
		ip link set "peer-$link" up
	done
	ip address add 192.0.2.17/24 dev lan
	echo SET_IPOIB_CM=yes >/etc/infiniband/openib.conf
	printf '%s\n' "IPADDR_ib0=10.1.'*'.'*'" NETMASK_ib0=255.255.0.0 ONBOOT_ib0=1 \
		IPADDR_ib1=10.2.0.5 NETMASK_ib1=255.255.255.0 ONBOOT_ib1=0 IPADDR_ib0.8001=10.3.0.5/16 >/run/ofed_net.conf
	# shellcheck disable=SC2016 # Perl
	perl -I"$TUSSAH_SOURCE"/{installer,userspace/lib/perl} \
		-MTussah::Installer::Ipoib=apply_ipoib,plan_ipoib -MTussah::Installer::Ipoib::NetConf=read_net_conf \
		-MTussah::IpoibHost=ipoib_host -e 'my $host = { %{ ipoib_host() }, adapters => [] };
		apply_ipoib(plan_ipoib(read_net_conf("/run/ofed_net.conf"), tool => shift, host => $host))' "$1"
}

# configured_for TOOL FUNCTION
configured_for() {
	run -0 throwaway --keep "$LAYER" -- unshare --net bash -ec "$(script_for "$@")"
}

# Each argument is a whole line of the output.
has_lines() {
	local line
	for line; do
		grep -qxF -- "$line" <<<"$output" || { echo "no line: $line" && return 1; }
	done
}

@test "NetworkManager" {
	# shellcheck disable=SC2317
	parse() {
		for name in ib0 ib1 ib0.8001; do
			nmcli --offline connection modify connection.zone z \
				<"/etc/NetworkManager/system-connections/tussah-$name.nmconnection" | sed "s/^/$name /"
		done
	}
	configured_for NetworkManager parse
	has_lines 'ib0 '{type=infiniband,interface-name=ib0,transport-mode=connected,mtu=65520,method=manual,address1=10.1.2.17/16} \
		'ib1 '{autoconnect=false,address1=10.2.0.5/24} \
		'ib0.8001 '{interface-name=ib0.8001,parent=ib0,p-key=32769,address1=10.3.0.5/16}
	[[ $output != *'ib0 autoconnect=false'* ]]
}

@test "netplan, for both of its back ends" {
	# shellcheck disable=SC2317
	parse() {
		/lib/netplan/generate
		(cd /run/systemd/network && grep . ./*.network)
		echo 'network: {renderer: NetworkManager}' >/etc/netplan/00-renderer.yaml
		rm /etc/netplan/*ib1.yaml
		/lib/netplan/generate
		cat /run/NetworkManager/system-connections/*
	}
	configured_for netplan parse
	has_lines ./10-netplan-ib0.network:{Address=10.1.2.17/16,Mode=connected,MTUBytes=65520} \
		./10-netplan-ib1.network:{Address=10.2.0.5/24,ActivationPolicy=manual} \
		./10-netplan-ib0.8001.network:{Name=ib0.8001,Address=10.3.0.5/16} \
		type=infiniband transport-mode=connected address1=10.1.2.17/16
}

@test "ifupdown" {
	# shellcheck disable=SC2317
	bring_up() {
		echo "at boot: $(ifquery --list --allow=hotplug | sort | xargs)"
		ifup --no-scripts ib0 ib1 ib0.8001
		ip -json address | jq -r '.[] | "\(.ifname) \(.mtu) \(.addr_info[] | "\(.local)/\(.prefixlen) \(.broadcast)")"'
		ifquery ib0
	}
	configured_for ifupdown bring_up
	has_lines 'at boot: ib0 ib0.8001' 'ib0 65520 10.1.2.17/16 10.1.255.255' 'ib1 65520 10.2.0.5/24 10.2.0.255' \
		'ib0.8001 65520 10.3.0.5/16 10.3.255.255'
	[[ $output == *'echo connected > /sys/class/net/ib0/mode'* ]]
}

@test "ifupdown replaces the address of an interface that is up" {
	# shellcheck disable=SC2317,SC2016
	change_address() {
		ifup ib1
		sed -i s/10.2.0.5/10.4.0.9/ /etc/network/interfaces.d/tussah-ib1
		mkdir -p /run/systemd/units
		ln -s 0 /run/systemd/units/invocation:networking.service
		perl -I"$TUSSAH_SOURCE"/{installer,userspace/lib/perl} -MTussah::NetworkTools=reload_commands \
			-e 'system(@$_) == 0 or die "@$_" for reload_commands("", "ifupdown", "ib1")'
		echo "ib1: $(ip -4 -json address show ib1 up | jq -r '.[].addr_info[].local' | xargs)"
	}
	configured_for ifupdown change_address
	has_lines 'ib1: 10.4.0.9'
}

@test "systemd-networkd" {
	# shellcheck disable=SC2317
	bring_up() {
		install -d -o systemd-network -g systemd-network /run/systemd/netif{,/links,/leases,/lldp}
		SYSTEMD_LOG_TARGET=console /lib/systemd/systemd-networkd >/run/log 2>&1 &
		has_addresses() { [[ $(ip address) == *'inet 10.1.'*'inet 10.3.'* ]]; }
		wait_until has_addresses || { cat /run/log && return 1; }
		ip -json address | jq -r '.[] | "\(.ifname) \(any(.flags[]; . == "UP")) \(.mtu) \([.addr_info[] | select(.family == "inet") | "\(.local)/\(.prefixlen)"])"'
		cat /run/log
		udevadm test --action=move /sys/class/net/ib0 2>&1 | grep '^run:'
	}
	configured_for systemd-networkd bring_up
	has_lines 'ib0 true 65520 ["10.1.2.17/16"]' "run: '/bin/sh -c 'echo connected > /sys/class/net/ib0/mode''"
	has_lines 'ib0.8001 true 65520 ["10.3.0.5/16"]'
	[[ $output == *"run: '/bin/sh -c 'test -e /sys/class/net/ib0.8001 || echo 0x8001 > /sys/class/net/ib0/create_child; "* ]]
	[[ $output == *'ib1 false'* ]]
	# systemd-networkd names the file and the line of whatever it does not understand.
	[[ ! $output =~ \.network:[0-9] ]]
}

# shellcheck disable=SC2317,SC2016
keep_mtu() {
	perl -I"$TUSSAH_SOURCE/userspace/lib/perl" -MTussah::NetworkMtu=plan_mtus,write_mtus -e 'write_mtus("", plan_mtus("", lan => 9000))'
}

# mtu_kept_by TOOL FUNCTION
mtu_kept_by() {
	run -0 throwaway --keep "$LAYER" -- unshare --net bash -ec "$(declare -f keep_mtu && script_for "$@")"
}

# bats test_tags=all
@test "a kept MTU joins the site's own settings: netplan, ifupdown and NetworkManager" {
	# shellcheck disable=SC2317
	with_netplan() {
		printf '%s\n' 'network:' '  ethernets:' '    id0:' '      match: {name: lan}' '      set-name: lan' '      mtu: 1400' \
			'      addresses: [10.9.0.1/24]' >/etc/netplan/50-cloud-init.yaml
		keep_mtu
		/lib/netplan/generate
		cat /run/systemd/network/10-netplan-id0.network
	}
	# shellcheck disable=SC2317
	with_ifupdown() {
		mount -t tmpfs none /etc/systemd/system
		systemctl --quiet --root / enable networking
		printf '%s\n' 'iface lan inet static' '    address 10.9.0.1/24' >/etc/network/interfaces.d/site
		keep_mtu
		ifup --no-scripts lan
		ip -json address show lan | jq -r '.[] | "\(.mtu) \(.addr_info[].local)"'
	}
	# shellcheck disable=SC2317
	with_network_manager() {
		mount -t tmpfs none /etc/systemd/system
		systemctl --quiet --root / enable NetworkManager
		install -m 600 <(printf '%s\n' '[connection]' id=site type=ethernet interface-name=lan '[ipv4]' method=manual \
			address1=10.9.0.1/24) /etc/NetworkManager/system-connections/site.nmconnection
		printf '%s\n' '[device]' 'match-device=interface-name:lan' managed=1 >/run/managed.conf
		ip address flush lan
		keep_mtu
		mkdir -p /run/dbus
		dbus-daemon --system --fork --nopidfile
		NetworkManager --no-daemon --config /run/managed.conf >/run/log 2>&1 &
		is_up() { [[ $(ip address show lan) == *'inet 10.9.0.1'* ]]; }
		wait_until is_up || { cat /run/log && return 1; }
		ip -json link show lan | jq '.[].mtu'
	}
	mtu_kept_by netplan with_netplan
	has_lines MTUBytes=9000 Address=10.9.0.1/24
	mtu_kept_by ifupdown with_ifupdown
	has_lines '9000 10.9.0.1'
	mtu_kept_by NetworkManager with_network_manager
	has_lines 9000
}
