# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The figures that checks measure, and a site's thresholds on them.
package Tussah::Qualify::Figures;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(max min);
use Tussah::File qw(read_bytes);
use Tussah::Qualify::Text qw(parse_json);

our @EXPORT_OK = qw(apply_thresholds benchmark_figures best_figures gigabits);

# Returns the highest bandwidth in MiB/s and the lowest median latency in µs of a `tussah perf` test.
sub best_figures {
    my ($result) = @_;
    my $bytes   = max(map { $_->{bytes_per_second} || () } @{ $result->{rows} });
    my $latency = min(map { $_->{median_us}        || () } @{ $result->{rows} });
    return map { $_ && 0 + sprintf '%.3f', $_ } $bytes && $bytes / 2**20, $latency;
}

sub gigabits {
    my ($mebibytes) = @_;
    return $mebibytes && 0 + sprintf '%.4g', $mebibytes * 2**20 * 8 / 1e9;
}

sub benchmark_figures {
    my ($name, $path) = @_;
    my @figures;
    for my $result (@{ (parse_json(read_bytes($path)) // {})->{results} // [] }) {
        my ($bandwidth, $latency) = best_figures($result);
        push @figures, { name => "$name.$result->{test}.bandwidth", value => $bandwidth, unit => 'MiB/s' } if $bandwidth;
        my $share = max(map { $_->{line_percent} // () } @{ $result->{rows} });
        push @figures, { name => "$name.$result->{test}.line-rate", value => 0 + sprintf('%.1f', $share), unit => '%' } if $share;
        push @figures, { name => "$name.$result->{test}.latency",   value => $latency,   unit => 'µs' }    if $latency;
    }
    return @figures;
}

# Returns a check for each threshold. If nothing measured its figure, that check counts as not run.
sub apply_thresholds {
    my ($settings, @checks) = @_;
    my (%measured, @judged);
    for my $check (@checks) {
        push @{ $measured{ lc $_->{name} } }, { %$_, check => $check } for @{ $check->{figures} };
    }
    for my $bound (qw(min max)) {
        my $limits = $settings->{"$bound."};
        push @judged, map { judge_figure($bound, $_, $limits->{$_}, @{ $measured{$_} // [] }) } sort keys %$limits;
    }
    return @judged;
}

# If a figure was measured several times, its worst value counts.
sub judge_figure {
    my ($bound, $name, $limit, @figures) = @_;
    my $figure = (sort { $a->{value} <=> $b->{value} } @figures)[ $bound eq 'min' ? 0 : -1 ];
    my %check = (title => "$name is at " . ($bound eq 'min' ? 'least' : 'most') . " $limit->{value}");
    return { %check, result => 'not run', reason => "$limit->{where}: no check measured $name" } if !$figure;
    my $holds = $bound eq 'min' ? $figure->{value} >= $limit->{value} : $figure->{value} <= $limit->{value};
    my $is    = "it is $figure->{value} $figure->{unit}";
    return { %check, result => $holds ? 'passed' : 'failed', reason => $holds ? undef : $is, evidence => "$is\n", ran_on => $figure->{check}{ran_on} };
}

1;
