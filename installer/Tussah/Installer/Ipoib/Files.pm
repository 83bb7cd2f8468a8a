# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Writes the text of one IPoIB interface's file, for each network tool. An interface is { name,
# address, prefix, onboot, mode, mtu }. An empty mtu, or for netplan an empty mode, leaves the
# default. A partition's child interface also has `parent`, and a `pkey` of four hex digits.
package Tussah::Installer::Ipoib::Files;

use strict;
use warnings;
use Exporter qw(import);
use Tussah::Installer::Ipoib::NetConf qw(netmask_of);
use Tussah::NetworkTools qw($FIRST_LINE);

our @EXPORT_OK = qw(render_interface);

my %LINES_FOR = (
    'NetworkManager'   => \&network_manager,
    'wicked'           => \&wicked,
    'netplan'          => \&netplan,
    'ifupdown'         => \&ifupdown,
    'systemd-networkd' => \&networkd,
    'udev'             => \&udev,
);

sub render_interface {
    my ($tool, $interface) = @_;
    return join '', map {"$_\n"} $FIRST_LINE,
        $LINES_FOR{$tool}->($interface);
}

sub optional {
    my ($wanted, @lines) = @_;
    return $wanted ? @lines : ();
}

sub network_manager {
    my ($it) = @_;
    return
        '[connection]', "id=tussah-$it->{name}", 'type=infiniband', "interface-name=$it->{name}",
        'autoconnect=' . ($it->{onboot} ? 'true' : 'false'), 'autoconnect-priority=10',
        '', '[infiniband]', "transport-mode=$it->{mode}", optional($it->{mtu}, "mtu=$it->{mtu}"),
        $it->{parent} ? ("parent=$it->{parent}", 'p-key=' . hex $it->{pkey}) : (),
        '', '[ipv4]', 'method=manual', "address1=$it->{address}/$it->{prefix}",
        '', '[ipv6]', 'method=link-local';
}

sub wicked {
    my ($it) = @_;
    return
        q{IPOIB='yes'}, "IPOIB_MODE='$it->{mode}'", q{BOOTPROTO='static'},
        q{STARTMODE='} . ($it->{onboot} ? 'auto' : 'manual') . q{'},
        "IPADDR='$it->{address}/$it->{prefix}'", optional($it->{mtu}, "MTU='$it->{mtu}'"),
        $it->{parent} ? ("IPOIB_DEVICE='$it->{parent}'", "IPOIB_PKEY='$it->{pkey}'") : ();
}

sub netplan {
    my ($it) = @_;
    return 'network:', '  version: 2', '  ethernets:', qq{    "$it->{name}":}, map {"      $_"} (
        "addresses: [$it->{address}/$it->{prefix}]",
        optional($it->{mode},    "infiniband-mode: $it->{mode}"),
        optional($it->{mtu},     "mtu: $it->{mtu}"),
        optional(!$it->{onboot}, 'activation-mode: manual'),
    );
}

# The interface appears when its driver loads, which may be after `ifup -a`; hence allow-hotplug.
sub ifupdown {
    my ($it) = @_;
    my $mode_file = "/sys/class/net/$it->{name}/mode";
    return optional($it->{onboot}, "allow-hotplug $it->{name}"), "iface $it->{name} inet static", map {"    $_"} (
        "address $it->{address}",
        'netmask ' . netmask_of($it->{prefix}),
        "pre-up [ ! -e $mode_file ] || echo $it->{mode} > $mode_file",
        optional($it->{mtu}, "mtu $it->{mtu}"),
    );
}

sub networkd {
    my ($it) = @_;
    my @link = (optional($it->{mtu}, "MTUBytes=$it->{mtu}"), optional(!$it->{onboot}, 'ActivationPolicy=manual'));
    return
        '[Match]', "Name=$it->{name}",
        optional(scalar @link, '', '[Link]', @link),
        '', '[Network]', "Address=$it->{address}/$it->{prefix}";
}

# networkd documents an [IPoIB] section but ignores it as unknown, so udev sets the mode before
# networkd hears of the interface.
sub udev {
    my ($it) = @_;
    return $it->{parent} ? on_arrival($it->{parent}, make_child($it)) : (),
        on_arrival($it->{name}, "echo $it->{mode} > /sys/class/net/$it->{name}/mode");
}

# A child has no link while its parent is down.
sub make_child {
    my ($it) = @_;
    return "test -e /sys/class/net/$it->{name} || echo 0x$it->{pkey} > /sys/class/net/$it->{parent}/create_child",
        optional($it->{onboot}, "/sbin/ip link set $it->{parent} up");
}

# A udev rule that runs COMMANDS when the interface appears. The event "move" is sent when it is
# renamed.
sub on_arrival {
    my ($name, @commands) = @_;
    return qq{ACTION=="add|move|change", SUBSYSTEM=="net", KERNEL=="$name", RUN+="/bin/sh -c '} . join('; ', @commands) . q{'"};
}

1;
