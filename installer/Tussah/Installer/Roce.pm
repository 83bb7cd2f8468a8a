# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Passes the --roce flags to the target's own `tussah roce apply`, which makes and saves the change.
package Tussah::Installer::Roce;

use strict;
use warnings;
use Exporter qw(import);
use Tussah::Command qw(try_run);
use Tussah::Error qw(fail);
use Tussah::Installer::Target;
use Tussah::Ui qw(notice step);

our @EXPORT_OK = qw(apply_roce roce_facts);

my $PROGRAM = '/usr/bin/tussah';

# An image has no ports, so its settings are only saved.
sub command_for {
    my ($target, $flags) = @_;
    my %value = map { $_->{option} => $_->{value} } @$flags;
    return (
        $PROGRAM, qw(roce apply), $target->is_image ? '--at-boot' : '--persist',
        (map { ("--$_", $value{$_}) } grep { defined $value{$_} } qw(dscp pfc mtu roce-version)),
        (map {"--$_"} grep { $value{$_} } qw(host-dcbx force)),
        split /,/, $value{ports} // ''
    );
}

sub run_roce {
    my ($target, @command) = @_;
    my $run = try_run({ cwd => '/', env => { PATH => $Tussah::Installer::Target::SYSTEM_PATH } }, $target->inside(@command, '--json'));
    return {
        failed   => $run->{status},
        changed  => scalar($run->{stdout} =~ /"changed": *true/),
        messages => [ map {s/\Atussah roce: //r} grep {/\S/} split /\n/, $run->{stderr} ],
    };
}

# Returns $facts->{roce}: the command, whether the target has it yet, whether it would change
# anything, and why it would refuse. FLAGS is $options->{roce}.
sub roce_facts {
    my ($target, $flags) = @_;
    my @command   = command_for($target, $flags // return);
    my $installed = grep { -x $target->path("$_/tussah/tussah-roce") } qw(/usr/libexec /usr/lib);
    my $trial     = $installed && !($target->is_image && $>) ? run_roce($target, @command, '--dry-run') : { changed => 1 };
    return roce => {
        command   => \@command,
        installed => $installed,
        changes   => $trial->{changed} || $trial->{failed},
        refusal   => $trial->{failed} ? $trial->{messages} : [],
    };
}

# Returns whether anything has changed.
sub apply_roce {
    my ($target, @command) = @_;
    my $result = step('Applying the RoCE settings', sub { run_roce($target, @command) });
    fail(failed => 'tussah is installed, but the RoCE settings were not applied',
        map { s/ --force\b/ --roce-force/r =~ s/ --host-dcbx\b/ --roce-dcbx host/r } @{ $result->{messages} })
        if $result->{failed};
    notice($_) for @{ $result->{messages} };
    return $result->{changed};
}

1;
