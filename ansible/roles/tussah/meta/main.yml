# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
---
galaxy_info:
  role_name: tussah
  namespace: tussah
  author: The tussah developers
  description: Install the tussah RDMA stack, building once for each kind of node
  license: GPL-2.0-only OR BSD-2-Clause
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
    - name: EL
    - name: Fedora
    - name: SLES
    - name: Ubuntu
dependencies: []
