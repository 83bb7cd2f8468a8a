# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs `tussah diag` on one node of each InfiniBand rail. It saves a run before the traffic and
# compares with it afterwards, so that errors which come only under load are seen.
package Tussah::Qualify::Fabric;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(first);
use Tussah::Qualify::Nodes qw(call_nodes);
use Tussah::Qualify::Text qw(clean parse_json);
use Tussah::Ui qw(tell_user);

our @EXPORT_OK = qw(finish_examining start_examining);

sub last_words {
    my ($reply) = @_;
    return clean($reply->{trouble}[-1] // 'there was no result');
}

# Returns what finish_examining() takes.
sub start_examining {
    my ($run, $rails, @names) = @_;
    my @started;
    for my $rail (@$rails) {
        my $node = first { (($rail->{ports}{$_} // {})->{link_layer} // '') eq 'InfiniBand' } @names or next;
        my @port = split /:/, $rail->{ports}{$node}{name};
        tell_user("Examining the fabric of $rail->{name} from $node.");
        my $reply = call_nodes($run, [$node], 'node_save_fabric', @port)->{$node};
        push @started, { rail => $rail->{name}, node => $node, port => \@port, saved => $reply->{said}[0], trouble => last_words($reply) };
    }
    return @started;
}

# Returns { examined, findings }. Rails of one subnet give the same findings, which count once.
sub finish_examining {
    my ($run, @started) = @_;
    my (@findings, %seen);
    for my $start (@started) {
        my $reply  = $start->{saved} && call_nodes($run, [ $start->{node} ], 'node_examine_fabric', @{ $start->{port} }, $start->{saved})->{ $start->{node} };
        my $report = $reply && parse_json($reply->{said}[0]);
        my @own    = $report ? @{ $report->{findings} } : {
            kind     => 'unread', severity => 'unknown', summary => "The fabric of $start->{rail} could not be examined.",
            evidence => "$start->{node}: " . ($reply ? last_words($reply) : $start->{trouble}),
            action   => 'The nodes need the package tussah-diag, and a login as root.',
        };
        push @findings, grep { !$seen{ $_->{summary} }++ } @own;
    }
    return { examined => [ map { $_->{rail} } @started ], findings => \@findings };
}

1;
