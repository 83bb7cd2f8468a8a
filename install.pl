#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The installer. install.sh runs this after making sure that Perl is there.
use strict;
use warnings;
use Cwd qw(realpath);
use File::Basename qw(dirname);

my $tree;
BEGIN { $tree = dirname(realpath(__FILE__)) }
use lib "$tree/installer";
use Tussah::Main qw(main);

exit main($tree, delete $ENV{TUSSAH_CALLED_AS} // 'install', @ARGV);
