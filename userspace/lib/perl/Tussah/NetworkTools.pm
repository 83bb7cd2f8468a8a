# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The network tools: which one a root uses, where its files go, and how it is told of new ones.
# ROOT is '' for the running host.
package Tussah::NetworkTools;

use strict;
use warnings;
use Exporter qw(import);
use File::Glob qw(bsd_glob);
use List::Util qw(any first);
use Tussah::Command qw(shell_words try_run);
use Tussah::Error qw(fail);
use Tussah::File qw(read_bytes);
use Tussah::Sysfs qw(attribute_lines);

our @EXPORT_OK = qw(
    conflicting_files detect_tool find_tool is_our_file matches reload_commands run_reload_commands
    tool_file tool_knows_mode tool_makes_children tool_names tool_needs_udev $FIRST_LINE
);

my $MARK = '# Written by tussah (format 1).';
our $FIRST_LINE = "$MARK Remove this line to keep the installer from replacing the file.";

# If several tools are in use, the first in this list is chosen. In the strings, NAME stands for the
# interface.
#
#   others, claim  other files that may configure an interface, and the pattern of a line that does
#   mode_probe     files of the tool, and a word that they contain if it can set the IPoIB mode
#   needs_udev     a udev rule must set the mode
#   children       the tool creates a partition's child interface at boot; otherwise udev does
my @TOOLS = (
    {   name       => 'netplan',
        programs   => ['{/usr,}/sbin/netplan'],
        path       => '/etc/netplan/90-tussah-NAME.yaml',
        private    => 1,
        others     => ['/etc/netplan/*.yaml'],
        claim      => q{^\s+"?NAME"?:},
        mode_probe => [ '{/usr,}/lib{,64,/*-linux-*}/libnetplan.so.*', 'infiniband-mode' ],
        needs_udev => 1,
        reload     => [ [qw(netplan generate)] ],
    },
    {   name     => 'NetworkManager',
        programs => ['{/usr,}/sbin/NetworkManager'],
        unit     => 'NetworkManager.service',
        path     => '/etc/NetworkManager/system-connections/tussah-NAME.nmconnection',
        private  => 1,
        children => 1,
        others   => [ '/etc/NetworkManager/system-connections/*', '/etc/sysconfig/network-scripts/ifcfg-*' ],
        claim    => q{^(?:interface-name|DEVICE)=["']?NAME["']?\s*$},
        reload   => [ [qw(nmcli connection reload)] ],
        up       => [ [qw(nmcli --wait 0 connection up id tussah-NAME)] ],
    },
    {   name     => 'wicked',
        programs => ['{/usr,}/sbin/wicked'],
        unit     => 'wicked.service',
        path     => '/etc/sysconfig/network/ifcfg-NAME',
        children => 1,
        up       => [ [qw(wicked ifreload NAME)] ],
    },
    {   name       => 'systemd-networkd',
        programs   => ['{/usr,}/lib/systemd/systemd-networkd'],
        unit       => 'systemd-networkd.service',
        path       => '/etc/systemd/network/10-tussah-NAME.network',
        others     => ['/etc/systemd/network/*.network'],
        claim      => q{^Name=(?:.*\s)?NAME(?:\s|$)},
        needs_udev => 1,
        reload     => [ [qw(networkctl reload)] ],
    },
    {   name     => 'ifupdown',
        programs => ['{/usr,}/sbin/ifquery'],
        unit     => 'networking.service',
        path     => '/etc/network/interfaces.d/tussah-NAME',
        others   => [ '/etc/network/interfaces', '/etc/network/interfaces.d/*' ],
        claim    => q{^\s*iface\s+NAME\s+inet\s},

        # ifup leaves an interface that is up as it is.
        up => [ [qw(ifdown NAME)], [qw(ifup NAME)] ],
    },
);
my %TOOL = map { $_->{name} => $_ } @TOOLS;

sub is_our_file {
    my ($bytes) = @_;
    return index($bytes, $MARK) == 0;
}

sub tool_names { return map { $_->{name} } @TOOLS }

sub tool_needs_udev { my ($name) = @_; return $TOOL{$name}{needs_udev} }

sub tool_makes_children { my ($name) = @_; return $TOOL{$name}{children} }

sub matches {
    my ($root, @patterns) = @_;
    return grep { -e || -l } map { bsd_glob(quotemeta($root) . $_) } @patterns;
}

sub installed { my ($root, $tool) = @_; return matches($root, @{ $tool->{programs} }) }

sub running {
    my ($root, $tool) = @_;
    return $tool->{unit} && -l "$root/run/systemd/units/invocation:$tool->{unit}";
}

sub enabled {
    my ($root, $tool) = @_;
    return $tool->{unit} && matches($root, "/etc/systemd/system/*.wants/$tool->{unit}");
}

# netplan has no service. It is in use if it has files, and then it configures one of the other
# tools.
sub has_netplan_files {
    my ($root, $tool) = @_;
    return !$tool->{unit} && matches($root, '/{etc,run,lib}/netplan/*.yaml');
}

# networkd is installed with systemd, so being installed does not show that it is used.
sub installed_on_purpose { my (undef, $tool) = @_; return $tool->{name} ne 'systemd-networkd' }

# Returns the name of the tool that is in use, or nothing.
sub find_tool {
    my ($root) = @_;
    my @present = grep { installed($root, $_) } @TOOLS;
    for my $sign (\&has_netplan_files, \&running, \&enabled, \&installed_on_purpose) {
        my $tool = first { $sign->($root, $_) } @present;
        return $tool->{name} if $tool;
    }
    return;
}

sub detect_tool {
    my ($root) = @_;
    return find_tool($root) // fail(prerequisite => 'no network tool is in use' . ($root && " in $root") . ', so IPoIB cannot be configured',
        'Install and enable one of: ' . join(', ', tool_names()) . '.');
}

# Whether the tool can set the IPoIB mode. An unknown key makes netplan reject all of its files, so
# this looks for the key in netplan's library.
sub tool_knows_mode {
    my ($root, $name) = @_;
    my ($pattern, $word) = @{ $TOOL{$name}{mode_probe} // return 1 };
    return any { -f && index(read_bytes($_), $word) >= 0 } matches($root, $pattern);
}

# The path within the root, and the file mode.
sub tool_file {
    my ($root, $name, $interface) = @_;

    # ifupdown's source-directory skips a name with a dot.
    $interface =~ tr/./_/ if $name eq 'ifupdown';
    my $path = $TOOL{$name}{path} =~ s/NAME/$interface/r;
    $path .= ifupdown_suffix($root) if $name eq 'ifupdown';
    return $path, $TOOL{$name}{private} ? '0600' : '0644';
}

# ifupdown reads the directory only if its main file says so, and then perhaps only *.cfg.
sub ifupdown_suffix {
    my ($root) = @_;
    my $directory = qr{(?:/etc/network/)?interfaces\.d};
    for my $line (attribute_lines("$root/etc/network/interfaces")) {
        return ''  if $line =~ m{\A\s*source-directory\s+$directory/?\s*\z};
        return "$1" if $line =~ m{\A\s*source\s+$directory/\*([\w.]*)\s*\z}a;
    }
    return fail(prerequisite => "$root/etc/network/interfaces does not include the directory interfaces.d",
        'Add this line to it: source /etc/network/interfaces.d/*');
}

# The files, other than PATH, that also configure the interface.
sub conflicting_files {
    my ($root, $name, $interface, $path) = @_;
    my $claim = ($TOOL{$name}{claim} // return) =~ s/NAME/\Q$interface\E/r;
    return grep { $_ ne "$root$path" && any {/$claim/} attribute_lines($_) } matches($root, @{ $TOOL{$name}{others} });
}

# Returns the commands that make a running tool read the new files and bring these interfaces up.
sub reload_commands {
    my ($root, $name, @interfaces) = @_;
    my $tool = $TOOL{$name};

    # `netplan apply` is avoided, because it may restart the link that the user is logged in
    # through.
    return map { @{ $_->{reload} } } $tool, grep { running($root, $_) } @TOOL{qw(NetworkManager systemd-networkd)}
        if $name eq 'netplan';
    return if !running($root, $tool);
    my @commands = @{ $tool->{reload} // [] };
    for my $interface ($tool->{up} ? @interfaces : ()) {
        push @commands, map { [ map {s/NAME/$interface/r} @$_ ] } @{ $tool->{up} };
    }
    return @commands;
}

# Returns a warning for each command that fails. The files still take effect at the next boot.
sub run_reload_commands {
    my @commands = @_;
    my @warnings;
    for my $command (@commands) {
        my $result = try_run(@$command);
        my ($first_line) = $result->{output} =~ /(\S.*)/;
        push @warnings, shell_words(@$command) . ' failed' . ($first_line ? ": $first_line" : '') if $result->{status};
    }
    return @warnings;
}

1;
