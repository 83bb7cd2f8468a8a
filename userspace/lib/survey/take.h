/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Takes a survey of a live fabric. It sends nothing but Gets, and needs no subnet manager. */
#ifndef TUSSAH_LIB_SURVEY_TAKE_H
#define TUSSAH_LIB_SURVEY_TAKE_H

#include "userspace/lib/survey/survey.h"

struct survey_options {
	struct survey_scope scope;
	u64 m_keys[MAD_MAX_M_KEYS]; /* tried in order */
	u32 m_key_count;
	/* Optional. It is called often, with the present step and the MADs sent so far. */
	void (*progress)(void *context, const char *step, u64 mads);
	void *context;
};

/* The limits on SMPs, which are the subnet manager's defaults. */
extern const struct mad_sender_limits survey_smp_limits;

/*
 * Returns 0 even if parts of the fabric could not be read; the survey's gaps name those. If not
 * even the local port could be used, it returns -errno with a fabric of no nodes and a gap that
 * says why. Call survey_free() in either case. The survey holds no M_Key and no SM_Key.
 */
int survey_take(struct survey *survey, struct mad_transport *transport,
		const struct survey_options *options);

#endif
