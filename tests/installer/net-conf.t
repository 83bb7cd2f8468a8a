#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Reading ofed_net.conf and openib.conf.
use strict;
use warnings;
use File::Temp qw(tempdir);
use FindBin;
use POSIX qw(uname);
use Test::More;
use lib map {"$FindBin::Bin/../../$_"} qw(installer userspace/lib/perl);
use Tussah::Error qw(attempt);
use Tussah::File qw(write_atomic);
use Tussah::Installer::Ipoib::NetConf qw(format_net_conf net_conf_from read_net_conf);
use Tussah::OpenibConf qw(openib_conf_path read_openib_conf);

my $dir   = tempdir(CLEANUP => 1);
my $full  = (uname)[1];
my $short = $full =~ s/\..*//r;

sub saved {
    my ($bytes) = @_;
    open my $out, '>', "$dir/in" or BAIL_OUT("$!");
    print {$out} $bytes;
    close $out;
    return "$dir/in";
}
sub net    { my ($bytes) = @_; return read_net_conf(saved($bytes)) }
sub openib { my ($bytes) = @_; return read_openib_conf(saved($bytes)) }

my $NET = <<'END';
LAN_INTERFACE_ib0=eno1
IPADDR_ib0=10.8.'*'.'*'
NETMASK_ib0=255.255.0.0
NETWORK_ib0=10.8.0.0
BROADCAST_ib0=10.8.255.255
ONBOOT_ib0=1

IPADDR_ib1=10.9.0.7
NETMASK_ib1=255.255.255.240
ONBOOT_ib1=0
END

is_deeply net($NET)->{interfaces}[0], {
    name => 'ib0', where => "$dir/in:2", address => '10.8.*.*', prefix => 16, onboot => 1,
    network => '10.8.0.0', broadcast => '10.8.255.255', lan_interface => 'eno1',
}, 'every key is read';

my %saved_as = (
    'as written'     => $NET,
    'BOM and CRLF'   => "\xef\xbb\xbf" . $NET =~ s/\n/\r\n/gr,
    'lower case'     => lc $NET,
    'double quotes'  => $NET =~ s/=(.*)/="$1"/gr,
    'curly quotes'   => $NET =~ s/'\*'/\xe2\x80\x98*\xe2\x80\x99/gr,
    'bare stars'     => $NET =~ s/'//gr,
    'yes and no'     => $NET =~ s/=1$/=Yes/mr =~ s/=0$/=no/mr,
    'prefix lengths' => $NET =~ s/255.255.0.0/16/r =~ s/\nNETMASK_ib1=.*/\/28/r,
    'last one wins'  => "IPADDR_ib0=1.1.1.1\nLAN_INTERFACE_ib1=\n$NET",
);
is format_net_conf(net($saved_as{$_})), $NET, $_ for sort keys %saved_as;

is format_net_conf(net_conf_from(ib1 => { IPADDR => '10.9.0.7/28', ONBOOT => 'n', NETWORK => '' })),
    $NET =~ s/.*\n\n//sr, "a menu's answers";
like net("${NET}MTU_ib0=4092\n")->{notices}[0], qr/in:11: unknown key MTU_ib0/, 'an unknown key only warns';
is net("IPADDR_IB0.80A1=10.0.0.1\nNETMASK_ib0.80a1=8\n")->{interfaces}[0]{name}, 'ib0.80a1', "a partition's child";

my @bad_nets = (
    [ '',                                                qr/no interface is given/ ],
    [ "ONBOOT_ib0=1\n",                                  qr/in:1: ib0 has no address/ ],
    [ "IPADDR_ib0=10.0.0.1\n",                           qr/in:1: ib0 has no netmask/ ],
    [ "NETMASK_ib0=8\nIPADDR_ib0=10.0.0.256\n",          qr/in:2: IPADDR_ib0 is `10.0.0.256`/ ],
    [ "IPADDR_ib0=10.0.0.010/8\n",                       qr/leading zeros/ ],
    [ "IPADDR_ib0=10.0.0/8\n",                           qr/four numbers/ ],
    [ "IPADDR_ib0=10.0.0.1/33\n",                        qr/prefix length/ ],
    [ "IPADDR_ib0=10.0.0.1\nNETMASK_ib0=255.0.255.0\n",  qr/in:2: .*expected a netmask/ ],
    [ "IPADDR_ib0=10.0.0.1/8\nNETMASK_ib0=16\n",         qr/in:2: .*expected 255.0.0.0/ ],
    [ "IPADDR_ib0=10.0.0.1/8\nONBOOT_ib0=maybe\n",       qr/in:2: .*yes or no/ ],
    [ "IPADDR_ib0.0001=10.0.0.1/8\n",                    qr/calls that interface ib0.8001/ ],
    [ "IPADDR_ib0.8000=10.0.0.1/8\n",                    qr/from 8001 to ffff\n?\z/ ],
    [ "IPADDR_ib0.801=10.0.0.1/8\n",                     qr/not the name of an interface/ ],
    [ "IPADDR_..=10.0.0.1/8\n",                          qr/not the name of an interface/ ],
    [ "IPADDR_ib0=\$(touch $dir/ran)\nNETMASK_ib0=8\n",  qr/four numbers/ ],
    [ "IPADDR_ib0=10.0.0.1/8\nLAN_INTERFACE_ib0=a;b\n",  qr/name of an interface/ ],
    [ join('', map {"IPADDR_ib$_=10.0.0.1/8\n"} 0 .. 1024), qr/more than 1024/ ],
);
like attempt(sub { net($_->[0]) }), $_->[1], "refused: $_->[1]" for @bad_nets;

my $OPENIB = <<'END';
ONBOOT=yes
ALLOW_STOP=No
NODE_DESC=$(hostname -s)
NODE_DESC_TIME_BEFORE_UPDATE=20
SET_IPOIB_CM=no
SET_IPOIB_CM="auto"
IPOIB_MTU=32768
MLX5_LOAD=yes
SRP_LOAD=no
SDP_LOAD=yes
QLGC_VNIC_LOAD=yes
RUN_MLNX_TUNE=no
END
is_deeply openib($OPENIB), {
    onboot => 1, allow_stop => 0, node_desc => $short, connected => 'auto', mtu => 32_768,
    load => { mlx5_ib => 1, ib_srp => 0, tussah_sdp => 1 }, notices => ["$dir/in:11: QLGC_VNIC_LOAD=yes has no effect in tussah"],
}, 'openib.conf';
is_deeply read_openib_conf("$dir/none"), { onboot => 1, allow_stop => 1, mtu => 65_520, load => {}, notices => [] },
    'without the file, the defaults';

my %description = (
    '`hostname -s`'                 => $short,
    '"rack7 $( /bin/hostname -s )"' => "rack7 $short",
    '${HOSTNAME%%.*}-ib'            => "$short-ib",
    '$(hostname)'                   => $full,
    q{'head node'}                  => 'head node',
);
is_deeply [ @{ openib("NODE_DESC=$_") }{qw(node_desc notices)} ], [ $description{$_}, [] ], "NODE_DESC=$_"
    for sort keys %description;
for my $value ("\$(touch $dir/ran)", "`touch $dir/ran`", "\$(hostname -s; touch $dir/ran)", '$(echo $(hostname))') {
    my $conf = openib("NODE_DESC=$value");
    is "$conf->{node_desc} @{ $conf->{notices} }" =~ s/, which.*//r, "$short $dir/in:1: NODE_DESC needs a shell",
        'other substitutions give a notice';
}
ok !-e "$dir/ran", 'nothing was run';

like attempt(sub { openib("\nSET_IPOIB_CM=sometimes") }), qr/in:2: .*yes, no or auto/, 'bad mode';
like attempt(sub { openib('IPOIB_MTU=65521') }),          qr/68 to 65520/,             'bad MTU';
{
    local $ENV{OPENIBD_CONFIG} = "$dir/none";
    is openib_conf_path('/'),      "$dir/none",                        'OPENIBD_CONFIG names the file';
    is openib_conf_path('/image'), '/image/etc/infiniband/openib.conf', 'but not for an image';
    like attempt(sub { read_openib_conf(openib_conf_path()) }), qr/does not exist/, 'and must exist';
}

SKIP: {
    my $samples = $ENV{TUSSAH_TEST_ALL} && $ENV{TUSSAH_SAMPLES};
    skip "OFED's own files need --all and TUSSAH_SAMPLES", 3 if !$samples;
    is_deeply [ map {"$_->{name} $_->{address}/$_->{prefix}"} @{ read_net_conf("$samples/installer/ofed_net.conf")->{interfaces} } ],
        [ 'ib0 192.168.0.*/24', 'ib1 172.16.*.*/16' ], "OFED's ofed_net.conf";
    is read_openib_conf("$samples/installer/openib-$_.conf")->{node_desc}, $short, "openib.conf of $_" for qw(ofed-4 mlnx-25.10);
}

done_testing;
