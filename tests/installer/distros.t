#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# From os-release and a kernel to a plan.
use strict;
use warnings;
use FindBin;
use List::Util qw(pairmap);
use Test::More;
use lib "$FindBin::Bin/lib";
use Installer qw(fake_root names plan_for result_of);
use Tussah::File qw(list_dir read_bytes);

sub os_release {
    my @fields = @_;
    return join '', pairmap {qq{$a="$b"\n}} @fields;
}

sub plan_on {
    my ($text, @arguments) = @_;
    return plan_for('--root', fake_root('/etc/os-release' => $text), @arguments);
}

# By platform: the manager, the SRP package and the MPI packages.
my %EXPECTED = (
    (map { $_ => 'dnf srp_daemon openmpi openmpi-devel' } qw(el8 el9 el10 fedora42 amzn2023)),
    (map { $_ => 'apt srptools openmpi-bin libopenmpi-dev' } qw(debian11 debian12 debian13 ubuntu22.04 ubuntu24.04)),
    suse15 => 'zypper srp_daemon openmpi4 openmpi4-devel',
    (map { $_ => 'zypper srp_daemon openmpi5 openmpi5-devel' } qw(suse16 tumbleweed)),
);

sub is_plan_for {
    my ($plan, $platform, $warning, $name) = @_;
    my $target = $plan->{target};
    is "$target->{platform}: $target->{manager} " . names($plan, 'srp') . ' ' . names($plan, 'mpi'),
        "$platform: $EXPECTED{$platform}", $name;
    return like "@{ $plan->{warnings} }", $warning // qr/\A\z/, "$name: warnings";
}

my $UNKNOWN = qr/not a distro that the installer knows; treating it as/;
for my $case (
    [ el8         => undef,    ID => 'rhel',                ID_LIKE => 'fedora', VERSION_ID => '8.10' ],
    [ el9         => undef,    ID => 'ol',                  ID_LIKE => 'fedora', VERSION_ID => '9.1' ],
    [ el10        => undef,    ID => 'almalinux',           VERSION_ID => '10.0' ],
    [ fedora42    => undef,    ID => 'fedora',              VERSION_ID => 42 ],
    [ amzn2023    => undef,    ID => 'amzn',                ID_LIKE => 'fedora', VERSION_ID => 2023 ],
    [ suse15      => undef,    ID => 'sles',                VERSION_ID => '15.6' ],
    [ suse16      => undef,    ID => 'opensuse-leap',       VERSION_ID => '16.0' ],
    [ tumbleweed  => undef,    ID => 'opensuse-tumbleweed', VERSION_ID => 20_250_101 ],
    [ debian13    => undef,    ID => 'debian',              VERSION_CODENAME => 'trixie' ],
    [ debian11    => qr/not a supported release/, ID => 'debian', VERSION_ID => 11 ],
    [ 'ubuntu24.04' => undef,  ID => 'ubuntu',              VERSION_ID => '24.04' ],
    [ el9         => $UNKNOWN, ID => 'site',                ID_LIKE => 'fedora', VERSION_ID => 2, PLATFORM_ID => 'platform:el9' ],
    [ el8         => $UNKNOWN, ID => 'site',                ID_LIKE => 'nothing rhel fedora', VERSION_ID => '8.6' ],
    [ 'ubuntu22.04' => $UNKNOWN, ID => 'linuxmint', ID_LIKE => 'ubuntu debian', VERSION_ID => 21, UBUNTU_CODENAME => 'jammy' ],
    )
{
    my ($platform, $warning, @fields) = @$case;
    is_plan_for(plan_on(os_release(@fields), '--all'), $platform, $warning, "@fields");
}

SKIP: {
    my $samples = ($ENV{TUSSAH_SAMPLES} // '') . '/installer/os-release';
    skip 'real os-release files need --all and TUSSAH_SAMPLES', 1 if !$ENV{TUSSAH_TEST_ALL} || !$ENV{TUSSAH_SAMPLES};
    my %family = (amazon => 'amzn', sles => 'suse', opensuse => 'suse', map { $_ => 'el' } qw(rhel rocky alma oracle centos));
    my @files  = list_dir($samples);
    ok @files, 'there are samples';
    for my $file (@files) {
        my ($id, $version) = $file =~ /\A([a-z]+).*-(\d+(?:\.04)?)/;
        is_plan_for(plan_on(read_bytes("$samples/$file"), '--all'),
            ($family{$id} // $id) . $version, $file eq 'debian-11' ? qr/not a supported/ : undef, $file);
    }
}

my %rdmacm = (debian12 => 'librdmacm1', debian13 => 'librdmacm1t64', 'ubuntu22.04' => 'librdmacm1', 'ubuntu24.04' => 'librdmacm1t64');
like names(plan_for('--distro', $_, '--basic')), qr/ $rdmacm{$_} /, "librdmacm on $_" for sort keys %rdmacm;

my $el7 = os_release(ID => 'centos', VERSION_ID => 7);
is plan_on($el7,                                   '--basic')->{status}, 172, 'a release that is too old';
is plan_on($el7, '--skip-distro-check',            '--basic')->{status}, 0,   '... unless the check is skipped';
is plan_on(os_release(ID => 'arch'),               '--basic')->{status}, 172, 'an unrelated distro';
is plan_on(os_release(ID => 'amzn', VERSION_ID => 2), '--basic')->{status}, 172, 'Amazon Linux 2';
is plan_for('--root', fake_root('/etc/motd' => ''), '--basic')->{status}, 172, 'no os-release';

my %named = ('RHEL8.5' => 'rhel8.5', sles15sp6 => 'sles15.6', 'ubuntu22.04' => 'ubuntu22.04', 'opensuse-leap15.6' => 'opensuse-leap15.6');
is result_of('install.sh', '--print-distro', '--distro', $_)->{distro}, $named{$_}, "--distro $_" for sort keys %named;
is plan_for('--distro', $_, '--basic')->{status}, 172, "--distro $_" for qw(rhel plan9 rhel9.x);

my %enable = (
    'rhel9.4'  => 'subscription-manager repos --enable codeready-builder-for-rhel-9-',
    'rocky10'  => 'dnf config-manager --set-enabled crb',
    'ol9'      => 'dnf install oracle-epel-release-el9',
    'sles15.5' => 'SUSEConnect -p PackageHub/15.5/',
);
like "@{ plan_for('--distro', $_, '--with-clustershell')->{notices} }", qr/\Q$enable{$_}/, "repositories of $_" for sort keys %enable;

# An image with two kernels, whose os-release is an absolute link.
my $image = fake_root(
    '/usr/lib/os-release'                => os_release(ID => 'ubuntu', VERSION_ID => '24.04'),
    '/etc/motd'                          => '',
    '/usr/bin/apt-get'                   => '',
    '/var/lib/dpkg/status'               => '',
    '/lib/modules/6.9.0-9/kernel/x'      => '',
    '/lib/modules/6.9.0-9/modules.dep'   => '',
    '/lib/modules/6.10.0-1/kernel/x'     => '',
    '/lib/modules/6.10.0-1/modules.dep'  => "kernel/ib_uverbs.ko.zst: kernel/rds.ko\nkernel/ib_umad.ko:\nrdma_ucm.ko.xz:\na/nvme-rdma.ko:\n",
    '/lib/modules/6.10.0-1/modules.builtin' => "kernel/ib_core.ko\n",
);
symlink '/usr/lib/os-release', "$image/etc/os-release";
my $plan = plan_for('--root', $image, qw(--all --with-fabric));
is "@{ $plan->{target} }{qw(distro kernel)}", 'ubuntu24.04 6.10.0-1', "an image's own distro and newest kernel";
is_deeply $plan->{left_out}, [ { name => 'rds', reason => 'kernel 6.10.0-1 has no rds rds_rdma' } ], 'a component with no modules goes';
like "@{ $plan->{notices} }", qr/nvmf: kernel 6.10.0-1 has no nvmet_rdma\b/, 'a missing module is named';
is names($plan, 'drivers'), '', 'drivers that are there need no package';
is names(plan_for('--root', $image, qw(--kernel-only -k 6.9.0-9))), 'linux-modules-extra-6.9.0-9', '-k, and --kernel-only';
is_deeply plan_for('--root', $image, qw(--all --user-space-only))->{modules}, [], '--user-space-only';

done_testing;
