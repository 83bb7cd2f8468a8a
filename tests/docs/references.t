#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What the manual points at exists: pages, headings, files, tests and messages.
use strict;
use warnings;
use FindBin;
use lib "$FindBin::Bin/lib";
use List::Util qw(any uniq);
use Test::More;

use Manual qw(files_under links_of pages prose_of slurp);

# As GitHub makes them.
sub anchors_of {
    my ($page) = @_;
    return map { lc =~ s/[^\w -]//gr =~ tr/ /-/r } prose_of($page) =~ /^#+ (.*)/mg;
}

sub resolves {
    my ($link) = @_;
    return -e $link->{file} && (!defined $link->{anchor} || any { $_ eq $link->{anchor} } anchors_of($link->{file}));
}

# The cases of a bats file, a guest's script or a cmocka program.
sub has_test {
    my ($link) = @_;
    my $name = quotemeta $link->{text};
    return -f $link->{file}
        && slurp($link->{file}) =~ /^\s*(?:\@test|\w*check) (["'])$name\1 |cmocka_unit_test\w*\(\s*$name\b/m;
}

sub section_of {
    my ($page, $heading) = @_;
    return (prose_of($page) =~ /^## \Q$heading\E\n(.*?)(?:^## |\z)/ms)[0] // die "$page has no section $heading\n";
}

# The cells of each row in the tables of a page, or of one section, without the heading rows.
sub rows_of {
    my ($page, $heading) = @_;
    my $prose = $heading ? section_of($page, $heading) : prose_of($page);
    return map { [ split / *\| */, substr $_, 1 ] } $prose =~ s/^\|.*\n\|---.*\n//mgr =~ /^(\|.*)/mg;
}

sub none_of {
    my ($name, $faulty, @all) = @_;
    return is_deeply [ @all ? grep { $faulty->($_) } @all : 'nothing was found to check' ], [], $name;
}

my %links = map { $_ => [ links_of($_) ] } pages();
is_deeply [ map { my $page = $_; map {"$page: $_->{text}"} grep { !resolves($_) } @{ $links{$page} } } pages() ], [],
    'every link leads to a file, and to a heading in it';

my %listed = map { $_->{file} =~ s{\A\./}{}r => 1 } @{ $links{'README.md'} };
none_of('the README lists every page', sub { !$listed{ $_[0] } }, grep { $_ ne 'README.md' } pages());

my %shown = map { $_->{file} => 1 } map {@$_} values %links;
none_of('a page shows every picture', sub { !$shown{ $_[0] } }, glob 'docs/images/*');

my @paths = map { slurp($_) =~ m{(?<![\w./-])((?:core|installer|kernel|tests|userspace)/[\w./-]*\w)}g } pages();
none_of('every path of the tree that a page names exists', sub { !-e $_[0] }, uniq @paths);

my @rows = rows_of('docs/compliance.md');
my @tests = grep { $_->{file} =~ m{/tests/} } @{ $links{'docs/compliance.md'} };
none_of('each row of the compliance table has an implementer, and a test or the reason for none',
    sub { $_[0] !~ m{\A[^|]+\|[^|]+\|(?:\[.*\]\(\.\./tests/|Not (?:tested: .|implemented))} }, map { join '|', @$_ } @rows);
is_deeply [ map {"$_->{file}: $_->{text}"} grep { !has_test($_) } @tests ], [], 'each test that it names exists';

my %planned = map { $_ => 1 } map { $_->[0] =~ /`(\w+)`/g } rows_of('docs/test-plan.md', 'Groups');
none_of('the test plan has every group', sub { !$planned{ $_[0] } }, map {m{([^/]+)/packages\z}} glob 'tests/{,system/}*/packages');

# Without comments, and with C's adjacent strings joined.
my $source = join '', map { slurp($_) =~ s{\s/\* .*?\*/|^\s*# \N*|"\s+"}{}gmsr } files_under(qw(installer kernel/packaging userspace));
none_of('each message under Troubleshooting is in the source', sub { index($source, $_[0]) < 0 },
    map { $_->[0] =~ /`([^`]+)`/g } rows_of('docs/troubleshooting.md'));

my $code = join '', $source, map { slurp($_) } files_under('core');
none_of('each function that the architecture page names exists', sub { $code !~ /\b$_[0](?:\(| \{)/ },
    uniq prose_of('docs/architecture.md') =~ /`(\w+)\(\)`/g);
none_of('each installer module that it names exists', sub { !-e 'installer/Tussah/Installer/' . $_[0] =~ s{::}{/}r . '.pm' },
    uniq prose_of('docs/architecture.md') =~ /`(\w+::\w+)`/g);

for my $item (grep {/×/} split /^- /m, section_of('README.md', 'Speed')) {
    my ($link) = links_of('README.md', $item);
    none_of("the README's figures are those of $link->{file}", sub { slurp($link->{file}) !~ /[ *]\Q$_[0]/ }, $item =~ /([\d.]+×)/g);
}

my %FIGURES = map { $_ => 1 } qw(README.md docs/performance.md);
none_of('no other page has a benchmark ratio', sub { slurp($_[0]) =~ /\d×/ }, grep { !$FIGURES{$_} } pages());

done_testing;
