# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
unit_test(roce tussah_roce)
