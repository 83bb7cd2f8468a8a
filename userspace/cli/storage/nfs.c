// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* NFS over RDMA, through exportfs and mount. An export is ours if its fsid is the record's serial.
 */
#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "userspace/cli/storage/names.h"
#include "userspace/cli/storage/ports.h"
#include "userspace/cli/storage/protocol.h"
#include "userspace/cli/sysfs.h"
#include "userspace/lib/text.h"

#define NFSD "/proc/fs/nfsd"
#define SERVER_UNIT "nfs-server.service"
#define MAX_TABLE_BYTES (64 << 20)

/* The name of the export for which this command has started the server. */
static struct line started_for;

static int choose_folder(json_object *record, const char *path)
{
	char real[PATH_MAX];
	struct stat file;

	if (!realpath(path, real) || stat(real, &file))
		return problem("%s: %s", path, strerror(errno));
	if (!S_ISDIR(file.st_mode))
		return problem("%s is not a folder, which NFS needs", path);
	if (path_check(real))
		return -EIO;
	put_text(record, "path", real);
	return 0;
}

static int complete_export(json_object *record, const struct wishes *wishes)
{
	if (choose_folder(record, wishes->operands[0]))
		return -EIO;
	put_text(record, "target", get_text(record, "path"));
	return 0;
}

/* As etab has it, with the tab that follows. */
static struct line escaped(const char *path)
{
	struct line line = { "" };
	char *out = line.text;

	for (; *path; path++)
		out += strchr(" \"#\\", *path) ? sprintf(out, "\\%03o", *path) :
						 sprintf(out, "%c", *path);
	*out = '\t';
	return line;
}

/* A new array of the clients that the record's folder is exported to, by us or by another. */
static json_object *clients_of(json_object *record, bool ours)
{
	struct line start = escaped(get_text(record, "path"));
	struct line mark = line_of("fsid=%s", get_text(record, "serial"));
	json_object *clients = json_object_new_array();
	struct text table;
	char *line;

	text_open(&table, "/var/lib/nfs/etab", MAX_TABLE_BYTES);
	while ((line = text_line(&table))) {
		if (strncmp(line, start.text, strlen(start.text)) != 0 ||
		    !!strstr(line, mark.text) != ours)
			continue;
		line += strlen(start.text);
		list_add(clients, strsep(&line, "("));
	}
	text_close(&table);
	return clients;
}

/* To this client, or with NULL to any. */
static bool is_exported(json_object *record, bool ours, const char *client)
{
	json_object *clients = clients_of(record, ours);
	bool found = client ? list_has(clients, client) : count_items(clients) > 0;

	json_object_put(clients);
	return found;
}

/* Whether a file has this line, or with NULL any that is not a comment. */
static bool has_line(const char *path, const char *wanted)
{
	bool found = false;
	struct text text;
	const char *line;

	text_open(&text, path, MAX_TABLE_BYTES);
	while ((line = text_line(&text)))
		found |= wanted ? !strcmp(line, wanted) : *line && *line != '#';
	text_close(&text);
	return found;
}

static bool host_has_exports(void)
{
	glob_t files = sysfs_list("/etc/exports.d", "*.exports");
	bool found = has_line("/etc/exports", NULL);

	for (size_t i = 0; i < files.gl_pathc; i++)
		found |= has_line(files.gl_pathv[i], NULL);
	globfree(&files);
	return found;
}

static bool server_runs(void)
{
	return sysfs_number(NFSD, "threads") > 0;
}

static int claim_export(json_object *record)
{
	/* While the server is stopped, the table holds only what a crash has left. */
	if (server_runs() && is_exported(record, false, NULL))
		return problem("%s is exported already, but not by tussah",
			       get_text(record, "path"));
	if (tool_try(ARGV("exportfs", "-s")) == 127)
		return problem(
			"there is no NFS server; `install.sh --with-nfs-server` installs it");
	if (!server_runs() && !has_systemd())
		return problem("the kernel's NFS server is not running; start it first");
	if (!server_runs() && host_has_exports())
		return problem(
			"the NFS server is not running, and starting it would also serve "
			"/etc/exports; if that is meant: systemctl enable --now " SERVER_UNIT);
	return 0;
}

static int start_server(json_object *record)
{
	if (server_runs())
		return 0;
	started_for = line_of("%s", get_text(record, "name"));
	return tool_run("start the NFS server", ARGV("systemctl", "start", SERVER_UNIT));
}

/* A prefix length stays outside the brackets of an IPv6 address. */
static struct line export_operand(json_object *record, const char *client)
{
	int length = (int)strcspn(client, "/");

	return line_of("%s%s:%s", address_bracketed(line_of("%.*s", length, client).text).text,
		       client + length, get_text(record, "path"));
}

static int admit(json_object *record, const char *client)
{
	struct line options = line_of(
		"%s,sync,no_subtree_check,%s,fsid=%s", get_flag(record, "read_only") ? "ro" : "rw",
		get_flag(record, "no_root_squash") ? "no_root_squash" : "root_squash",
		get_text(record, "serial"));

	/* Another may have added a client to our folder, and exportfs would replace that entry. */
	if (is_exported(record, false, client))
		return problem("%s is exported to %s already, but not by tussah",
			       get_text(record, "path"), client);
	return tool_run(
		line_of("export to %s", client).text,
		ARGV("exportfs", "-i", "-o", options.text, export_operand(record, client).text));
}

static int revoke_client(json_object *record, const char *client)
{
	if (is_exported(record, false, client))
		return 0;
	return tool_run(line_of("unexport from %s", client).text,
			ARGV("exportfs", "-u", export_operand(record, client).text));
}

static struct line listener(json_object *record)
{
	return line_of("rdma %s", get_text(record, "port"));
}

static bool listens(json_object *record)
{
	return has_line(NFSD "/portlist", listener(record).text);
}

/* The listener comes last, since only a restart of the server takes one away. */
static int export_up(json_object *record)
{
	int error;

	if (start_server(record) || (get_flag(record, "allow_any") && admit(record, "*")))
		return -EIO;
	for_each_item(client, get_field(record, "allow"))
		if (admit(record, json_object_get_string(client)))
			return -EIO;
	error = listens(record) ? 0 : sysfs_write(NFSD, "portlist", listener(record).text);
	if (error)
		return problem("cannot listen on RDMA port %s: %s", get_text(record, "port"),
			       strerror(-error));
	return 0;
}

static int export_down(json_object *record)
{
	json_object *clients = clients_of(record, true);
	int error = 0;

	for_each_item(client, clients)
		error |= revoke_client(record, json_object_get_string(client));
	json_object_put(clients);
	if (text_is(record, "name", started_for.text)) {
		tool_try(ARGV("systemctl", "stop", SERVER_UNIT));
		*started_for.text = 0;
	}
	return error;
}

static enum state export_state(json_object *record)
{
	/* Only root can read the list of listeners. */
	bool known = has_line(NFSD "/portlist", NULL) || has_line(NFSD "/threads", NULL);

	if (known && !listens(record))
		return STATE_DOWN;
	return is_exported(record, true, NULL) ? STATE_UP : STATE_DOWN;
}

static void own_names(json_object *names)
{
	json_object *found = json_object_new_object();

	if (ports_choose_address(found))
		problems_forget();
	list_add(names, get_text(found, "address"));
	json_object_put(found);
}

/* As the kernel will show it: with no slash doubled, or at the end. */
static void tidy_slashes(char *path)
{
	char *out = path + 1;

	for (const char *in = out; *in; in++)
		if (*in != '/' || (out[-1] != '/' && in[strspn(in, "/")]))
			*out++ = *in;
	*out = 0;
}

static int complete_attachment(json_object *record, const struct wishes *wishes)
{
	struct line source = line_of("%s", wishes->operands[0]);
	char *colon = strstr(source.text, ":/");

	if (!colon || colon == source.text || !*name_path(colon + 1).text)
		return problem("%s is not of the form HOST:/FOLDER", source.text);
	tidy_slashes(colon + 1);
	*colon = 0;
	put_text(record, "target", colon + 1);
	return path_check(colon + 1) || ports_resolve(record, source.text) ||
	       choose_folder(record, wishes->operands[1]);
}

static struct line source_of(json_object *record)
{
	return line_of("%s:%s", address_bracketed(get_text(record, "address")).text,
		       get_text(record, "target"));
}

enum mounted {
	MOUNTED_NOTHING,
	MOUNTED_OURS,
	MOUNTED_OTHER,
	MOUNTED_WITHOUT_RDMA,
	MOUNTED_OVER_OURS
};

/* What is on top at the record's mount point. */
static enum mounted find_mount(json_object *record)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	enum mounted found = MOUNTED_NOTHING;
	const struct mntent *entry;

	while (mounts && (entry = getmntent(mounts))) {
		bool has_rdma = strstr(entry->mnt_opts, "proto=rdma");

		if (!text_is(record, "path", entry->mnt_dir))
			continue;
		if (has_rdma && !strcmp(entry->mnt_fsname, source_of(record).text))
			found = MOUNTED_OURS;
		else if (found == MOUNTED_NOTHING)
			found = has_rdma ? MOUNTED_OTHER : MOUNTED_WITHOUT_RDMA;
		else if (found == MOUNTED_OURS)
			found = MOUNTED_OVER_OURS;
	}
	if (mounts)
		endmntent(mounts);
	return found;
}

static int claim_attachment(json_object *record)
{
	if (find_mount(record) == MOUNTED_NOTHING)
		return 0;
	return problem("something is mounted on %s already", get_text(record, "path"));
}

static int unmount(json_object *record)
{
	return tool_run("unmount", ARGV("umount", get_text(record, "path")));
}

/* A mount can succeed and yet not be what was asked for, and then `detach` would not know it. */
static int check_new_mount(json_object *record)
{
	enum mounted found = find_mount(record);

	if (found == MOUNTED_WITHOUT_RDMA)
		problem("this host has a mount from that server over TCP, whose connection NFSv4 "
			"would share; unmount that first (`findmnt -t nfs4` lists them)");
	else if (found == MOUNTED_OTHER)
		problem("the kernel knows %s by another name; give the folder with no link, . or .. "
			"in it, and the server as its other mounts here do",
			source_of(record).text);
	else
		return 0;
	unmount(record);
	return -EIO;
}

static int attach_up(json_object *record)
{
	struct line options =
		line_of("proto=%s,port=%s,retry=0,%s",
			strchr(get_text(record, "address"), ':') ? "rdma6" : "rdma",
			get_text(record, "port"), get_flag(record, "read_only") ? "ro" : "rw");

	if (find_mount(record) == MOUNTED_OURS)
		return 0;
	return tool_run("mount", ARGV("mount", "-t", "nfs", "-o", options.text,
				      source_of(record).text, get_text(record, "path"))) ||
	       check_new_mount(record);
}

static int attach_down(json_object *record)
{
	enum mounted found = find_mount(record);

	if (found == MOUNTED_OVER_OURS)
		return problem("something else is mounted over %s; unmount that first",
			       get_text(record, "path"));
	return found == MOUNTED_OURS ? unmount(record) : 0;
}

static enum state attach_state(json_object *record)
{
	return find_mount(record) == MOUNTED_OURS ? STATE_UP : STATE_DOWN;
}

const struct protocol protocol_nfs = {
	.name = "nfs",
	.title = "NFS",
	.port = 20049,
	.initiator_kind = "a host or a network, such as 192.0.2.0/24",
	.initiator_name = name_nfs_client,
	.target_name = name_path,
	.own_names = own_names,
	.no_name = "(none: no RDMA port has an IPv4 address)",
	.revoke = revoke_client,
	.sides[ROLE_EXPORT] = {
		.modules = { "rpcrdma" },
		.options = "APrs",
		.operands = "a folder",
		.min_operands = 1,
		.max_operands = 1,
		.fields = "ftsp",
		.complete = complete_export,
		.claim = claim_export,
		.up = export_up,
		.down = export_down,
		.state = export_state,
	},
	.sides[ROLE_ATTACH] = {
		.modules = { "rpcrdma" },
		.options = "Pr",
		.operands = "HOST:/FOLDER and a mount point",
		.min_operands = 2,
		.max_operands = 2,
		.fields = "ftap",
		.complete = complete_attachment,
		.claim = claim_attachment,
		.up = attach_up,
		.down = attach_down,
		.state = attach_state,
	},
};
