# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Parses the command lines of install.sh and uninstall.sh. installer/help/ describes each flag.
package Tussah::Installer::Cli::Options;

use strict;
use warnings;
use Exporter qw(import);
use File::Spec;
use List::Util qw(any first);
use Tussah::Installer::Plan::Catalog;
use Tussah::Error qw(fail);
use Tussah::Installer::Cli::Suggest qw(did_you_mean);
use Tussah::Ui qw(notice);

our @EXPORT_OK = qw(announce_ignored check_combination parse_install_options parse_uninstall_options);

my $NO_FIRMWARE = 'tussah never flashes firmware';
my $FLASH       = "$NO_FIRMWARE. Use mstflint (--with-mstflint) or the vendor's mlxfwmanager";
my $NO_KMP_WORK = 'the distro\'s own macros build and link tussah\'s KMP';

# Each flag has a row with some of these fields:
#
#   key       where the flag is stored in the options. given->{key} then holds the flag as it was
#             spelled, and typed->{key} its argument as it was typed.
#   takes     the kind of its argument (see %ARGUMENT), which is the value that is stored
#   value     the value to store if it takes no argument; the default is 1
#   yields    a pattern; an earlier value that matches it is kept
#   enables   a component, as if --enable-NAME had been given too
#   ignored   why the flag has no effect, which is printed as a notice
#   refused   why the flag is an error
#   flashing  as `refused`, but with --without-fw-update the flag is only ignored
my %COMMON = (
    '--help'         => { key => 'help', short => '-h' },
    '--version'      => { key => 'version' },
    '--dry-run'      => { key => 'dry_run' },
    '--json'         => { key => 'json' },
    '--quiet'        => { key => 'quiet',        short => '-q' },
    '--verbose'      => { key => 'verbose',      short => '-v -vv -vvv' },
    '--root'         => { key => 'root',         takes => 'path' },
    '--prefix'       => { key => 'prefix',       takes => 'path', short => '-l' },
    '--tmpdir'       => { key => 'tmpdir',       takes => 'path' },
    '--lock-timeout' => { key => 'lock_timeout', takes => 'number' },
    '--distro'       => { key => 'distro',       takes => 'word' },

    '--hosts'         => { key => 'hosts',         takes => 'text' },
    '--host-timeout'  => { key => 'host_timeout',  takes => 'number' },
    '--clush-options' => { key => 'clush_options', takes => 'flags' },
);

my %INSTALL = (
    %COMMON,
    '--config'                  => { key => 'config', takes => 'path', short => '-c' },
    '--net'                     => { key => 'net',    takes => 'path', short => '-n' },
    '--configure-only'          => { key => 'configure_only' },
    '--print-available'         => { key => 'print_available', short => '-p' },
    '--conf-dir'                => { key => 'conf_dir', takes => 'path' },
    '--build-only'              => { key => 'build_only', short => '-b' },
    '--output'                  => { key => 'output', takes => 'path' },
    '--bundle'                  => { key => 'bundle' },
    '--from'                    => { key => 'from',    takes => 'path' },
    '--gpg-key'                 => { key => 'gpg_key', takes => 'text' },
    '--skip-repo'               => { key => 'skip_repo' },
    '--rollback'                => { key => 'rollback' },
    '--skip-self-test'          => { key => 'skip_self_test' },
    '--builddir'                => { key => 'builddir', takes => 'path' },
    '--kernel'                  => { key => 'kernel',         takes => 'word', short => '-k' },
    '--kernel-sources'          => { key => 'kernel_sources', takes => 'path', short => '-s' },
    '--kernel-extra-args'       => { key => 'kernel_arguments', takes => 'flags', ignored => 'tussah\'s modules have no options, and the distro\'s are not rebuilt' },
    '--sign-key'                => { key => 'sign_key',  takes => 'path' },
    '--sign-cert'               => { key => 'sign_cert', takes => 'path' },
    '--user-space-only'         => { key => 'user_space_only' },
    '--kernel-only'             => { key => 'kernel_only' },
    '--without-depcheck'        => { key => 'without_depcheck' },
    '--check-deps-only'         => { key => 'check_deps_only' },
    '--skip-distro-check'       => { key => 'skip_distro_check' },
    '--print-distro'            => { key => 'print_distro' },
    '--umad-dev-rw'             => { key => 'umad_open' },
    '--umad-dev-na'             => { key => 'umad_closed' },
    '--package-install-options' => { key => 'package_options', takes => 'flags' },

    '--roce-dscp'    => { list => 'roce', item => { option => 'dscp' },         takes => 'dscp' },
    '--roce-pfc'     => { list => 'roce', item => { option => 'pfc' },          takes => 'priorities' },
    '--roce-mtu'     => { list => 'roce', item => { option => 'mtu' },          takes => 'mtu' },
    '--roce-version' => { list => 'roce', item => { option => 'roce-version' }, takes => 'version' },
    '--roce-dcbx'    => { list => 'roce', item => { option => 'host-dcbx' },    takes => 'host' },
    '--roce-ports'   => { list => 'roce', item => { option => 'ports' },        takes => 'ports' },
    '--roce-force'   => { list => 'roce', item => { option => 'force' } },

    '--kernel-version'                => { key => 'kernel', takes => 'word' },
    '--script-version'                => { key => 'version' },
    '--add-kernel-support-build-only' => { key => 'build_only' },
    '--add-kernel-support'      => { key => 'module_packaging', value => 'per-kernel', yields => qr/kmp/ },
    '--auto-add-kernel-support' => { ignored => 'DKMS builds tussah\'s modules for each kernel' },
    '--dkms'                    => { key => 'module_packaging', value => 'dkms' },
    '--force-dkms'              => { key => 'module_packaging', value => 'dkms' },
    '--without-dkms'            => { key => 'module_packaging', value => 'per-kernel', yields => qr/kmp/ },
    '--without-dkms-install'    => { key => 'module_packaging', value => 'per-kernel', yields => qr/kmp/ },
    '--kmp'                     => { key => 'module_packaging', value => 'kmp' },
    '--force-kmp'               => { key => 'module_packaging', value => 'kmp' },
    '--disable-kmp'             => { key => 'module_packaging', value => 'per-kernel' },

    '--force'                          => { ignored => 'the installer removes nothing and asks nothing' },
    '--without-fw-update'              => { ignored => $NO_FIRMWARE },
    '--skip-unsupported-devices-check' => { ignored => 'no adapter is turned away' },
    '--upstream-libs'                  => { ignored => 'the libraries are always the distro\'s rdma-core' },
    '--without-32bit'                  => { ignored => 'no 32-bit library is installed' },
    '--copy-ifnames-udev'              => { ignored => 'the distro\'s udev rules name the interfaces' },
    '--update'                         => { ignored => 'every run upgrades what it installs', short => '-U' },
    '--skip-verify'                    => { ignored => 'packages are always checked, and --skip-self-test leaves out the self test' },
    '--skip-kmp-verify'                => { ignored => $NO_KMP_WORK },
    '--speed-up-kmp'                   => { ignored => $NO_KMP_WORK },
    '--bump-kmp-version'               => { ignored => $NO_KMP_WORK, takes => 'word' },
    '--post-start-delay'               => { ignored => 'openibd does not wait after a start', takes => 'number' },
    '--pfc'                            => { ignored => 'priority flow control is set with --roce-pfc', takes => 'word' },
    '--ovs'                            => { ignored => 'Open vSwitch is not installed; the distro has it' },
    '--fwctl'                          => { ignored => 'no driver is rebuilt, so fwctl is there if the kernel has it' },
    '--virtiofs'                       => { ignored => 'no driver is rebuilt, so virtiofs is the kernel\'s own' },

    '--fw-update-only'  => { refused => $FLASH },
    '--force-fw-update' => { refused => $FLASH },
    '--fw-image-dir'    => { flashing => $FLASH, takes => 'text' },
    '--fw-dir'          => { flashing => $FLASH, takes => 'text' },
    '--enable-sriov'    => { flashing => 'tussah never changes firmware settings. Use mstconfig (--with-mstflint)' },
    '--mlnx-libs'       => { refused => 'the legacy Mellanox libraries would replace the distro\'s rdma-core' },
    '--build32' => { refused => 'tussah builds no 32-bit library. The distro has a 32-bit libibverbs' },
);

my %UNINSTALL = (
    %COMMON,
    '--force'                => { key     => 'force' },
    '--purge'                => { key     => 'purge' },
    '--keep-distro-packages' => { key     => 'keep_distro_packages' },
    '--unload-modules'       => { ignored => 'the drivers are the kernel\'s own, and stay loaded' },
    '--keep-mft'             => { ignored => 'tussah does not install MFT' },
    '--only-kernel'          => { refused => 'an uninstall removes all of tussah. The package manager can remove its modules alone' },
    '--only-user'            => { refused => 'an uninstall removes all of tussah' },
);

# Extra fields for the flags of some vendor profiles. --bluefield and --ovs-dpdk do not replace a
# set that was named before them.
my %PROFILE = (bluefield => { yields => qr/./ }, 'ovs-dpdk' => { yields => qr/./ }, msm => { enables => 'opensm' });

my %ARGUMENT = (
    path   => [ qr/\A(?!--)[^\x00-\x1f]+\z/, 'a path' ],
    text   => [ qr/\A(?!-)[^\x00-\x1f]+\z/,  'a value' ],
    flags  => [ qr/\A[^\x00-\x1f]*\z/,       'a list of options' ],
    word   => [ qr/\A\w[\w.+~-]*\z/a,        'a name of letters, digits and . + - _' ],
    number => [ qr/\A\d{1,9}\z/a,            'a number' ],

    dscp       => [ qr/\A(?:[1-5]?\d|6[0-3])\z/a,                'a number from 0 to 63' ],
    priorities => [ qr/\A(?:none|(?!.*(\d).*\1)[0-7](?:,[0-7])*)\z/a, 'priorities from 0 to 7, such as 3 or 3,4, or none' ],
    mtu        => [ qr/\A(?:[6-9]\d\d|[1-9]\d{3,4})\z/a,         'an MTU in bytes, such as 9000' ],
    version    => [ qr/\A[12]\z/,                                '1 or 2' ],
    host       => [ qr/\Ahost\z/,                                'the word host' ],
    ports      => [ qr{\A\w[\w./+-]*(?:,\w[\w./+-]*)*\z}a,        'names of ports with commas between them' ],
);

# Each pair is two keys that make no sense together.
my @CONFLICTS = (
    [qw(user_space_only kernel_only)], [qw(from build_only)], [qw(from bundle)], [qw(bundle skip_repo)],
    [qw(gpg_key skip_repo)], [qw(sign_key from)], [qw(sign_key prefix)], [qw(sign_key hosts)], [qw(net build_only)], [qw(net bundle)],
    (map { [ 'prefix',   $_ ] } qw(root from build_only bundle rollback net kernel_only umad_open umad_closed)),
    (map { [ 'rollback', $_ ] } qw(from build_only bundle config net set)),
    (map { [ 'hosts',    $_ ] } qw(prefix root build_only bundle print_distro print_available check_deps_only)),
    (map { [ 'configure_only', $_ ] } qw(from build_only bundle config set prefix rollback)),
);

sub parse_install_options {
    my ($catalog, @argv) = @_;
    my @profiles = grep { !/\A(?:name\z|called-as-)/ } keys %{ $catalog->ofed('profiles') };
    my @sets     = (@Tussah::Installer::Plan::Catalog::SETS, @profiles);
    my %flags    = (%INSTALL, map { ("--$_" => { key => 'set', value => $_, %{ $PROFILE{$_} // {} } }) } @sets);
    my $options  = parse(\%flags, \&by_pattern, @argv);
    check_combination($options);
    $options->{build_only} ||= $options->{bundle};
    return $options;
}

sub parse_uninstall_options {
    my @argv    = @_;
    my $options = parse(\%UNINSTALL, sub {return}, @argv);
    check_combination($options);
    return $options;
}

sub parse {
    my ($flags, $fallback, @argv) = @_;
    my %long = map { my $flag = $_; map { $_ => $flag } split ' ', $flags->{$flag}{short} // '' } keys %$flags;
    my $options = { argv => [@argv], changes => [], hooks => [], ignored => [], given => {}, lock_timeout => 600 };
    my $flashes = !any { $_ eq '--without-fw-update' } @argv;
    while (defined(my $word = shift @argv)) {
        my ($flag, $attached) = $word =~ /\A(--[^=]+)=(.*)\z/s ? ($1, $2) : ($word);
        my $row = $flags->{ $long{$flag} // $flag } // $fallback->($flag) // unknown($flag, keys %$flags);
        my $refusal = $row->{refused} // ($flashes ? $row->{flashing} : undef);
        fail(usage => "$flag cannot be served: $refusal.") if $refusal;
        fail(usage => "$flag takes no value")              if defined $attached && !$row->{takes};
        store($options, $flag, $row, $row->{takes} && ($attached // shift @argv));
    }
    # As in OFED, --prefix /usr means an ordinary install from packages.
    delete $options->{prefix} if ($options->{prefix} // '') eq '/usr';
    return $options;
}

sub store {
    my ($options, $flag, $row, $typed) = @_;
    my $key    = $row->{key};
    my $value  = $row->{takes} ? argument($flag, $row->{takes}, $typed) : $row->{value} // 1;
    my $yields = $row->{yields} && ($options->{$key} // '') =~ $row->{yields};
    my $why    = $yields && $key eq 'set' ? "$options->{given}{set} makes the choice" : $row->{ignored} // ($row->{flashing} && $NO_FIRMWARE);
    push @{ $options->{ignored} }, "$flag has no effect: $why" if $why;
    push @{ $options->{ $row->{list} } }, { %{ $row->{item} }, flag => $flag, value => $value } if $row->{list};
    push @{ $options->{changes} }, { name => $row->{enables}, wanted => 1, at_boot => 1, flag => $flag, value => 1 } if $row->{enables};
    push @{ $options->{words} }, { flag => $flag, key => $key // $row->{list} // '', value => $row->{takes} && $value };
    return if !$key || $yields;
    $options->{$key}        = $value;
    $options->{given}{$key} = $flag;
    $options->{typed}{$key} = $typed;
    return;
}

# Returns the row for a flag that has a component's name in it, such as --with-NAME.
sub by_pattern {
    my ($flag) = @_;
    if (my ($verb, $name) = $flag =~ /\A--(with|without|enable|disable)-(\w[\w.+-]*)\z/a) {
        my $wanted = $verb eq 'with' || $verb eq 'enable';
        return { list => 'changes', item => { name => lc $name, wanted => $wanted, at_boot => $verb eq 'enable' } };
    }
    if (my ($when, $name) = $flag =~ /\A--(pre|post)-install-(\w[\w.+-]*)\z/a) {
        return { list => 'hooks', takes => 'path', item => { name => lc $name, when => "$when-install" } };
    }
    return { takes => 'text', ignored => 'the vendor\'s packages are not built, and no script runs around tussah\'s build' }
        if $flag =~ /\A--(?:pre|post)-build-\w[\w.+-]*\z/a;
    return;
}

sub argument {
    my ($flag, $kind, $value) = @_;
    my ($pattern, $description) = @{ $ARGUMENT{$kind} };
    fail(usage => "$flag needs $description" . (length $value ? ", not '$value'" : '')) if !defined $value || $value !~ $pattern;
    return $value if $kind ne 'path';
    # The shell does not expand the tilde in --prefix=~/x.
    $value =~ s{\A~(?=/|\z)}{$ENV{HOME}} if $ENV{HOME};
    return File::Spec->rel2abs($value);
}

sub unknown {
    my ($flag, @known) = @_;
    my $what = $flag =~ /\A-/ ? 'option' : 'argument';
    return fail(usage => "unknown $what $flag", did_you_mean($flag, @known), '--help lists the options.');
}

sub check_combination {
    my ($options) = @_;
    my $clash = first { $options->{ $_->[0] } && $options->{ $_->[1] } } @CONFLICTS;
    fail(usage => join(' and ', @{ $options->{given} }{@$clash}) . ' cannot be used together') if $clash;
    my $enable = first { $_->{at_boot} } @{ $options->{changes} };
    fail(usage => "--configure-only and $enable->{flag} cannot be used together", "$enable->{flag} alone installs only what is missing.")
        if $enable && $options->{configure_only};
    fail(usage => '--output needs --build-only or --bundle')
        if $options->{output} && !any { $options->{$_} } qw(build_only bundle);
    my $tuning = first { defined $options->{$_} } qw(host_timeout clush_options);
    fail(usage => "$options->{given}{$tuning} needs --hosts") if $tuning && !$options->{hosts};
    return check_roce($options);
}

sub check_roce {
    my ($options) = @_;
    my @flags = @{ $options->{roce} // return };
    my $mode  = first { $options->{$_} } qw(prefix build_only bundle rollback kernel_only);
    fail(usage => "$flags[0]{flag} and $options->{given}{$mode} cannot be used together") if $mode;
    fail(usage => "$flags[0]{flag} needs a setting, such as --roce-dscp") if !any { $_->{option} !~ /\A(?:ports|force)\z/ } @flags;
    return;
}

sub announce_ignored {
    my ($options) = @_;
    notice($_) for @{ $options->{ignored} };
    notice('--skip-repo has no effect: only --build-only makes a repository') if $options->{skip_repo} && !$options->{build_only};
    notice('--conf-dir has no effect: only -p writes a conf file') if $options->{conf_dir} && !$options->{print_available};
    return announce_unserved($options);
}

# Services are enabled and scripts are run only when packages are installed. In the other modes,
# this tells the user that such flags have no effect.
sub announce_unserved {
    my ($options) = @_;
    my $mode    = first { $options->{$_} } qw(configure_only rollback prefix bundle build_only) or return;
    my $flag    = $options->{given}{$mode};
    my $chooses = $mode ne 'configure_only' && $mode ne 'rollback';
    notice("$_->{flag}: $_->{value} is not run with $flag") for @{ $options->{hooks} }, @{ ($options->{conf} // {})->{hooks} // [] };
    for my $change (@{ $options->{changes} }) {
        if    (!$chooses)          { notice("$change->{flag} has no effect with $flag") }
        elsif ($change->{at_boot}) { notice("$change->{flag} enables no service with $flag") }
    }
    return;
}

1;
