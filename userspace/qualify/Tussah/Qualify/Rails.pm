# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The rails of a cluster: the ports that most nodes have active, and which port each node has on each.
package Tussah::Qualify::Rails;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(first);

our @EXPORT_OK = qw(active_ports find_rails);

# Returns { name, guid, link_layer, gbps } for each port of `tussah status --json` that carries traffic.
sub active_ports {
    my ($status) = @_;
    return map {
        my $device = $_;
        map { +{ name => "$device->{name}:$_->{port}", guid => $device->{guid}, link_layer => $_->{link_layer}, gbps => $_->{rate_mbps} && $_->{rate_mbps} / 1000 } }
            grep { uc $_->{state} eq 'ACTIVE' } @{ $device->{ports} };
    } grep { !$_->{smi} && !$_->{virtual_function} } @{ $status->{devices} };
}

# Returns a list of { name, ports => { NODE => port } }. A node that has as many ports as most, under
# other names, uses them in order. Without any port there is one rail, on which `tussah perf` chooses.
sub find_rails {
    my @nodes = @_;
    my %count;
    $count{ join ' ', map { $_->{name} } @{ $_->{ports} } }++ for @nodes;
    my ($usual) = sort { $count{$b} <=> $count{$a} || length $b <=> length $a || $a cmp $b } keys %count;
    my @names = split ' ', $usual // '' or return { name => undef, ports => { map { $_->{name} => {} } @nodes } };
    my @rails = map { +{ name => $_, ports => {} } } @names;
    for my $node (@nodes) {
        for my $index (0 .. $#rails) {
            my $port = @{ $node->{ports} } == @rails ? $node->{ports}[$index] : first { $_->{name} eq $names[$index] } @{ $node->{ports} };
            $rails[$index]{ports}{ $node->{name} } = $port if $port;
        }
    }
    return @rails;
}

1;
