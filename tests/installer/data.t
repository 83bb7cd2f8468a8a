#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# components/ agrees with itself, the packaging and the docs; and the installer's records keep any text.
use strict;
use warnings;
use FindBin;
use List::Util qw(uniq);
use Test::More;
use lib "$FindBin::Bin/lib";
use Installer qw(scratch_file);
use Tussah::Installer::Plan::Catalog qw(packages_of words_of);
use Tussah::Installer::Facts::Distro qw(named_distro);
use Tussah::Error qw(attempt);
use Tussah::File qw(read_bytes);
use Tussah::Installer::Plan::Components qw(resolve_components);
use Tussah::Installer::Plan;
use Tussah::Installer::Plan::Packages qw(names_of);
use Tussah::Record qw(read_record write_record);
use Tussah::Ui qw(set_output);

my $tree    = $Installer::TREE;
my $catalog = Tussah::Installer::Plan::Catalog->load("$tree/components");
my @all     = map { $_->{name} } $catalog->components;
set_output(quiet => 1);

for my $row ($catalog->distros) {
    for my $version ($row->{versions} ? words_of($row, 'versions') : '') {
        my $distro = named_distro($catalog, (words_of($row, 'ids'))[0] . $version);
        my $plan   = resolve_components(Tussah::Installer::Plan->new, $catalog, { distro => $distro }, { components => \@all, at_boot => [] }, {});
        my %left   = map { $_->{name} => 1 } @{ $plan->{left_out} };
        is_deeply [ grep { $left{$_} && $catalog->component($_)->{sets} && $_ ne 'udapl' } @all ], [], "$distro->{name} has every set";
        ok packages_of($distro->{family}, $_, $distro), "$distro->{name} has $_"
            for 'compile', 'perl', map {"$_-$distro->{format}"} qw(package index sign);
    }
}

my @names = map { ($_->{name}, words_of($_, 'names'), words_of($_, 'parts')) } $catalog->components;
is scalar(uniq @names), scalar @names, 'no name stands for two components';

my $control = read_bytes("$tree/debian/control");
my $spec    = read_bytes("$tree/SPECS/tussah.spec");
my @own     = uniq sort $catalog->own_packages;
is_deeply [ sort $control =~ /^Package: (\S+)/mg ], \@own, 'each DEB belongs to a component';
is_deeply [ sort 'tussah', map {"tussah-$_"} $spec =~ /^%package\s+(\S+)/mg ], \@own, 'each RPM belongs to a component';

my $debian = named_distro($catalog, 'debian12');
my %tools  = map { $_ => 1 } names_of(map { packages_of($debian->{family}, $_, $debian) } qw(compile package-deb));
my ($needs) = $control =~ /^Build-Depends:(.*?)^\S/ms;
is_deeply [ grep { !/nocheck/ && /\w/ && !grep { $tools{s/-compat\z//r} } /([a-z][\w.+-]+)/g } split /,/, $needs ], [],
    'the build tools cover debian/control';

my %probed = map { $_ => 1 } qw(Carp Exporter strict warnings), split ' ', (read_bytes("$tree/install.sh") =~ /^modules='(.*?)'/ms)[0];
my @used   = map { read_bytes($_) =~ /^use (?!Tussah)([\w:]+)/mg } glob qq{"$tree/{installer/Tussah/Installer,userspace/lib/perl/Tussah}/{,*/}*.pm"};
is_deeply [ uniq grep { !$probed{$_} } @used ], [], 'install.sh makes sure of every Perl module that is used';
ok grep({ $_ eq 'IO::Select' } @used), '... and the modules were found';

my $manual = read_bytes("$tree/docs/install.md");
is_deeply [ grep { $manual !~ /^\| `\Q$_\E` /m } @all ], [], 'the manual lists every component';

my %odd = (a => "it's \"odd\" # \$x \\", b => [ '', ' two  words ', '#' ]);
write_record("$Installer::DIR/record", \%odd);
is_deeply read_record("$Installer::DIR/record", 'b'), \%odd, 'a record keeps any text';
like attempt(sub { read_record(scratch_file("format = 2\n")) }), qr/has format 2/, 'a later format is refused';

done_testing;
