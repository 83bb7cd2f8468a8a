# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# tussah qualify runs the release checklist and writes report.json, junit.xml and report.html.
#
# The checklist is a set of bats files. Each file is a group, and each test in it is a check. A
# check's title names the rows of criteria.conf, the release criteria, for which it counts. A run
#   1. surveys the nodes of --hosts (Cluster.pm),
#   2. chooses the port and the peer, and builds a software fabric if it must (Stage.pm),
#   3. runs each group through bats (Runner.pm), and undoes what it set up,
#   4. applies the site's thresholds (Figures.pm), and judges the rows (Criteria.pm).
#
# --acceptance does only the first step, on every rail, and judges the cluster (Acceptance.pm).
#
# The hash $run holds the options, the settings, the checks' environment and a temporary directory.
package Tussah::Qualify;

use strict;
use warnings;
use File::Temp qw(tempdir);
use POSIX qw(strftime);
use Tussah::Command qw(find_program);
use Tussah::Error qw(attempt fail);
use Tussah::File qw(make_dir read_bytes write_atomic);
use Tussah::Qualify::Acceptance qw(accept_cluster);
use Tussah::Qualify::Checklist qw(find_groups new_check);
use Tussah::Qualify::Cluster qw(survey_cluster);
use Tussah::Qualify::Criteria qw(judge read_criteria);
use Tussah::Qualify::Figures qw(apply_thresholds);
use Tussah::Qualify::Junit qw(junit_text);
use Tussah::Qualify::Nodes qw(expand_hosts);
use Tussah::Qualify::Options qw(read_options usage);
use Tussah::Qualify::Page qw(page_text);
use Tussah::Qualify::Runner qw(announce interrupt_group leave_out run_group);
use Tussah::Qualify::Settings qw(read_site_settings);
use Tussah::Qualify::Stage qw(host_facts set_stage take_down);
use Tussah::Qualify::Text qw(json_text);
use Tussah::Ui qw(print_error print_result set_output tell_user);

my %EXIT = (passed => 0, failed => 1, usage => 2, incomplete => 3, interrupted => 130);

sub main {
    my ($dir, @arguments) = @_;
    my $status;
    set_output();
    my $error = attempt(sub { $status = qualify($dir, read_options(@arguments)) }) // return $status;
    print_error('tussah qualify: ' . $error->text);
    return $EXIT{ $error->kind } // 1;
}

sub qualify {
    my ($dir, $options) = @_;
    if ($options->{help}) { print usage(); return 0 }
    my $settings = read_site_settings($options->{config});
    $settings->{$_} = $options->{$_} for grep { defined $options->{$_} } qw(device peer expect);
    my @criteria = read_criteria("$dir/criteria.conf", $settings);
    my @groups   = $options->{acceptance} ? () : find_groups($dir, $options, \@criteria);
    return list_checks(@groups) if $options->{list};

    find_program($_) or fail(prerequisite => "it needs the program $_, from the package of that name") for $options->{acceptance} ? () : qw(bats jq);
    set_output(json => $options->{json});
    my $run = { dir => $dir, options => $options, settings => $settings, work => tempdir('tussah-qualify.XXXXXX', TMPDIR => 1, CLEANUP => 1) };
    $run->{nodes} = [ expand_hosts($run) ];
    my $output = $options->{output} // strftime('tussah-qualify-%Y%m%d-%H%M%S', localtime);
    make_dir($output);
    -w $output or fail(failed => "cannot write to $output");

    my $report = $options->{acceptance} ? accept_cluster($run, $output) : check_release($run, \@criteria, \@groups, $output);
    print json_text($report) if $options->{json};
    return $EXIT{ $run->{interrupted} ? 'interrupted' : $report->{verdict} };
}

sub check_release {
    my ($run, $criteria, $groups, $output) = @_;
    my $report = make_report($run, $criteria, $groups);
    save($run, $report, $output);
    tell_user(summary($report, $run->{options}{only}), "The report is $output/report.html");
    return $report;
}

sub list_checks {
    my @groups = @_;
    for my $group (grep { $_->{chosen} } @groups) {
        print_result(sprintf '%-11s %-13s %s', $group->{name}, join(',', @{ $_->{criteria} }), $_->{title}) for @{ $group->{checks} };
    }
    return 0;
}

# After a signal the report is still written, and it says what was not run.
sub make_report {
    my ($run, $criteria, $groups) = @_;
    local @SIG{qw(INT TERM HUP)} = (sub { $run->{interrupted} = 1; interrupt_group($run) }) x 3;
    local $SIG{PIPE} = 'IGNORE';
    my $report = { format => 1, kind => 'tussah-qualify', time => strftime('%Y-%m-%dT%H:%M:%SZ', gmtime) };
    my @checks;
    my $error = attempt(sub {
        $report->{cluster} = @{ $run->{nodes} } ? survey_cluster($run) : undef;
        push @checks, set_stage($run);
        $report->{host} = host_facts($run);
        push @checks, map { $_->{chosen} && !$run->{interrupted} ? run_group($run, $_) : leave_out($run, $_) } @$groups;
    });
    push @checks, take_down($run);
    die $error if $error;
    push @checks, map { announce(new_check('thresholds', $_->{title}, ['site'], %$_)) } apply_thresholds($run->{settings}, @checks);
    return { %$report, seconds => time - $^T, checks => \@checks, judge($criteria, \@checks) };
}

sub save {
    my ($run, $report, $output) = @_;
    my @runs = map { @{ $_->{benchmarks} } } @{ $report->{checks} };
    write_atomic("$output/perf/$_.json", read_bytes("$run->{work}/$_.json")) for @runs;
    write_atomic("$output/report.json",  json_text($report));
    write_atomic("$output/junit.xml",    junit_text($report));
    write_atomic("$output/report.html",  page_text($report, $run->{work}));
    return;
}

# After --only, the rows that were not run are no news, and would hide the checks that were.
sub summary {
    my ($report, $only) = @_;
    my %count = map { $_ => 0 } 'passed', 'failed', 'not run';
    $count{ $_->{result} }++ for @{ $report->{checks} };
    my @open = grep { $_->{required} && ($_->{result} eq 'failed' || !$only && $_->{result} eq 'not run') } @{ $report->{criteria} };
    return '', (map {"Row $_->{id}, $_->{result}: $_->{reason}"} @open),
        uc($report->{verdict}) . ": $count{passed} checks passed, $count{failed} failed, $count{'not run'} not run" . ($only ? ' (--only ' . join(',', @$only) . ')' : '');
}

1;
