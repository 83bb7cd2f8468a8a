#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Dependencies point one way, in the includes and in the symbols of the built objects.
# docs/architecture.md describes the layers.
use strict;
use warnings;
use Cwd qw(getcwd);
use File::Find qw(find);
use File::Temp qw(tempdir);
use FindBin;
use List::Util qw(first);
use Test::More;

chdir "$FindBin::Bin/../.." or die "cannot enter the tree: $!\n";

# Each row has a pattern, a layer, and the directory whose files may use it (undef for none).
# The first row that matches a path applies, and the matched text is the path's part. A file may
# use its own part, and parts in lower layers.
my $SOFTDEV = 'userspace/softdev/';
my @LAYERS  = (
    [ qr{core/platform\.h},                   0,  '' ],
    [ qr{core/wire/},                         1,  '' ],
    [ qr{core/\w+/},                          2,  '' ],
    [ qr{kernel/\w+/protocol\.h},             2,  '' ],
    [ qr{kernel/(?:compat|lib)/},             3,  'kernel/' ],
    [ qr{userspace/lib/util/},                3,  'userspace/' ],
    [ qr{userspace/lib/(?:fabric|softdev)/},  4,  'userspace/' ],
    [ qr{userspace/lib/(?:report|routing)/},  5,  'userspace/' ],
    [ qr{userspace/lib/(?:examine|roce)/},    7,  'userspace/' ],
    [ qr{userspace/lib/views/},               8,  'userspace/' ],
    [ qr{userspace/lib/\w+/},                 6,  'userspace/' ],
    [ qr{${SOFTDEV}run/},                     9,  undef ],
    [ qr{${SOFTDEV}base/},                    9,  $SOFTDEV ],
    [ qr{${SOFTDEV}link/common/},             10, $SOFTDEV ],
    [ qr{${SOFTDEV}link/\w+/},                11, $SOFTDEV ],
    [ qr{${SOFTDEV}broker/},                  12, undef ],
    [ qr{${SOFTDEV}link/},                    12, $SOFTDEV ],
    [ qr{${SOFTDEV}engine/},                  13, $SOFTDEV ],
    [ qr{${SOFTDEV}verbs/},                   14, $SOFTDEV ],
    [ qr{${SOFTDEV}cm/},                      15, $SOFTDEV ],
    [ qr{${SOFTDEV}preload/},                 16, undef ],
    [ qr{(?:userspace/cmd|userspace|kernel)/[\w-]+/}, 9, undef ],
);

sub place_of {
    my ($path) = @_;
    my $row = first { $path =~ /\A$_->[0]/ } @LAYERS or return;
    return { part => ($path =~ /\A($row->[0])/)[0], layer => $row->[1], users => $row->[2] };
}

sub may_use {
    my @paths = @_;
    my ($from, $to) = map { scalar place_of($_) } @paths;
    return 0 if !$from || !$to;
    return $from->{part} eq $to->{part} || $to->{layer} < $from->{layer} && defined $to->{users} && index($paths[0], $to->{users}) == 0;
}

# Returns { FILE => [what the pattern captures in it] }.
sub matches_in {
    my ($names, $pattern, @directories) = @_;
    my %matches;
    my $read = sub {
        open my $in, '<', $_ or die "cannot read $_: $!\n";
        $matches{$_} = [ map {/$pattern/} readline $in ];
        close $in;
    };
    find({ no_chdir => 1, wanted => sub { $read->() if /$names/ } }, @directories);
    return \%matches;
}

# Returns one cycle of the graph, or the empty string.
sub cycle_in {
    my ($graph, $done, @path) = @_;
    for my $next (sort @path ? @{ $graph->{ $path[-1] } // [] } : keys %$graph) {
        return "@path $next" if grep { $_ eq $next } @path;
        next if $done->{$next}++;
        my $cycle = cycle_in($graph, $done, @path, $next);
        return $cycle if $cycle;
    }
    return '';
}

sub output_of {
    my @command = @_;
    open my $from, '-|', @command or die "cannot run $command[0]: $!\n";
    my @lines = readline $from;
    close $from or die "@command failed\n";
    return @lines;
}

sub symbols_of {
    my @arguments = @_;
    return map {/\A([^\s@]+)/} output_of('nm', '--portability', '--extern-only', @arguments);
}

# Takes { SOURCE => OBJECT } and a test of which references to pass over. Returns each reference to
# a symbol that only files define which its source may not use.
sub forbidden_references {
    my ($objects, $is_unbound) = @_;
    my (%definers, @found);
    for my $source (sort keys %$objects) {
        push @{ $definers{$_} }, $source for symbols_of('--defined-only', $objects->{$source});
    }
    for my $source (sort keys %$objects) {
        for my $symbol (grep { $definers{$_} && !$is_unbound->($source, $_) } symbols_of('--undefined-only', $objects->{$source})) {
            push @found, "$source uses $symbol of $definers{$symbol}[0]" if !grep { may_use($source, $_) } @{ $definers{$symbol} };
        }
    }
    return \@found;
}

# Returns { SOURCE => OBJECT } for the product. Ninja is asked, since old objects stay on disk.
sub objects_in {
    my ($build) = @_;
    my $top     = getcwd();
    my %objects = map { m{ -o (\S+) -c \Q$top\E/((?:core|userspace)/\S+)} ? ($2 => "$build/$1") : () } output_of('ninja', '-C', $build, qw(-t commands all));
    return \%objects;
}

# The software device is compiled with -flto, whose objects hold no machine code.
sub compile {
    my ($code) = @_;
    my $stem = tempdir(CLEANUP => 1) . '/unit';
    open my $out, '>', "$stem.c" or die "cannot write $stem.c: $!\n";
    print {$out} $code;
    close $out or die "cannot write $stem.c: $!\n";
    output_of(qw(cc -flto -c -o), "$stem.o", "$stem.c");
    return "$stem.o";
}

ok may_use(@$_), "$_->[0] may use $_->[1]"
    for [qw(userspace/sm/sa/sa.c core/wire/sa.h)], [qw(userspace/softdev/verbs/a.c userspace/softdev/link/shm/b.h)];
ok !may_use(@$_), "$_->[0] may not use $_->[1]"
    for [qw(core/wire/a.c core/cm/b.h)], [qw(userspace/lib/host/a.c userspace/cmd/check/b.h)], [qw(userspace/sm/a.c userspace/perf/b.h)],
    [qw(kernel/ib/a.c userspace/lib/util/b.h)], [qw(userspace/perf/a.c userspace/softdev/base/b.h)],
    [qw(userspace/softdev/link/a.c userspace/softdev/engine/b.h)], [qw(userspace/softdev/link/shm/a.c userspace/softdev/link/udp/b.h)],
    [qw(userspace/softdev/verbs/a.c userspace/softdev/broker/b.h)];
is cycle_in({ a => ['b'], b => [ 'c', 'a' ] }, {}), 'a b a', 'a cycle is found';

# A name without a directory is a header that the build writes.
my $includes = matches_in(qr/\.[ch]\z/, qr{\A#\s*include "(.*/.*)"}, qw(core kernel userspace));
is_deeply [ map { my $file = $_; map {"$file includes $_"} grep { !may_use($file, $_) } @{ $includes->{$file} } } sort keys %$includes ],
    [], 'C includes only its own part and lower layers';
is cycle_in($includes, {}), '', 'no header includes itself, even through others';

# Treats x.c and x.h as one module. Returns the includes between the modules of one directory.
sub modules_in {
    my ($directory, $files) = @_;
    my %graph;
    for my $file (grep { index($_, $directory) == 0 } keys %$files) {
        my $module = $file =~ s/\.[ch]\z//r;
        push @{ $graph{$module} }, grep { $_ ne $module } map {s/\.h\z//r} @{ $files->{$file} };
    }
    return \%graph;
}

is cycle_in(modules_in('d/', { 'd/a.c' => [qw(d/a.h d/b.h)], 'd/b.c' => ['d/a.h'] }), {}), 'd/a d/b d/a', 'a cycle of modules is found';
is cycle_in(modules_in($_, $includes), {}), '', "the modules of $_ form layers" for qw(kernel/ib/ kernel/sdp/);

# Takes { FILE => [TAG] }. Returns each tag that has more than one definition.
sub repeated_tags {
    my ($tags) = @_;
    my %files;
    for my $file (sort keys %$tags) {
        push @{ $files{$_} }, $file for @{ $tags->{$file} };
    }
    return [ map {"$_: @{ $files{$_} }"} grep { @{ $files{$_} } > 1 } sort keys %files ];
}

my $tags = matches_in(qr/\.[ch]\z/, qr/\b(?:struct|union) (?:__attribute__\S+ )?(\w+) \{/, qw(core userspace));
is_deeply repeated_tags({ 'a.c' => [qw(x y)], 'b.h' => ['x'] }), ['x: a.c b.h'], 'a repeated struct tag is found';
ok scalar(grep { $_ eq 'packet' } @{ $tags->{'core/wire/packet.h'} }), 'the struct tags were read';
is join("\n", @{ repeated_tags($tags) }), '', 'no struct tag is defined twice';

my %pair = (
    "${SOFTDEV}link/a.c"  => compile('void up(void); void down(void) { up(); }'),
    "${SOFTDEV}verbs/b.c" => compile('void down(void); void up(void) { down(); }'),
);
is_deeply forbidden_references(\%pair, sub {0}), ["${SOFTDEV}link/a.c uses up of ${SOFTDEV}verbs/b.c"], 'an upward call that needs no include is found';

SKIP: {
    skip 'there is no build to read; tests/run makes one', 2 if !$ENV{TUSSAH_WORK};
    my $build   = "$ENV{TUSSAH_WORK}/release";
    my $objects = objects_in($build);

    # Two kinds of symbol name no file of ours. The core declares the host_*() functions for each of
    # its hosts to define. And what a preloaded library exports belongs to the library behind it.
    my %of_host = map { $_ => 1 } map {@$_} values %{ matches_in(qr/\.h\z/, qr/\A\w.*\b(host_\w+)\(/, 'core') };
    my %interposed = map { $_ => 1 } map { symbols_of('--dynamic', '--defined-only', $_) } glob "$build/userspace/*/*.so";
    ok $objects->{"${SOFTDEV}link/link.c"} && $of_host{host_transmit} && $interposed{ibv_open_device}, 'the build was read';
    is_deeply forbidden_references($objects, sub { $interposed{ $_[1] } || $_[0] =~ m{\Acore/} && $of_host{ $_[1] } }),
        [], 'each object refers only to its own part and lower layers';
}

my $uses    = matches_in(qr/\.pm\z/, qr/\Ause (?:parent\W+)?(Tussah::[\w:]+)/, qw(installer userspace));
my %modules = map { s{.*?(Tussah/.*)\.pm}{$1}r =~ s{/}{::}gr => $uses->{$_} } keys %$uses;
ok @{ $modules{'Tussah::Installer::Cli::Main'} } && @{ $includes->{'core/wire/sa.c'} }, 'the sources were read';
is cycle_in(\%modules, {}), '', 'no Perl module uses itself, even through others';

done_testing;
