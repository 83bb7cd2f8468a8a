# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
---
- name: Note the addresses that have no *
  ansible.builtin.set_fact:
    __tussah_addresses: "{{ lookup('ansible.builtin.file', tussah_net) | regex_findall(fixed_address) | unique }}"
  vars:
    fixed_address: '(?im)^[^#\n]*IPADDR_[\w-]+\s*=[^\w#*\n]*(\d+(?:\.\d+){3})'

# Each node may have a file of its own, so the addresses are compared, not the files.
- name: See that no other node gets them
  ansible.builtin.assert:
    that: shared | length == 0
    fail_msg: >-
      {{ tussah_net }} would give {{ shared | join(', ') }} to more than one node.
      Write * for the octets that come from each node's LAN address, or give each node its own tussah_net.
    quiet: true
  vars:
    shared: >-
      {{ ansible_play_hosts_all | reject('eq', inventory_hostname) | map('extract', hostvars)
         | map(attribute='__tussah_addresses', default=[]) | flatten | intersect(__tussah_addresses) }}
  when: __tussah_addresses | length > 0
