# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
---
- name: Prepare the controller  # noqa: run-once[task]
  delegate_to: localhost
  run_once: true
  check_mode: false
  become: false
  vars:
    # An inventory's ansible_become outranks the keyword.
    ansible_become: false
  block:
    - name: See that there is a release to install
      ansible.builtin.assert:
        that: tussah_tarball | length > 0 or (__tussah_tree ~ '/make-tarball.sh') is file
        fail_msg: The role is not inside tussah's source tree, so set tussah_tarball to the release.
        quiet: true

    - name: Make the tarball
      ansible.builtin.command:
        argv: [sh, "{{ __tussah_tree }}/make-tarball.sh", --output, "{{ tussah_cache | expanduser }}"]
      register: __tussah_made
      changed_when: false
      when: not tussah_tarball

    - name: Take the tarball's checksum
      ansible.builtin.stat:
        path: "{{ (tussah_tarball | expanduser | realpath) if tussah_tarball else __tussah_made.stdout }}"
        checksum_algorithm: sha256
      register: __tussah_release
      failed_when: __tussah_release.stat.checksum is not defined

    - name: List the tarball  # noqa: command-instead-of-module
      ansible.builtin.command:
        argv: [tar, --list, --exclude=*/*/*, --file, "{{ __tussah_release.stat.path }}"]
      register: __tussah_listing
      changed_when: false
