// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cli/storage/change.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "userspace/cli/storage/backing.h"
#include "userspace/cli/storage/names.h"

#define UNIT "tussah-storage.service"

static int take_lock(void)
{
	int fd;

	if (geteuid())
		return problem("this needs root; use sudo");
	umask(022);
	mkdir(LIVE_DIR, 0755);
	fd = open(LIVE_DIR "/storage.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB))
		fputs(COMMAND ": waiting for another `" COMMAND "` to end\n", stderr);
	if (fd < 0 || flock(fd, LOCK_EX))
		return problem("cannot lock " LIVE_DIR "/storage.lock: %s", strerror(errno));
	interrupts_catch();
	return 0;
}

int store_open(struct store *store, bool lock)
{
	*store = (struct store){ 0 };
	if (lock && take_lock())
		return -EIO;
	store->live = records_load(LIVE_FILE);
	store->saved = records_load(SAVED_FILE);
	return store->live && store->saved ? 0 : -EIO;
}

void store_close(struct store *store)
{
	json_object_put(store->live);
	json_object_put(store->saved);
}

static json_object *find_in(json_object *file, enum role role, const char *name)
{
	return find_by(records_of(file, role), "name", name);
}

json_object *store_find(const struct store *store, enum role role, const char *name)
{
	json_object *live = find_in(store->live, role, name);

	return live ? live : find_in(store->saved, role, name);
}

bool store_is_live(const struct store *store, enum role role, json_object *record)
{
	return find_in(store->live, role, get_text(record, "name"));
}

json_object *store_all(const struct store *store, enum role role)
{
	json_object *all = json_object_new_array();

	for_each_item(record, records_of(store->live, role))
		json_object_array_add(all, json_object_get(record));
	for_each_item(record, records_of(store->saved, role))
		if (!store_is_live(store, role, record))
			json_object_array_add(all, json_object_get(record));
	return all;
}

/* Puts a record, or NULL, into one of the files. A failure leaves it as it was. */
static int put_on_file(struct store *store, bool saved, enum role role, const char *name,
		       json_object *record)
{
	json_object *file = saved ? store->saved : store->live;
	json_object *old = find_in(file, role, name);
	int error;

	if (json_object_equal(old, record))
		return 0;
	json_object_get(old);
	records_put(records_of(file, role), name, record);
	error = saved ? records_save(file, SAVED_DIR, SAVED_FILE) :
			records_save(file, LIVE_DIR, LIVE_FILE);
	if (error)
		records_put(records_of(file, role), name, old);
	json_object_put(old);
	store->changed |= !error;
	return error;
}

static int enable_unit(void)
{
	if (has_systemd())
		return tool_run("enable " UNIT, ARGV("systemctl", "enable", UNIT));
	fputs(COMMAND ": there is no systemd: have `" COMMAND " restore` run at boot\n", stderr);
	return 0;
}

static void disable_unused_unit(const struct store *store)
{
	if (records_empty(store->saved) && has_systemd())
		tool_try(ARGV("systemctl", "disable", UNIT));
}

static int save(struct store *store, enum role role, json_object *record, bool persist)
{
	const char *name = get_text(record, "name");

	if (!persist && !find_in(store->saved, role, name))
		return 0;
	if ((!persist || !enable_unit()) && !put_on_file(store, true, role, name, record))
		return 0;
	disable_unused_unit(store);
	return -EIO;
}

static int take_down(struct store *store, enum role role, json_object *record)
{
	return side_of(record, role)->down(record) ||
	       put_on_file(store, false, role, get_text(record, "name"), NULL);
}

/* Goes back to `old`, which is NULL if the record was not up. */
static void undo(struct store *store, enum role role, json_object *record, json_object *old)
{
	if (!old) {
		if (take_down(store, role, record))
			problem("what was made could not all be undone; `" COMMAND
				" %s %s` tries again",
				role == ROLE_EXPORT ? "unexport" : "detach",
				get_text(record, "name"));
		return;
	}
	for_each_item(initiator, get_field(record, "allow"))
		if (!list_has(get_field(old, "allow"), json_object_get_string(initiator)))
			protocol_of(record)->revoke(record, json_object_get_string(initiator));
	put_on_file(store, false, role, get_text(old, "name"), old);
}

/* The record is on file before anything is made, so that even a crash leaves nothing unowned. */
static int bring_up(struct store *store, enum role role, json_object *record, json_object *old,
		    bool persist)
{
	const struct side *side = side_of(record, role);

	if (!old && side->claim(record))
		return -EIO;
	if (side->share)
		side->share(record, records_of(store->live, role), records_of(store->saved, role));
	if (put_on_file(store, false, role, get_text(record, "name"), record))
		return -EIO;
	if (!side->up(record) && !interrupted() && !save(store, role, record, persist))
		return 0;
	if (interrupted())
		problem("interrupted");
	undo(store, role, record, old);
	return -EIO;
}

int change_set_up(struct store *store, enum role role, json_object *record, bool persist)
{
	json_object *old = json_object_get(find_in(store->live, role, get_text(record, "name")));
	int error = side_load_modules(side_of(record, role), role);

	/* Something else took it down, or a crash cut it short: start afresh. */
	if (!error && old && side_of(old, role)->state(old) == STATE_DOWN) {
		error = take_down(store, role, old);
		json_object_put(old);
		old = NULL;
	}
	if (!error)
		error = bring_up(store, role, record, old, persist);
	json_object_put(old);
	return error;
}

static int check_disks_unused(json_object *record)
{
	json_object *disks = attachment_disks(record);
	int error = 0;

	for_each_item(disk, disks)
		error |= backing_check_unused(json_object_get_string(disk));
	json_object_put(disks);
	return error;
}

int change_take_down(struct store *store, enum role role, json_object *record)
{
	const char *name = get_text(record, "name");
	json_object *saved = json_object_get(find_in(store->saved, role, name));
	bool live = store_is_live(store, role, record);
	int error = live && role == ROLE_ATTACH ? check_disks_unused(record) : 0;

	if (!error)
		error = put_on_file(store, true, role, name, NULL);
	if (!error && live && take_down(store, role, record)) {
		put_on_file(store, true, role, name, saved);
		error = -EIO;
	}
	if (!error && saved)
		disable_unused_unit(store);
	json_object_put(saved);
	return error;
}
