#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
use strict;
use warnings;
use Test::More;
use Tussah::File qw(write_atomic);
use Tussah::Qualify::Checklist qw(new_check);
use Tussah::Qualify::Criteria qw(judge);
use Tussah::Qualify::Outliers qw(find_problems);
use Tussah::Qualify::Settings qw(read_site_settings);

# Each check is "RESULT" or "RESULT on WHAT".
sub outcome {
    my ($kind, @checks) = @_;
    my %judged = judge([ { id => 1, kind => $kind, text => '' } ],
        [ map { my ($result, $on) = split / on /; new_check('', '', [1], result => $result, ran_on => $on, reason => 'why') } @checks ]);
    return join ', ', $judged{verdict}, @{ $judged{criteria}[0] }{qw(result ran_on)};
}

is outcome(required => 'passed on hardware', 'not applicable'),      'passed, passed, hardware';
is outcome(required => 'passed on hardware', 'passed on simulated'), 'passed, passed, simulated';
is outcome(required => 'passed on hardware', 'not run'),             'incomplete, not run, not run';
is outcome(required => 'not applicable'),                            'incomplete, not run, not run';
is outcome('required'),                                              'incomplete, not run, not run';
is outcome(required => 'not run', 'failed on hardware'),             'failed, failed, hardware';
is outcome(optional => 'failed on hardware'),                        'passed, failed, hardware';
is outcome('manual'),                                                'passed, manual, manual';

sub problems {
    my ($differ, %changes) = @_;
    my %usual = (reached => 1, check => 'pass', tussah => '1.0', kernel => '6.1', firmware_of => { card => '2.0' });
    my @nodes = map { +{ %usual, name => "n$_", %{ $changes{"n$_"} // {} } } } 1 .. 5;
    return join '; ', map {"$_->{kind} @{ $_->{nodes} }"} find_problems({ 'may-differ' => $differ }, { nodes => \@nodes, rails => [], fabric => { findings => [] } });
}

is problems('', n2 => { kernel => '6.2' }, n4 => { kernel => '6.2' }), 'mismatch n2 n4';
is problems('',         n3 => { firmware_of => { card  => '1.9' } }), 'mismatch n3';
is problems('',         n3 => { firmware_of => { other => '1.9' } }), '';
is problems('Firmware', n3 => { firmware_of => { card  => '1.9' } }), '';

write_atomic('prose', "manual.5b = The vendor's plan, and QA's\nmanual.10 = 'Read # by all'\n");
is_deeply [ map { $_->{value} } @{ read_site_settings('prose')->{'manual.'} }{qw(5b 10)} ],
    [ "The vendor's plan, and QA's", 'Read # by all' ], 'an apostrophe is no quote';

done_testing;
