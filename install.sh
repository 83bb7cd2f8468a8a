#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Make sure that Perl and tar are there, then run install.pl. See ./install.sh --help.
set -u
self=$(readlink -f -- "$0")
tree=${self%/*}
help=$tree/installer/help/install.txt
case ${0##*/} in
mlnxofedinstall) export TUSSAH_CALLED_AS=mlnxofedinstall ;;
esac

die() {
	status=$1
	echo "Error: $2" >&2
	shift 2
	printf '  %s\n' "$@" >&2
	exit "$status"
}

have() {
	command -v "$1" >/dev/null
}

# RHEL packs these apart from the interpreter.
modules='Cwd Errno Fcntl File::Basename File::Glob File::Path File::Spec File::Temp IO::Handle
	IO::Select List::Util POSIX Scalar::Util Text::Wrap feature lib overload parent'

have_perl() {
	# shellcheck disable=SC2016,SC2086 # a Perl program, and a word for each module
	have perl && perl -e 'use 5.026; require(s{::}{/}gr . ".pm") for @ARGV' $modules 2>/dev/null
}

# Only a build needs tar.
have_tar() {
	[ ! -e "$tree/make-tarball.sh" ] || [ -n "$from" ] || { have tar && have gzip; }
}

# A mistyped flag must stop us before anything is installed.
check_flags() {
	while [ $# -gt 0 ]; do
		case $1 in
		-h | --help) cat "$help" && exit ;;
		--dry-run | --prefix* | -l | -p | --print-* | --check-deps-only) changes='' ;;
		--kernel-extra-args | --package-install-options) [ $# -eq 1 ] || shift ;;
		--with-?* | --without-?* | --enable-?* | --disable-?* | --pre-install-?* | --post-install-?*) ;;
		-*) grep -qwF -e "${1%%=*}" "$help" || die 22 "unknown option $1" '--help lists the options.' ;;
		esac
		shift
	done
}

# A bundle has Perl for a node with no network.
bundle_options() {
	for manifest in "${from:-$tree}"/packages.conf "${from:-$tree}"/RPMS/*/"$(uname -m)"/packages.conf; do
		grep -qs '^bundle' "$manifest" || continue
		repos=$(mktemp -d) && ln -s "$(readlink -f -- "${manifest%/*}")" "$repos/repository"
		printf '%s\n' '[tussah]' name=tussah gpgcheck=0 "baseurl=file://$repos/repository" >"$repos/tussah.repo"
		return
	done
}

bootstrap() {
	changes=yes repos=''
	check_flags "$@"
	bundle_options
	trap '[ -z "$repos" ] || rm -r "$repos"' EXIT
	if have dnf; then
		set -- dnf -y --setopt=install_weak_deps=False ${repos:+"--setopt=reposdir=$repos"} install perl-interpreter
		for module in $modules; do
			set -- "$@" "perl($module)"
		done
	elif have zypper; then
		set -- zypper --non-interactive ${repos:+--reposd-dir "$repos"} install --no-recommends perl
	elif have apt-get; then
		set -- apt-get --yes -o DPkg::Lock::Timeout=600 install --reinstall perl-base
	else
		die 172 'the installer needs Perl 5.26 or later, tar and gzip' 'Install them, and run this again.'
	fi
	have_tar || set -- "$@" tar gzip
	if [ -z "$changes" ] || [ "$(id -u)" != 0 ]; then
		die 172 'the installer needs Perl 5.26 or later, tar and gzip' "Run as root:$(printf ' %s' "$@" | sed "s/perl([^)]*)/'&'/g")"
	fi

	echo 'Installing Perl for the installer ...' >&2
	[ "$1" != apt-get ] || apt-get update >/dev/null 2>&1 </dev/null
	said=$(DEBIAN_FRONTEND=noninteractive "$@" 2>&1 </dev/null)
	if ! have_perl || ! have_tar; then
		die 172 'cannot install Perl 5.26 or later, tar and gzip' "$(printf '%s\n' "$said" | tail -n 15)"
	fi
	[ -z "$repos" ] || rm -r "$repos"
}

from='' last=''
for word; do
	[ "$last" != --from ] || from=$word
	[ "${word%%=*}" != --from ] || from=${word#--from=}
	last=$word
done

{ have_perl && have_tar; } || bootstrap "$@"
# Perl warns at length about a locale that ssh passed on and this host lacks.
PERL_BADLANG=0 exec perl -- "$tree/install.pl" "$@"
