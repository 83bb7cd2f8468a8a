# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
---
- name: Install tussah
  hosts: all
  become: true
  gather_facts: false
  roles:
    - tussah
