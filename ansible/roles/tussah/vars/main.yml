# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
---
__tussah_tree: "{{ role_path | realpath | dirname | dirname | dirname }}"
__tussah_source: "{{ __tussah_work.path }}/tree/{{ __tussah_listing.stdout_lines[0].split('/')[0] }}"
# A minimal node has no tar, but one that Ansible manages has Python.
__tussah_tarfile: ["{{ ansible_facts.python.executable }}", -m, tarfile]

__tussah_files: "{{ {'config': tussah_config, 'net': tussah_net} | dict2items | selectattr('value') | list }}"
__tussah_install: >-
  {{ ['sh', __tussah_source ~ '/install.sh', '--json']
     + (['--config', __tussah_work.path ~ '/config'] if tussah_config else ['--' ~ tussah_set])
     + (['--net', __tussah_work.path ~ '/net'] if tussah_net else [])
     + (['--from', tussah_from] if tussah_from else [])
     + tussah_with | map('regex_replace', '^', '--with-') | list
     + tussah_without | map('regex_replace', '^', '--without-') | list
     + tussah_options }}

__tussah_packages: "{{ tussah_cache | expanduser }}/{{ __tussah_kind }}-{{ __tussah_release.stat.checksum[:16] }}{{ '-modules' if __tussah_modules | bool else '' }}.tar"
# The nodes that need the same packages as this one.
__tussah_peers: >-
  {{ ansible_play_batch | map('extract', hostvars) | selectattr('__tussah_kind', 'defined')
     | selectattr('__tussah_kind', 'eq', __tussah_kind) | map(attribute='inventory_hostname') | list }}
# The options that also bear on a build.
__tussah_build_options: >-
  {{ tussah_options | select('match', '--(distro|builddir|lock-timeout)=|--(skip-distro-check|without-depcheck|without-dkms|kmp)$') | list
     + (['--with-fabric'] if __tussah_modules | bool else []) }}
__tussah_modules: "{{ (tussah_set == 'all' and not tussah_config or 'fabric' in tussah_with) and 'fabric' not in tussah_without }}"
