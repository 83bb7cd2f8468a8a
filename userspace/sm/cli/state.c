// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/cli/state.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "userspace/lib/util/atomic_file.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/same_file.h"
#include "userspace/sm/health/health.h"
#include "userspace/sm/log.h"
#include "userspace/sm/version_line.h"

#define DEFAULT_ROOT "/var/lib/tussah/sm"
#define OPENSM_CACHE "/var/cache/opensm"
#define KEYS_FILE "m_keys"

static const char *const state_files[] = { "guid2lid",	      KEYS_FILE,   STATE_PKEYS,
					   STATE_STATUS,      DRAINS_FILE, BASELINE_FILE,
					   ACKNOWLEDGED_FILE, "lock",	   STATE_CONTROL,
					   STATE_EDIT_LOCK };

struct string state_path(const struct state_dir *state, const char *name)
{
	return string_format("%s/%s", state->directory, name);
}

const char *state_root(const char *option)
{
	return option ? option : string_or(getenv("TUSSAH_SM_STATE_DIR"), DEFAULT_ROOT);
}

u32 state_list(const char *root, u64 **guids)
{
	struct dirent **entries = NULL;
	int entry_count = scandir(root, &entries, NULL, alphasort);
	u32 count = 0;
	u64 guid;

	*guids = NULL;
	if (entry_count < 0 && errno != ENOENT)
		log_line("Cannot read %s: %s.", root, strerror(errno));
	for (int i = 0; i < entry_count; i++) {
		if (text_number(entries[i]->d_name, UINT64_MAX, &guid))
			*MEMORY_APPEND(*guids, count) = guid;
		free(entries[i]);
	}
	free(entries);
	return count;
}

static void make_directories(const struct state_dir *state)
{
	struct string path = state_path(state, "");

	for (char *slash = path.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(path.text, 0755);
	}
}

/* Removes the temporary files that a killed SM left behind. */
static void remove_leftovers(const struct state_dir *state)
{
	for (size_t i = 0; i < ARRAY_SIZE(state_files); i++) {
		struct string pattern = state_path(state, state_files[i]);
		glob_t found;

		string_append(&pattern, ".??????");
		if (glob(pattern.text, 0, NULL, &found))
			continue;
		for (size_t file = 0; file < found.gl_pathc; file++)
			unlink(found.gl_pathv[file]);
		globfree(&found);
	}
}

int state_open(struct state_dir *state, const char *root, u64 port_guid, bool writing)
{
	if (snprintf(state->directory, sizeof(state->directory), "%s/0x%016" PRIx64, root,
		     port_guid) >= (int)sizeof(state->directory)) {
		log_line("The state directory's name is too long.");
		return -ENAMETOOLONG;
	}
	if (!writing)
		return 0;
	make_directories(state);
	state->lock = open(state_path(state, "lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	if (state->lock < 0) {
		log_line("Cannot keep state in %s: %s. --state-dir names another directory.",
			 state->directory, strerror(errno));
		return -EACCES;
	}
	if (state_set_flag(state, STATE_RUNNING, true)) {
		log_line("Another tussah-sm is already running on this port.");
		close(state->lock);
		return -EBUSY;
	}
	remove_leftovers(state);
	return 0;
}

int state_set_flag(const struct state_dir *state, enum state_flag flag, bool shown)
{
	struct flock lock = { .l_type = shown ? F_WRLCK : F_UNLCK, .l_start = flag, .l_len = 1 };

	return fcntl(state->lock, F_OFD_SETLK, &lock) ? -errno : 0;
}

bool state_has_flag(const struct state_dir *state, enum state_flag flag)
{
	int file = open(state_path(state, "lock").text, O_RDONLY | O_CLOEXEC);
	struct flock lock = { .l_type = F_RDLCK, .l_start = flag, .l_len = 1 };
	bool locked = file >= 0 && !fcntl(file, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;

	if (file >= 0)
		close(file);
	return locked;
}

static struct string opensm_path(const char *name)
{
	return string_format("%s/%s", string_or(getenv("OSM_CACHE_DIR"), OPENSM_CACHE), name);
}

static bool is_that_file(const char *path, struct string other)
{
	return same_file_among(path, (const char *[]){ other.text }, 1);
}

bool state_holds(const struct state_dir *state, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(state_files); i++)
		if (is_that_file(path, state_path(state, state_files[i])))
			return true;
	return is_that_file(path, opensm_path("guid2lid")) ||
	       is_that_file(path, opensm_path("guid2mkey"));
}

/* Our file has one M_Key on each line. OpenSM's guid2mkey has a GUID before each. */
int state_parse_keys(struct sm *sm, struct text *text)
{
	for (char *line; (line = text_line(text));) {
		u64 key;

		if (version_line_check(text, line, VERSION_LINE(KEYS_FILE)))
			return -EINVAL;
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
	return lid_cache_parse(&sm->lids, text);
}

static int parse_drains(struct sm *sm, struct text *text)
{
	return drains_parse(&sm->drains, text);
}

static int parse_baseline(struct sm *sm, struct text *text)
{
	return baseline_parse(&sm->health->baseline, text);
}

static int parse_acknowledged(struct sm *sm, struct text *text)
{
	return acknowledged_parse(&sm->health->acknowledged, text);
}

/* `opensm` names the file to read if we have none, or is NULL. */
static int load(const struct state_dir *state, struct sm *sm, const char *own, const char *opensm,
		int (*parse)(struct sm *sm, struct text *text))
{
	struct string path = state_path(state, own);
	bool imported = access(path.text, F_OK) != 0;
	struct text text;
	int error;

	if (imported && !opensm)
		return 0;
	if (imported)
		path = opensm_path(opensm);
	error = text_open(&text, path.text, CONFIG_MAX_BYTES);
	if (!error)
		error = parse(sm, &text);
	text_close(&text);
	if (error && !(imported && error == -ENOENT))
		log_line("%s. %s", text.error,
			 imported ? "Going on without the rest of OpenSM's file." :
				    "Fix the file, or remove it.");
	else if (!error && imported)
		log_line("Read OpenSM's %s.", path.text);
	return imported ? 0 : error;
}

int state_load(const struct state_dir *state, struct sm *sm)
{
	if (load(state, sm, "guid2lid", "guid2lid", parse_lids) ||
	    load(state, sm, KEYS_FILE, "guid2mkey", state_parse_keys) ||
	    load(state, sm, DRAINS_FILE, NULL, parse_drains) ||
	    load(state, sm, BASELINE_FILE, NULL, parse_baseline) ||
	    load(state, sm, ACKNOWLEDGED_FILE, NULL, parse_acknowledged))
		return -EINVAL;
	return 0;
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
		log_rarely(clock_ms(), "Cannot write %s: %s.", path, strerror(-error));
	return error;
}

static bool would_not_change(const char *path, void (*write)(FILE *stream, const void *context),
			     const void *context)
{
	char *wanted = NULL;
	size_t size;
	FILE *memory = open_memstream(&wanted, &size);
	struct text held = { 0 };
	bool same;

	if (!memory)
		return false;
	write(memory, context);
	same = !fclose(memory) && !text_open(&held, path, size) && !strcmp(held.data, wanted);
	text_close(&held);
	free(wanted);
	return same;
}

int state_save(const struct state_dir *state, const char *name, mode_t mode,
	       void (*write)(FILE *stream, const void *context), const void *context)
{
	struct string path = state_path(state, name);
	int error;

	if (would_not_change(path.text, write, context))
		return 0;
	error = save_file(path.text, mode, write, context);
	return error ? error : atomic_file_sync_dir(state->directory);
}

static void write_lids(FILE *stream, const void *cache)
{
	lid_cache_write(cache, stream);
}

int state_save_lids(const struct state_dir *state, struct sm *sm)
{
	int error = state_save(state, "guid2lid", 0644, write_lids, &sm->lids);

	if (!error)
		lid_cache_mark_saved(&sm->lids);
	return error;
}

static void write_drains(FILE *stream, const void *drains)
{
	drains_write(drains, stream);
}

int state_save_drains(const struct state_dir *state, const struct drains *drains)
{
	return state_save(state, DRAINS_FILE, 0644, write_drains, drains);
}

static void write_baseline(FILE *stream, const void *baseline)
{
	baseline_write(baseline, stream);
}

static void write_acknowledged(FILE *stream, const void *accepted)
{
	acknowledged_write(accepted, stream);
}

int state_save_health(const struct state_dir *state, struct health *health)
{
	int error = state_save(state, BASELINE_FILE, 0644, write_baseline, &health->baseline);

	if (!error)
		error = state_save(state, ACKNOWLEDGED_FILE, 0644, write_acknowledged,
				   &health->acknowledged);
	health->unsaved = error;
	return error;
}

static void write_keys(FILE *stream, const void *context)
{
	const struct mad_sender_limits *limits = context;

	fputs(VERSION_LINE(KEYS_FILE) "\n", stream);
	for (u32 i = 0; i < limits->m_key_count; i++)
		fprintf(stream, "0x%016" PRIx64 "\n", limits->m_keys[i]);
}

int state_save_keys(const struct state_dir *state, const struct sm *sm, u64 m_key)
{
	struct mad_sender_limits keys = { .m_keys = { m_key }, .m_key_count = 1 };

	for (u32 i = 0; i < sm->smps.limits.m_key_count && keys.m_key_count < MAD_MAX_M_KEYS; i++)
		if (sm->smps.limits.m_keys[i] && sm->smps.limits.m_keys[i] != m_key)
			keys.m_keys[keys.m_key_count++] = sm->smps.limits.m_keys[i];
	if (keys.m_key_count == 1 && !m_key)
		return 0;
	return state_save(state, KEYS_FILE, 0600, write_keys, &keys);
}
