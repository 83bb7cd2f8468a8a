# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Tells slow nodes from slow partners and slow paths, by measuring pairs in rounds. A node is in at
# most one pair of a round.
#
# The first round pairs neighbours, and the second pairs the two halves of the cluster. A node is
# good once any of its pairs is. In later rounds each other node meets good ones, and is at fault
# when it has failed with two of them. Then each bad pair of two good nodes is measured again with
# less traffic beside it, and if it stays bad its path is at fault. No I/O is done here.
package Tussah::Qualify::Pairing;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(any first max min uniq);
use POSIX qw(ceil);

our @EXPORT_OK = qw(measure_in_rounds median);

my $FIXED_ROUNDS = 2;
my %BEST         = (write => \&max, read => \&max, latency => \&min);

sub median {
    my @values = @_;
    @values = sort { $a <=> $b } @values;
    return $values[ @values / 2 ];
}

sub partner { my ($pair, $name) = @_; return $pair->{nodes}[ $pair->{nodes}[0] eq $name ? 1 : 0 ] }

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
        return sprintf '%ss at %.0f MiB/s, and the median node at %.0f', $key, $pair->{$key}, $usual->{$key}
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
    my %latest = map { join(' ', sort @{ $_->{nodes} }) => $_ } @{ $state->{pairs} };
    return grep { $_->{shortfall} && 2 == grep { $state->{good}{$_} } @{ $_->{nodes} } } @latest{ sort keys %latest };
}

# Spreads the paths that are in doubt over the rounds that are left.
sub pair_paths {
    my ($state, $rounds_left) = @_;
    my (@pairs, %busy);
    my @doubtful = grep { !$_->{repeated} } bad_paths($state);
    my $quota    = ceil(@doubtful / max(1, $rounds_left - 1));
    for my $nodes (map { $_->{nodes} } @doubtful) {
        next if @pairs == $quota || any { $busy{$_} } @$nodes;
        push @pairs, $nodes;
        $busy{$_} = 1 for @$nodes;
    }
    return @pairs;
}

# A suspect's pair must not be slow for other traffic, so at most half of the nodes take part.
sub pair_suspects {
    my ($state) = @_;
    my (@pairs, @alone);
    my @free = grep { $state->{good}{$_} } @{ $state->{names} };
    for my $name (grep { !$state->{good}{$_} && !is_at_fault($state, $_) } @{ $state->{names} }) {
        last if @pairs >= @{ $state->{names} } / 4;
        my %met   = map { partner($_, $name) => 1 } @{ $state->{of}{$name} };
        my $index = (first { !$met{ $free[$_] } } 0 .. $#free) // (@free ? 0 : undef);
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
    return { %node, verdict => 'slow',   message => 'it ' . (shortfall($state, \%node) // $final->{shortfall}) };
}

# MEASURE gets the round's number and a list of [ NAME, NAME ]. For each it returns either
# { write, read, latency } or { trouble }, or it returns fewer results if it was interrupted.
# The result is { rounds, usual, pairs, paths, nodes => { NAME => { verdict, message, figures } } }.
sub measure_in_rounds {
    my ($settings, $measure, @names) = @_;
    my $state = { settings => $settings, measure => $measure, names => \@names, rounds => 0, pairs => [], good => {}, usual => {},
        of => { map { $_ => [] } @names } };
    my ($count, $half) = (int(@names / 2), ceil(@names / 2));
    run_round($state, map { [ @names[ 2 * $_, 2 * $_ + 1 ] ] } 0 .. $count - 1) if $count;
    run_round($state, map { [ @names[ $half + $_, $_ ] ] } 0 .. $count - 1)     if @names > 2;
    judge_pairs($state);

    for my $rounds_left (reverse 1 .. (@names > 2 ? 2 + ceil(log(@names) / log(2)) : 0)) {
        my $done     = @{ $state->{pairs} };
        my @suspects = pair_suspects($state);
        my @pairs    = @suspects ? @suspects : pair_paths($state, $rounds_left) or last;
        run_round($state, @pairs);
        last if @{ $state->{pairs} } < $done + @pairs;
        $_->{repeated} = !@suspects for @{ $state->{pairs} }[ $done .. $#{ $state->{pairs} } ];
        judge_pairs($state);
    }
    delete $_->{repeated} for @{ $state->{pairs} };
    return { %$state{qw(rounds usual pairs)}, paths => [ bad_paths($state) ], nodes => { map { $_ => verdict_of($state, $_) } @names } };
}

1;
