#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The --roce flags. tests/system/roce has the command that they lead to.
use strict;
use warnings;
use FindBin;
use Test::More;
use lib "$FindBin::Bin/lib";
use Installer qw(fake_root plan_for);
use Tussah::Installer::Cli::Options qw(parse_install_options);
use Tussah::Installer::Cluster::Kit;
use Tussah::Installer::Plan::Catalog;

sub command_of {
    my @flags = @_;
    return join '|', map { @{ $_->{lines} } } grep { $_->{action} eq 'roce' } @{ plan_for(qw(--basic --distro rhel9.4), @flags)->{steps} };
}

is command_of(), '', 'nothing is set unless asked';
is command_of(split ' ', '--roce-dscp 0 --roce-pfc=3,4 --roce-mtu 9000 --roce-dcbx host --roce-ports eth2,mlx5_1/1'),
    'Run: /usr/bin/tussah roce apply --persist --dscp 0 --pfc 3,4 --mtu 9000 --host-dcbx eth2 mlx5_1/1', 'the settings are kept';
like command_of('--roce-version=2', '--root', fake_root('/etc/os-release' => "ID=rhel\nVERSION_ID=9.4\n")), qr/ --at-boot --roce-version 2\z/,
    'an image gets them at its first boot';

for my $flags ('--roce-dscp 64', '--roce-pfc 0,0,0,1,0,0,0,0', '--roce-pfc 0x8', '--roce-mtu 90', '--roce-ports eth2', '--roce-pfc 3 --build-only') {
    is plan_for('--basic', split ' ', $flags)->{status}, 22, "$flags is wrong usage";
}

my $options = parse_install_options(Tussah::Installer::Plan::Catalog->load("$Installer::TREE/components"), qw(--hosts n1 --roce-dscp 0 --roce-force));
is join(' ', Tussah::Installer::Cluster::Kit->new(options => $options)->arguments('')), '--roce-dscp 0 --roce-force', '--hosts passes them to each node';

done_testing;
