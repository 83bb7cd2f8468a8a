# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Gathers the facts about the system, as plain data for the planner. Nothing here changes the
# system.
#
# Every run:
#   distro, arch, root, is_image, is_foreign, is_root
#   kernel, modules      the kernel that is planned for, and { NAME => 1 } of its modules if it is installed
#   inventory, present   the installed packages, and the names that they satisfy
#   state                a Tussah::Installer::State
#   vendor, adapters     a vendor's OFED, and this host's adapters
#   enabled, files       the enabled units, and the text of each file that the installer may write
#   signature_rules, trusted_keys, has_systemctl
#
# A run that builds or installs:
#   tree, version, has_source
#   from, kept, cached, source_build, cache_entry   see Tussah::Installer::Plan::Supply
#   kernels              { version, modules, has_headers } for each kernel that our modules are for
#   module_signer        the checksum of --sign-cert
#   builder              { distro, present }, if another distro's system builds
#   host                 { loaded, may_load, has_rdma_device }, if drivers may be loaded here
#   ipoib                what -n comes to; see Tussah::Installer::Ipoib
#   roce                 what the --roce flags come to; see Tussah::Installer::Roce
#
# Tussah::Installer::Facts::Repositories adds what only the repositories and the solver know.
package Tussah::Installer::Facts;

use strict;
use warnings;
use Exporter qw(import);
use File::Basename qw(dirname);
use List::Util qw(any uniq);
use POSIX qw(uname);
use Tussah::Adapters qw(find_adapters);
use Tussah::Error qw(attempt fail);
use Tussah::File qw(list_dir read_bytes);
use Tussah::Installer::Build::Cache qw(cache_entry cached_build);
use Tussah::Installer::Ipoib qw(plan_ipoib);
use Tussah::Installer::Plan::Catalog qw(matches_any words_of);
use Tussah::Installer::Plan::Configuration;
use Tussah::Installer::Plan::Packages qw(present_in);
use Tussah::Installer::Repository::PackageDir qw(build_id sha256);
use Tussah::Installer::Services qw(enabled_units);
use Tussah::Installer::Tree qw(has_source version_of);
use Tussah::OpenibConf qw(openib_conf_path read_openib_conf);

our @EXPORT_OK = qw(build_facts host_facts ipoib_facts modules_of system_facts);

sub system_facts {
    my ($catalog, $system, $options) = @_;
    my ($target, $manager, $state) = ($system->target, $system->manager, $system->stored);
    my $kernel    = $options->{kernel} // $target->kernel;
    my $real      = !$system->is_foreign;
    my $inventory = $real ? $manager->inventory : {};
    my @writable  = uniq $Tussah::Installer::Plan::Configuration::UMAD_RULE, $state->list('files'),
        map { words_of($_, 'files') } $catalog->components;
    return {
        distro          => $system->distro,
        arch            => $target->arch,
        root            => $target->root,
        is_image        => $target->is_image,
        is_foreign      => !$real,
        is_root         => $> == 0,
        kernel          => $kernel,
        modules         => $real && $kernel ? scalar modules_of($target, $kernel) : undef,
        inventory       => $inventory,
        present         => present_in($inventory),
        state           => $state,
        unavailable     => {},
        vendor          => $real ? scalar vendor_ofed($catalog, $system, $inventory) : undef,
        adapters        => [ $real && !$target->is_image ? find_adapters() : () ],
        enabled         => $real ? enabled_units($target) : {},
        files           => { map { $_ => read_bytes($target->path($_)) } grep { -f $target->path($_) && -r _ } @writable },
        signature_rules => $real ? $manager->signature_rules : {},
        trusted_keys    => [ $inventory->{'gpg-pubkey'} ? $manager->trusted_keys : () ],
        has_systemctl   => $target->has_program('systemctl'),
    };
}

# SOURCE is the packed source, if a build may be needed.
sub build_facts {
    my ($tree, $source, $system, $options) = @_;
    my ($target, $state) = ($system->target, $system->stored);
    my @named   = uniq map { $_->{value} } grep { $_->{key} eq 'kernel' } @{ $options->{words} };
    my @kernels = @named ? @named : $target->kernel // ();
    my %facts   = (
        tree          => $tree,
        version       => version_of($tree),
        has_source    => has_source($tree),
        kernels       => [ map { +{ version => $_, modules => scalar modules_of($target, $_), has_headers => has_headers($target, $_) } } @kernels ],
        named_kernels => \@named,
        module_signer => scalar module_signer($options),
    );
    attempt(sub { $facts{kept} = $state->kept_packages('build') });
    if ($source) {
        $facts{source_build} = build_id($source->digest, $system->distro->{key});
        $facts{cache_entry}  = cache_entry($facts{source_build}, 'on', $system->real_distro->{name}, $target->arch, $kernels[-1] // ());
        $facts{cached}       = cached_build($facts{cache_entry});
    }
    if ($options->{build_only} && $system->real_distro != $system->distro) {
        my $builder = $system->without_distro_override;
        $facts{builder} = { distro => $builder->distro, present => $builder->is_foreign ? {} : present_in($builder->manager->inventory) };
    }
    return %facts;
}

sub module_signer {
    my ($options) = @_;
    for my $key (grep { $options->{$_} } qw(sign_key sign_cert)) {
        fail(failed => "$options->{given}{$key}: cannot read $options->{$key}") if !-f $options->{$key} || !-r _;
    }
    return $options->{sign_cert} && sha256($options->{sign_cert});
}

# Returns $facts->{host}, or nothing if no driver should be loaded: for an image, and inside a
# chroot, where the user is building an image and does not mean this host's adapters.
sub host_facts {
    my ($system) = @_;
    my ($ours, $init) = map { join ':', (stat)[ 0, 1 ] } '/', '/proc/1/root/';
    return if $system->is_foreign || $system->target->is_image || $init ne '' && $ours ne $init;
    my $in_kernel = modules_of($system->target, (uname)[2]) // return;
    my $switches  = {};
    attempt(sub { $switches = read_openib_conf(openib_conf_path())->{load} });
    return host => {
        loaded          => { map { $_ => 1 } list_dir('/sys/module') },
        may_load        => { map { $_ => $switches->{$_} // 1 } keys %$in_kernel },
        has_rdma_device => !!(() = list_dir('/sys/class/infiniband')),
    };
}

# Returns $facts->{ipoib}. NETWORK is the parsed file of -n.
sub ipoib_facts {
    my ($target, $network) = @_;
    my $ipoib = plan_ipoib($network // return, root => $target->root);
    for my $file (map { $_->{path} } grep { $_->{changed} } @{ $ipoib->{files} }) {
        fail(failed => $target->root . "$file is reached through a symbolic link, which may lead out of the image")
            if $target->is_image && $target->path(dirname $file) ne $target->root . dirname $file;
    }
    return ipoib => { %$ipoib, network => $network };
}

sub has_headers {
    my ($target, $kernel) = @_;
    return any { -f $target->path("$_/Makefile") } "/lib/modules/$kernel/build", "/usr/src/kernels/$kernel", "/usr/src/linux-headers-$kernel";
}

# Returns { NAME => 1 } for the modules of a kernel, or nothing if that kernel is not installed, as
# in a container.
sub modules_of {
    my ($target, $kernel) = @_;
    my ($loadable, $builtin) = map { $target->path("/lib/modules/$kernel/modules.$_") } qw(dep builtin);
    return if !-r $loadable;
    my @names = map { read_bytes($_) =~ m{^(?:[^:\n]*/)?([^/:\n]+)\.ko}mg } grep {-r} $loadable, $builtin;
    return { map { tr/-/_/r => 1 } @names };
}

# If a vendor OFED is installed, returns { found, packages }: the package or file by which it was
# recognised, and all of its packages.
sub vendor_ofed {
    my ($catalog, $system, $inventory) = @_;
    my $signs = $catalog->ofed('vendor');
    my ($file, $ours) = words_of($signs, 'file');
    my $explained = $inventory->{$ours} || grep { $_ eq $ours } $system->stored->list('pending.expected');
    my @marked    = grep { matches_any($_, words_of($signs, 'packages')) } sort keys %$inventory;
    my $found     = $marked[0] // (-e $system->target->path($file) && !$explained ? $file : return);
    my @replaced  = grep { matches_any($inventory->{$_}{version}, words_of($signs, 'versions')) } sort keys %$inventory;
    return { found => $found, packages => [ @marked, @replaced ] };
}

1;
