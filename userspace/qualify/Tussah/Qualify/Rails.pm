# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The rails of a cluster: the ports that its nodes have active, and which port each node has on each.
package Tussah::Qualify::Rails;

use strict;
use warnings;
use Exporter qw(import);

our @EXPORT_OK = qw(active_ports find_rails);

# Returns { name, guid, link_layer, gbps } for each port of `tussah status --json` that carries traffic.
# UNUSED lists the devices and ports to leave out.
sub active_ports {
    my ($status, $unused) = @_;
    my %is_unused = map { $_ => 1 } split /[\s,]+/, $unused // '';
    return map {
        my $device = $_;
        map { +{ name => "$device->{name}:$_->{port}", guid => $device->{guid}, gbps => $_->{rate_mbps} && $_->{rate_mbps} / 1000,
            link_layer => $_->{omni_path} ? 'Omni-Path' : $_->{link_layer} } }
            grep { uc $_->{state} eq 'ACTIVE' && !$is_unused{"$device->{name}:$_->{port}"} } @{ $device->{ports} };
    } grep { !$_->{smi} && !$_->{virtual_function} && !$is_unused{ $_->{name} } } @{ $status->{devices} };
}

# Returns a list of { name, partial, ports => { NODE => port } }. A node that has as many ports as most,
# under other names, uses them in order. A rail is partial if it is not one of the ports that most
# nodes have. Without any port there is one rail, on which `tussah perf` chooses.
sub find_rails {
    my @nodes = @_;
    my %count;
    $count{ join ' ', map { $_->{name} } @{ $_->{ports} } }++ for @nodes;
    my ($usual) = sort { $count{$b} <=> $count{$a} || length $b <=> length $a || $a cmp $b } keys %count;
    my @names = split ' ', $usual // '';
    my %ports_of;
    for my $node (@nodes) {
        my @own = @{ $node->{ports} };
        $ports_of{ @own == @names ? $names[$_] : $own[$_]{name} }{ $node->{name} } = $own[$_] for 0 .. $#own;
    }
    my @rails = map { +{ name => $_, ports => delete $ports_of{$_} } } @names;
    @rails = { name => undef, ports => { map { $_->{name} => {} } @nodes } } if !@rails;
    return @rails, map { +{ name => $_, partial => 1, ports => $ports_of{$_} } } sort keys %ports_of;
}

1;
