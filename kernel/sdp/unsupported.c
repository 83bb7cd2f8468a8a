// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Stands in for tussah_sdp.ko on a kernel that it does not build for, since packages list it. */
#include <linux/module.h>

static int __init refuse(void)
{
	pr_err("tussah_sdp: SDP did not compile for this kernel; the build's log says why\n");
	return -EOPNOTSUPP;
}

module_init(refuse);
/* By this the installer and tussah-dkms-build tell it from the real one, in modules.alias. */
MODULE_ALIAS("tussah-stand-in");
MODULE_DESCRIPTION("Sockets Direct Protocol (not available on this kernel)");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(TUSSAH_VERSION);
