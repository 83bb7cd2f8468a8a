# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Keeps the services of the packages that we install disabled, also at an image's first boot.
#
# systemd applies presets when it boots a system with no machine ID, and Debian's default is to
# enable every unit. So our preset file disables each such unit. The file stays for as long as the
# units do.
package Tussah::Installer::Services;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(uniq);
use Tussah::File qw(list_dir read_bytes write_atomic);
use Tussah::NetworkTools qw(is_our_file $FIRST_LINE);

our @EXPORT_OK = qw(enabled_units preset_units switch_off units_by_package update_preset);

# This name sorts before the presets of the distros and of our packages, and after those that
# provisioning tools write. The first match wins.
our $PRESET = '/etc/systemd/system-preset/70-tussah.preset';

# The links by which systemd's units are switched on.
sub enablement_links {
    my ($target) = @_;
    my $system = $target->path('/etc/systemd/system');
    my @dirs   = grep { !-l } map {"$system/$_"} grep {/\.(?:wants|requires|upholds)\z/} list_dir($system);
    return grep {-l} map { my $dir = $_; map {"$dir/$_"} list_dir($dir) } @dirs;
}

sub enabled_units {
    my ($target) = @_;
    return { map { (s{.*/}{}r => 1) } enablement_links($target) };
}

sub unit_file {
    my ($target, $unit) = @_;
    return (grep {-f} map { $target->path("$_/systemd/system/$unit") } qw(/usr/lib /lib))[0];
}

# Returns { PACKAGE => [its units] }, without the units that the system or its mounts need.
sub units_by_package {
    my ($manager, @names) = @_;
    my %exempt = map { $_ => 1 } $manager->system_packages, $manager->needed_units;
    my $files  = $manager->files_of(grep { !$exempt{$_} } @names);
    return { map { $_ => [ grep { !$exempt{$_} } map {m{/systemd/system/([^/]+)\z}} @{ $files->{$_} } ] } keys %$files };
}

# Disables the units of these new packages. They can be enabled by an RPM distro's presets, by a
# `dpkg --configure` that was run by hand, or by links left from a DEB that was removed but not
# purged.
sub switch_off {
    my ($manager, @packages) = @_;
    my %unit = map { $_ => 1 } map {@$_} values %{ units_by_package($manager, @packages) };
    unlink grep { $unit{ s{.*/}{}r =~ s/\@.*\./\@./r } } enablement_links($manager->target);
    return;
}

sub preset_units {
    my ($target) = @_;
    my $path = $target->path($PRESET);
    return -r $path ? read_bytes($path) =~ /^disable (\S+)/mg : ();
}

# Adds the units in OFF to those that the preset disables, and lists those in ON as enabled. A unit
# that no longer exists, or that the administrator has enabled, is dropped. If the administrator has
# taken the file over, it is not changed.
sub update_preset {
    my ($target, $off, $on) = @_;
    my $path = $target->path($PRESET);
    return if -e $path && !is_our_file(read_bytes($path));
    my $enabled = enabled_units($target);
    my @off     = grep { my $file = unit_file($target, $_); !$enabled->{$_} && $file && read_bytes($file) =~ /^\[Install\]/m }
        uniq sort(preset_units($target), @$off);
    my @lines = ((map {"enable $_\n"} grep { $enabled->{$_} && unit_file($target, $_) } @$on), map {"disable $_\n"} @off);
    return unlink $path if !@lines;
    return write_atomic($path, join '', $FIRST_LINE, "\n", @lines);
}

1;
