# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Prints a plan as text, and gives its fields for --json.
package Tussah::Installer::Cli::Report;

use strict;
use warnings;
use Exporter qw(import);
use List::Util qw(pairmap);
use Text::Wrap qw(wrap);
use Tussah::Installer::Plan::Packages qw(names_of);
use Tussah::Json qw(boolean);
use Tussah::Ui qw(notice tell_user warning);

our @EXPORT_OK = qw(plan_fields report_plan report_target step_lines);

my $LABEL_WIDTH = 15;
my %TOOLS_GO    = (overlay => '(in a throw-away overlay)', node => '(no overlay can be mounted here, so they stay)');

# For each kind of step that is shown to the user, a function that returns pairs of a label and a
# list of words. It finds the step in $_.
my %SHOW = (
    'tools'           => sub { ('Build tools' => [ names_of(@{ $_->{packages} }), $TOOLS_GO{ $_->{stay} ? 'node' : 'overlay' } ]) },
    'use-set'         => sub { ('Take from' => [ $_->{pkgdir}->dir ]) },
    'build'           => sub { (Build => ["tussah $_->{origin}{version} for $_->{origin}{platform}"]) },
    'modules'         => sub { (Build => [ names_of(@{ $_->{unbuilt} }) ]) },
    'sign'            => sub { (Sign  => ['with a one-time key, whose secret half is then destroyed']) },
    'publish'         => sub { ('Add to bundle' => [ names_of(@{ $_->{packages} }) ], Write => [ $_->{dir} ]) },
    'hook'            => sub { (Run => [ $_->{script} ]) },
    'trust'           => \&show_trust,
    'install'         => \&show_install,
    'undo'            => sub { (Undo => ['the change that the last run left unfinished']) },
    'remove-unneeded' => sub { ('If unneeded' => $_->{candidates}) },
    'load'            => sub { (Load  => $_->{modules}) },
    'write'           => sub { (Write => [ files_of($_) ]) },
    'addresses'       => \&show_addresses,
    'roce'            => sub { (Run     => $_->{command}) },
    'enable'          => sub { (Enable  => $_->{units}) },
    'self-test'       => sub { (Test    => ["$_->{program} check"]) },
    'disable'         => sub { (Disable => $_->{units}) },
    'remove'          => sub { ('From tussah' => $_->{own}, 'From distro' => $_->{distro}, Dependents => $_->{dependents}) },
    'distrust'        => sub { (Distrust => $_->{keys}) },
    'delete'          => sub { (Files    => $_->{paths}) },
    'forget'          => sub { (Files    => $_->{paths}, Keep => $_->{kept}) },
    'build-prefix'    => sub { (Build    => ['with CMake']) },
    'copy-prefix'     => sub { (Write    => [ $_->{prefix} ]) },
    'remove-prefix'   => sub { (Remove   => [ @{ $_->{files} } . " files in $_->{prefix}" ]) },
);

sub show_trust {
    my $key = $_->{fingerprint} ? "the key $_->{fingerprint}" : 'the one-time key';
    return Trust => [ "$key,", $_->{lasting} ? 'until the packages that it signed go' : 'only while the packages go in' ];
}

sub show_install {
    return (
        Remove        => $_->{drop},
        'From distro' => [ map {s/ = /=/r} names_of(@{ $_->{distro} }) ],
        $_->{versions} ? ('Return to' => $_->{versions}) : ('From tussah' => $_->{own}),
        'Keep off' => [ @{ $_->{distro} } ? "the new packages' services, at a first boot too" : () ],
    );
}

sub show_addresses {
    my @addresses = map { (Address => ["$_->{name} $_->{address}/$_->{prefix}"]) } @{ $_->{ipoib}{interfaces} };
    return @addresses, Write => [ files_of($_) ];
}

# Returns "LABEL: WORDS", wrapped and indented, or nothing if there are no words.
sub labelled {
    my ($label, @words) = @_;
    return if !@words;
    ## no critic (ProhibitPackageVars): the module has no other interface
    local ($Text::Wrap::columns, $Text::Wrap::huge, $Text::Wrap::unexpand) = (100, 'overflow', 0);
    return wrap(sprintf('%-*s', $LABEL_WIDTH, "$label:"), ' ' x $LABEL_WIDTH, "@words");
}

sub files_of {
    my ($step) = @_;
    return $step->{texts} ? sort keys %{ $step->{texts} } : map { $_->{path} } grep { $_->{changed} } @{ $step->{ipoib}{files} };
}

sub shown {
    local ($_) = @_;
    return $SHOW{ $_->{action} } ? $SHOW{ $_->{action} }->() : ();
}

sub step_lines {
    my @steps = @_;
    return pairmap { labelled($a, @$b) } map { shown($_) } @steps;
}

# Prints the target, and returns its field for --json.
sub report_target {
    my ($facts, $options) = @_;
    my ($distro, @adapters) = ($facts->{distro}, @{ $facts->{adapters} });
    tell_user(
        labelled(Target => "$distro->{title}, $facts->{arch},", $facts->{kernel} ? "kernel $facts->{kernel}" : 'no kernel'),
        labelled(Image  => $facts->{is_image} ? $facts->{root} : ()),
        map { labelled(Adapter => "$_->{name} at $_->{address}, driver $_->{module}") } @adapters
    );
    notice("kernel $options->{kernel} is not installed, so its modules were not looked at")
        if $options->{kernel} && !$facts->{modules} && !$facts->{is_foreign};
    for my $adapter (grep { $facts->{modules} && !$_->{nic} && !$facts->{modules}{ $_->{module} } } @adapters) {
        notice("kernel $facts->{kernel} has no $adapter->{module}, the driver of $adapter->{name}");
    }
    return {
        %$distro{qw(title manager format)},
        %$facts{qw(arch kernel root)},
        %$options{qw(kernel_sources kernel_arguments module_packaging)},
        distro      => $distro->{name},
        platform    => $distro->{key},
        vendor_ofed => $facts->{vendor} && $facts->{vendor}{found},
        adapters    => [ map { +{ %$_{qw(address name module provider)} } } @adapters ],
    };
}

sub report_plan {
    my ($plan) = @_;
    my $chosen = $plan->{wanted} // $plan->{fields};
    notice($_)  for @{ $plan->{notices} };
    warning($_) for @{ $plan->{warnings} };
    return tell_user(
        labelled(Prefix => $plan->{fields}{prefix} // ()),
        $chosen->{set} ? labelled(Components => "$chosen->{set}:", @{ $chosen->{components} } ? @{ $chosen->{components} } : 'none') : (),
        step_lines($plan->steps)
    );
}

# What --json says of a plan.
sub plan_fields {
    my ($plan) = @_;
    my $list = sub { my ($action, $key) = @_; map { @{ $_->{$key} } } $plan->steps($action) };
    my %fields = (
        steps   => [ map { +{ action => $_->{action}, lines => [ map {s/\s+/ /gr} step_lines($_) ] } } $plan->steps ],
        install => {
            build     => [ names_of($list->(tools   => 'packages')) ],
            distro    => [ names_of($list->(install => 'distro')) ],
            own       => [ $list->(install => 'own') ],
            files     => [ map { files_of($_) } $plan->steps(qw(write addresses)) ],
            services  => [ $list->(enable => 'units') ],
            addresses => [ map { +{ %$_{qw(name address prefix)} } } map { @{ $_->{ipoib}{interfaces} } } $plan->steps('addresses') ],
        },
        %{ $plan->{fields} },
    );
    my $wanted = $plan->{wanted} or return %fields;
    my @distro = map { +{ %$_{qw(name repository component)}, optional => boolean($_->{optional}) } } @{ $wanted->{distro} };
    return %fields, %$wanted{qw(set components left_out modules)}, packages => { own => $wanted->{own}, distro => \@distro };
}

1;
