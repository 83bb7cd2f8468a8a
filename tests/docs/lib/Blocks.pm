# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Running a manual's blocks of commands as tests. CONTRIBUTING.md explains the comments above them.
package Blocks;

use strict;
use warnings;
use Exporter qw(import);
use File::Temp qw(tempdir);
use Test::More;

use Manual qw(output_of);

our @EXPORT_OK = qw(places run_blocks title_of);

sub places { return qw(user guest root) }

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

# TUSSAH_TEST_PLACE names one place.
sub run_blocks {
    my @blocks = @_;
    for my $place ($ENV{TUSSAH_TEST_PLACE} || ($ENV{TUSSAH_TEST_ALL} ? places() : 'user')) {
        run_in($place, grep { ($_->{comment} // '') =~ /\Arun:.* $place\b/ } @blocks);
    }
    return;
}

1;
