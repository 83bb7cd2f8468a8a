# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# With PERL5OPT=-MKillAt=N, the installer is killed at its Nth step. A step is any program that
# it starts, and any file that it puts in place.
package KillAt;

use strict;
use warnings;

sub import {
    my (undef, $steps_left) = @_;
    delete $ENV{PERL5OPT} if $0 =~ /install\.pl\z/;
    my $step = sub { kill KILL => $$ if --$steps_left == 0 };
    no warnings 'once';    ## no critic (ProhibitNoWarnings)
    *CORE::GLOBAL::fork   = sub { $step->(); return CORE::fork() };
    *CORE::GLOBAL::rename = sub { my ($from, $to) = @_; $step->(); return CORE::rename($from, $to) };
    return;
}

1;
