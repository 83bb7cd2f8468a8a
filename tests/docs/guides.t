#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs the commands that the guides show. CONTRIBUTING.md explains the comments above them.
use strict;
use warnings;
use FindBin;
use lib "$FindBin::Bin/lib";
use File::Temp qw(tempdir);
use Test::More;

use Manual qw(blocks_of output_of prose_of);

# The blocks of one place run in this order, on one system. install.md ends with the uninstall.
my @GUIDES = (qw(README.md CONTRIBUTING.md), map {"docs/$_.md"} qw(brief user-guide troubleshooting software-device faults subnet-manager routing
    ofed ofed-compat ipoib roce repositories clusters packaging components release-notes test-plan compliance architecture install qualify));
my @PLACES = qw(user guest root);
my $PLACE  = join '|', @PLACES;

sub title_of { my ($block) = @_; return "$block->{where}: " . $block->{text} =~ s/(?: +#|\n).*//sr }

sub run_in {
    my ($place, @blocks) = @_;
    my $dir = tempdir('tussah-guides.XXXXXX', DIR => '/var/tmp', CLEANUP => 1);
    for my $number (0 .. $#blocks) {
        open my $out, '>', sprintf '%s/%03d.sh', $dir, $number or die "cannot write in $dir: $!\n";
        print {$out} $blocks[$number]{text};
        close $out or die "cannot write in $dir: $!\n";
    }
    my $said = output_of('tests/docs/run-blocks', $place, $dir);
    is $?, 0, "$place: the system is set up, and ends in order" or diag $said;
    for my $number (0 .. $#blocks) {
        my ($log, $status) = $said =~ /^=== ${\ sprintf '%03d', $number}\.sh\r?\n(.*?)^=== status (\d+)/ms;
        is $status, 0, "$place: " . title_of($blocks[$number]) or diag $log // 'it did not run';
    }
    return;
}

my @blocks = grep { $_->{language} =~ /\A(?:sh|bash|shell|console|)\z/ } map { blocks_of($_) } @GUIDES;
is_deeply [ grep { prose_of($_) =~ /\n\n {4}/ } @GUIDES ], [], 'no guide has a block without a fence';
is_deeply [ map { title_of($_) } grep { ($_->{comment} // '') !~ /\A(?:run:(?: (?:$PLACE))+|not run: .+)\z/ } @blocks ], [],
    'each block of commands says where it runs, or why it cannot';

for my $block (@blocks) {
    my ($reason) = ($block->{comment} // '') =~ /\Anot run: (.+)/ or next;
    Test::More->builder->skip(title_of($block) . ": $reason");
}

# ONLY names one place.
for my $place ($ENV{ONLY} || ($ENV{TUSSAH_TEST_ALL} ? @PLACES : 'user')) {
    run_in($place, grep { ($_->{comment} // '') =~ /\Arun:.* $place\b/ } @blocks);
}

done_testing;
