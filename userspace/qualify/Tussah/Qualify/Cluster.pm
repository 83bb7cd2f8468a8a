# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# --hosts: runs `tussah status` and `tussah check` on every node, and measures the nodes in pairs.
# With --acceptance it measures every rail, and examines the fabric.
package Tussah::Qualify::Cluster;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(all first max);
use POSIX qw(uname);
use Tussah::Error qw(fail);
use Tussah::File qw(write_atomic);
use Tussah::Qualify::Fabric qw(finish_examining start_examining);
use Tussah::Qualify::Figures qw(best_figures gigabits);
use Tussah::Qualify::Nodes qw(call_nodes);
use Tussah::Qualify::Outliers qw(find_problems);
use Tussah::Qualify::Pairing qw(measure_in_rounds median);
use Tussah::Qualify::Rails qw(active_ports find_rails);
use Tussah::Qualify::Stage qw(has_hardware);
use Tussah::Qualify::Text qw(clean flag json_text parse_json);
use Tussah::Ui qw(tell_user);

our @EXPORT_OK = qw(survey_cluster);

sub describe {
    my ($name, $reply, $unused_ports) = @_;
    my ($identity, $status, $check) = @{ $reply->{said} // [] };
    ($status, $check) = map { parse_json($_) } $status, $check;
    my $node = { name => $name, reached => flag($reply->{reached}), hardware => flag(0),
        map { $_ => undef } qw(tussah kernel firmware check trouble bandwidth gbps line_percent latency) };
    if (!$reply->{reached} || !$status || !$check) {
        $node->{trouble} = $reply->{trouble}[-1] // 'tussah gave no status';
        # Without the node's name, the same error on many nodes is reported as one problem.
        $node->{trouble} = clean($node->{trouble} =~ s/\b\Q$name\E\b/NODE/gr);
        return $node;
    }
    my $finding = first { $_->{status} eq 'fail' } @{ $check->{findings} };
    $finding //= first { $_->{status} ne 'ok' } @{ $check->{findings} } if $check->{result} ne 'pass';
    my %firmware = map { $_->{name} => $_->{firmware} } grep { $_->{firmware} } @{ $status->{adapters} };
    return { %$node, identity => $identity, firmware_of => \%firmware, ports => [ active_ports($status, $unused_ports) ],
        hardware => flag(has_hardware($status)),
        tussah   => $status->{installed}{version},
        kernel   => $status->{installed}{kernel},
        firmware => join(', ', map {"$_ $firmware{$_}"} sort keys %firmware) || undef,
        check    => $check->{result},
        trouble  => $finding ? "$finding->{subject}: $finding->{message}" : undef };
}

sub pair_figures {
    my ($reply) = @_;
    my %result = map { $_->{test} => [ best_figures($_) ] } @{ (parse_json($reply->{said}[0]) // {})->{results} // [] };
    my %pair   = (write => $result{'write-bw'}[0], read => $result{'read-bw'}[0], latency => $result{'send-lat'}[1]);
    return (all {$_} values %pair) ? \%pair : { trouble => clean($reply->{trouble}[-1] // 'there was no result') };
}

sub run_pairs {
    my ($run, $rail, $node_of, @pairs) = @_;
    my @results;
    while (!$run->{interrupted} && (my @batch = splice @pairs, 0, $run->{settings}{'pairs-at-once'})) {
        my @names   = map {@$_} @batch;
        my @roles   = map { ($node_of->{$_}{identity}, s/.*@//r, $rail->{name} ? $rail->{ports}{$_}{name} : '') } @names;
        my $replies = call_nodes($run, \@names, 'node_pair', @roles);
        push @results, map { pair_figures($replies->{ $_->[0] }) } @batch if !$run->{interrupted};
    }
    return @results;
}

sub line_percent {
    my ($mebibytes, $gbps) = @_;
    return $mebibytes && $gbps ? 0 + sprintf '%.0f', 100 * gigabits($mebibytes) / $gbps : undef;
}

sub measure_rail {
    my ($run, $rail, @nodes) = @_;
    @nodes = grep { $rail->{ports}{ $_->{name} } } @nodes;
    my %node_of = map { $_->{name} => $_ } @nodes;
    my $measure = sub {
        my ($round, @pairs) = @_;
        tell_user("Round $round" . ($rail->{name} ? " on $rail->{name}" : '') . ': measuring ' . @pairs . (@pairs == 1 ? ' pair.' : ' pairs.'));
        return run_pairs($run, $rail, \%node_of, @pairs);
    };
    my $result = measure_in_rounds($run->{settings}, $measure, map { $_->{name} } @nodes);
    my $usual  = $result->{usual};
    $usual->{"${_}_gbps"} = gigabits($usual->{$_}) for qw(write read);
    $usual->{line_percent} = line_percent($usual->{write}, median(map { $_->{gbps} // () } values %{ $rail->{ports} }));
    # A node's own figures are those of its slowest rail.
    for my $node (grep { $result->{nodes}{ $_->{name} }{write} } @nodes) {
        my $own = $result->{nodes}{ $node->{name} };
        $node->{latency} = max($node->{latency} // (), $own->{latency});
        next if $node->{bandwidth} && $node->{bandwidth} <= $own->{write};
        @$node{qw(bandwidth gbps line_percent)} = ($own->{write}, gigabits($own->{write}), line_percent($own->{write}, $rail->{ports}{ $node->{name} }{gbps}));
    }
    return { %$result, name => $rail->{name}, partial => flag($rail->{partial}), hardware => flag(0 + all { $_->{hardware} } @nodes) };
}

sub survey_cluster {
    my ($run) = @_;
    my @names = @{ $run->{nodes} };
    tell_user('Asking ' . @names . ' nodes about themselves.');
    my $replies = call_nodes($run, \@names, 'node_survey', $run->{settings}{expect} // '');
    my @nodes   = map  { describe($_, $replies->{$_}, $run->{settings}{'unused-ports'}) } @names;
    my @ready   = grep { ($_->{check} // '') eq 'pass' } @nodes;
    my %named;
    for my $node (@ready) {
        my $first = $named{ $node->{identity} } //= $node->{name};
        fail(usage => "--hosts: $first and $node->{name} are the same node") if $first ne $node->{name};
    }
    my $here = (uname)[1];
    ($run->{other_node}) = map { $_->{name} } grep { $_->{identity} !~ /\A\Q$here\E / } @ready;

    # The release checklist lets `tussah perf` choose one port of each node.
    my @rails   = $run->{options}{acceptance} ? find_rails(@ready) : { ports => { map { $_->{name} => $_->{ports}[0] // {} } @ready } };
    my @started = $run->{options}{acceptance} ? start_examining($run, \@rails, map { $_->{name} } @ready) : ();
    my $cluster = { nodes => \@nodes, rails => [ map { measure_rail($run, $_, @ready) } @rails ] };
    $cluster->{fabric}   = finish_examining($run, @started);
    $cluster->{problems} = [ map { +{ %$_, nodeset => $run->{clush}->fold(@{ $_->{nodes} }) } } find_problems($run->{settings}, $cluster) ];
    delete @$_{qw(identity firmware_of ports)} for @nodes;
    write_atomic("$run->{work}/cluster.json", json_text($cluster));
    return $cluster;
}

1;
