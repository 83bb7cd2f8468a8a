#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs the commands that the guides show. CONTRIBUTING.md explains the comments above them.
use strict;
use warnings;
use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Blocks qw(places run_blocks title_of);
use Manual qw(blocks_of prose_of);

# The blocks of one place run in this order, on one system. install.md ends with the uninstall.
my @GUIDES = (qw(README.md CONTRIBUTING.md), map {"docs/$_.md"} qw(brief user-guide troubleshooting software-device faults subnet-manager routing
    ofed ofed-compat ipoib roce repositories clusters packaging components release-notes test-plan compliance architecture install qualify));
my $PLACE = join '|', places();

my @blocks = grep { $_->{language} =~ /\A(?:sh|bash|shell|console|)\z/ } map { blocks_of($_) } @GUIDES;
is_deeply [ grep { prose_of($_) =~ /\n\n {4}/ } @GUIDES ], [], 'no guide has a block without a fence';
is_deeply [ map { title_of($_) } grep { ($_->{comment} // '') !~ /\A(?:run:(?: (?:$PLACE))+|not run: .+)\z/ } @blocks ], [],
    'each block of commands says where it runs, or why it cannot';

for my $block (@blocks) {
    my ($reason) = ($block->{comment} // '') =~ /\Anot run: (.+)/ or next;
    Test::More->builder->skip(title_of($block) . ": $reason");
}

run_blocks(@blocks);

done_testing;
