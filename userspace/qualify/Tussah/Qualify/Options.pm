# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The command line of tussah qualify.
package Tussah::Qualify::Options;

use strict;
use warnings;
use Exporter qw(import);
use Getopt::Long qw(GetOptionsFromArray :config no_ignore_case no_auto_abbrev bundling);
use Tussah::Error qw(fail);
use Tussah::Qualify::Settings qw(check_value);

our @EXPORT_OK = qw(read_options usage);

sub usage {
    return <<'END';
usage: tussah qualify [OPTION]...
       tussah qualify --acceptance --hosts NODESET [OPTION]...

Runs the release checklist, and writes report.html, report.json and junit.xml.
It tests the adapter if there is one. If not, root gets a software fabric for
the length of the run, and other users the software device tussah0.

With --acceptance it finds a cluster's bad nodes and cables instead, on every rail.

  -o, --output DIR          where the reports go (default: tussah-qualify-DATE-TIME)
      --hosts NODESET       also check these nodes, and the traffic between them
      --acceptance          judge those nodes and their fabric, and not the release
      --expect LIST         the ports that each node must have, such as 8x400G
      --clush-options TEXT  more options for clush
      --peer HOST           the far end of two-host checks (default: one of --hosts)
  -d, --device NAME[:PORT]  the port to test (default: the first active one)
      --disruptive          also reset links, load modules and start servers
      --only GROUP,...      run only these groups; the verdict is then incomplete
      --config FILE         settings and thresholds (/etc/tussah/qualify.conf)
      --checks DIR          the site's own bats files (/etc/tussah/qualify.d)
      --list                print the groups and their checks, and run nothing
      --json                print report.json too

Exit status: 0 passed; 1 failed; 2 wrong usage; 3 incomplete.

Examples:
  sudo tussah qualify --output report
  sudo tussah qualify --hosts 'node[001-128]' --disruptive
  sudo tussah qualify --acceptance --hosts 'n[001-128]' --expect 8x400G
  tussah qualify --only adapters,transports
END
}

sub read_options {
    my @arguments = @_;
    my (%options, $error);
    local $SIG{__WARN__} = sub { $error //= lcfirst $_[0] =~ s/\n\z//r };
    GetOptionsFromArray(\@arguments, \%options,
        qw(output|o=s acceptance expect=s hosts=s@ clush-options=s peer=s device|d=s disruptive only=s@ config=s checks=s list json help|h));
    $error //= "unexpected \"$arguments[0]\"" if @arguments;
    $error //= "--$_ needs a value" for grep { grep { !/\S/ } ref $options{$_} ? @{ $options{$_} } : $options{$_} } sort keys %options;
    $error //= check_value($_, $options{$_}) for grep { defined $options{$_} } qw(device peer expect);
    $error //= "--$_ needs --hosts"                 for grep { $options{$_} && !$options{hosts} } qw(acceptance expect);
    $error //= "--$_ does not go with --acceptance" for grep { $options{$_} && $options{acceptance} } qw(peer device disruptive only checks list);
    fail(usage => $error, 'Try `tussah qualify --help`.') if defined $error;
    return \%options;
}

1;
