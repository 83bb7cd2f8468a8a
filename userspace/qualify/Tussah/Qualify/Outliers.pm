# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Finds the nodes that are dead (unreachable), unhealthy (`tussah check` does not pass), different in
# a version, silent (no traffic test succeeded), slow or on a bad cable, and the paths that are bad.
package Tussah::Qualify::Outliers;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(uniq);

our @EXPORT_OK = qw(find_problems word_for);

my %WORD_OF = (dead => 'unreachable', cable => 'on a bad cable', mismatch => 'different', silent => 'without traffic',
    unproven => 'not proven', path => 'bad path', rate => 'far below the line rate');

# What the reports call a kind of problem.
sub word_for { my ($kind) = @_; return $WORD_OF{$kind} // $kind }

# Reports the nodes for which the function VALUE gives another result than for most nodes.
sub differing {
    my ($what, $value, @nodes) = @_;
    my %count;
    @nodes = grep { defined $value->($_) } @nodes;
    $count{ $value->($_) }++ for @nodes;
    my ($usual) = sort { $count{$b} <=> $count{$a} || $b cmp $a } keys %count;
    return map { [ $_, mismatch => "$what is " . $value->($_) . ", and $usual on $count{$usual} of the others" ] } grep { $value->($_) ne $usual } @nodes;
}

sub mismatches {
    my ($settings, @nodes) = @_;
    my %allowed = map { lc() => 1 } split /[\s,]+/, $settings->{'may-differ'};
    my @models  = $allowed{firmware} ? () : sort { $a cmp $b } uniq map { keys %{ $_->{firmware_of} // {} } } @nodes;
    return (map { my $key = $_; differing($key, sub { $_[0]{$key} }, @nodes) } grep { !$allowed{$_} } qw(tussah kernel)),
        map { my $model = $_; differing("the firmware of $model", sub { $_[0]{firmware_of}{$model} }, @nodes) } @models;
}

sub rail_problems {
    my ($settings, $rail, @ready) = @_;
    my $on      = $rail->{name} ? "on $rail->{name}, " : '';
    my $share   = $rail->{hardware} ? $rail->{usual}{line_percent} : undef;
    my @members = sort { $rail->{nodes}{ $a->{name} }{verdict} cmp $rail->{nodes}{ $b->{name} }{verdict} } grep { $rail->{nodes}{ $_->{name} } } @ready;
    return (
        (map { [ $_, unhealthy => "it has no active port $rail->{name}, as most nodes have" ] } grep { !$rail->{partial} && !$rail->{nodes}{ $_->{name} } } @ready),
        (map { my $own = $rail->{nodes}{ $_->{name} }; $own->{message} ? [ $_, $own->{verdict}, "$on$own->{message}" ] : () } @members),
        defined $share && $share < $settings->{'line-percent'} ? map { [ $_, rate => "${on}the median node writes at $share% of the line rate" ] } @members : (),
    );
}

# Gives a fault of a host's own link to its node, and records that in the finding.
sub cable_problems {
    my ($findings, @nodes) = @_;
    my %owner = map { my $node = $_; map { plain_guid($_->{guid}) => $node } @{ $node->{ports} // [] } } @nodes;
    my @found;
    for my $finding (grep { $_->{severity} eq 'fault' } @$findings) {
        my ($node) = map { $owner{ plain_guid($_->{guid}) } // () } grep { $_ && $_->{guid} } @$finding{qw(from to)} or next;
        $finding->{node} = $node->{name};
        push @found, [ $node, cable => "$finding->{summary} $finding->{evidence}" ];
    }
    return @found;
}

sub plain_guid { my ($guid) = @_; return lc($guid // '') =~ s/\A0x|://gr }

sub path_problems {
    my ($rail) = @_;
    my $on = $rail->{name} ? "on $rail->{name}, " : '';
    return map { +{ kind => 'path', nodes => $_->{nodes},
        message => "${on}each is good with others, but " . ($_->{trouble} ? "together: $_->{trouble}" : "this pair $_->{shortfall}") } } @{ $rail->{paths} };
}

# Returns a list of { kind, message, nodes }, in which nodes with the same problem share an entry.
sub find_problems {
    my ($settings, $cluster) = @_;
    my @nodes = @{ $cluster->{nodes} };
    my @found = (
        (map { [ $_, dead      => $_->{trouble} ] } grep { !$_->{reached} } @nodes),
        (map { [ $_, unhealthy => $_->{trouble} // 'no port is ready' ] } grep { $_->{reached} && ($_->{check} // '') ne 'pass' } @nodes),
        mismatches($settings, @nodes),
        (map { rail_problems($settings, $_, grep { ($_->{check} // '') eq 'pass' } @nodes) } @{ $cluster->{rails} }),
        cable_problems($cluster->{fabric}{findings}, @nodes),
    );
    my (%problem, @problems);
    for my $found (@found) {
        my ($node, $kind, $message) = @$found;
        push @problems, $problem{$kind}{$message} = { kind => $kind, message => $message, nodes => [] } if !$problem{$kind}{$message};
        push @{ $problem{$kind}{$message}{nodes} }, $node->{name};
    }
    return @problems, map { path_problems($_) } @{ $cluster->{rails} };
}

1;
