# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
---
argument_specs:
  main:
    short_description: Install or remove tussah
    options:
      tussah_state:
        description: Whether tussah is to be installed.
        choices: [present, absent]
      tussah_set:
        description: The set to start from. Not used with tussah_config.
        choices: [basic, typical, hpc, all]
      tussah_with:
        description: Components to add.
        type: list
        elements: str
      tussah_without:
        description: Components to leave out.
        type: list
        elements: str
      tussah_options:
        description: More arguments for install.sh or uninstall.sh, each as one word, such as --builddir=DIR.
        type: list
        elements: str
      tussah_config:
        description: An ofed.conf on the controller.
      tussah_net:
        description: An ofed_net.conf on the controller.
      tussah_roce:
        description: "RoCE settings, each named as its --roce flag, such as {dscp: 26, pfc: 3, mtu: 9000}."
        type: dict
      tussah_from:
        description: A repository or bundle on the nodes. With it, nothing is built.
      tussah_tarball:
        description: The release, on the controller. By default it is made from the tree that holds this role.
      tussah_cache:
        description: Where the controller keeps the packages of each kind of node.
