# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# qualify.conf: a site's peer, targets, thresholds and signed rows.
package Tussah::Qualify::Settings;

use strict;
use warnings;
use Exporter qw(import);
use Tussah::Error qw(fail);
use Tussah::File qw(read_settings);

our @EXPORT_OK = qw(check_value read_site_settings);

my $DEFAULT_FILE = '/etc/tussah/qualify.conf';
my $FORMAT       = 1;

my @TEXT    = (qr/\S/,                              'some text');
my @SECONDS = (qr/\A[1-9][0-9]{0,4}\z/,             'a number of seconds, from 1 to 99999');
my @NUMBER  = (qr/\A[0-9]{1,15}(?:\.[0-9]{1,9})?\z/, 'a number');
my $PORT    = qr/\w[\w.-]*(?::[0-9]{1,3})?/a;
my $KIND    = qr/tussah|kernel|firmware/i;

# NAME => [ PATTERN, WHAT IT TAKES, DEFAULT ]. After a name that ends in a dot, the site adds its own.
my %KEYS = (
    format         => [ qr/\A$FORMAT\z/, "$FORMAT; a later format needs a later tussah" ],
    device         => [ qr/\A$PORT\z/, 'a device, or DEVICE:PORT' ],
    peer           => [ qr/\A\w[\w.:\@-]*\z/a, 'a host' ],
    'peer-address' => [ qr/\A[0-9]{1,3}(?:\.[0-9]{1,3}){3}\z/, 'an IPv4 address' ],
    ssh            => [ @TEXT, 'ssh -o BatchMode=yes' ],
    mpirun         => [@TEXT],
    timeout        => [ @SECONDS, 900 ],
    patience       => [ @SECONDS, 60 ],
    collective     => [ qr/\A[1-9][0-9]{0,9}[KMG]?\z/i, 'a size, such as 256M', '64M' ],
    launch         => [ qr/\A(?:[4-9]|[1-9][0-9]|[1-3][0-9][0-9])\z/, 'a number of peers, from 4 to 399', 10 ],
    'slow-percent' => [ qr/\A[1-9][0-9]?\z/, 'a number from 1 to 99', 70 ],
    'line-percent' => [ qr/\A[0-9][0-9]?\z/, 'a number from 0 to 99', 50 ],
    'latency-factor' => [ qr/\A(?:[2-9]|[1-9][0-9]{1,5})\z/, 'a whole number from 2 to 999999', 3 ],
    'pairs-at-once'  => [ qr/\A[1-9][0-9]{0,2}\z/, 'a number from 1 to 999', 128 ],
    'unused-ports'   => [ qr/\A$PORT(?:[\s,]+$PORT)*\z/, 'devices, or DEVICE:PORT, with commas between them' ],
    expect         => [ qr/\A[0-9][0-9a-z,.]*\z/ai, 'ports and rates, such as 8x400G' ],
    'may-differ'   => [ qr/\A$KIND(?:[\s,]+$KIND)*\z/, 'some of tussah, kernel and firmware', '' ],
    'target.'      => [ qr/\A--(?:srp|iser|nvme)(?:\s|\z)/, 'what `tussah storage attach` takes, starting with --srp, --iser or --nvme' ],
    'min.'         => [@NUMBER],
    'max.'         => [@NUMBER],
    'manual.'      => [@TEXT],
);

# Returns an error message, or undef if the value is valid.
sub check_value {
    my ($key, $value) = @_;
    return $value =~ $KEYS{$key}[0] ? undef : ($key =~ s/\.\z/.NAME/r) . " takes $KEYS{$key}[1], not \"$value\"";
}

# Returns { NAME => VALUE }. For a name that ends in a dot, VALUE is { SUFFIX => { value, where } }.
sub read_site_settings {
    my ($path) = @_;
    my %settings = map { $_ => /\.\z/ ? {} : $KEYS{$_}[2] } keys %KEYS;
    return \%settings if !defined $path && !-e $DEFAULT_FILE;

    my %seen;
    for my $setting (read_settings($path // $DEFAULT_FILE, prose => 1)) {
        my ($name, $value, $where) = (lc $setting->{name}, @$setting{qw(value where)});
        my ($key, $own) = $name =~ /\A([^.]+\.?)(.*)\z/;
        $key = ($key // '') =~ tr/_/-/r;
        fail(failed => "$where: there is no setting $name", 'tussah-qualify(1) lists them.')
            if !$KEYS{$key} || $key =~ /\.\z/ && $own !~ /\A\w[\w.-]*\z/;
        fail(failed => "$where: $name is set already, at $seen{\"$key$own\"}") if $seen{"$key$own"};
        $seen{"$key$own"} = $where;
        my $wrong = check_value($key, $value);
        fail(failed => "$where: $wrong") if $wrong;
        if   (length $own) { $settings{$key}{$own} = { value => $value, where => $where } }
        else               { $settings{$key}       = $value }
    }
    return \%settings;
}

1;
