/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which of an adapter's QPs are attached to which groups. */
#ifndef TUSSAH_KERNEL_IB_MULTICAST_H
#define TUSSAH_KERNEL_IB_MULTICAST_H

#include "kernel/ib/frame.h"
#include "kernel/ib/queue_pair.h"

#define TIB_MAX_ATTACHMENTS 16384

int tib_attach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid);
int tib_detach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid);
void tib_multicast_detach_all(struct tib_qp *qp);

void tib_multicast_deliver(struct tib_adapter *adapter, struct tib_port *port,
			   const struct tib_frame *frame,
			   void (*deliver)(struct tib_qp *qp, struct tib_port *port,
					   const struct tib_frame *frame));

#endif
