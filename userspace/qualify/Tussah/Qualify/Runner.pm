# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs a group through bats, and collects the result of each check.
#
# bats's TAP output says whether a check passed, failed or was skipped. The functions of
# checklist.bash write the rest to two files in $QA_RECORDS, which have the check's number:
# NUMBER.evidence holds the commands and their output, and NUMBER.facts holds tab-separated records.
package Tussah::Qualify::Runner;

use strict;
use warnings;
use Exporter qw(import);
use POSIX qw(_exit setsid);
use Time::HiRes qw(time);
use Tussah::Error qw(attempt fail_errno);
use Tussah::File qw(list_dir make_dir read_bytes write_atomic);
use Tussah::Qualify::Checklist qw(check_named);
use Tussah::Qualify::Figures qw(benchmark_figures);
use Tussah::Qualify::Text qw(clean flag);
use Tussah::Ui qw(tell_user);

our @EXPORT_OK = qw(announce interrupt_group leave_out run_group);

my $MAX_EVIDENCE = 32 << 10;

# What each kind of record in NUMBER.facts does to its check.
my %RECORD = (
    reason    => sub { $_[0]{reason} //= $_[1] },
    applies   => sub { $_[0]{result} = 'not applicable' if $_[0]{result} eq 'not run' },
    ran_on    => sub { $_[0]{ran_on} = $_[1] if $_[0]{ran_on} },
    benchmark => sub { push @{ $_[0]{benchmarks} }, $_[1] if $_[1] =~ /\A\w[\w.-]*\z/a },
    figure    => \&add_figure,
    table     => \&add_table_row,
);

sub add_figure {
    my ($check, $name, $value, $unit) = @_;
    return push @{ $check->{figures} }, { name => lc $name, value => 0 + $value, unit => $unit // '' } if ($value // '') =~ /\A-?[0-9]+(?:\.[0-9]+)?\z/;
    @$check{qw(result reason)} = ('failed', "the figure $name is \"" . ($value // '') . '", which is no number');
    return;
}

sub add_table_row {
    my ($check, $title, $headings, @cells) = @_;
    return push @{ $check->{tables} }, { title => $title, headings => [ split /\|/, $headings // '', -1 ], cells => \@cells };
}

sub leave_out {
    my ($run, $group) = @_;
    my $reason = $group->{chosen} ? 'the run was interrupted' : "--only left out the group $group->{name}";
    my @checks = @{ $group->{checks} };
    # Without --hosts these would not have applied either.
    my $result = $group->{name} eq 'cluster' && !@{ $run->{nodes} } ? 'not applicable' : 'not run';
    return map { +{ %$_, result => $result, reason => $reason, left_out => flag(1) } } @checks;
}

# bash would read a BOM or a carriage return as part of a command, so such a file is run from a
# cleaned copy. Links to the other files of its directory lie beside the copy, so that `load` works.
sub runnable_path {
    my ($group, $records) = @_;
    my $text = read_bytes($group->{path});
    return $group->{path} if $text !~ /\A\xef\xbb\xbf|\r/;
    my ($dir, $name) = $group->{path} =~ m{(.*)/(.*)};
    write_atomic("$records/copy/$name", $text =~ s/\A\xef\xbb\xbf//r =~ s/\r+\n?/\n/gr);
    symlink "$dir/$_", "$records/copy/$_" for list_dir($dir);
    return "$records/copy/$name";
}

# tussah qualify may itself run inside a bats test, whose PATH and variables would confuse our bats.
sub forget_outer_bats {
    $ENV{PATH} = join ':', grep { !-e "$_/bats-exec-suite" } split /:/, $ENV{PATH};    ## no critic (RequireLocalizedPunctuationVars)
    delete @ENV{ grep {/\A_?BATS_|\ABASH_FUNC_bats_/} keys %ENV };
    return;
}

# bats gets a session of its own, so that interrupt_group can find every process that it started.
sub start_bats {
    my ($run, $path, $records) = @_;
    $run->{child} = open(my $tap, '-|') // fail_errno('cannot start bats');
    return $tap if $run->{child};
    local %ENV = (%ENV, %{ $run->{env} }, QA_RECORDS => $records);
    local $SIG{PIPE} = 'DEFAULT';
    forget_outer_bats();
    setsid();
    open(STDERR, '>&', \*STDOUT) && open(STDIN, '<', '/dev/null') && exec {'bats'} 'bats', '--tap', $path;
    return _exit(127);
}

# Sends SIGINT to bats, as Ctrl-C would. Commands under `timeout` lead process groups of their own
# in the same session, and get SIGTERM.
sub interrupt_group {
    my ($run) = @_;
    my $session = $run->{child} or return;
    kill INT => -$session;
    for my $pid (grep {/\A[0-9]+\z/} list_dir('/proc')) {
        attempt(sub { kill TERM => $pid if read_bytes("/proc/$pid/stat") =~ /.*\) \S+ [0-9]+ $pid $session /s && $pid != $session });
    }
    return;
}

sub run_group {
    my ($run, $group) = @_;
    my $records = "$run->{work}/" . ++$run->{groups};
    make_dir($records);
    my $tap = start_bats($run, runnable_path($group, $records), $records);
    my ($started, $other, @checks) = (time, '');
    while (my $line = <$tap>) {
        if (my ($not, $number, $text) = $line =~ /\A(not )?ok ([0-9]+) (?!setup_file failed$|bats-gather-tests$)(.*)/) {
            push @checks, read_check($run, $group->{name}, $not, $text, "$records/$number");
            $checks[-1]{seconds} = 0 + sprintf '%.1f', time - $started;
            $started = time;
            announce($checks[-1]);
        } elsif (@checks && $checks[-1]{result} eq 'failed' && $line =~ /\A# ?(.*)/s) {
            $checks[-1]{evidence} .= clean($1) if length $checks[-1]{evidence} < 2 * $MAX_EVIDENCE;
        } elsif ($line !~ /\A1\.\.[0-9]+$/ && length $other < $MAX_EVIDENCE) {
            $other .= clean($line);
        }
    }
    close $tap;
    delete $run->{child};
    pop @checks if $run->{interrupted} && @checks && $checks[-1]{result} eq 'failed';
    return @checks, unreported($run, $group, [ grep { $_->{title} ne 'teardown_file failed' } @checks ], $other);
}

sub unreported {
    my ($run, $group, $reported, $output) = @_;
    my @left = @{ $group->{checks} }[ @$reported .. $#{ $group->{checks} } ];
    return leave_out($run, { %$group, checks => \@left }) if $run->{interrupted};
    return map { announce({ %$_, result => 'failed', reason => "bats ended before it ran this check of $group->{path}", evidence => $output }) } @left;
}

sub announce {
    my ($check) = @_;
    tell_user(sprintf '%-14s  %s: %s%s', $check->{result} eq 'failed' ? 'FAILED' : $check->{result}, @$check{qw(group title)},
        $check->{reason} ? " ($check->{reason})" : '');
    return $check;
}

sub read_check {
    my ($run, $group, $failed, $text, $record) = @_;
    my ($title, $skip) = $text =~ /\A(.*?)( # skip\b.*)?\z/;
    my $check = check_named($group, $title);
    if ($skip) {
        $check->{reason} = clean($skip =~ s/\A # skip\s*//r) || 'it was skipped';
    } else {
        $check->{result} = $failed                              ? 'failed'   : 'passed';
        $check->{ran_on} = $run->{env}{QA_STAGE} eq 'hardware' ? 'hardware' : 'simulated';
    }
    for my $line (-e "$record.facts" ? split /\n/, clean(read_bytes("$record.facts")) : ()) {
        my ($kind, @fields) = split /\t/, $line, -1;
        $RECORD{$kind}->($check, @fields) if $RECORD{ $kind // '' } && @fields;
    }
    $check->{evidence} = read_evidence("$record.evidence");
    $check->{reason}   = undef if $check->{result} eq 'passed';
    $check->{reason} //= last_error($check->{evidence}) if $check->{result} eq 'failed';
    push @{ $check->{figures} }, map { benchmark_figures($_, "$run->{work}/$_.json") } @{ $check->{benchmarks} };
    return $check;
}

# Returns the line before the last exit status, which is usually the program's error message.
sub last_error {
    my ($evidence) = @_;
    my @output = $evidence =~ /^\h*(.*\w.*)\n\W*^\(exit status [0-9]+\)$/mg;
    return @output ? $output[-1] =~ s/\A\$ (.*)/$1 failed/r : 'see its evidence';
}

# Of long evidence, only the start and the end are kept.
sub read_evidence {
    my ($path) = @_;
    open my $in, '<:raw', $path or return '';
    my ($head, $tail, $cut) = ('', '', (-s $in) - $MAX_EVIDENCE);
    read $in, $head, $cut > 0 ? $MAX_EVIDENCE / 2 : $MAX_EVIDENCE;
    seek($in, -$MAX_EVIDENCE / 2, 2) && read $in, $tail, $MAX_EVIDENCE / 2 if $cut > 0;
    close $in;
    return clean($cut > 0 ? "$head\n[$cut bytes are left out]\n$tail" : $head);
}

1;
