#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What the role decides on the controller. No node is contacted.
bats_require_minimum_version 1.5.0

setup() {
	ROLES=$BATS_TEST_DIRNAME/../../../ansible/roles
	cd "$BATS_TEST_TMPDIR" || return
}

# play ARGUMENT...: the tasks are on standard input.
play() {
	{ echo "- {hosts: all, gather_facts: false, vars_files: ['$ROLES/tussah/vars/main.yml'], tasks: [" && cat && echo ']}'; } >play.yml
	ANSIBLE_HOME=$PWD ANSIBLE_ROLES_PATH=$ROLES ansible-playbook --connection local --inventory a,b,c,d, play.yml "$@" </dev/null 2>&1 | cat
	return "${PIPESTATUS[0]}"
}

@test "role: only nodes that would share an address fail" {
	printf 'IPADDR_ib0="10.0.0.1"\r\n' | tee a.conf >b.conf
	echo 'IPADDR_ib0=10.0.0.2/16' >c.conf
	printf "#IPADDR_ib0=10.0.0.2\nIPADDR_ib0=10.0.'*'.'*'\n" >d.conf

	run -2 play -e '{"tussah_net": "{{ inventory_hostname }}.conf"}' <<<'{import_role: {name: tussah, tasks_from: addresses, rolespec_validate: false}}'

	[[ $output == *'a.conf would give 10.0.0.1 to more than one node'* ]]
	[ "$(awk '/failed=1/ { print $1 }' <<<"$output" | xargs)" = 'a b' ]
}

@test "role: modules and their kernel make a kind, and uninstall.sh gets only its own options" {
	cat >vars.yml <<'END'
tussah_options: [--builddir=/scratch, --skip-self-test, --lock-timeout=5, --purge, --keep-distro-packages]
own: {a: tussah, b: tussah-dkms, c: tussah-modules-6.1, d: tussah-modules-6.2}
plan: {target: {distro: debian12, arch: x86_64, kernel: '6.1'}, packages: {own: ['{{ own[inventory_hostname] }}']}}
__tussah_second_plan: {}
__tussah_plan: {stdout: '{{ plan | to_json }}'}
END

	run -0 play -e @vars.yml <<'END'
{debug: {msg: "{{ inventory_hostname }} {{ __tussah_planned_kind }} {{ __tussah_build_options[2:] | join(' ') }}."}},
{debug: {msg: "uninstall {{ __tussah_uninstall_options | join(' ') }}."}}
END

	[ "$(grep -o 'debian12-[^ ]*' <<<"$output" | sort -u | wc -l)" = 4 ]
	[[ $output == *'"a debian12-x86_64 ."'* ]]
	grep -q '"b [^ ]* --with-fabric\."' <<<"$output"
	grep -q '"c [^ ]* --with-fabric --without-dkms --kernel=6.1\."' <<<"$output"
	[[ $output == *'"uninstall --lock-timeout=5 --purge --keep-distro-packages."'* ]]
}

@test "role: tussah_roce becomes the installer's flags" {
	run -0 play -e "@$ROLES/tussah/defaults/main.yml" -e '{"tussah_roce": {"dscp": 26, "pfc": "3,4"}, "__tussah_source": "s"}' \
		--limit a <<<"{debug: {msg: \"{{ __tussah_install | join(' ') }}.\"}}"

	[[ $output == *' --typical --roce-dscp=26 --roce-pfc=3,4."'* ]]
}
