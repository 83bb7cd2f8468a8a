# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(m_keys tussah_survey)
fuzz_target(saved_run tussah_examine tussah_survey)
