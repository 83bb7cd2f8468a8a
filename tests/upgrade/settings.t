#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The installer's records that 1.0.0 wrote, and a qualify.conf that it took, are read whole.
use strict;
use warnings;
use File::Basename qw(basename);
use File::Find qw(find);
use FindBin;
use Test::More;
use lib map {"$FindBin::Bin/../$_"} qw(installer/lib ../userspace/qualify);
use Installer qw(fake_root result_of);
use Tussah::File qw(read_bytes);
use Tussah::Installer::Repository::PackageDir;
use Tussah::Installer::State;
use Tussah::Installer::Target;
use Tussah::Qualify::Settings qw(read_site_settings);

my $DATA  = "$FindBin::Bin/data/1.0.0";
my $STATE = '/var/lib/tussah/installer';

# The values of the lines that have this name, without the code under test.
sub values_in {
    my ($path, $name) = @_;
    return map { s/\A'(.*)'\z/$1/r } read_bytes($path) =~ /^\Q$name\E = (.*)/mg;
}

my $saved = read_bytes("$DATA/host$STATE/state");
my $root  = fake_root("$STATE/state" => $saved);
my $state = Tussah::Installer::State->load(Tussah::Installer::Target->new($root));
is_deeply [ $state->list($_) ], [ values_in("$root$STATE/state", $_) ], "the state's $_" for qw(own components files previous.own);
$state->update;
is read_bytes("$root$STATE/state"), $saved, 'the state is written back as it was';

for my $dir (glob("'$DATA/host$STATE/packages/*'"), "$DATA/repository", "$DATA/cache") {
    my $set = Tussah::Installer::Repository::PackageDir->load($dir);
    is_deeply [ map {"@$_{qw(name version sha256 file)}"} $set->packages ], [ values_in("$dir/packages.conf", 'package') ],
        'the packages of ' . basename($dir);
    is $set->id, $state->value('build'), '... belong to the build that the state names';
}

my $record = "$DATA/prefix/share/tussah/prefix.conf";
my $prefix = fake_root('/share/tussah/prefix.conf' => read_bytes($record), '/bin/mine' => '',
    map { ("/$_" => '') } grep { !/prefix\.conf\z/ } values_in($record, 'file'));
is result_of('uninstall.sh', '--prefix', $prefix)->{status}, 0, 'a prefix is uninstalled';
my @left;
find(sub { push @left, $_ if -f }, $prefix);
is "@left", 'mine', '... with each of its files, and no other';

my $conf     = "$DATA/host/etc/tussah/qualify.conf";
my $settings = read_site_settings($conf);
my %written  = read_bytes($conf) =~ /^(\S+) = (.*)/mg;
is_deeply +{ map { $_ => /\A(\w+\.)(.*)/ ? $settings->{$1}{$2}{value} : $settings->{$_} } keys %written }, \%written, 'qualify.conf';

done_testing;
