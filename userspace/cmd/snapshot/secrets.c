// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/snapshot/secrets.h"

#include <byteswap.h>
#include <ctype.h>
#include <string.h>

#include "core/platform.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ALPHANUMERIC LETTERS "0123456789"
#define NAME_CHARACTERS ALPHANUMERIC "_-"
#define BEFORE_VALUE " \t=:\"'"
/* Shorter values are too common to remove wherever they stand. The word before them still counts.
 */
#define MIN_SECRET_NUMBER 0x10000
#define MIN_SECRET_LENGTH 6
#define MIN_BASE64_LENGTH 60 /* a line of a PEM file has 64 characters */

/* P_Keys, Q_Keys, R_Keys and L_Keys are in every packet or request, as in bad_pkey_cntr. */
static bool is_packet_key(const char *name)
{
	return strchr("pqrlPQRL", *name) && !strncasecmp(name + 1 + (name[1] == '_'), "key", 3);
}

/* Tells whether a name such as m_key, --dhchap-secret or DHHC-1 comes before a secret. */
static bool is_secret_name(const char *name, size_t length)
{
	static const char *const parts[] = { "key",	   "secret",  "passw",	"passphrase",
					     "chap",	   "psk",     "dhhc",	"token",
					     "credential", "signpin", "sshpass" };
	/* These are no secrets, and a report needs what follows them. */
	static const char *const harmless[] = {
		"mkeyleaseperiod", "mkeyprotectionlevel", "mkeylookup", "mkeyperport",
		"createmkey",	   "destroymkey",	  "keymap",	"keyboard",
	};
	char *word = memory_alloc(length + 1, 1);
	bool is_secret = false;

	for (size_t i = 0, used = 0; i < length; i++)
		if ((!i || !isalnum((unsigned char)name[i - 1])) && is_packet_key(name + i))
			i += strcspn(name + i, "yY");
		else if (isalnum((unsigned char)name[i]))
			word[used++] = tolower((unsigned char)name[i]);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		is_secret |= !!strstr(word, parts[i]);
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		is_secret &= !!strcmp(word, harmless[i]);
	free(word);
	return is_secret;
}

/*
 * The subnet managers take a key after -k, which may end a group of options, and after any
 * abbreviation of --smkey. The diagnostics take one after -y. Returns the option's length, or 0.
 */
static size_t key_option_length(const char *word)
{
	size_t length = strspn(word, "-" LETTERS);
	const char *value = word + length + strspn(word + length, BEFORE_VALUE);
	bool is_short =
		length > 1 && word[0] == '-' && word[1] != '-' && strchr("ky", word[length - 1]);

	if (!is_short && (length < 4 || strncmp(word, "--smkey", length) != 0))
		return 0;
	/* The installer's -k takes a kernel, such as 6.1.0. */
	return isdigit((unsigned char)*value) && value[strspn(value, ALPHANUMERIC)] != '.' ?
		       length :
		       0;
}

/* Returns the end of the first name or option that comes before a secret, or NULL. */
static const char *find_secret(const char *line)
{
	while (*(line += strcspn(line, NAME_CHARACTERS))) {
		size_t length = strspn(line, NAME_CHARACTERS), option = key_option_length(line);

		if (option)
			return line + option;
		if (is_secret_name(line, length))
			return line + length;
		line += length;
	}
	return NULL;
}

/* Reads all of a word as a number, in the given base or, for 0, as C does. */
static uint64_t number_of(const char *word, size_t length, int base)
{
	char digits[32] = "", *end;
	uint64_t number;

	if (length >= sizeof(digits))
		return 0;
	number = strtoull(memcpy(digits, word, length), &end, base);
	return *end ? 0 : number;
}

/* OpenSM has printed keys in both byte orders. */
static void learn_number(struct secrets *secrets, const char *word)
{
	uint64_t number = number_of(word, strspn(word, ALPHANUMERIC), 0);

	if (number < MIN_SECRET_NUMBER)
		return;
	key_map_put(&secrets->numbers, number, secrets);
	if (bswap_64(number) >= MIN_SECRET_NUMBER)
		key_map_put(&secrets->numbers, bswap_64(number), secrets);
}

static void learn_text(struct secrets *secrets, const char *value, size_t length)
{
	char *text;

	while (length && strchr(" \t\"',", value[length - 1]))
		length--;
	if (length < MIN_SECRET_LENGTH)
		return;
	array_for_each(known, secrets->texts, secrets->text_count)
		if (!strncmp(*known, value, length) && !(*known)[length])
			return;
	text = memcpy(memory_alloc(length + 1, 1), value, length);
	*MEMORY_APPEND(secrets->texts, secrets->text_count) = text;
}

static void learn_from_setting(struct secrets *secrets, const char *line)
{
	bool is_first = true;

	for (const char *at = line; (at = find_secret(at)); is_first = false) {
		size_t gap = strspn(at, BEFORE_VALUE);

		learn_number(secrets, at + gap);
		/* Without a sign, what follows is more likely a sentence in a comment. */
		if (*line == '#' || (!memchr(at, '=', gap) && !memchr(at, ':', gap)) ||
		    at[gap] == '/')
			continue;
		/* The value is one word of a command line, or the rest of a setting's line. */
		learn_text(secrets, at + gap, strcspn(at + gap, " \t"));
		if (is_first)
			learn_text(secrets, at + gap, strlen(at + gap));
	}
}

static void learn_from_key_line(struct secrets *secrets, const char *line)
{
	const char *space = strrchr(line, ' '), *last = space ? space + 1 : line;

	if (!strncmp(last, "0x", 2))
		learn_number(secrets, last);
	else if (*line != '#')
		learn_text(secrets, line, strlen(line));
}

static void learn_lines(struct secrets *secrets, const char *bytes,
			void (*learn)(struct secrets *secrets, const char *line))
{
	struct text text;

	text_from_memory(&text, "", bytes, strlen(bytes));
	for (const char *line; (line = text_line(&text));)
		learn(secrets, line);
	text_close(&text);
}

void secrets_learn_settings(struct secrets *secrets, const char *text)
{
	learn_lines(secrets, text, learn_from_setting);
}

void secrets_learn_values(struct secrets *secrets, const char *text)
{
	learn_lines(secrets, text, learn_from_key_line);
}

/* Each function that hides something overwrites it with newlines, which no line has otherwise. */
static void hide_numbers(const struct secrets *secrets, char *line, bool names_a_secret)
{
	while (*(line += strcspn(line, ALPHANUMERIC))) {
		size_t length = strspn(line, ALPHANUMERIC);

		if (key_map_get(&secrets->numbers, number_of(line, length, 16)) ||
		    key_map_get(&secrets->numbers, number_of(line, length, 10)) ||
		    (names_a_secret && !strncasecmp(line, "0x", 2) &&
		     number_of(line, length, 16) > UINT8_MAX))
			memset(line, '\n', length);
		line += length;
	}
}

static void hide_texts(const struct secrets *secrets, const char *original, char *line)
{
	array_for_each(text, secrets->texts, secrets->text_count)
		for (const char *at = original; (at = strstr(at, *text)); at += strlen(*text))
			memset(line + (at - original), '\n', strlen(*text));
}

/* Hides what is between the first colon and the last @ of a word, as in iscsi:USER:PASSWORD@HOST.
 */
static void hide_logins(char *line)
{
	while (*(line += strspn(line, " \t"))) {
		size_t length = strcspn(line, " \t");
		char *colon = memchr(line, ':', length), *at = memrchr(line, '@', length);

		if (colon && at && at > colon)
			memset(colon + 1, '\n', at - colon - 1);
		line += length;
	}
}

static void hide_base64(char *line)
{
	while (*(line += strcspn(line, ALPHANUMERIC "+/"))) {
		size_t length = strspn(line, ALPHANUMERIC "+/");

		if (length >= MIN_BASE64_LENGTH)
			memset(line, '\n', length);
		line += length;
	}
}

static void write_line(const struct secrets *secrets, const char *original, FILE *out)
{
	const char *secret = find_secret(original);
	char *line = memory_strdup(original);

	hide_logins(line);
	hide_base64(line);
	hide_numbers(secrets, line, secret);
	hide_texts(secrets, original, line);
	if (secret && secret[strspn(secret, ". \t")]) {
		secret += !!strchr(BEFORE_VALUE, *secret);
		memset(line + (secret - original), '\n', strlen(secret));
	}
	for (const char *at = line; *at; at++)
		if (*at != '\n')
			fputc(iscntrl((unsigned char)*at) && *at != '\t' ? '?' : *at, out);
		else if (at[1] != '\n')
			fputs(SECRETS_MARK, out);
	fputc('\n', out);
	free(line);
}

void secrets_remove(const struct secrets *secrets, const char *text, FILE *out)
{
	bool in_key = false; /* between the first and the last line of a PEM or OpenPGP key */
	bool continued = false;

	while (*text) {
		size_t length = strcspn(text, "\n");
		char *line = memcpy(memory_alloc(length + 1, 1), text, length);
		const char *begin = strstr(line, "-----BEGIN ");

		text += length + !!text[length];
		if (length && line[length - 1] == '\r')
			line[--length] = 0;
		in_key |= begin && strstr(begin, "PRIVATE");
		if (in_key || continued)
			fputs(SECRETS_MARK "\n", out);
		else
			write_line(secrets, line, out);
		in_key &= !strstr(line, "-----END ");
		continued = length && line[length - 1] == '\\' && (continued || find_secret(line));
		free(line);
	}
}

void secrets_free(struct secrets *secrets)
{
	array_for_each(text, secrets->texts, secrets->text_count)
		free(*text);
	free(secrets->texts);
	key_map_clear(&secrets->numbers);
}
