/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads M_Keys from a file, because every user of a host can see a command line. */
#ifndef TUSSAH_LIB_SURVEY_M_KEYS_H
#define TUSSAH_LIB_SURVEY_M_KEYS_H

#include "userspace/lib/survey/take.h"

#define M_KEYS_MAX_BYTES (1u << 20)

/*
 * A line is a key, or "m_key KEY" as in opensm.conf, whose other settings are ignored. Sets the
 * keys of `options`. Returns 0, or -EINVAL with the text's error set, which never quotes the file.
 */
int m_keys_parse(struct survey_options *options, struct text *text);

#endif
