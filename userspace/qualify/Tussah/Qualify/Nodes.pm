# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Reaches the nodes of --hosts. clush sends them node.sh, so they need tussah and tussah-perf but
# not this package.
package Tussah::Qualify::Nodes;

use strict;
use warnings;
use Exporter qw(import);
use Tussah::Clush;
use Tussah::Command qw(shell_words);
use Tussah::File qw(read_bytes write_atomic);

our @EXPORT_OK = qw(call_nodes expand_hosts);

sub expand_hosts {
    my ($run) = @_;
    my $options = $run->{options};
    return if !$options->{hosts};
    # Both ends of a pair must be running at once.
    $run->{clush} = Tussah::Clush->new(dir => $run->{work},
        options => [ split(' ', $options->{'clush-options'} // ''), '--fanout=' . 2 * $run->{settings}{'pairs-at-once'} ]);
    return $run->{clush}->expand(map {split} @{ $options->{hosts} });
}

# Runs a function of node.sh on the named nodes, and returns their replies by name.
sub call_nodes {
    my ($run, $names, @call) = @_;
    my $patience = $run->{settings}{patience};
    write_atomic("$run->{work}/script", read_bytes("$run->{dir}/node.sh") . "patience=$patience; " . shell_words(@call) . "; exit\n");
    return $run->{clush}->clush({ input => "$run->{work}/script" }, 4 * $patience, $names, qw(sh -s));
}

1;
