# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
---
# meta/argument_specs.yml describes these.
tussah_state: present
tussah_set: typical
tussah_with: []
tussah_without: []
tussah_options: []
tussah_config: ""
tussah_net: ""
tussah_roce: {}
tussah_from: ""
tussah_tarball: ""
tussah_cache: "{{ lookup('ansible.builtin.env', 'HOME') }}/.cache/tussah-ansible"
