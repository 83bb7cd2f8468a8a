#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The rounds of pairs, the rails and the verdict of --acceptance, on clusters that are only a model.
use strict;
use warnings;
use FindBin;
use lib map {"$FindBin::Bin/../../../userspace/$_"} qw(qualify lib/perl);
use List::Util qw(min shuffle uniq);
use POSIX qw(ceil);
use Test::More;
use Tussah::Qualify::Acceptance qw(judge_cluster);
use Tussah::Qualify::Outliers qw(find_problems);
use Tussah::Qualify::Pairing qw(measure_in_rounds);
use Tussah::Qualify::Rails qw(active_ports find_rails);

my %SETTINGS = ('slow-percent' => 70, 'latency-factor' => 3, 'line-percent' => 50, 'may-differ' => '');
my %VERDICT  = (slow => 'slow', sends => 'slow', late => 'slow', silent => 'silent');

# FAULTS has a fault for some names, and for some paths "A B". `crowded` slows pairs in a full round.
sub run_model {
    my ($count, %faults) = @_;
    my $measure = sub {
        my (undef, @pairs) = @_;
        my @names = map {@$_} @pairs;
        die "a node is in two pairs of a round\n" if @names != uniq @names;
        return map {
            my ($from, $to) = map { $faults{$_} // '' } @$_;
            my $most = "$from $to" =~ /slow/ || $faults{ join ' ', sort @$_ } || $faults{crowded} && @pairs > $count / 3 && rand() < 0.3 ? 40 : 95 + rand 10;
            "$from $to" =~ /silent/ ? { trouble => 'no traffic' }
                : { write => min($most, $from eq 'sends' ? 30 : 200), read => min($most, $to eq 'sends' ? 30 : 200), latency => "$from $to" =~ /late/ ? 9 : 1 + rand };
        } @pairs;
    };
    return measure_in_rounds(\%SETTINGS, $measure, map {"n$_"} 1 .. $count);
}

sub named {
    my ($result) = @_;
    my $nodes = $result->{nodes};
    return join ', ', (map {"$_ $nodes->{$_}{verdict}"} grep { $nodes->{$_}{verdict} ne 'good' } sort keys %$nodes),
        map { join ' ', 'path', sort @{ $_->{nodes} } } @{ $result->{paths} };
}

is named(run_model(128)), '', 'a healthy cluster has no fault';
is run_model(128)->{rounds}, 2, '... and takes two rounds';
is named(run_model(8, n1 => 'slow', n2 => 'slow')), 'n1 slow, n2 slow', 'two slow nodes that were partners';
is named(run_model(8, n2 => 'slow', n5 => 'silent')), 'n2 slow, n5 silent', 'a node whose first two partners are bad is good';
is named(run_model(8, n3 => 'sends')), 'n3 slow', 'a node that is slow in one direction';
is min(@{ run_model(8, n3 => 'sends')->{nodes}{n3} }{qw(write read)}), 30, '... has the figure of that direction';
is named(run_model(8, 'n3 n7' => 1)), 'path n3 n7', 'a slow path blames neither node';
is named(run_model(3, n2 => 'silent')), 'n2 silent', 'three nodes are enough';
is named(run_model(2, n2 => 'silent')), 'n1 silent, n2 silent', 'two are not';
is named(run_model(1)), 'n1 unproven', 'one node proves nothing';

my @wrong;
for my $seed (1 .. 150) {
    srand $seed;
    my $count  = $seed % 50 ? 6 + int rand 200 : 2048;
    my @bad    = (shuffle map {"n$_"} 1 .. $count)[ 0 .. rand($count / 5) ];
    my %faults = map { $_ => (sort keys %VERDICT)[ rand 4 ] } @bad;
    my $result = run_model($count, %faults, crowded => $count > 30 && $seed % 2);
    my $wanted = join ', ', map {"$_ $VERDICT{ $faults{$_} }"} sort @bad;
    push @wrong, "seed $seed: " . named($result) . "; planted: $wanted" if named($result) ne $wanted;
    push @wrong, "seed $seed: $result->{rounds} rounds" if $result->{rounds} > 4 + ceil(log($count) / log(2));
}
is join("\n", @wrong), '', 'random faults are named exactly, in a logarithmic number of rounds, even on a crowded fabric';

# Each leaf has 32 nodes in the order of their names. As with static routes, the destination picks
# the uplink, and the pairs on one uplink share it.
sub run_on_leaves {
    my ($count, $uplinks, %slow) = @_;
    my $measure = sub {
        my (undef, @pairs) = @_;
        my @routes = map {
            my ($from, $to) = map { substr($_, 1) - 1 } @$_;
            [ $from >> 5 == $to >> 5 ? () : map { ($_ >> 5) . ':' . $to % $uplinks } $from, $to ];
        } @pairs;
        my %load;
        $load{$_}++ for map {@$_} @routes;
        return map {
            my $rate = min((map { $slow{$_} // 100 } @{ $pairs[$_] }, join ' ', sort @{ $pairs[$_] }), map { 100 / $load{$_} } @{ $routes[$_] });
            +{ write => $rate, read => $rate, latency => 1 };
        } 0 .. $#pairs;
    };
    return measure_in_rounds(\%SETTINGS, $measure, map {"n$_"} 1 .. $count);
}

for my $count (128, 600) {
    my @slow = map { 'n' . (41 * $_) } 1 .. $count / 41;
    is named(run_on_leaves($count, $_)), '', "$count healthy nodes, on leaves with $_ uplinks" for 8, 16;
    is named(run_on_leaves($count, 8, map { $_ => 10 } @slow)), join(', ', map {"$_ slow"} sort @slow), '... and only the slow ones, if some are';
}

is named(run_on_leaves(256, 16, 'n100 n228' => 30)), 'path n100 n228', 'a slow path is found among pairs that only share uplinks';
is @{ run_on_leaves(128, 32, map { (join(' ', sort "n$_", 'n' . ($_ + 64)) => 30) } 1 .. 32)->{paths} }, 32, 'slow paths that outnumber the rounds are all named';

my $ruin = run_model(256, map { ("n$_" => 'silent') } 5 .. 256);
cmp_ok $ruin->{rounds}, '<=', 12, 'a cluster in which nearly nothing works takes no more rounds';
is_deeply [ sort grep { $ruin->{nodes}{$_}{verdict} eq 'good' } keys %{ $ruin->{nodes} } ], [qw(n1 n2 n3 n4)], '... and its good nodes are found';

sub node {
    my ($name, @ports) = @_;
    return { name => $name, reached => 1, check => 'pass', ports => [ map { +{ name => $_, guid => "0002:c903:000$name:000" . length } } @ports ] };
}
my @nodes = (node(1, qw(a:1 bb:1)), node(2, qw(a:1 bb:1)), node(3, qw(c:1 dd:1)), node(4, 'bb:1'));
my @rails = find_rails(@nodes);
is_deeply [ map { my $ports = $_->{ports}; join ' ', map { $ports->{$_} ? $ports->{$_}{name} : '-' } 1 .. 4 } @rails ],
    [ 'a:1 a:1 c:1 -', 'bb:1 bb:1 dd:1 bb:1' ], 'rails are matched by order, and by name where a port is missing';

sub rails_of {
    my @cluster = @_;
    return join ', ', map { join ' ', $_->{name}, $_->{partial} ? 'only' : (), sort keys %{ $_->{ports} } } find_rails(@cluster);
}
is rails_of((map { node($_, 'a:1') } 1 .. 3), map { node($_, qw(a:1 b:1)) } 4, 5), 'a:1 1 2 3 4 5, b:1 only 4 5', 'a port that few nodes have is a rail too';

my $status = { devices => [ map { +{ name => $_, ports => [ map { +{ port => $_, state => 'ACTIVE', link_layer => 'InfiniBand', omni_path => 1 } } 1, 2 ] } } qw(a b c) ] };
is join(' ', map { $_->{name} } active_ports($status, 'a, b:2')), 'b:1 c:1 c:2', 'unused ports are left out';
is + (active_ports($status))[0]{link_layer}, 'Omni-Path', 'an Omni-Path rail is not one for tussah diag';

sub verdict {
    my ($share, @findings) = @_;
    my $cluster = { nodes => \@nodes, fabric => { findings => \@findings },
        rails => [ { name => 'bb:1', hardware => 1, usual => { line_percent => $share }, paths => [], nodes => { map { $_ => { verdict => 'good' } } 1 .. 4 } } ] };
    $cluster->{problems} = [ find_problems(\%SETTINGS, $cluster) ];
    my %judged = judge_cluster($cluster, sub { join ',', @_ });
    return join ' | ', @judged{qw(verdict summary)}, $judged{drain} // ();
}
my %finding = (summary => '', evidence => '', from => { guid => '0x0000000000000099' });
is verdict(92), 'passed | 4 of 4 good';
is verdict(45), 'failed | 4 of 4 good; all far below the line rate';
is verdict(0),  'failed | 4 of 4 good; all far below the line rate';
is verdict(92, { %finding, severity => 'advice' }),  'passed | 4 of 4 good';
is verdict(92, { %finding, severity => 'unknown' }), 'incomplete | 4 of 4 good; a part of the fabric not seen';
is verdict(92, { %finding, severity => 'fault' }),   'failed | 4 of 4 good; 1 fault in the fabric';
is verdict(92, { %finding, severity => 'fault', to => { guid => '0x0002c90300020004' } }), 'failed | 3 of 4 good; 2 on a bad cable | 2';

my %verdict_of = (1 => 'slow', 2 => 'silent', 3 => 'slow', 4 => 'silent');
my $mixed      = { paths => [], nodes => { map { $_ => { verdict => $verdict_of{$_}, message => $_ } } 1 .. 4 } };
is join(' ', map {"$_->{kind} @{ $_->{nodes} }"} find_problems(\%SETTINGS, { nodes => \@nodes, rails => [$mixed], fabric => { findings => [] } })),
    'silent 2 silent 4 slow 1 slow 3', 'problems of one kind stand together';

done_testing;
