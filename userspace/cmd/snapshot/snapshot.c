// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah snapshot`: writes one archive of this host's RDMA facts and logs. */
#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "userspace/cmd/snapshot/contents.h"
#include "userspace/lib/host/archive.h"
#include "userspace/lib/host/snapshot.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/messages.h"

#define COMMAND "tussah snapshot"

static const char usage[] =
	"usage: " COMMAND " [-o FILE]\n"
	"\n"
	"Writes one archive of this host's RDMA facts, settings and logs, for a bug report.\n"
	"Keys and passwords are left out, and only you can read the file. It changes nothing\n"
	"and moves no traffic. Without root, some logs and settings are missing.\n"
	"\n"
	"  -o, --output FILE  a new file, or - for standard output\n"
	"                     (default: tussah-snapshot-HOST-TIME.tar.gz)\n"
	"\n"
	"Examples:\n"
	"  sudo tussah snapshot\n"
	"  tussah snapshot -o node1.tar.gz && tussah check --from node1.tar.gz\n"
	"  ssh node1 sudo tussah snapshot -o - | tussah status --from -\n";

static struct string make_name(void)
{
	time_t now = time(NULL);
	struct utsname host;
	char when[32];

	uname(&host);
	strftime(when, sizeof(when), "%Y%m%d-%H%M%S", gmtime(&now));
	return string_format("tussah-snapshot-%.*s-%s", (int)strcspn(host.nodename, "./ "),
			     host.nodename, when);
}

static void show_progress(const char *step)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r\033[K%s", step);
}

/* Returns the lines of omitted.txt, which the caller frees. */
static char *collect(struct capture *capture)
{
	char *omissions;
	size_t size;

	/* A user's PATH may lack ip and rdma. */
	setenv("PATH",
	       string_format("%s:/usr/sbin:/sbin", string_or(getenv("PATH"), "/usr/bin:/bin")).text,
	       true);
	capture->omissions = open_memstream(&omissions, &size);
	if (!capture->omissions)
		message_exit(EXIT_FAILURE, "out of memory");
	snapshot_begin(&capture->tree);
	show_progress("Reading the adapters");
	contents_take_facts(capture);
	show_progress("Reading the settings and logs");
	contents_take_texts(capture);
	show_progress("");
	fflush(capture->omissions);
	capture_text(capture, SNAPSHOT_DIR "/omitted.txt", omissions, CAPTURE_FACTS);
	fclose(capture->omissions);
	return omissions;
}

/* An existing file is never used, since others may be able to read it. */
static int write_snapshot(const struct file_tree *tree, const char *path, const char *top)
{
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) :
			dup(STDOUT_FILENO);
	int error = fd < 0 ? -errno : archive_write(fd, tree, top);

	if (error && path && fd >= 0)
		unlink(path);
	return error;
}

int main(int argc, char **argv)
{
	struct string name = make_name(), file = string_format("%s.tar.gz", name.text);
	const char *path = file.text;
	const struct argument_syntax syntax = { COMMAND, usage,
						.options = { { "output", 'o', .value = &path } } };
	struct capture capture = { 0 };
	char *omissions;
	int error;

	arguments_parse(&syntax, argc, argv);
	if (!strcmp(path, "-"))
		path = NULL;
	if (!path && isatty(STDOUT_FILENO))
		return message_usage("standard output is a terminal; redirect it, or name a file");
	omissions = collect(&capture);
	error = write_snapshot(&capture.tree, path, name.text);
	if (error)
		message_print("cannot write %s: %s", path ?: "the snapshot", strerror(-error));
	else if (path)
		printf("%s\n", path);
	if (!error && *omissions)
		message_print("these are left out%s:\n%.*s",
			      geteuid() ? "; root may be able to read more" : "",
			      (int)strlen(omissions) - 1, omissions);
	free(omissions);
	secrets_free(&capture.secrets);
	file_tree_free(&capture.tree);
	return message_flush(error ? EXIT_FAILURE : EXIT_SUCCESS);
}
