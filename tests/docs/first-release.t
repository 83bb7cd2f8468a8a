#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What the manual of 1.0.0 shows still works: its guides' commands, and its man pages' options.
use strict;
use warnings;
use FindBin;
use lib "$FindBin::Bin/lib";
use List::Util qw(uniq);
use Test::More;

use Blocks qw(run_blocks);
use Manual qw(blocks_of files_under output_of slurp);

my $NO_HISTORY = 77;

# Its guides that have a block to run, in the order in which one builds on another.
my @GUIDES = ('README.md', map {"docs/$_.md"} qw(user-guide troubleshooting software-device subnet-manager routing ofed repositories
    packaging install qualify));

sub options_in { my ($roff) = @_; return uniq $roff =~ s/\\f[BIRP]|\\&//gr =~ s/\\-/-/gr =~ /(?<![\w-])(--?[A-Za-z][\w-]*)/g }

if (!$ENV{TUSSAH_TEST_ALL}) {
    print "# runs only with --all\n1..0\n";
    exit;
}
chomp(my $old = output_of(qw(tests/lab/first-release source)));
plan skip_all => $old if $? >> 8 == $NO_HISTORY;
BAIL_OUT('cannot get the source of 1.0.0') if $?;

my %page_named = map { s{.*/}{}r => $_ } grep {/\.[18]\z/} files_under(qw(installer kernel/packaging userspace));
for my $page (glob "'$old/docs/man/*'") {
    my $name = $page =~ s{.*/}{}r;
    my %now  = map { $_ => 1 } $page_named{$name} ? options_in(slurp($page_named{$name})) : ();
    is_deeply [ $page_named{$name} ? grep { !$now{$_} } options_in(join "\n", slurp($page) =~ /^\.T[PQ]\b.*\n(.*)/mg) : 'the page' ], [],
        "$name has every option that it had";
}

run_blocks(map { blocks_of("$old/$_") } @GUIDES);

done_testing;
