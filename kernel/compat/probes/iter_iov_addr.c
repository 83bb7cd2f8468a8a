// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <linux/uio.h>

static __used void __user *probe(struct iov_iter *iter)
{
	return iter_iov_addr(iter);
}
