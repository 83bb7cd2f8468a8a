# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The configuration that components and flags ask for: their files, access to umad, IPoIB addresses,
# RoCE settings, and services at boot.
package Tussah::Installer::Plan::Configuration;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(any);
use Tussah::Error qw(fail);
use Tussah::Installer::Plan;
use Tussah::NetworkTools qw(is_our_file);

our @EXPORT_OK = qw(add_configuration is_unedited plan_configuration);
our $UMAD_RULE = '/etc/udev/rules.d/91-tussah-umad.rules';

my %UMAD_MODE = (open => '0666', closed => '0600');

sub umad_rule {
    my ($mode) = @_;
    return qq{# Written by the tussah installer.\nSUBSYSTEM=="infiniband_mad", KERNEL=="umad*", MODE="$mode"\n};
}

# Whether a file is still ours to replace. The administrator takes one over by removing its first
# line.
sub is_unedited {
    my ($text) = @_;
    return is_our_file($text) || any { $text eq umad_rule($_) } values %UMAD_MODE;
}

# The plan of --configure-only.
sub plan_configuration {
    my ($catalog, $facts, $options) = @_;
    my $plan = Tussah::Installer::Plan->new;
    fail(prerequisite => 'the RoCE settings need `tussah roce`, which is not installed', 'Leave out --configure-only.')
        if $facts->{roce} && !$facts->{roce}{installed};
    add_configuration($plan, $catalog, $facts, $options, { files => [], services => [] });
    return $plan;
}

# WANTED has the files and services of the components.
sub add_configuration {
    my ($plan, $catalog, $facts, $options, $wanted) = @_;
    my %texts = map { $_ => $catalog->file_text($_) } grep { is_unedited($facts->{files}{$_} // $catalog->file_text($_)) } @{ $wanted->{files} };
    if (my $access = $options->{umad_closed} ? 'closed' : $options->{umad_open} && 'open') {
        my $old = $facts->{files}{$UMAD_RULE};
        fail(failed => "$UMAD_RULE is not as the installer wrote it", 'Move it away, or leave the --umad-dev flag out.')
            if length $old && !is_unedited($old);
        $texts{$UMAD_RULE} = umad_rule($UMAD_MODE{$access});
    }
    delete @texts{ grep { $texts{$_} eq ($facts->{files}{$_} // '') } keys %texts };
    $plan->add(write => (changes => 1, texts => \%texts, udev => exists $texts{$UMAD_RULE})) if %texts;

    if (my $ipoib = $facts->{ipoib}) {
        $plan->notice(@{ $ipoib->{notices} }) if $options->{dry_run} || !$plan->steps('load');
        $plan->add(addresses => (ipoib => $ipoib, changes => any { $_->{changed} } @{ $ipoib->{files} }));
    }

    if (my $roce = $facts->{roce}) {
        $plan->warning(map {"the RoCE settings would be refused: $_"} @{ $roce->{refusal} }) if $options->{dry_run};
        $plan->add(roce => %$roce{qw(command changes)});
    }

    my @services = @{ $wanted->{services} };
    fail(prerequisite => "cannot enable @services: there is no systemctl", 'Use --with-NAME, and start it in another way.')
        if @services && !$facts->{is_foreign} && !$facts->{has_systemctl};
    @services = grep { !$facts->{enabled}{$_} } @services;
    $plan->add(enable => (changes => 1, units => \@services)) if @services;
    return;
}

1;
