# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Tells slow nodes from slow partners and slow paths, by measuring pairs in rounds. A node is in at
# most one pair of a round.
#
# The first round pairs neighbours, and the second pairs the two halves of the cluster. A node is
# good once any of its pairs is. In later rounds each other node meets good ones, and is at fault
# when it has failed with two of them. Then the bad pairs of two good nodes are measured again with
# no traffic near them, and if one stays bad its path is at fault.
#
# Pairs that share a switch's uplink slow each other, even in a healthy fabric. Nodes that are near
# in the order of their names are taken to be on one switch. No I/O is done here.
package Tussah::Qualify::Pairing;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(any first max min uniq);
use POSIX qw(ceil);

our @EXPORT_OK = qw(measure_in_rounds median);

my $FIXED_ROUNDS = 2;
my $NEAR         = 64;    # no switch is expected to have more hosts
my %BEST         = (write => \&max, read => \&max, latency => \&min);

sub median {
    my @values = @_;
    @values = sort { $a <=> $b } @values;
    return $values[ @values / 2 ];
}

sub partner { my ($pair, $name) = @_; return $pair->{nodes}[ $pair->{nodes}[0] eq $name ? 1 : 0 ] }

sub path_of { my ($pair) = @_; return join ' ', sort @{ $pair->{nodes} } }

sub best_of {
    my @pairs = @_;
    return map { my $key = $_; ($key => $BEST{$key}->(map { $_->{$key} // () } @pairs)) } keys %BEST;
}

# Returns what is wrong with a pair's figures, or undef.
sub shortfall {
    my ($state, $pair) = @_;
    my ($usual, $settings) = @$state{qw(usual settings)};
    return $pair->{trouble} if $pair->{trouble};
    for my $key (qw(write read)) {
        return sprintf 'has %.0f%% of the median bandwidth in RDMA %ss', 100 * $pair->{$key} / $usual->{$key}, $key
            if $usual->{$key} && $pair->{$key} < $usual->{$key} * $settings->{'slow-percent'} / 100;
    }
    return sprintf 'has a latency of %.2f µs, and the median node %.2f', $pair->{latency}, $usual->{latency}
        if $usual->{latency} && $pair->{latency} > $usual->{latency} * $settings->{'latency-factor'};
    return;
}

sub run_round {
    my ($state, @pairs) = @_;
    my @results = $state->{measure}->(++$state->{rounds}, @pairs);
    for my $index (0 .. $#results) {
        my $pair = { %{ $results[$index] }, nodes => $pairs[$index], round => $state->{rounds} };
        push @{ $state->{pairs} }, $pair;
        push @{ $state->{of}{$_} }, $pair for @{ $pair->{nodes} };
    }
    return;
}

# Sets the usual figures, unless they are known, and from them which pairs and nodes are good.
sub judge_pairs {
    my ($state) = @_;
    if (!$state->{usual}{write}) {
        my @best = map { +{ best_of(@$_) } } values %{ $state->{of} };
        $state->{usual} = { map { my $key = $_; ($key => median(map { $_->{$key} // () } @best)) } keys %BEST };
    }
    for my $pair (@{ $state->{pairs} }) {
        $pair->{shortfall} = shortfall($state, $pair);
        $state->{good}{$_} = 1 for $pair->{shortfall} ? () : @{ $pair->{nodes} };
    }
    return;
}

# The first rounds load the whole fabric, so failures there are not enough.
sub is_at_fault {
    my ($state, $name) = @_;
    my @with_good = grep { $state->{good}{ partner($_, $name) } } @{ $state->{of}{$name} };
    return (any { $_->{round} > $FIXED_ROUNDS } @with_good) && uniq(map { partner($_, $name) } @with_good) >= 2;
}

# Returns the last measurement of each bad pair of good nodes.
sub bad_paths {
    my ($state) = @_;
    my %latest = map { path_of($_) => $_ } @{ $state->{pairs} };
    return grep { $_->{shortfall} && 2 == grep { $state->{good}{$_} } @{ $_->{nodes} } } @latest{ sort keys %latest };
}

sub share_of_usual {
    my ($state, $pair) = @_;
    return $pair->{trouble} ? 0 : min(map { $pair->{$_} / $state->{usual}{$_} } qw(write read));
}

# Chooses paths that are in doubt, the slowest first, and no two that are near each other. A path
# that has to wait notes in `waits_for` which one went before it.
sub pair_paths {
    my ($state) = @_;
    my (@pairs, %taken_by);
    my @doubtful = map { [ share_of_usual($state, $_), $_ ] } grep { !$state->{repeated}{ path_of($_) } } bad_paths($state);
    for my $pair (map { $_->[1] } sort { $a->[0] <=> $b->[0] } @doubtful) {
        my @places = @{ $state->{place} }{ @{ $pair->{nodes} } };
        next if $state->{waits_for}{ path_of($pair) } = first {$_} @taken_by{@places};
        push @pairs, $pair->{nodes};
        $taken_by{$_} //= path_of($pair) for map { $_ - $NEAR + 1 .. $_ + $NEAR - 1 } @places;
    }
    return @pairs;
}

# The rounds may end before a slow path is measured again. It is not blamed if the slower one that
# it waited for was good alone. Returns the lists of those that are blamed, and of the others.
sub judge_paths {
    my ($state) = @_;
    my (@blamed, @crowded);
    my @bad    = bad_paths($state);
    my %is_bad = map { path_of($_) => 1 } @bad;
    for my $pair (@bad) {
        my $slower = $state->{waits_for}{ path_of($pair) };
        push @{ $slower && !$is_bad{$slower} && !$pair->{trouble} ? \@crowded : \@blamed }, $pair;
    }
    return \@blamed, \@crowded;
}

# A suspect's pair must not be slow for other traffic. So it meets the nearest good node that it has
# not met, and at most half of the nodes take part.
sub pair_suspects {
    my ($state) = @_;
    my (@pairs, @alone);
    my $place = $state->{place};
    my @free  = grep { $state->{good}{$_} } @{ $state->{names} };
    my $next  = 0;    # the index of the first free node after the suspect
    for my $name (grep { !$state->{good}{$_} && !is_at_fault($state, $_) } @{ $state->{names} }) {
        last if @pairs >= @{ $state->{names} } / 4;
        my %met = map { partner($_, $name) => 1 } @{ $state->{of}{$name} };
        $next++ while $next < @free && $place->{ $free[$next] } < $place->{$name};
        my @near = sort { abs($place->{ $free[$a] } - $place->{$name}) <=> abs($place->{ $free[$b] } - $place->{$name}) }
            max(0, $next - 1 - keys %met) .. min($#free, $next + keys %met);
        my $index = (first { !$met{ $free[$_] } } @near) // $near[0];
        $next-- if defined $index && $index < $next;
        if   (defined $index) { push @pairs, [ splice(@free, $index, 1), $name ] }
        else                  { push @alone, $name }
    }
    # With too few good nodes, the rest meet each other, at a different distance in each round.
    my @first = splice @alone, 0, @alone / 2;
    push @pairs, map { [ $first[$_], $alone[ ($_ + $state->{rounds} - 1) % @alone ] ] } 0 .. $#first;
    return @pairs;
}

sub verdict_of {
    my ($state, $name) = @_;
    my @pairs = @{ $state->{of}{$name} };
    my %node  = best_of(@pairs);
    return { %node, verdict => 'good' } if $state->{good}{$name};
    my $final = (first { !$_->{trouble} } reverse @pairs) // $pairs[-1];
    return { %node, verdict => 'unproven', message => 'it could not be measured with enough good nodes' }
        if !$final || %{ $state->{good} } && !is_at_fault($state, $name);
    return { %node, verdict => 'silent', message => $final->{trouble} } if $final->{trouble};
    # A node that is slow in one direction has fast writes in one pair, and fast reads in another.
    my ($best) = sort { share_of_usual($state, $b) <=> share_of_usual($state, $a) } @pairs;
    return { best_of($best), verdict => 'slow', message => "its best pair $best->{shortfall}" };
}

# MEASURE gets the round's number and a list of [ NAME, NAME ]. For each it returns either
# { write, read, latency } or { trouble }, or it returns fewer results if it was interrupted.
# The result is { rounds, usual, pairs, paths, crowded, nodes => { NAME => { verdict, message, figures } } }.
sub measure_in_rounds {
    my ($settings, $measure, @names) = @_;
    my $state = { settings => $settings, measure => $measure, names => \@names, rounds => 0, pairs => [], good => {}, usual => {},
        of => { map { $_ => [] } @names }, place => { map { $names[$_] => $_ } 0 .. $#names } };
    my ($count, $half) = (int(@names / 2), ceil(@names / 2));
    run_round($state, map { [ @names[ 2 * $_, 2 * $_ + 1 ] ] } 0 .. $count - 1) if $count;
    run_round($state, map { [ @names[ $half + $_, $_ ] ] } 0 .. $count - 1)     if @names > 2;
    judge_pairs($state);

    for (1 .. (@names > 2 ? 2 + ceil(log(@names) / log(2)) : 0)) {
        my $done     = @{ $state->{pairs} };
        my @suspects = pair_suspects($state);
        my @pairs    = @suspects ? @suspects : pair_paths($state) or last;
        run_round($state, @pairs);
        last if @{ $state->{pairs} } < $done + @pairs;
        $state->{repeated}{ path_of({ nodes => $_ }) } = 1 for @suspects ? () : @pairs;
        judge_pairs($state);
    }
    my ($paths, $crowded) = judge_paths($state);
    return { %$state{qw(rounds usual pairs)}, paths => $paths, crowded => 0 + @$crowded, nodes => { map { $_ => verdict_of($state, $_) } @names } };
}

1;
