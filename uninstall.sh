#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Remove what install.sh installed. See ./uninstall.sh --help.
self=$(readlink -f -- "$0")
if ! command -v perl >/dev/null; then
	echo 'Error: the uninstaller needs Perl' >&2
	exit 172
fi
PERL_BADLANG=0 TUSSAH_CALLED_AS=uninstall exec perl -- "${self%/*}/install.pl" "$@"
