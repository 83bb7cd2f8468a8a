// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tussah_sdp.ko. It has no alias, so a program's socket() cannot load it: that is root's choice. */
#include <linux/module.h>

#include "kernel/sdp/adapter.h"
#include "kernel/sdp/proc.h"

static int __init load(void)
{
	int error = sdp_links_init();

	if (error)
		return error;
	error = sdp_proc_register();
	if (error)
		goto links;
	error = sdp_adapters_register();
	if (error)
		goto proc;
	error = sdp_sockets_register();
	if (error)
		goto adapters;
	return 0;

adapters:
	sdp_adapters_unregister();
proc:
	sdp_proc_unregister();
links:
	sdp_links_exit();
	return error;
}

static void __exit unload(void)
{
	/* A work that has put the last socket may still be on its way out. */
	sdp_adapters_unregister();
	sdp_links_exit();
	sdp_sockets_unregister();
	sdp_proc_unregister();
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("Sockets Direct Protocol");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(TUSSAH_VERSION);
