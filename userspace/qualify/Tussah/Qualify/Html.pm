# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The parts that both pages of tussah qualify are made of. Every function returns HTML.
package Tussah::Qualify::Html;

use strict;
use warnings;
use Exporter qw(import);
use File::Basename qw(dirname);
use Tussah::Command qw(capture);
use Tussah::File qw(read_bytes write_atomic);
use Tussah::Qualify::Outliers qw(word_for);
use Tussah::Qualify::Text qw(clean escape);

our @EXPORT_OK = qw(framed node_table problem_table section table text_table);

my $MOST_NODES_SHOWN = 32;

# The headings are text, and the cells are HTML.
sub table {
    my ($headings, @rows) = @_;
    my $head = @$headings ? '<tr>' . join('', map { '<th>' . escape($_) . '</th>' } @$headings) . "</tr>\n" : '';
    return "<div class=\"wide\"><table>$head" . join('', map { '<tr>' . join('', map {"<td>$_</td>"} @$_) . "</tr>\n" } @rows) . "</table></div>\n";
}

sub text_table {
    my ($headings, @rows) = @_;
    return table($headings, map { [ map { escape($_ // '-') } @$_ ] } @rows);
}

sub section {
    my ($title, @body) = @_;
    return @body ? join '', '<h2>', escape($title), "</h2>\n", @body : '';
}

sub problem_table {
    my ($problems) = @_;
    my @rows = map { [ $_->{nodeset}, word_for($_->{kind}), $_->{message} ] } @$problems or return '';
    return '<div class="problems">' . text_table([qw(Nodes Problem Details)], @rows) . "</div>\n";
}

sub node_table {
    my ($nodes) = @_;
    return '<details' . (@$nodes <= $MOST_NODES_SHOWN ? ' open' : '') . '><summary>Each node, with its best pair on its slowest rail</summary>',
        text_table([ qw(Node tussah Kernel Firmware Check), 'Writes, MiB/s', 'Gb/s', '% of line rate', 'Latency, µs' ],
        map { [ @$_{qw(name tussah kernel firmware check bandwidth gbps line_percent latency)} ] } @$nodes), '</details>';
}

# The program qa-page puts the body into the frame that all of tussah's reports share.
sub framed {
    my ($title, $work, @body) = @_;
    write_atomic("$work/body.html", join '', @body);
    return capture({ input => "$work/body.html" }, 'qa-page', clean($title), read_bytes(dirname(__FILE__) . '/page.css'));
}

1;
