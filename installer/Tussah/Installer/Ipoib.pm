# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Plans the IPoIB configuration for the network tool that a host or an image uses. Planning changes
# nothing and needs no root. It fails, through Tussah::Error, on any input that would give a wrong
# address.
#
#   use Tussah::Installer::Ipoib::NetConf qw(read_net_conf);    # or net_conf_from, for the menu's answers
#   my $plan = plan_ipoib(read_net_conf($path), root => $root);
#   my @warnings = apply_ipoib($plan, $root);
#
# `root` is '' or '/' for this host. Any other root is an image, for which no command is planned and
# no * in an address can be filled in. The mode and MTU come from the root's openib.conf. The plan
# is plain data:
#
#   tool        NetworkManager, wicked, netplan, ifupdown or systemd-networkd
#   interfaces  [ { name, address, prefix, onboot, mode, mtu } ]; mtu is '' for the default,
#               and a partition's child also has parent and pkey
#   files       [ { path, mode, content, changed } ]; path is within the root, mode is like '0600'
#   commands    argument lists to run after writing; none if no file changes
#   notices     lines to show the user
#
# apply_ipoib writes the files and runs the commands. A command that fails only gives a warning:
# the files take effect at the next boot. To uninstall, remove each path for which is_our_file
# (Tussah::NetworkTools) still holds. For a menu, Tussah::IpoibHost::ipoib_interfaces lists the
# interfaces that exist, as { name, ... }.
package Tussah::Installer::Ipoib;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(any first uniq);
use Tussah::Error qw(fail);
use Tussah::File qw(read_bytes write_atomic);
use Tussah::Installer::Ipoib::Files qw(render_interface);
use Tussah::IpoibHost qw(ipoib_host ipoib_mode);
use Tussah::NetworkTools qw(conflicting_files detect_tool is_our_file reload_commands run_reload_commands tool_file tool_knows_mode tool_makes_children tool_needs_udev);
use Tussah::Installer::Ipoib::NetConf qw(netmask_of);
use Tussah::OpenibConf qw(openib_conf_path read_openib_conf);

our @EXPORT_OK = qw(apply_ipoib plan_ipoib);

my $MAX_NAME = 15;

# The options are `root`, and `tool` and `host`, which replace what would be detected. `host` is as
# Tussah::IpoibHost::ipoib_host returns it.
sub plan_ipoib {
    my ($net, %options) = @_;
    my $root = ($options{root} // '') =~ s{/+\z}{}r;
    my $tool = $options{tool} // detect_tool($root);
    my $site = {
        root    => $root,
        tool    => $tool,
        host    => $options{host} // ($root eq '' ? ipoib_host() : undef),
        openib  => read_openib_conf(openib_conf_path($root)),
        notices => [ @{ $net->{notices} } ],
    };
    $site->{knows_mode} = tool_knows_mode($root, $tool);
    my @interfaces = map { resolve_interface($site, $_) } @{ $net->{interfaces} };
    refuse_duplicates($net, \@interfaces, $_) for qw(name address);
    my %files_of = map  { $_->{name} => [ tool_files($site, $_), udev_files($site, $_) ] } @interfaces;
    my @changed  = grep { any { $_->{changed} } @{ $files_of{ $_->{name} } } } @interfaces;
    return {
        tool       => $tool,
        interfaces => \@interfaces,
        files      => [ map { @{ $files_of{ $_->{name} } } } @interfaces ],
        commands   => [ commands_for($site, @changed) ],
        notices    => $site->{notices},
    };
}

sub apply_ipoib {
    my ($plan, $root) = @_;
    $root = ($root // '') =~ s{/+\z}{}r;
    write_atomic("$root$_->{path}", $_->{content}, oct $_->{mode}) for @{ $plan->{files} };
    return run_reload_commands(@{ $plan->{commands} });
}

sub notice { my ($site, @lines) = @_; return push @{ $site->{notices} }, @lines }

sub resolve_interface {
    my ($site, $wanted) = @_;
    my ($port, $pkey) = split /\./, $wanted->{name};
    my $link    = $site->{links}{$port} //= find_link($site, $port);
    my $address = fill_in($site, $wanted, $wanted->{address});
    check_address($site, $wanted, $address);
    my $mode = $site->{modes}{$port} //= choose_mode($site, $link);
    return {
        $pkey ? child_of($link, $pkey, $wanted) : (name => $link->{name}),
        address => $address,
        prefix  => $wanted->{prefix},
        onboot  => $wanted->{onboot},
        mode    => $mode,
        mtu     => $mode eq 'connected' ? $site->{openib}{mtu} : '',
    };
}

sub child_of {
    my ($link, $pkey, $wanted) = @_;
    my $name = "$link->{name}.$pkey";
    fail(failed => "$wanted->{where}: $name is longer than the $MAX_NAME characters of an interface's name",
        "Give $link->{name} a shorter name first.")
        if length $name > $MAX_NAME;
    return name => $name, parent => $link->{name}, pkey => $pkey;
}

sub present { my ($site) = @_; return $site->{host} ? @{ $site->{host}{interfaces} } : () }

# Returns the interface that NAME refers to. udev renames ib0 to a name such as ibp3s0, so ibN also
# means the Nth IPoIB interface.
sub find_link {
    my ($site, $name) = @_;
    my @present = present($site);
    my $link    = first { $_->{name} eq $name } @present;
    return $link if $link;

    my ($number) = $name =~ /\Aib(\d+)\z/;
    $link = $present[$number] if defined $number && $number < @present;
    if ($link && $link->{name} !~ /\Aib\d+\z/) {
        notice($site, "$name is called $link->{name} on this host");
        return $link;
    }
    notice($site, "there is no IPoIB interface $name yet; its settings apply if one of that name appears")
        if $site->{host};

    # The interface does not exist yet, so the adapter models decide whether it will have connected
    # mode.
    my $lacking = any { !$_->{cm} } $site->{host} ? @{ $site->{host}{adapters} } : ();
    return { name => $name, driver => '', has_connected => !$lacking };
}

sub choose_mode {
    my ($site, $link) = @_;
    my ($mode, @notices) = ipoib_mode($link, $site->{openib}{connected});
    notice($site, @notices);
    notice($site, "$link->{name} gets connected mode, which ConnectX-4 and later lack; for those, set SET_IPOIB_CM=no")
        if $mode eq 'connected' && !$site->{host};
    return $mode;
}

# Replaces each * in an address with the same octet of this host's LAN address.
sub fill_in {
    my ($site, $wanted, $pattern) = @_;
    return $pattern if $pattern !~ /\*/;
    my @lan    = split /\./, lan_address($site, $wanted);
    my @octets = split /\./, $pattern;
    return join '.', map { $octets[$_] eq '*' ? $lan[$_] : $octets[$_] } 0 .. 3;
}

sub lan_address {
    my ($site, $wanted) = @_;
    fail(failed => "$wanted->{where}: a * stands for part of a node's LAN address, and an image has none",
        'Run the installer with -n on each node instead.')
        if !$site->{host};
    my @all      = @{ $site->{lan} //= [ $site->{host}{lan}->() ] };
    my @ethernet = grep { $_->{ethernet} } @all;
    my $name     = $wanted->{lan_interface};
    my ($lan) = defined $name ? grep { $_->{name} eq $name } @all : (grep({ $_->{name} =~ /\Aeth\d+\z/ } @ethernet), @ethernet);
    return $lan->{address} if $lan;
    return fail(
        failed => "$wanted->{where}: cannot fill in the *: "
            . (defined $name ? "$name has no IPv4 address" : 'no Ethernet interface has an IPv4 address'),
        @ethernet ? "Set LAN_INTERFACE_$wanted->{name} to one of: " . join(', ', map { $_->{name} } @ethernet) : (),
    );
}

sub check_address {
    my ($site, $wanted, $address) = @_;
    my ($own, $mask) = map { pack 'C4', split /\./ } $address, netmask_of($wanted->{prefix});
    my %derived = (network => $own & $mask, broadcast => $own | ~$mask);
    fail(failed => "$wanted->{where}: $address cannot be a host's address")
        if ord $own == 0 || ord $own == 127 || ord $own >= 224;
    for my $kind (sort keys %derived) {
        my $text = join '.', unpack 'C4', $derived{$kind};
        fail(failed => "$wanted->{where}: $address is the $kind address of its /$wanted->{prefix} subnet")
            if $text eq $address && $wanted->{prefix} < 31;
        notice($site, uc($kind) . "_$wanted->{name}=$wanted->{$kind} does not fit $address/$wanted->{prefix}; using $text")
            if $wanted->{$kind} && fill_in($site, $wanted, $wanted->{$kind}) ne $text;
    }
    return;
}

sub refuse_duplicates {
    my ($net, $interfaces, $field) = @_;
    my %first_with;
    for my $index (0 .. $#$interfaces) {
        my ($wanted, $value) = ($net->{interfaces}[$index], $interfaces->[$index]{$field});
        my $earlier = $first_with{$value} //= $wanted;
        fail(failed => "$wanted->{where}: $earlier->{name} and $wanted->{name} both have the $field $value")
            if $earlier != $wanted;
    }
    return;
}

sub tool_files {
    my ($site, $interface) = @_;
    my ($root, $tool, $name) = (@$site{qw(root tool)}, $interface->{name});
    my ($path, $mode) = tool_file($root, $tool, $name);
    notice($site, map {"$_ also configures $name; remove that if it is out of date"} conflicting_files($root, $tool, $name, $path));
    my $content = render_interface($tool, { %$interface, $site->{knows_mode} ? () : (mode => '') });
    return planned_file($root, $name, { path => $path, mode => $mode, content => $content });
}

sub udev_rule { my ($interface) = @_; return "/etc/udev/rules.d/90-tussah-$interface->{name}.rules" }

# Datagram mode needs no rule, unless an earlier one has to be undone.
sub wants_udev_rule {
    my ($site, $interface) = @_;
    return 1 if $interface->{parent} && !tool_makes_children($site->{tool});
    return tool_needs_udev($site->{tool}) && $interface->{mode} eq 'connected' || -e $site->{root} . udev_rule($interface);
}

sub udev_files {
    my ($site, $interface) = @_;
    return if !wants_udev_rule($site, $interface);
    my $file = { path => udev_rule($interface), mode => '0644', content => render_interface(udev => $interface) };
    return planned_file($site->{root}, $interface->{name}, $file);
}

sub planned_file {
    my ($root, $name, $file) = @_;
    my $path = "$root$file->{path}";

    # A dry run without root cannot read a file of mode 0600. The real run checks it.
    my $old = -r $path ? read_bytes($path) : undef;
    fail(failed => "$path already configures $name, and tussah did not write it", "Move it away, or leave $name out.")
        if defined $old && !is_our_file($old);
    return { %$file, changed => ($old // '') eq $file->{content} ? 0 : 1 };
}

sub commands_for {
    my ($site, @changed) = @_;
    return if !$site->{host} || !@changed;
    my %present = map  { $_->{name} => 1 } present($site);
    my @live    = grep { $present{ $_->{parent} // $_->{name} } } @changed;
    my @by_udev = grep { -e "$site->{root}$_" } map {"/sys/class/net/$_"}
        uniq map { ($_->{parent} // (), $_->{name}) } grep { wants_udev_rule($site, $_) } @live;
    return (@by_udev ? ([qw(udevadm control --reload)], [ qw(udevadm trigger --settle), @by_udev ]) : ()),
        reload_commands(@$site{qw(root tool)}, map { $_->{name} } grep { $_->{onboot} } @live);
}

1;
