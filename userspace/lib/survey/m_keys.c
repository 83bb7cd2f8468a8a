// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/survey/m_keys.h"

#include <ctype.h>
#include <strings.h>

static int add_m_key(struct survey_options *options, struct text *text, const char *word)
{
	u64 key;

	/* OpenSM reads a number with a leading 0 as octal, so only two forms are clear. */
	if (!text_number(word, UINT64_MAX, &key) || (key && word[0] == '0' && isdigit((u8)word[1])))
		return text_fail(text, "an M_Key is 0x and up to 16 hexadecimal digits");
	if (options->m_key_count == MAD_MAX_M_KEYS)
		return text_fail(text, "the limit is %d M_Keys", MAD_MAX_M_KEYS);
	options->m_keys[options->m_key_count++] = key;
	return 0;
}

int m_keys_parse(struct survey_options *options, struct text *text)
{
	int error = 0;
	char *line;

	options->m_key_count = 0;
	while (!error && (line = text_line(text))) {
		char *value, *name;

		line[strcspn(line, "#")] = 0;
		value = text_trim(line);
		name = strsep(&value, " \t");
		if (!strcasecmp(name, "m_key"))
			error = add_m_key(options, text,
					  value ? text_unquote(text_trim(value)) : "");
		else if (isdigit((u8)*name))
			error = add_m_key(options, text, value ? "" : name);
	}
	if (!error && !options->m_key_count)
		return text_fail(text, "there is no M_Key; write it as 0x and hexadecimal digits");
	return error;
}
