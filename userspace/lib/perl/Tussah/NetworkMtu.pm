# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Makes the network tool keep the MTU of an Ethernet interface that the site has configured itself.
# Only the MTU is added, in the tool's own way of overriding one setting, so removing the addition
# gives back exactly what was there. ROOT is '' for the running host.
#
# A plan is { files, commands, notices }. A file is { path, mode, content, old }, where an undefined
# text means that it does not exist. Only files that change are listed.
package Tussah::NetworkMtu;

use strict;
use warnings;
use Exporter qw(import);
use File::Basename qw(basename dirname);
use List::Util qw(any);
use Tussah::Error qw(attempt fail fail_errno);
use Tussah::File qw(read_bytes write_atomic);
use Tussah::NetworkTools qw(conflicting_files find_tool is_our_file matches reload_commands tool_file $FIRST_LINE);
use Tussah::Sysfs qw(attribute attribute_lines);

our @EXPORT_OK = qw(plan_mtus write_mtus);

my $WICKED_MARK = '# The next line was added by tussah roce, and `tussah roce reset` removes it.';

# Each function returns the path, the mode and the lines of our file, or nothing if the tool does
# not configure the interface.
my %ADDITION = (
    'NetworkManager'   => \&network_manager,
    'netplan'          => \&netplan,
    'systemd-networkd' => \&networkd,
    'ifupdown'         => \&ifupdown,
);

# Where our file for an interface may be, whichever tool was in use when it was written.
sub our_files {
    my ($root, $name) = @_;
    my $stem = 'tussah-mtu-' . quotemeta $name;
    return map { substr $_, length $root } matches($root, "/etc/NetworkManager/conf.d/90-$stem.conf",
        "/etc/netplan/99-$stem.yaml", "/etc/systemd/network/*.network.d/90-$stem.conf",
        '/etc/network/interfaces.d/tussah-mtu-' . quotemeta($name =~ tr/./_/r) . '{,.cfg,.conf}');
}

sub refuse_other_mtu {
    my ($path, $name, $theirs, $mtu, $advice) = @_;
    return if !$theirs || $theirs == $mtu;
    return fail(failed => "$path gives $name the MTU $theirs, which would win over $mtu", $advice);
}

# A default in conf.d applies to each profile that has no MTU of its own (NetworkManager.conf(5)).
sub network_manager {
    my ($root, $name, $mtu) = @_;
    for my $path (conflicting_files($root, 'NetworkManager', $name, '')) {
        my ($theirs) = map {/\Amtu=["']?(\d+)/i} attribute_lines($path);
        refuse_other_mtu($path, $name, $theirs, $mtu, "Set it in that profile: nmcli connection modify PROFILE ethernet.mtu $mtu");
    }
    return "/etc/NetworkManager/conf.d/90-tussah-mtu-$name.conf", '0644',
        "[connection-tussah-mtu-$name]", "match-device=interface-name:=$name", "ethernet.mtu=$mtu";
}

# Returns the section and the ID under which a file in YAML's block style defines the interface.
sub netplan_definition {
    my ($path, $name) = @_;
    my @keys;
    for my $line (attribute_lines($path)) {
        my ($indent, $key, $value) = $line =~ /\A( *)["']?([\w.+-]+)["']?:\s*["']?([\w.+-]*)/a or next;
        pop @keys while @keys && $keys[-1][0] >= length $indent;
        push @keys, [ length $indent, $key ];
        my (undef, $section, $id, @inner) = map { $_->[1] } @keys;
        next if !defined $id || $section !~ /\A(?:ethernets|bonds|vlans)\z/;
        return [ $section, $id ] if @inner ? "@inner" =~ /\A(?:set-name|match name)\z/ && $value eq $name : $id eq $name;
    }
    return;
}

# netplan merges the definitions of one ID, and the file whose name sorts last wins.
sub netplan {
    my ($root, $name, $mtu) = @_;
    my $path  = "/etc/netplan/99-tussah-mtu-$name.yaml";
    my %found = map { my $file = $_; map { $file => $_ } netplan_definition($file, $name) }
        grep { $_ ne "$root$path" } matches($root, '/{etc,run,lib}/netplan/*.yaml');
    my @files = sort { basename($a) cmp basename($b) } keys %found or return;
    fail(failed => "$_ sets an MTU, and would win over $path", 'Set the MTU in that file.')
        for grep { basename($_) gt basename($path) && any { /\A\s+mtu:\s*(\d+)/ && $1 != $mtu } attribute_lines($_) } @files;
    my ($section, $id) = @{ $found{ $files[-1] } };
    return $path, '0600', 'network:', '  version: 2', "  $section:", qq{    "$id":}, "      mtu: $mtu";
}

# A drop-in applies to every interface that its .network file matches, so it suits only a file that
# names this one alone.
sub networkd {
    my ($root, $name, $mtu) = @_;
    my $index = attribute("$root/sys/class/net/$name/ifindex");
    my ($in_use) = map {/\ANETWORK_FILE=(.+)/} attribute_lines("$root/run/systemd/netif/links/$index");
    my $path  = $in_use ? "$root$in_use" : (conflicting_files($root, 'systemd-networkd', $name, ''))[0] // return;
    my @lines = attribute_lines($path);
    return '/etc/systemd/network/' . basename($path) . ".d/90-tussah-mtu-$name.conf", '0644', '[Link]', "MTUBytes=$mtu"
        if join(' ', map {/\AName=\s*(.*\S)/} @lines) eq $name;
    my ($theirs) = map {/\AMTUBytes=\s*(\d+)/} @lines;
    return refuse_other_mtu($path, $name, $theirs, $mtu, 'It may match other interfaces too, so set the MTU in that file.');
}

# An interface may have several stanzas, which ifup runs in turn (interfaces(5)).
sub ifupdown {
    my ($root, $name, $mtu) = @_;
    my @theirs = grep { !is_our_file(attribute($_)) } conflicting_files($root, 'ifupdown', $name, '') or return;
    for my $path (@theirs) {
        my $stanza = '';
        for my $line (attribute_lines($path)) {
            $stanza = $1 if $line =~ /\A\s*iface\s+(\S+)/;
            refuse_other_mtu($path, $name, $line =~ /\A\s*mtu\s+(\d+)/ ? $1 : 0, $mtu, 'Set the MTU in that file.') if $stanza eq $name;
        }
    }
    my ($path) = tool_file($root, 'ifupdown', "mtu-$name");
    return $path, '0644', "iface $name inet manual", "    post-up ip link set dev $name mtu $mtu";
}

# wicked has one file for an interface and no way to override it, so a marked line goes at its end.
# The last assignment of a variable counts.
sub wicked_file {
    my ($root, $name, $mtu) = @_;
    my $path = "/etc/sysconfig/network/ifcfg-$name";
    return if !-r "$root$path";
    my $old     = read_bytes("$root$path");
    my $content = $old =~ s/\n\Q$WICKED_MARK\E\nMTU='\d+'\n//gr;
    return { path => $path, old => $old, content => $content . ($mtu ? "\n$WICKED_MARK\nMTU='$mtu'\n" : '') };
}

# A dry run without root cannot read a file of mode 0600. The real run checks it.
sub with_old_text {
    my ($root, $file) = @_;
    my $path = "$root$file->{path}";
    my $old  = -r $path ? read_bytes($path) : undef;
    return { %$file, old => $old } if !defined $old || is_our_file($old);
    return if !defined $file->{content};
    return fail(failed => "$path exists, and tussah did not write it", 'Move it away.');
}

sub files_for {
    my ($plan, $root, $tool, $name, $mtu) = @_;
    my ($path, $mode, @lines) = $mtu && $ADDITION{$tool} ? $ADDITION{$tool}->($root, $name, $mtu) : ();
    my @wicked = wicked_file($root, $name, $tool eq 'wicked' && $mtu);
    push @{ $plan->{notices} }, ($tool ? "$tool has no settings of its own for $name" : 'no network tool is in use')
        . ", so only tussah sets the MTU of $name at boot"
        if $mtu && !$path && !($tool eq 'wicked' && @wicked);
    my @files = map { +{ path => $_ } } grep { $_ ne ($path // '') } our_files($root, $name);
    push @files, { path => $path, mode => oct $mode, content => join '', map {"$_\n"} $FIRST_LINE, @lines } if $path;
    return @wicked, map { with_old_text($root, $_) } @files;
}

# MTUS maps interfaces to their MTUs. 0 takes back what an earlier plan has written.
sub plan_mtus {
    my ($root, %mtus) = @_;
    my $tool = find_tool($root) // '';
    my $plan = { notices => [] };
    fail(failed => "the MTU of $_ cannot be kept, because its name has characters other than letters, digits and . _ + -")
        for grep { $mtus{$_} && !/\A\w[\w.+-]*\z/a } sort keys %mtus;
    my @files = map { files_for($plan, $root, $tool, $_, $mtus{$_}) } sort keys %mtus;
    $plan->{files}    = [ grep { ($_->{old} // '') ne ($_->{content} // '') } @files ];
    $plan->{commands} = [ $tool && @{ $plan->{files} } ? reload_commands($root, $tool) : () ];
    push @{ $plan->{commands} }, [qw(nmcli general reload conf)] if $tool eq 'NetworkManager' && @{ $plan->{commands} };
    return $plan;
}

sub put_text {
    my ($path, $text, $mode) = @_;
    return write_atomic($path, $text, $mode) if defined $text;
    fail_errno("cannot remove $path") if -e $path && !unlink $path;
    rmdir dirname $path if $path =~ m{\.network\.d/};
    return;
}

# Writes all of the plan's files, or none.
sub write_mtus {
    my ($root, $plan) = @_;
    my @files = @{ $plan->{files} };
    my $error = attempt(sub { put_text("$root$_->{path}", @$_{qw(content mode)}) for @files }) // return;
    for my $file (@files) {
        attempt(sub { put_text("$root$file->{path}", @$file{qw(old mode)}) });
    }
    die $error;
}

1;
