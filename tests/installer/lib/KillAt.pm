# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# With PERL5OPT=-MKillAt=N, the installer is killed at its Nth step. A step is any program that
# it starts, and any file that it puts in place. Queries do not count: a kill before one leaves
# the same as a kill after it.
package KillAt;

use strict;
use warnings;

sub in_query {
    return grep { ((caller $_)[3] // '') =~ /::(?:query|sha256|need_space|available|check|job_count|describe|has_edits)\z/ } 1 .. 8;
}

sub import {
    my (undef, $steps_left) = @_;
    delete $ENV{PERL5OPT} if $0 =~ /install\.pl\z/;
    my $step = sub { kill KILL => $$ if --$steps_left == 0 };
    no warnings 'once';    ## no critic (ProhibitNoWarnings)
    *CORE::GLOBAL::fork   = sub { $step->() if !in_query(); return CORE::fork() };
    *CORE::GLOBAL::rename = sub { my ($from, $to) = @_; $step->(); return CORE::rename($from, $to) };
    return;
}

1;
