// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds which upper-layer protocols the host has, and counts the sessions or mounts of each. */
#include "userspace/lib/host/host.h"
#include "userspace/lib/util/text.h"

#define CONFIGFS "sys/kernel/config/"
#define MAX_FILE_BYTES (64 << 20)

/*
 * `unit` names what is counted. The count is the number of files that match the glob `files` or, if
 * `text` is set, the number of their lines that contain it. It is -1 if there is nothing to read.
 */
static const struct {
	const char *name, *module, *unit, *files, *text;
} in_kernel[] = {
	{ "ipoib", "ib_ipoib", "interface", "sys/class/net/*/pkey", NULL },
	{ "srp", "ib_srp", "session", "sys/class/scsi_host/*/orig_dgid", NULL },
	{ "srp-target", "ib_srpt", "LUN", CONFIGFS "target/srpt/*/tpgt_*/lun/lun_*", NULL },
	{ "iser", "ib_iser", "session", "sys/class/scsi_host/*/proc_name", "iser" },
	{ "iser-target", "ib_isert", "portal", CONFIGFS "target/iscsi/*/tpgt_*/np/*/iser", "1" },
	{ "nvme", "nvme_rdma", "controller", "sys/class/nvme/*/transport", "rdma" },
	{ "nvme-target", "nvmet_rdma", "port", CONFIGFS "nvmet/ports/*/addr_trtype", "rdma" },
	{ "nfs", "rpcrdma", "mount", "proc/self/mounts", ",proto=rdma" },
	{ "rds", "rds_rdma", "", NULL, NULL },
};

/* A protocol in user space is installed if one of its files is where some distro puts it. */
static const struct {
	const char *name, *files[4];
} in_user_space[] = {
	{ "mpi", { "usr/bin/mpirun", "usr/lib64/*/bin/mpirun", "usr/lib64/mpi/gcc/*/bin/mpirun" } },
	{ "udapl", { "usr/lib*/libdat2.so.2", "usr/lib/*/libdat2.so.2" } },
};

static int64_t count_uses(const char *files, const char *substring)
{
	glob_t found = sysfs_list("", files);
	int64_t count = substring ? 0 : (int64_t)found.gl_pathc;

	for (size_t i = 0; substring && i < found.gl_pathc; i++) {
		const char *line;
		struct text text;

		sysfs_open(&text, found.gl_pathv[i], MAX_FILE_BYTES);
		while ((line = text_line(&text)))
			count += !!strstr(line, substring);
		text_close(&text);
	}
	globfree(&found);
	return count;
}

void host_read_ulps(struct host_info *host)
{
	static const char *const states[] = {
		[MODULE_LOADED] = "loaded",
		[MODULE_UNLOADED] = "unloaded",
		[MODULE_MISSING] = "missing",
		[MODULE_UNKNOWN] = "unknown",
	};

	array_for_each(ulp, &in_kernel[0], ARRAY_SIZE(in_kernel)) {
		enum module_state state = module_state(ulp->module);
		bool countable = state == MODULE_LOADED && ulp->files;

		*MEMORY_APPEND(host->ulps, host->ulp_count) = (struct host_ulp){
			ulp->name,
			ulp->module,
			states[state],
			ulp->unit,
			.count = countable ? count_uses(ulp->files, ulp->text) : -1,
		};
	}
	array_for_each(ulp, &in_user_space[0], ARRAY_SIZE(in_user_space)) {
		size_t found = 0;

		for (const char *const *files = ulp->files; *files; files++)
			found += sysfs_count("", *files);
		*MEMORY_APPEND(host->ulps, host->ulp_count) = (struct host_ulp){
			ulp->name,  .module = "", found ? "installed" : "missing",
			.unit = "", .count = -1,
		};
	}
}
