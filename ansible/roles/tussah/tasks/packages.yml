# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
---
# If a build fails, the next node of that kind tries.
- name: Build, unless the controller has the packages
  ansible.builtin.include_tasks: build.yml
  loop: [0, 1, 2]
  loop_control:
    loop_var: __tussah_turn
  when: __tussah_packages is not file

- name: See that a build succeeded
  ansible.builtin.assert:
    that: __tussah_packages is file
    fail_msg: >-
      No packages for {{ __tussah_kind }}, as the build on {{ __tussah_peers[:3] | join(', ') }} failed:
      {{ hostvars[__tussah_peers[0]]['__tussah_build_error'] | default('the node was lost') }}
    quiet: true

- name: Send the packages
  ansible.builtin.copy:
    src: "{{ __tussah_packages }}"
    dest: "{{ __tussah_work.path }}/packages.tar"
    mode: "0600"
  changed_when: false

- name: Unpack the packages
  ansible.builtin.command:
    argv: "{{ __tussah_tarfile + ['--extract', 'packages.tar', '.'] }}"
    chdir: "{{ __tussah_work.path }}"
  changed_when: false
