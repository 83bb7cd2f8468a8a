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
     + tussah_roce.items() | map('join', '=') | map('regex_replace', '^', '--roce-') | list
     + tussah_options }}
# The options that uninstall.sh takes too.
__tussah_uninstall_options: >-
  {{ tussah_options | select('match', '(--(root|prefix|tmpdir|lock-timeout|distro|dry-run|quiet|verbose|force|purge|unload-modules|keep-.*)|-[lq]|-v+)(=|$)')
     | list }}

__tussah_planned: "{{ __tussah_second_plan.stdout | default(__tussah_plan.stdout) | from_json }}"
# The names of these packages tell the packaging and the kernels.
__tussah_modules: "{{ __tussah_planned.packages.own | select('match', 'tussah-dkms$|tussah-modules-|kmod-tussah-|tussah-kmp-') | sort }}"
__tussah_planned_kind: >-
  {{ ([__tussah_planned.target.distro, __tussah_planned.target.arch]
      + (['modules', (__tussah_modules | join(' ') | hash('sha256'))[:16]] if __tussah_modules else [])) | join('-') }}
__tussah_packages: "{{ tussah_cache | expanduser }}/{{ __tussah_kind }}-{{ __tussah_release.stat.checksum[:16] }}.tar"
# The nodes that need the same packages as this one.
__tussah_peers: >-
  {{ ansible_play_batch | map('extract', hostvars) | selectattr('__tussah_kind', 'defined')
     | selectattr('__tussah_kind', 'eq', __tussah_kind) | map(attribute='inventory_hostname') | list }}
# The options that also bear on a build.
__tussah_build_options: >-
  {{ tussah_options | select('match', '--(distro|builddir|lock-timeout|kernel)=|--(skip-distro-check|without-depcheck)$') | list
     + (['--with-fabric'] if __tussah_modules else [])
     + (['--without-dkms', '--kernel=' ~ __tussah_planned.target.kernel] if __tussah_modules | difference(['tussah-dkms']) else []) }}
