#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# How the output of clush is turned into the groups of nodes in the installer's summary.
use strict;
use warnings;
use FindBin;
use lib map {"$FindBin::Bin/../../../$_"} qw(installer userspace/lib/perl);
use Test::More;
use Tussah::Clush qw(read_answers);
use Tussah::Installer::Cluster::Summary qw(group_answers);

my @NODES  = map {"n$_"} 1 .. 7, 10;
my $STDOUT = <<'END';
n1: Welcome to the cluster
n1: tussah: said Notice: said by the head
n1: tussah: said Running the self test ...
n1: tussah: said   all is well
n1: tussah: changed
n2: tussah: changed
n3: tussah: finished
n4: tussah: said Error: the build failed on n4, not n40
n4: tussah: said   | after 3 s
n4: tussah: said   The full log is /tmp/tussah-install.aB3dEf.log
n5: tussah: said Error: the build failed on n5, not n40
n5: tussah: said   | after 4 s
n5: tussah: said   The full log is /tmp/tussah-install.Zy9xWv.log
n10: tussah: said Warning: a vendor OFED is installed
n10: tussah: changed
unlisted: tussah: changed
END
my $STDERR = <<"END";
n2: Warning: Permanently added 'n2' to the list of known hosts.\r
clush: n4: exited with exit code 1
clush: n5: exited with exit code 1
n6: ssh: connect to host n6 port 22: No route to host\r
clush: n6: exited with exit code 255
n7: ssh: connect to host 192.0.2.7 port 22: No route to host\r
clush: n7: exited with exit code 255
END

sub groups_of {
    my ($stdout, $stderr) = @_;
    return group_answers(read_answers($stdout, $stderr, @NODES), \@NODES, ['said by the head']);
}

is_deeply [ map { [ @$_{qw(outcome status nodes messages)} ] } groups_of($STDOUT, $STDERR) ], [
    [ unchanged => 0, ['n3'],      [] ],
    [ changed   => 0, [qw(n1 n2)], [] ],
    [ changed   => 0, ['n10'],     ['Warning: a vendor OFED is installed'] ],
    [ failed    => 1, [qw(n4 n5)],
        [ 'Error: the build failed on NODE, not n40', '  | after 3 s', '  The full log is /tmp/tussah-install.*.log' ] ],
    [ unreachable => 255, [qw(n6 n7)], ['ssh: connect to host NODE port 22: No route to host'] ],
    ],
    'nodes that say the same are grouped, whatever their names, logs and banners';

done_testing;
