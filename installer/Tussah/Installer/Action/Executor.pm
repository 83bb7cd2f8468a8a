# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs the steps of a plan, in order. Each kind of step has one function in %RUN. The functions make
# no decisions: the planner has made them all.
package Tussah::Installer::Action::Executor;

use strict;
use warnings;
use List::Util qw(any);
use Tussah::Error qw(attempt);
use Tussah::Installer::Action::Host qw(delete_paths disable_units enable_units load_modules run_hook self_test set_addresses write_files);
use Tussah::Installer::Action::Prefix qw(build_for_prefix copy_to_prefix remove_from_prefix);
use Tussah::Installer::Modules::Advice qw(review_modules);
use Tussah::Installer::Modules::Build qw(build_modules);
use Tussah::Installer::Plan::Packages qw(names_of present_in);
use Tussah::Installer::Repository::Publish qw(publish);
use Tussah::Installer::Roce qw(apply_roce);
use Tussah::Installer::Services qw(update_preset);
use Tussah::Ui qw(step tell_user warning);

# Each function takes the executor and the step. The steps use-set, build, modules and sign leave
# the directory of our packages in the executor's `pkgdir`, where later steps find it.
my %RUN = (
    'tools'   => \&install_tools,
    'use-set' => sub { my ($run, $step) = @_; $run->{pkgdir} = $step->{pkgdir} },
    'build'   => sub { my ($run, $step) = @_; $run->{pkgdir} = $run->{builder}->build(@$step{qw(origin cache_entry check_needs)}) },
    'modules' => \&add_modules,
    'sign'    => sub { my ($run) = @_; $run->{pkgdir} = $run->{builder}->sign_once($run->{pkgdir}) },
    'publish' => sub { my ($run, $step) = @_; publish($step, $run->{pkgdir}, @$run{qw(builder signer)}) },

    'check'           => \&check,
    'trust'           => sub { my ($run) = @_; $run->{transaction}->trust($run->{pkgdir}) },
    'install'         => \&install,
    'commit'          => \&commit,
    'remember'        => sub { my ($run, $step) = @_; $run->stored->update(%{ $step->{state} }) },
    'undo'            => sub { my ($run) = @_; step('Undoing the change', sub { $run->{transaction}->undo }) },
    'begin-rollback'  => sub { my ($run) = @_; $run->{transaction}->journal('pending.build' => $run->{pkgdir}->id, 'pending.rollback' => 1) },
    'remove-unneeded' => \&remove_unneeded,
    'remove'          => \&remove,
    'distrust'        => sub { my ($run, $step) = @_; $run->{system}->manager->drop_key($_) for @{ $step->{keys} } },
    'delete'          => sub { my ($run, $step) = @_; delete_paths($run->target, @{ $step->{paths} }) },
    'forget'          => \&forget,

    'hook'           => sub { my ($run, $step) = @_; run_hook($run->target, $step); $run->{system}->manager->forget_solution },
    'keep-hooks'     => sub { my ($run, $step) = @_; $run->stored->keep_hooks(%{ $step->{scripts} }) },
    'load'           => sub { my ($run, $step) = @_; $run->{has_loaded} = load_modules(@{ $step->{modules} }) },
    'write'          => sub { my ($run, $step) = @_; write_files($run->{system}, $step) },
    'addresses'      => \&addresses,
    'roce'           => sub { my ($run, $step) = @_; $run->{result}{changed} = 1 if apply_roce($run->target, @{ $step->{command} }) },
    'enable'         => sub { my ($run, $step) = @_; enable_units($run->{system}, @{ $step->{units} }) },
    'disable'        => sub { my ($run, $step) = @_; disable_units($run->target, @{ $step->{units} }) },
    'review-modules' => sub { my ($run, $step) = @_; review_modules($run->target, $step) },
    'self-test'      => sub { my ($run, $step) = @_; self_test($step->{program}, \$run->{result}{self_test}) },
    'advise'         => sub { my ($run, $step) = @_; tell_user(@{ $step->{lines} }) },

    'build-prefix'  => sub { my ($run, $step) = @_; $run->{staged} = build_for_prefix($step, @$run{qw(source workspace)}) },
    'copy-prefix'   => sub { my ($run, $step) = @_; copy_to_prefix($step, @$run{qw(staged workspace)}) },
    'remove-prefix' => sub { my ($run, $step) = @_; remove_from_prefix($step, $run->{workspace}) },
);

# The caller passes the fields that the plan's steps need: system, transaction, builder, signer,
# source and workspace. `result` collects what --json prints, and `report` is a function that prints
# a plan.
sub new {
    my ($class, %self) = @_;
    return bless {%self}, $class;
}

sub target { my ($self) = @_; return $self->{system}->target }
sub stored { my ($self) = @_; return $self->{system}->stored }

sub run {
    my ($self, $plan) = @_;
    $self->{todo} = [ $plan->steps ];
    my $run_all = sub {
        while (my $step = shift @{ $self->{todo} }) {
            $RUN{ $step->{action} }->($self, $step);
            $self->{result}{changed} ||= $step->{changes} if $step->{action} !~ /\A(?:addresses|roce)\z/;
        }
    };
    return $plan->{undo_on_failure} ? $self->{transaction}->protect($run_all) : $run_all->();
}

sub install_tools {
    my ($self, $step) = @_;
    my $request = $self->{builder}->tools_request(@{ $step->{packages} });
    return step('Installing the build tools' . ($step->{stay} ? '' : ' in an overlay'),
        sub { $step->{stay} ? $self->{transaction}->install($request) : $self->{builder}->install_tools($request) });
}

# If the kernel modules fail to build and the step has a fallback plan, that plan replaces the
# remaining steps. Its steps that build user space are skipped, because they have already run.
sub add_modules {
    my ($self, $step) = @_;
    my $error = attempt(sub { $self->{pkgdir} = build_modules(@$self{qw(builder pkgdir)}, $step) }) // return;
    die $error if !$step->{fallback} || any { $error->kind eq $_ } qw(interrupted no_space);
    warning($error->text =~ s/\n\z//r);
    $self->{report}->($step->{fallback});
    $self->{todo} = [ grep { $_->{action} !~ /\A(?:tools|use-set|build)\z/ } $step->{fallback}->steps ];
    push @{ $self->{todo} }, { action => 'commit', changes => 1, state => {} }
        if $self->{transaction}->is_open && !$step->{fallback}->steps('commit');
    return;
}

sub request_for {
    my ($self, $step, $pkgdir) = @_;
    my $present = present_in($self->{system}->manager->inventory);
    return {
        names  => [ grep { !$present->{$_} } names_of(@{ $step->{distro} }) ],
        files  => [ @{ $step->{own} } ? $pkgdir->packages(@{ $step->{own} }) : () ],
        what   => 'cannot install the packages',
        advice => $step->{advice},
    };
}

sub check {
    my ($self, $step) = @_;
    $self->{builder}->close_overlay;
    my $request = $self->request_for($step, $self->{pkgdir});
    $self->{transaction}->check_signatures($request) if $step->{key_is_trusted};
    return $self->{transaction}->check($request);
}

# Our packages are first copied to the state directory, for --rollback, and are installed from
# there.
sub install {
    my ($self, $step) = @_;
    my ($transaction, $pkgdir) = @$self{qw(transaction pkgdir)};
    $self->{builder}->close_overlay;
    return step('Installing the packages', sub {
        return $transaction->install($self->request_for($step)) if !@{ $step->{own} };
        $transaction->journal;
        my $kept = $self->stored->keep_packages($pkgdir);
        $transaction->remove_dropped($pkgdir->id, @{ $step->{drop} }) if @{ $step->{drop} };
        return $transaction->install({ %{ $self->request_for($step, $kept) }, build => $pkgdir->id });
    });
}

sub commit {
    my ($self, $step) = @_;
    my @added    = $step->{previous} ? $self->{transaction}->added_packages : ();
    my %previous = $step->{previous} && ($step->{moves} || @added) ? (%{ $step->{previous} }, 'previous.added' => \@added) : ();
    return $self->{transaction}->commit(%{ $step->{state} }, %previous);
}

sub remove_unneeded {
    my ($self, $step) = @_;
    return $self->{transaction}->remove_unneeded([ $self->stored->list('unpurged') ], @{ $step->{candidates} });
}

sub remove {
    my ($self, $step) = @_;
    return step('Removing the packages', sub {
        # A failure to write the journal is ignored, so that an uninstall also works on a full disk.
        attempt(sub { $self->{transaction}->journal('pending.build' => $self->stored->value('build')) }) if $self->stored->is_stored;
        $self->{system}->manager->remove([ map { @{ $step->{$_} } } qw(own dependents distro) ], $step->{spared});
    });
}

sub forget {
    my ($self, $step) = @_;
    update_preset($self->target, $step->{keep_off}, []);
    $self->{workspace}->sweep;
    return $step->{record} ? $self->stored->reduce_to(%{ $step->{record} }) : $self->stored->erase;
}

# Loading a driver can rename the interfaces, so the files that are written may differ from the
# planned ones. The result lists those that were written.
sub addresses {
    my ($self, $step) = @_;
    my @written = set_addresses($self->{system}, $step->{ipoib}, $self->{has_loaded});
    $self->{result}{changed} ||= !!@written;
    my %planned = map { $_->{path} => 1 } @{ $step->{ipoib}{files} };
    @$_ = ((grep { !$planned{$_} } @$_), @written) for $self->{result}{install}{files};
    return;
}

1;
