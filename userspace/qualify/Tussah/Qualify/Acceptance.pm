# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# --acceptance: judges a site's cluster, and not a release. It names the nodes, paths and cables
# that are bad, and writes report.json, report.html and the node set to drain.
package Tussah::Qualify::Acceptance;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(uniq);
use POSIX qw(strftime);
use Tussah::File qw(write_atomic);
use Tussah::Qualify::AcceptancePage qw(acceptance_page crowding_note);
use Tussah::Qualify::Cluster qw(survey_cluster);
use Tussah::Qualify::Outliers qw(word_for);
use Tussah::Qualify::Text qw(json_text);
use Tussah::Ui qw(tell_user);

our @EXPORT_OK = qw(accept_cluster judge_cluster);

# A node with several problems is listed under the first of these.
my @KINDS       = qw(slow silent cable unhealthy dead mismatch unproven);
my $NAMED_PATHS = 3;

sub counted { my ($count, $noun) = @_; return "$count $noun" . ($count == 1 ? '' : 's') }

# FOLD writes a list of names as a node set. Returns the report's verdict, summary, good and drain.
sub judge_cluster {
    my ($cluster, $fold) = @_;
    my (%kind_of, @parts);
    for my $kind (@KINDS) {
        my @names = grep { !$kind_of{$_} } uniq map { @{ $_->{nodes} } } grep { $_->{kind} eq $kind } @{ $cluster->{problems} } or next;
        $kind_of{$_} = $kind for @names;
        push @parts, $fold->(@names) . ' ' . word_for($kind);
    }
    $_->{verdict} = $kind_of{ $_->{name} } // 'good' for @{ $cluster->{nodes} };
    my @drain = grep { $kind_of{$_} ne 'unproven' } sort keys %kind_of;
    my @paths = uniq map { join ' to ', @{ $_->{nodes} } } grep { $_->{kind} eq 'path' } @{ $cluster->{problems} };
    my @rates = grep { $_->{kind} eq 'rate' } @{ $cluster->{problems} };
    my %found = (fault => 0, unknown => 0);
    $found{ $_->{severity} }++ for grep { !$_->{node} } @{ $cluster->{fabric}{findings} };
    push @parts, @paths > $NAMED_PATHS ? counted(0 + @paths, 'bad path') : map {"bad path $_"} @paths;
    push @parts, 'all far below the line rate'                  if @rates;
    push @parts, counted($found{fault}, 'fault') . ' in the fabric' if $found{fault};
    push @parts, 'a part of the fabric not seen'                if $found{unknown};

    my $good = @{ $cluster->{nodes} } - keys %kind_of;
    return (
        good    => $good,
        drain   => @drain ? $fold->(@drain) : undef,
        summary => "$good of " . @{ $cluster->{nodes} } . ' good' . (@parts ? '; ' . join ', ', @parts : ''),
        verdict => @drain || @paths || @rates || $found{fault} ? 'failed' : @parts ? 'incomplete' : 'passed',
    );
}

# Returns the report. After a signal it is still written, and nodes that were not measured are unproven.
sub accept_cluster {
    my ($run, $output) = @_;
    local @SIG{qw(INT TERM HUP)} = (sub { $run->{interrupted} = 1 }) x 3;
    my $report = { format => 1, kind => 'tussah-acceptance', time => strftime('%Y-%m-%dT%H:%M:%SZ', gmtime), cluster => survey_cluster($run) };
    $report = { %$report, seconds => time - $^T, judge_cluster($report->{cluster}, sub { $run->{clush}->fold(@_) }) };
    write_atomic("$output/report.json", json_text($report));
    write_atomic("$output/report.html", acceptance_page($report, $run->{work}));
    write_atomic("$output/drain",       $report->{drain} ? "$report->{drain}\n" : '');

    tell_user('', map {"$_->{nodeset}: $_->{message}"} @{ $report->{cluster}{problems} });
    tell_user(map { $_->{summary} } grep { $_->{severity} ne 'advice' && !$_->{node} } @{ $report->{cluster}{fabric}{findings} });
    tell_user(map { crowding_note($_) } @{ $report->{cluster}{rails} });
    tell_user('', $report->{summary}, 'To drain: ' . ($report->{drain} // 'none'), "The report is $output/report.html");
    return $report;
}

1;
