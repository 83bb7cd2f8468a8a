# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# From the tarball alone to a passed checklist, on a Debian that has only apt.
# The reports are kept in the directory $TUSSAH_REPORTS, if that is set.
# bats file_tags=all

setup() {
	load helpers
	kept=$(mktemp -d "$TUSSAH_WORK/tarball.XXXXXX")
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	rm -rf "$kept"
}

# In the fresh root. Its kernel is the one that Debian would install today.
install_all() {
	local command
	cd /root && tar -xf /share/tussah-*.tar.gz && cd tussah-*/ || return
	read -ra command < <(sed -n '/^sudo \.\/install\.sh/ { s/^sudo //; s/#.*//; p; q }' README.md)
	"${command[@]}"
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install mount tiny-initramfs linux-image-amd64
	./install.sh --all --with-qa-peers -k "$(ls /lib/modules)"
}

# qualifies RELEASE KERNEL_SERIES
qualifies() {
	local version
	version=$(<"$TUSSAH_SOURCE/VERSION")
	"$TUSSAH_SOURCE/make-tarball.sh" --output share
	debian-root --keep "$kept/root" --share "$PWD/share" "$1" -- bash -ec "$(declare -f install_all); install_all" 3>&-
	mkdir "$kept/results" && cd "$kept/results" || return
	REPORT=$kept/root/upper$PWD/out
	VM_MEMORY=6G throwaway --keep "$kept/root" -- \
		vm --root "$(debian-root "$1")" --kernel "$2" --cpus 2 --timeout 7200 --share "$PWD" -- \
		env PATH=/usr/sbin:/usr/bin "/root/tussah-$version/tests/system/qa/scenarios" own_fabric 3>&-
	[[ -z ${TUSSAH_REPORTS-} ]] || cp -rT "$REPORT" "$TUSSAH_REPORTS/debian-$1"
	report_has '[.verdict, .host.versions.tussah]' "\\[\"passed\",\"$version\"]"
	check_is 'files are as they were installed' passed
}

@test "Debian 12: the README's command installs, and with --all and the peers the checklist passes in a guest" {
	qualifies 12 6.1
}

@test "Debian 13: the README's command installs, and with --all and the peers the checklist passes in a guest" {
	qualifies 13 6.12
}
