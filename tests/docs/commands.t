#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Each installed command's --help, against its man page and its completion.
use strict;
use warnings;
use FindBin;
use lib "$FindBin::Bin/lib";
use List::Util qw(uniq);
use Test::More;

use Manual qw(output_of);

my $prefix = $ENV{TUSSAH_PREFIX} // die "run this through tests/run\n";
my $COMPLETIONS = "$prefix/share/bash-completion/completions";

# Actions that have help of their own.
my %ACTIONS = ('tussah-diag' => [qw(diff monitor topology)], 'tussah-perf' => [qw(mpi rds report storage)], 'tussah-sm' => [qw(route status)]);

# Those that it defines, and not those that its sentences and examples mention.
sub options_in {
    my ($help) = @_;
    my @columns = $help =~ s/^Examples?:.*//msr =~ /^(?:usage:| +(?=-))(.+?)(?: {2}|$)/mg;
    return uniq map {s/-NAME\z/-name/r} map { s/'-.*'//r =~ /(?<![\w-])(--?[A-Za-z][\w-]*)/g } @columns;
}

sub page_of {
    my ($name) = @_;
    my ($page) = grep {-e} (map {"$prefix/share/man/man$_/$name.$_"} 1, 8), $name eq 'tussah-dkms-build' ? "kernel/packaging/$name.8" : ();
    local $ENV{MANWIDTH} = 1000;
    return $page && output_of(qw(man --no-hyphenation -E ascii -l), $page);
}

sub offered {
    my ($line) = @_;
    return split ' ', output_of('tests/docs/complete', $COMPLETIONS, $line);
}

sub check_page {
    my ($name, @argv) = @_;
    my $help = output_of(@argv, '--help');
    my $page = page_of($name) // '';
    my @lacking = (
        $? || $help !~ /\Ausage: .*^Examples?:/ms ? 'help with an example' : (),
        $page ? grep { $page !~ /(?<![\w-])\Q$_\E(?![\w-])/ } options_in($help) : 'a man page',
    );
    is_deeply \@lacking, [], "@argv has help, and $name has a page that names its options" =~ s/\Q$prefix\E\S*\///r;
    return $help;
}

sub check_command {
    my ($name, @argv) = @_;
    for my $words (\@argv, map { [ @argv, $_ ] } @{ $ACTIONS{$name} // [] }) {
        my %offered = map { $_ => 1 } offered("@$words --");
        is_deeply [ grep { /\A--/ && !$offered{$_} } '--help', options_in(check_page($name, @$words)) ], [], '... which are completed';
    }
    return;
}

check_command($_, $_) for map {s{.*/}{}r} glob qq{"$prefix/{bin,sbin}/*"};

# The broker is started by the library alone.
my @commands = grep { $_ ne 'broker' } map {m{/tussah-([\w-]+)\z}} glob qq{"$prefix/{libexec/tussah,bin,sbin}/*"};
check_command("tussah-$_", 'tussah', $_) for @commands;
my $overview = page_of('tussah');
is_deeply [ grep { $overview !~ /^ +(?:\S+, )?\Q$_\E(?:,| |$)/m } @commands ], [], 'tussah(1) lists every command';

check_page('tussah-install', "./$_") for qw(install.sh uninstall.sh);
check_page('tussah-dkms-build', qw(sh kernel/packaging/tussah-dkms-build));

my %COMPLETED = (
    'tussah st'                          => 'status storage',
    'tussah help fa'                     => 'fabric fault',
    'tussah fabric '                     => 'down plug show unplug up',
    'tussah storage '                    => 'attach detach export id list restore unexport',
    'tussah sm '                         => 'acknowledge drain partition reload route status undrain',
    'tussah-sm '                         => 'acknowledge drain partition reload route status undrain',
    'tussah-sm status --'                => '--help --json --state-dir',
    'openibd '                           => 'force-restart force-start force-stop restart start status stop',
    'tussah perf r'                      => 'rds read-bw read-lat report rr',
    'tussah perf v'                      => 'verbs',
    'tussah perf write-bw --far'         => '--far-device',
    'tussah perf report --'              => '--fragment --help --output',
    'tussah run --link '                 => 'auto raw udp',
    'tussah run --netdev lo --expl'      => '--explain',
    'tussah run --netdev lo ibv_rc_ping' => 'ibv_rc_pingpong',
    'tussah sdp -- tussah che'           => 'check',
    'tussah-sm --state-dir userspace/c'  => 'userspace/cmd',
    'tussah check '                      => '',
    'tussah nonsense --'                 => '',
);
is join(' ', uniq offered($_)), $COMPLETED{$_}, "Tab after `$_`" for sort keys %COMPLETED;
ok grep({ $_ eq 'lo' } offered('tussah env --netdev ')), 'interfaces are offered';

done_testing;
