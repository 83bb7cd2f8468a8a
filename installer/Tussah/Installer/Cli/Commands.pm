# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The commands that can change something. Each one gathers the facts, makes a plan and prints it.
# Unless this is a dry run, it then executes the plan.
#
# Each takes CALL, which is { tree, called_as, catalog, options, workspace, result }. `result`
# collects what --json prints. The modules that a command uses get only the fields that they need.
package Tussah::Installer::Cli::Commands;

use strict;
use warnings;
use Cwd qw(getcwd);
use Exporter qw(import);
use List::Util qw(all any);
use Tussah::Error qw(attempt fail);
use Tussah::Installer::Action::Executor;
use Tussah::Installer::Action::Prefix qw(read_prefix);
use Tussah::Installer::Action::Transaction;
use Tussah::Installer::Build::Builder;
use Tussah::Installer::Build::Source;
use Tussah::Installer::Cli::Report qw(plan_fields report_plan report_target);
use Tussah::Installer::Facts qw(build_facts host_facts ipoib_facts system_facts);
use Tussah::Installer::Facts::Removal qw(removal_facts uninstall_facts);
use Tussah::Installer::Facts::Repositories qw(learn_kernel_changes learn_offers learn_overlay still_unavailable);
use Tussah::Installer::Plan::Catalog qw(words_of);
use Tussah::Installer::Cli::Choice qw(choose_for);
use Tussah::Installer::Plan::Configuration qw(plan_configuration);
use Tussah::Installer::Plan::Install qw(plan_install);
use Tussah::Installer::Plan::Packages qw(present_in);
use Tussah::Installer::Plan::Prefix qw(plan_prefix plan_prefix_removal);
use Tussah::Installer::Plan::Publish qw(plan_publish);
use Tussah::Installer::Plan::Rollback qw(plan_rollback);
use Tussah::Installer::Plan::Uninstall qw(plan_uninstall);
use Tussah::Installer::Repository qw(open_repository);
use Tussah::Installer::Repository::Publish qw(output_facts);
use Tussah::Installer::Repository::Signer;
use Tussah::Installer::State;
use Tussah::Installer::Roce qw(roce_facts);
use Tussah::Installer::System;
use Tussah::Installer::Target;
use Tussah::Installer::Tree qw(has_source);
use Tussah::Ui qw(step);

our @EXPORT_OK = qw(build_only configure_only install install_prefix rollback uninstall uninstall_prefix);

# Prints the plan and, unless this is a dry run, executes it. PARTS are passed to the executor.
sub carry_out {
    my ($call, $plan, %parts) = @_;
    my $result = $call->{result};
    my $report = sub { my ($it) = @_; report_plan($it); %$result = (%$result, plan_fields($it)) };
    $report->($plan);
    return $result->{changed} = $plan->changes if $call->{options}{dry_run};
    return Tussah::Installer::Action::Executor->new(%parts, workspace => $call->{workspace}, result => $result, report => $report)->run($plan);
}

# Returns the system and its transaction. Unless this is a dry run, it takes the system's lock
# first.
sub open_system {
    my ($call, $system) = @_;
    $system //= Tussah::Installer::System->new(@$call{qw(catalog options)});
    $system->lock_for_change($call->{workspace}) if !$call->{options}{dry_run};
    $call->{state_dir} = $system->stored->dir;
    return $system, Tussah::Installer::Action::Transaction->new($call->{catalog}, $system);
}

# Returns the final plan. MAKE makes a plan from FACTS. The first plan shows what to ask the
# repositories and the solver. Each answer is added to FACTS, and MAKE is called again.
sub refine_plan {
    my ($make, $facts, $options, %parts) = @_;
    my ($builder, $transaction) = @parts{qw(builder transaction)};
    my $plan  = $make->();
    my $learn = sub { my %new = @_ or return; @$facts{ keys %new } = values %new; $plan = $make->() };
    $learn->(learn_overlay($plan, $facts, $builder)) if $options->{dry_run} && !$parts{system}->is_foreign;
    return $plan if $options->{dry_run} || !$plan->steps(qw(tools install publish));
    $builder->workspace->at_finish(sub { $parts{system}->manager->tidy });
    step('Checking the repositories and the disk space', sub {
        $learn->(learn_offers($plan, $facts, sub { $options->{build_only} ? $builder->manager : $parts{system}->manager }));
        $learn->(learn_overlay($plan, $facts, $builder));
        $learn->(learn_kernel_changes($plan, $facts, sub { $transaction->solve(@_) }));
    });
    return $plan;
}

sub builder_for {
    my ($call, $system, $facts, $source) = @_;
    return Tussah::Installer::Build::Builder->new(system => $system, source => $source, workspace => $call->{workspace},
        %$facts{qw(distro vendor)}, kernel_sources => $call->{options}{kernel_sources});
}

sub source_of {
    my ($call) = @_;
    return Tussah::Installer::Build::Source->new(@$call{qw(tree workspace)});
}

sub install {
    my ($call) = @_;
    my ($tree, $catalog, $options) = @$call{qw(tree catalog options)};
    my ($system, $transaction) = open_system($call);
    my $choice = choose_for($catalog, $options, $call->{called_as}, installed_components($call, $system));
    my $from   = $options->{from} && open_repository($system, $options, $call->{workspace});
    $transaction->resume if !$options->{dry_run};

    my $source = has_source($tree) && !$from && !$system->is_foreign ? source_of($call) : undef;
    my $facts  = system_facts($catalog, $system, $options);
    %$facts = (%$facts, from => $from, build_facts($tree, $source, $system, $options), host_facts($system),
        ipoib_facts($system->target, $options->{network}), roce_facts($system->target, $options->{roce}),
        still_unavailable($system->manager, $facts));
    $transaction->set_limits($facts);
    $call->{result}{target} = report_target($facts, $options);

    my %parts = (system => $system, transaction => $transaction, builder => builder_for($call, $system, $facts, $source));
    return carry_out($call, refine_plan(sub { plan_install($catalog, $facts, $choice, $options) }, $facts, $options, %parts), %parts);
}

# If tussah was installed with plain apt or dnf, the installer has no state, and the components are
# worked out from the installed packages.
sub installed_components {
    my ($call, $system) = @_;
    my @stored = $system->stored->list('components');
    return @stored if @stored || has_source($call->{tree}) || $call->{options}{from} || $system->is_foreign;
    my $inventory = $system->manager->inventory;
    return map { $_->{name} } grep { $_->{own} && all { $inventory->{$_} } words_of($_, 'own') } $call->{catalog}->components;
}

sub build_only {
    my ($call) = @_;
    my ($tree, $catalog, $options, $workspace) = @$call{qw(tree catalog options workspace)};
    my $system = Tussah::Installer::System->new($catalog, $options);
    my $choice = choose_for($catalog, $options, $call->{called_as});
    my $source = source_of($call);
    my $signer = $options->{gpg_key} && Tussah::Installer::Repository::Signer->new($options->{gpg_key}, $workspace->secret_dir);
    my $facts  = { %{ system_facts($catalog, $system, $options) }, build_facts($tree, $source, $system, $options) };
    $facts->{output} = output_facts($options->{output} // getcwd, $system, $signer, $options);
    $call->{result}{target} = report_target($facts, $options);

    my $host  = $system->without_distro_override;
    my %parts = (system => $host, signer => $signer, builder => builder_for($call, $host, $facts, $source),
        transaction => Tussah::Installer::Action::Transaction->new($catalog, $host));
    my $plan = refine_plan(sub { plan_publish($catalog, $facts, $choice, $options) }, $facts, $options, %parts);
    if ($plan->steps('commit') && !$options->{dry_run}) {
        (undef, $parts{transaction}) = open_system($call, $host);
        fail(failed => 'an interrupted install is not finished', 'Run it again first, or run uninstall.sh.') if $host->stored->value('pending.build');
        $parts{transaction}->resume;
        $parts{transaction}->set_limits($facts);
    }
    return carry_out($call, $plan, %parts);
}

sub configure_only {
    my ($call) = @_;
    my ($catalog, $options) = @$call{qw(catalog options)};
    my ($system) = open_system($call);
    my $facts = { %{ system_facts($catalog, $system, $options) }, ipoib_facts($system->target, $options->{network}),
        roce_facts($system->target, $options->{roce}) };
    return carry_out($call, plan_configuration($catalog, $facts, $options), system => $system);
}

# Returns the facts for a rollback or an uninstall, and then the fields for the executor.
sub prepare_removal {
    my ($call) = @_;
    my ($catalog, $options) = @$call{qw(catalog options)};
    my ($system, $transaction) = open_system($call);
    $transaction->resume if !$options->{dry_run};
    my $facts = system_facts($catalog, $system, $options);
    %$facts = (%$facts, removal_facts($catalog, $system, $transaction, $facts->{inventory}));
    $transaction->set_limits($facts);
    return $facts, system => $system, transaction => $transaction, builder => builder_for($call, $system, $facts);
}

sub rollback {
    my ($call) = @_;
    my ($facts, %parts) = prepare_removal($call);
    my $state = $facts->{state};
    $facts->{previous} = $state->kept_packages('previous.build')
        if $state->value('previous.build') && (!$state->value('pending') || $state->value('pending.rollback'));
    my $make = sub { plan_rollback($call->{catalog}, $facts, $call->{options}) };
    return carry_out($call, refine_plan($make, $facts, $call->{options}, %parts), %parts);
}

sub uninstall {
    my ($call) = @_;
    my $options = $call->{options};
    $options->{skip_distro_check} = 1;
    $options->{distro} //= Tussah::Installer::State->load(Tussah::Installer::Target->new($options->{root}))->value('distro');
    my ($facts, %parts) = prepare_removal($call);
    %$facts = (%$facts, uninstall_facts($call->{catalog}, $parts{system}, $call->{workspace}, $facts));
    return carry_out($call, plan_uninstall($call->{catalog}, $facts, $options), %parts);
}

sub install_prefix {
    my ($call) = @_;
    my ($catalog, $options) = @$call{qw(catalog options)};
    my $record = read_prefix($options->{prefix}) // { component => [], file => [] };
    my $choice = choose_for($catalog, $options, $call->{called_as}, @{ $record->{component} });
    my $source = source_of($call);
    my %facts  = (record => $record, source => $source->digest, is_whole => !any { !-e "$options->{prefix}/$_" } @{ $record->{file} });
    attempt(sub {
        my $system = Tussah::Installer::System->new($catalog, { %$options, skip_distro_check => 1 });
        @facts{qw(present distro)} = (present_in($system->manager->inventory), $system->distro);
    });
    return carry_out($call, plan_prefix($catalog, \%facts, $choice, $options), source => $source);
}

sub uninstall_prefix {
    my ($call) = @_;
    my $prefix = $call->{options}{prefix};
    return carry_out($call, plan_prefix_removal(scalar read_prefix($prefix), $prefix));
}

1;
