# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The page of the release checklist. `tussah perf report --fragment` draws its plots.
#
# Every function here returns HTML, so whatever comes from a check or a host goes through escape().
package Tussah::Qualify::Page;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(pairs uniq);
use MIME::Base64 qw(encode_base64);
use Tussah::Command qw(try_run);
use Tussah::File qw(read_bytes);
use Tussah::Qualify::Criteria qw(checks_of);
use Tussah::Qualify::Figures qw(gigabits);
use Tussah::Qualify::Html qw(framed node_table problem_table section table text_table);
use Tussah::Qualify::Text qw(clean escape);

our @EXPORT_OK = qw(page_text);

my %STAGE = (
    hardware => 'an adapter',
    kernel   => 'software devices that were up already, and not on an adapter',
    fabric   => 'a software InfiniBand fabric that the run built; no adapter',
    user     => 'the software device in user space; no adapter',
);
my %MEANING = (
    passed     => 'Every required row was run and passed.',
    failed     => 'At least one required row failed.',
    incomplete => 'Nothing required failed, but some required rows were not run.',
);

sub badge {
    my ($word) = @_;
    return '<b class="mark ' . escape($word =~ tr/ /-/r) . '">' . escape($word) . '</b>';
}

sub verdict {
    my ($report) = @_;
    my %count;
    $count{ $_->{ran_on} }++ for @{ $report->{criteria} };
    my $rows = join ', ', map {"$count{$_} $_"} grep { $count{$_} } 'hardware', 'simulated', 'manual', 'not run';
    my %checks = (passed => 0, failed => 0);
    $checks{ $_->{result} }++ for @{ $report->{checks} };
    return "<p class=\"verdict $report->{verdict}\"><b>\u$report->{verdict}.</b> $MEANING{ $report->{verdict} } "
        . "Checks: $checks{passed} passed, $checks{failed} failed. Rows: "
        . ($rows =~ s/ hardware/ on hardware/r) . ".</p>\n";
}

sub check_line {
    my ($check) = @_;
    return '<li>' . badge($check->{result}) . " <a href=\"#check$check->{number}\">" . escape($check->{title}) . '</a>'
        . ($check->{ran_on} ? ' <small>' . escape($check->{ran_on}) . '</small>' : '') . '</li>';
}

# After --only, most rows are incomplete and say nothing of the checks that were asked for.
sub checks_run {
    my ($checks) = @_;
    my @ran = grep { !$_->{left_out} } @$checks;
    return @ran < @$checks && @ran ? '<ul>' . join('', map { check_line($_) } @ran) . "</ul>\n" : ();
}

sub count_results {
    my @checks = @_;
    my %count;
    $count{ $_->{result} }++ for @checks;
    return join ', ', map {"$count{$_} $_"} grep { $count{$_} } 'passed', 'failed', 'not run', 'not applicable';
}

sub criterion_row {
    my ($row, $checks) = @_;
    my @own    = checks_of($row->{id}, $checks);
    my $reason = $row->{reason} // ($row->{result} eq 'manual' ? 'Left to a person, and not signed off.' : '');
    my $list   = @own ? '<details><summary>' . count_results(@own) . '</summary><ul>' . join('', map { check_line($_) } @own) . '</ul></details>' : '';
    my $remark = $row->{required} || $row->{result} eq 'manual' ? '' : ' <small>(does not decide the verdict)</small>';
    return [ escape($row->{id}), escape($row->{text}) . $remark . ($reason ? '<p class="why">' . escape($reason) . '</p>' : '') . $list,
        badge($row->{result}), $row->{ran_on} eq 'hardware' ? 'on hardware' : $row->{ran_on} ];
}

sub system_tables {
    my ($report) = @_;
    my $host  = $report->{host};
    my @facts = (
        Host => "$host->{name}: " . ($host->{system} // 'Linux') . " on $host->{architecture}",
        Run  => "$report->{time}, for $report->{seconds} s" . ($host->{disruptive} ? ', with --disruptive' : ''),
        'Tested on' => ($host->{port} // 'no active port') . ": $STAGE{ $host->{stage} }",
        Peer        => $host->{peer} // 'none',
        Versions    => join(', ', map {"$_ $host->{versions}{$_}"} grep { $host->{versions}{$_} } uniq 'tussah', 'kernel', sort keys %{ $host->{versions} }),
    );
    my @adapters = map { [ @$_{qw(address name module driver_state device firmware)} ] } @{ $host->{adapters} };
    my @ports    = map { my $name = $_->{name}; map { [ "$name:$_->{port}", @$_{qw(link_layer state width speed lid)} ] } @{ $_->{ports} } } @{ $host->{devices} };
    return text_table([], pairs @facts), @adapters ? text_table([qw(Adapter Model Module Driver Device Firmware)], @adapters) : (),
        @ports ? text_table([qw(Port Link State Width Speed LID)], @ports) : ();
}

# The SVG is embedded as an image, so that its styles and the page's do not affect each other.
sub picture {
    my ($path) = @_;
    return if !-s $path;
    my $svg = read_bytes($path) =~ s{<svg (?![^>]*xmlns)}{<svg xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" }r;
    return '<img alt="The switches and their links" src="data:image/svg+xml;base64,' . encode_base64($svg, '') . "\">\n";
}

# Makes a matrix of the interop checks, whose titles have the form "ROW / COLUMN".
sub interoperation {
    my ($checks) = @_;
    my @cells = map { $_->{title} =~ m{\A(.+) / (.+)\z} ? { %$_, row => $1, column => $2 } : () } grep { $_->{group} eq 'interop' } @$checks
        or return;
    my @columns = uniq map { $_->{column} } @cells;
    my %cell    = map { ("$_->{row}/$_->{column}" => "<a href=\"#check$_->{number}\">" . badge($_->{result}) . '</a>') } @cells;
    return table([ '', @columns ], map { my $row = $_; [ escape($row), map { $cell{"$row/$_"} // '' } @columns ] } uniq map { $_->{row} } @cells);
}

sub cluster_tables {
    my ($cluster) = @_;
    return if !$cluster;
    return problem_table($cluster->{problems}) || '<p>No node stands out.</p>', node_table($cluster->{nodes});
}

sub checks_tables {
    my ($checks) = @_;
    my @rows = map { @{ $_->{tables} } } @$checks;
    return map {
        my $title = $_;
        my @own   = grep { $_->{title} eq $title } @rows;
        section($title, text_table($own[0]{headings}, map { $_->{cells} } @own));
    } uniq map { $_->{title} } @rows;
}

# tussah-perf is an optional package. Without it there are no plots.
sub plots {
    my ($name, $work) = @_;
    return '<h3>' . escape($name) . "</h3>\n" . clean(try_run(qw(tussah perf report --fragment -o -), "$work/$name.json")->{stdout});
}

sub performance {
    my ($checks, $work) = @_;
    my @figures = map { [ @$_{qw(name value unit)}, $_->{unit} eq 'MiB/s' ? gigabits($_->{value}) : undef ] } map { @{ $_->{figures} } } @$checks or return;
    return (map { plots($_, $work) } map { @{ $_->{benchmarks} } } @$checks),
        '<details><summary>The figures, by the names that thresholds take</summary>', text_table([qw(Figure Value Unit Gb/s)], @figures), '</details>';
}

sub evidence {
    my ($check) = @_;
    return "<details id=\"check$check->{number}\"" . ($check->{result} eq 'failed' ? ' open' : '') . '><summary>' . badge($check->{result}) . ' '
        . escape("$check->{group}: $check->{title}") . ' <small>' . escape($check->{reason} // "$check->{seconds} s") . '</small></summary><pre>'
        . escape($check->{evidence} || 'There is no output.') . "</pre></details>\n";
}

sub page_text {
    my ($report, $work) = @_;
    my $number = 0;
    my $checks = [ map { +{ %$_, number => ++$number } } @{ $report->{checks} } ];
    return framed("tussah $report->{host}{versions}{tussah} on $report->{host}{name}: test report", $work,
        verdict($report),
        section('The checks that were run', checks_run($checks)),
        section('Release criteria', table([qw(Row Criterion Result Run)], map { criterion_row($_, $checks) } @{ $report->{criteria} })),
        section('What was tested',  system_tables($report)),
        section('The cluster',      cluster_tables($report->{cluster})),
        section('The fabric',       picture("$work/fabric.svg")),
        checks_tables($checks),
        section('Interoperation', interoperation($checks)),
        section('Performance',    performance($checks, $work)),
        section('Evidence',       map { evidence($_) } @$checks));
}

1;
