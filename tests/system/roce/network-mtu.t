#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What is added to each network tool's files to keep an MTU. network-tools.bats in ../ofed gives such
# files to the real tools.
use strict;
use warnings;
use FindBin;
use Test::More;
use lib "$FindBin::Bin/../../installer/lib";
use Installer qw(fake_root);
use File::Find qw(find);
use Tussah::Error qw(attempt);
use Tussah::File qw(read_bytes);
use Tussah::NetworkMtu qw(plan_mtus write_mtus);

my %PROGRAM = (
    NetworkManager => { '/usr/sbin/NetworkManager' => '' },
    netplan        => { '/usr/sbin/netplan'        => '' },
    wicked         => { '/usr/sbin/wicked'         => '' },
    ifupdown       => { '/usr/sbin/ifquery'        => '' },
    networkd       => { '/lib/systemd/systemd-networkd' => '', '/etc/systemd/system/a.wants/systemd-networkd.service' => '' },
);

sub contents {
    my ($root) = @_;
    my %text;
    find({ no_chdir => 1, wanted => sub { $text{ substr $_, length $root } = -f ? read_bytes($_) : '' if -f || /\.network\.d\z/ } }, $root);
    return \%text;
}

sub keeps {
    my ($tool, $site, $path, $pattern) = @_;
    my $root   = fake_root(%{ $PROGRAM{$tool} }, %$site);
    my $before = contents($root);
    write_mtus($root, plan_mtus($root, eth2 => $_)) for 4200, 9000;
    like contents($root)->{$path}, $pattern, "$tool: $path";
    is_deeply plan_mtus($root, eth2 => 9000)->{files}, [], '... which is written once';
    write_mtus($root, plan_mtus($root, eth2 => 0));
    return is_deeply contents($root), $before, '... and taken back without a trace';
}

sub refuses {
    my ($tool, $site, $pattern) = @_;
    return like attempt(sub { plan_mtus(fake_root(%{ $PROGRAM{$tool} }, %$site), eth2 => 9000) }), $pattern, "$tool refuses: $pattern";
}

my $PROFILE = '/etc/NetworkManager/system-connections/eth2.nmconnection';
my $STANZA  = "source /etc/network/interfaces.d/*\niface eth1 inet dhcp\n  mtu 1400\niface eth2 inet dhcp\n";
my $CLOUD   = "network:\r\n  ethernets:\r\n    id0:\r\n      match:\r\n        macaddress: 02:00:00:00:00:01\r\n      set-name: eth2\r\n      mtu: 1500\r\n";

keeps(NetworkManager => { $PROFILE => "interface-name=eth2\n" }, '/etc/NetworkManager/conf.d/90-tussah-mtu-eth2.conf', qr/^ethernet.mtu=9000$/m);
keeps(netplan => { '/etc/netplan/50-cloud-init.yaml' => $CLOUD }, '/etc/netplan/99-tussah-mtu-eth2.yaml', qr/ethernets:\s+"id0":\s+mtu: 9000/);
keeps(netplan => { '/etc/netplan/a.yaml' => "network:\n bonds:\n  eth2:\n   interfaces: [a]\n" }, '/etc/netplan/99-tussah-mtu-eth2.yaml', qr/bonds:\s+"eth2":/);
keeps(networkd => { '/etc/systemd/network/5.network' => "[Match]\nName=eth2\n" }, '/etc/systemd/network/5.network.d/90-tussah-mtu-eth2.conf', qr/^MTUBytes=9000$/m);
keeps(ifupdown => { '/etc/network/interfaces' => $STANZA }, '/etc/network/interfaces.d/tussah-mtu-eth2', qr/dev eth2 mtu 9000$/);
keeps(wicked => { '/etc/sysconfig/network/ifcfg-eth2' => "MTU='1500'" }, '/etc/sysconfig/network/ifcfg-eth2', qr/\AMTU='1500'\n#.*\nMTU='9000'\n\z/);

refuses(NetworkManager => { $PROFILE => "interface-name=eth2\nmtu=1500\n" }, qr/gives eth2 the MTU 1500/);
refuses(netplan  => { '/etc/netplan/site.yaml'         => $CLOUD },                          qr/site.yaml sets an MTU/);
refuses(networkd => { '/etc/systemd/network/5.network' => "Name=eth1 eth2\nMTUBytes=1500\n" }, qr/may match other interfaces/);
refuses(ifupdown => { '/etc/network/interfaces'        => "$STANZA  mtu 1500\n" },           qr/gives eth2 the MTU 1500/);
refuses(NetworkManager => { '/etc/NetworkManager/conf.d/90-tussah-mtu-eth2.conf' => "mine\n" }, qr/tussah did not write it/);

my $plan = plan_mtus(fake_root(%{ $PROGRAM{wicked} }), eth2 => 9000);
is "@{ $plan->{files} }@{ $plan->{notices} }", 'wicked has no settings of its own for eth2, so only tussah sets the MTU of eth2 at boot',
    'an interface that the tool does not configure is left alone';

done_testing;
