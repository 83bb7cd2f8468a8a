# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Node sets, and running installer/cluster-node.sh on many nodes, through ClusterShell's programs.
#
# An answer is { status, reached, trouble => [what ssh said] }, and for each KEY that the node
# reported, KEY => [lines].
package Tussah::Cluster::Shell;

use strict;
use warnings;
use Exporter qw(import);
use Tussah::Command qw(capture fail_command find_program shell_words try_run);
use Tussah::Error qw(fail fail_errno);
use Tussah::File qw(read_bytes write_atomic);

our @EXPORT_OK = qw(failed_answer read_answers);

my $MAX_NODES       = 65536;
my $DEFAULT_TIMEOUT = 1800;
my $SURVEY_TIMEOUT  = 120;
my $SSH_FAILED      = 255;
my $TIMED_OUT       = 124;

# xCAT has a `nodeset` that changes how nodes boot, so ClusterShell's is called by its other name.
my $CLUSET = 'cluset';

sub new {
    my ($class, $job) = @_;
    fail(prerequisite => '--hosts needs ClusterShell on this host, and clush is not on PATH',
        'Install the package clustershell, or run: sudo ./install.sh --with-clustershell')
        if grep { !find_program($_) } 'clush', $CLUSET;
    my $options = $job->options;
    return bless {
        dir       => $job->workspace->fresh_dir('clush'),
        script    => read_bytes($job->tree . '/installer/cluster-node.sh'),
        called_as => $job->{called_as},
        timeout   => $options->{host_timeout} // $DEFAULT_TIMEOUT,
        options   => [ split ' ', $options->{clush_options} // '' ],
        work      => '/var/tmp/tussah-hosts.' . random_name(),
    }, $class;
}

sub random_name {
    open my $random, '<:raw', '/dev/urandom' or fail_errno('cannot read /dev/urandom');
    read $random, my $bytes, 8;
    close $random;
    return unpack 'H*', $bytes;
}

# The work folder on each node.
sub work { my ($self) = @_; return $self->{work} }

# The names in these node sets, in order.
sub expand {
    my ($self, @sets) = @_;
    my $how   = { kind => 'usage', what => "--hosts @sets: not a node set", advice => ["Example: --hosts 'node[001-128],login1'"] };
    my $count = capture($how, $CLUSET, '--count', '--', @sets);
    fail(usage => "--hosts @sets names no node")                      if $count == 0;
    fail(usage => "--hosts @sets names more than $MAX_NODES nodes") if $count > $MAX_NODES;
    my @names = split /\n/, capture($how, $CLUSET, '--expand', '--separator=\n', '--', @sets);
    fail(usage => "--hosts: '$_' is not a host name") for grep { !/\A\w[\w.@-]*\z/a } @names;
    return @names;
}

# The shortest way to write these names.
sub fold {
    my ($self, @names) = @_;
    return $names[0] if @names == 1;
    return capture({ input => $self->list_file(@names) }, $CLUSET, '--fold') =~ s/\n\z//r;
}

sub list_file {
    my ($self, @names) = @_;
    write_atomic("$self->{dir}/nodes", join '', map {"$_\n"} @names);
    return "$self->{dir}/nodes";
}

sub script_for {
    my ($self, $verb, @arguments) = @_;
    my $call = join ' ', (map { "$_=" . shell_words($self->{$_}) . ';' } qw(work called_as)), shell_words("node_$verb", @arguments);
    write_atomic("$self->{dir}/script", "$self->{script}$call; exit\n");
    return "$self->{dir}/script";
}

# Each of the next three returns { NODE => answer }. The script goes in on standard input, so
# that the login shell, which may be csh, has nothing to interpret.
sub call {
    my ($self, $nodes, $verb, @arguments) = @_;
    my $quick = $verb =~ /\A(?:survey|clean)\z/ && (!$self->{timeout} || $self->{timeout} > $SURVEY_TIMEOUT);
    my $how   = { input => $self->script_for($verb, @arguments) };
    return $self->clush($how, $quick ? $SURVEY_TIMEOUT : $self->{timeout}, $nodes, qw(sh -s));
}

sub send_dir {
    my ($self, $nodes, $dir) = @_;
    return $self->clush({}, $self->{timeout}, $nodes, '--copy', $dir, '--dest', "$self->{work}/");
}

# NAME in each node's work folder becomes DIR/NAME.NODE.
sub fetch_dir {
    my ($self, $nodes, $name, $dir) = @_;
    return $self->clush({}, $self->{timeout}, $nodes, '--rcopy', "$self->{work}/$name", '--dest', $dir);
}

# The answer of this host.
sub call_here {
    my ($self, $verb) = @_;
    my $output = capture({ input => $self->script_for($verb) }, qw(sh -s));
    return read_answers($output =~ s/^/here: /mgr, '', 'here')->{here};
}

sub clush {
    my ($self, $how, $timeout, $nodes, @action) = @_;
    return {} if !@$nodes;
    my $result = try_run($how, 'clush', @{ $self->{options} }, qw(--quiet --color=never -O maxrc=no),
        "--command_timeout=$timeout", '--hostfile=' . $self->list_file(@$nodes), @action);
    fail_command({ what => 'ClusterShell failed' }, $result) if $result->{status};
    my $answers = read_answers(@$result{qw(stdout stderr)}, @$nodes);
    for my $late (map { $self->expand($_) } $result->{stderr} =~ /^clush: (\S+): command timeout$/mg) {
        $answers->{$late} = { %{ $answers->{$late} }, status => $TIMED_OUT, reached => 0, trouble => ["no result within $timeout s"] };
    }
    return $answers;
}

# From what clush printed. It names only the nodes whose command failed.
sub read_answers {
    my ($stdout, $stderr, @nodes) = @_;
    my %answers = map { $_ => { status => 0, reached => 1, trouble => [] } } @nodes;
    for my $line (split /\r*\n/, $stdout) {
        my ($node, $key, $text) = $line =~ /\A(\S+): tussah: (arch|kernel|os|finished|changed|said)(?: (.*))?\z/ or next;
        push @{ $answers{$node}{$key} }, $text // '' if $answers{$node};
    }
    for my $line (split /\r*\n/, $stderr) {
        if ($line =~ /\Aclush: (\S+): exited with exit code ([0-9]{1,3})\z/ && $answers{$1}) {
            @{ $answers{$1} }{qw(status reached)} = ($2, $2 != $SSH_FAILED);
        } elsif ($line =~ /\A(\S+): (.+)/ && $answers{$1}) {
            push @{ $answers{$1}{trouble} }, $2;
        }
    }
    return \%answers;
}

# The answer for a node that this host has found fault with.
sub failed_answer {
    my ($status, $cause, @advice) = @_;
    return { status => $status, reached => 1, trouble => [], said => [ "Error: $cause", map {"  $_"} @advice ] };
}

1;
