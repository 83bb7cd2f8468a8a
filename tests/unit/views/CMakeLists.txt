# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
unit_test(nodeset tussah_util)
unit_test(cabling tussah_cabling)
unit_test(map tussah_views)
