# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The page of --acceptance: the verdict, what is bad, and a heat map of each rail.
package Tussah::Qualify::AcceptancePage;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(max min);
use Tussah::Qualify::Html qw(framed node_table problem_table section text_table);
use Tussah::Qualify::Outliers qw(word_for);
use Tussah::Qualify::Text qw(escape);

our @EXPORT_OK = qw(acceptance_page crowding_note);

# Above this number of nodes, only the bad ones' tiles have their names.
my $MOST_LABELS = 512;
my $SHADES      = 5;

sub tile {
    my ($node, $figures, $usual, $labelled) = @_;
    my $share = $figures && $figures->{write} && $usual->{write} ? min(map { $figures->{$_} / $usual->{$_} } qw(write read)) : undef;
    my $state = $figures ? $figures->{verdict} : $node->{verdict} eq 'dead' ? 'dead' : 'not measured';
    # Each shade is 5% of the median lower than the one before.
    my $class = $state eq 'good' ? 'shade' . max(0, min($SHADES - 1, int((1 - $share) * 20))) : $state =~ /slow|silent/ ? 'bad' : 'absent';
    my $text  = defined $share && $state =~ /good|slow/ ? sprintf '%.0f%%', 100 * $share : word_for($state);
    return "<span class=\"$class\" title=\"" . escape("$node->{name}: $text") . '">'
        . ($labelled || $state ne 'good' ? escape($node->{name}) . '<br><b>' . escape($text) . '</b>' : '') . '</span>';
}

# Returns text, or nothing.
sub crowding_note {
    my ($rail) = @_;
    return if !$rail->{crowded};
    return 'Pairs that were slow while all ran at once, and were not measured again' . ($rail->{name} ? " on $rail->{name}" : '')
        . ": $rail->{crowded}. Slower pairs near them were good alone, so they probably shared uplinks.";
}

sub heat_map {
    my ($rail, $nodes) = @_;
    $nodes = [ grep { $rail->{nodes}{ $_->{name} } } @$nodes ] if $rail->{partial};
    my $usual    = $rail->{usual};
    my $labelled = @$nodes <= $MOST_LABELS;
    my $median   = !$usual->{write} ? 'No pair was measured.'
        : sprintf 'The median node writes at %.3g Gb/s%s, reads at %.3g Gb/s, and has a latency of %.2f µs.', $usual->{write_gbps},
        defined $usual->{line_percent} ? " ($usual->{line_percent}% of the line rate)" : '', $usual->{read_gbps}, $usual->{latency};
    return ($rail->{name} ? '<h3>' . escape($rail->{name}) . '</h3>' : ''), "<p>$median Rounds: $rail->{rounds}.</p>\n",
        (map { '<p>' . escape($_) . "</p>\n" } crowding_note($rail)),
        '<div class="heat' . ($labelled ? '' : ' dense') . '">', (map { tile($_, $rail->{nodes}{ $_->{name} }, $usual, $labelled) } @$nodes), "</div>\n";
}

sub fabric_table {
    my ($fabric) = @_;
    return '<p>No rail is InfiniBand, so <code>tussah diag</code> was not run.</p>' if !@{ $fabric->{examined} };
    return '<p><code>tussah diag</code> found nothing.</p>'                         if !@{ $fabric->{findings} };
    return text_table([ qw(Severity Finding Evidence), 'What to do' ], map { [ @$_{qw(severity summary evidence action)} ] } @{ $fabric->{findings} });
}

sub acceptance_page {
    my ($report, $work) = @_;
    my $cluster = $report->{cluster};
    return framed('Cluster acceptance', $work,
        "<p class=\"verdict $report->{verdict}\"><b>" . escape($report->{summary}) . "</b></p>\n",
        $report->{drain} ? '<p>To drain: <code>' . escape($report->{drain}) . "</code></p>\n" : '',
        "<p><small>$report->{time}, for $report->{seconds} s</small></p>\n",
        section('What is bad', problem_table($cluster->{problems}) || ()),
        section('Bandwidth', '<p>Each tile is a node\'s best bandwidth, in its slower direction, as a share of the median node\'s.</p>',
            map { heat_map($_, $cluster->{nodes}) } @{ $cluster->{rails} }),
        section('The fabric', fabric_table($cluster->{fabric})),
        section('The nodes',  node_table($cluster->{nodes})));
}

1;
