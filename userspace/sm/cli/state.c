// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/cli/state.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "userspace/lib/atomic_file.h"
#include "userspace/sm/clock.h"
#include "userspace/sm/log.h"

#define DEFAULT_ROOT "/var/lib/tussah/sm"
#define OPENSM_CACHE "/var/cache/opensm"
#define KEYS_FILE "m_keys"
#define KEYS_VERSION_LINE "# tussah-sm m_keys version "
#define KEYS_VERSION "1"

struct path {
	char text[PATH_MAX];
};

static struct path join(const char *folder, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%.*s/%.*s", PATH_MAX - NAME_MAX, folder,
		 NAME_MAX - 2, name);
	return path;
}

static const char *from_environment(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

const char *state_root(const char *option)
{
	return option ? option : from_environment("TUSSAH_SM_STATE_DIR", DEFAULT_ROOT);
}

static void make_folders(const char *folder)
{
	struct path path = join(folder, "");

	for (char *slash = path.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(path.text, 0755);
	}
}

/* What a killed manager was in the middle of writing. */
static void remove_leftovers(const struct state *state)
{
	static const char *const patterns[] = { "guid2lid.??????", KEYS_FILE ".??????",
						STATE_STATUS ".??????" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		glob_t found;

		if (glob(join(state->folder, patterns[i]).text, 0, NULL, &found))
			continue;
		for (size_t file = 0; file < found.gl_pathc; file++)
			unlink(found.gl_pathv[file]);
		globfree(&found);
	}
}

int state_open(struct state *state, const char *root, u64 port_guid, bool writing)
{
	struct flock lock = { .l_type = F_WRLCK };
	int file;

	if (snprintf(state->folder, sizeof(state->folder), "%s/0x%016" PRIx64, root, port_guid) >=
	    (int)sizeof(state->folder)) {
		log_line("The state folder's name is too long.");
		return -ENAMETOOLONG;
	}
	if (!writing)
		return 0;
	make_folders(state->folder);
	file = open(join(state->folder, "lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	if (file < 0) {
		log_line("Cannot keep state in %s: %s. --state-dir names another folder.",
			 state->folder, strerror(errno));
		return -EACCES;
	}
	if (fcntl(file, F_OFD_SETLK, &lock)) {
		log_line("Another tussah-sm is already running on this port.");
		close(file);
		return -EBUSY;
	}
	remove_leftovers(state);
	return 0;
}

bool state_is_locked(const struct state *state)
{
	int file = open(join(state->folder, "lock").text, O_RDONLY | O_CLOEXEC);
	struct flock lock = { .l_type = F_RDLCK };
	bool locked = file >= 0 && !fcntl(file, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;

	if (file >= 0)
		close(file);
	return locked;
}

/* Ours has a key on each line; OpenSM's guid2mkey has a GUID before it. */
int state_parse_keys(struct sm *sm, struct text *text)
{
	for (char *line; (line = text_line(text));) {
		u64 key;

		if (!strncmp(line, KEYS_VERSION_LINE, strlen(KEYS_VERSION_LINE)) &&
		    strcmp(line, KEYS_VERSION_LINE KEYS_VERSION) != 0)
			return text_fail(text, "a newer tussah-sm wrote this file");
		if (!*line || *line == '#')
			continue;
		if (strpbrk(line, " \t"))
			line = text_trim(strpbrk(line, " \t"));
		if (!text_number(line, UINT64_MAX, &key))
			return text_fail(text, "this is not an M_Key");
		sm_add_m_key(sm, key);
	}
	return 0;
}

static int parse_lids(struct sm *sm, struct text *text)
{
	return lid_book_parse(&sm->lids, text);
}

static int load(const struct state *state, struct sm *sm, const char *own, const char *opensm,
		int (*parse)(struct sm *sm, struct text *text))
{
	struct path path = join(state->folder, own);
	bool imported = access(path.text, F_OK) != 0;
	struct text text;
	int error;

	if (imported)
		path = join(from_environment("OSM_CACHE_DIR", OPENSM_CACHE), opensm);
	error = text_open(&text, path.text, CONFIG_MAX_BYTES);
	if (!error)
		error = parse(sm, &text);
	text_close(&text);
	if (error && !(imported && error == -ENOENT))
		log_line("%s. %s", text.error,
			 imported ? "Going on without the rest of OpenSM's file." :
				    "Mend the file, or remove it.");
	else if (!error && imported)
		log_line("Read OpenSM's %s.", path.text);
	return imported ? 0 : error;
}

int state_load(const struct state *state, struct sm *sm)
{
	int error = load(state, sm, "guid2lid", "guid2lid", parse_lids);

	return error ? error : load(state, sm, KEYS_FILE, "guid2mkey", state_parse_keys);
}

int save_file(const char *path, mode_t mode, void (*write)(FILE *stream, const void *context),
	      const void *context)
{
	struct atomic_file file;
	int error = atomic_file_open(&file, path, mode);

	if (!error) {
		write(file.stream, context);
		error = atomic_file_commit(&file);
	}
	if (error)
		log_rarely(monotonic_ms(), "Cannot write %s: %s.", path, strerror(-error));
	return error;
}

int state_save(const struct state *state, const char *name, mode_t mode,
	       void (*write)(FILE *stream, const void *context), const void *context)
{
	return save_file(join(state->folder, name).text, mode, write, context);
}

static void write_lids(FILE *stream, const void *book)
{
	lid_book_write(book, stream);
}

int state_save_lids(const struct state *state, struct sm *sm)
{
	int error = state_save(state, "guid2lid", 0644, write_lids, &sm->lids);

	sm->lids.changed = error != 0;
	return error;
}

static void write_keys(FILE *stream, const void *context)
{
	const struct sender_limits *limits = context;

	fputs(KEYS_VERSION_LINE KEYS_VERSION "\n", stream);
	for (u32 i = 0; i < limits->m_key_count; i++)
		fprintf(stream, "0x%016" PRIx64 "\n", limits->m_keys[i]);
}

int state_save_keys(const struct state *state, const struct sm *sm)
{
	const struct sender_limits *limits = &sm->smps.limits;

	if (limits->m_key_count == 1 && !limits->m_keys[0])
		return 0;
	return state_save(state, KEYS_FILE, 0600, write_keys, limits);
}
