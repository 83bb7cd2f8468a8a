/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Hides the differences between the RDMA cores of the supported kernels, so that the modules can be
 * written for the newest one. HAVE_NAME is defined if probes/name.c compiles against the target
 * kernel. Version numbers would mislead, because distros backport.
 */
#ifndef TUSSAH_KERNEL_COMPAT_RDMA_H
#define TUSSAH_KERNEL_COMPAT_RDMA_H

#include <linux/slab.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "probes.h"

#ifdef HAVE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#ifdef HAVE_WIDE_PORT_NUMBER
#define compat_port u32
#else
#define compat_port u8
#endif

/* An RDMA core shows a speed that it does not know as SDR. */
#ifdef HAVE_SPEED_XDR
#define COMPAT_TOP_SPEED IB_SPEED_XDR
#else
#define COMPAT_TOP_SPEED 128 /* IB_SPEED_NDR */
#endif

#ifdef HAVE_CREATE_CQ_BUNDLE
#define compat_cq_call struct uverbs_attr_bundle
#define compat_cq_udata(call)                \
	({                                   \
		compat_cq_call *c = (call);  \
		c ? &c->driver_udata : NULL; \
	})
#else
#define compat_cq_call struct ib_udata
#define compat_cq_udata(call) (call)
#endif

#ifdef HAVE_RESIZE_USER_CQ
#define COMPAT_RESIZE_CQ resize_user_cq
#define compat_cq_size u32
#else
#define COMPAT_RESIZE_CQ resize_cq
#define compat_cq_size int
#endif

/* The type of reg_user_mr's last parameter, after any that newer kernels put before it. */
#ifdef HAVE_REG_MR_DMAH
#define compat_reg_mr_call struct ib_dmah *dmah, struct ib_udata
#else
#define compat_reg_mr_call struct ib_udata
#endif

static inline struct ib_umem *compat_umem_get(struct ib_device *device, struct ib_udata *udata,
					      unsigned long start, size_t length, int access)
{
#if defined(HAVE_UMEM_GET_VA)
	return ib_umem_get_va(device, start, length, access);
#elif defined(HAVE_UMEM_GET_UDATA)
	return ib_umem_get(udata, start, length, access);
#else
	return ib_umem_get(device, start, length, access);
#endif
}

static inline void compat_set_device_group(struct ib_device *device,
					   const struct attribute_group *group)
{
#ifdef HAVE_DEVICE_GROUP
	device->ops.device_group = group;
#else
	rdma_set_device_sysfs_group(device, group);
#endif
}

/* Call after ib_set_device_ops(). Our create_ah serves both kernel clients and user space. */
static inline void compat_complete_ops(struct ib_device *device, size_t qp_size)
{
#ifdef HAVE_CREATE_USER_AH
	device->ops.create_user_ah = device->ops.create_ah;
#endif
#ifdef HAVE_CORE_ALLOCATES_QP
	device->ops.size_ib_qp = qp_size;
#endif
}

/*
 * Newer kernels allocate the struct ib_qp for the driver, and older ones expect the driver to. So
 * the create_qp operation takes a compat_qp_owner, returns a compat_qp_result, and calls
 * compat_create_qp(). `create` fills in a QP that is already allocated, and `size` is that of the
 * driver's struct.
 */
#ifdef HAVE_CORE_ALLOCATES_QP

#define compat_qp_owner struct ib_qp
#define compat_qp_result int

static inline int
compat_create_qp(struct ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata,
		 int (*create)(struct ib_qp *, struct ib_qp_init_attr *, struct ib_udata *),
		 size_t size)
{
	return create(qp, init, udata);
}

static inline void compat_free_qp(struct ib_qp *qp)
{
}

#else

#define compat_qp_owner struct ib_pd
#define compat_qp_result struct ib_qp *

static inline struct ib_qp *
compat_create_qp(struct ib_pd *pd, struct ib_qp_init_attr *init, struct ib_udata *udata,
		 int (*create)(struct ib_qp *, struct ib_qp_init_attr *, struct ib_udata *),
		 size_t size)
{
	struct ib_qp *qp = kzalloc(size, GFP_KERNEL);
	int error;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->device = pd->device;
	qp->pd = pd;
	error = create(qp, init, udata);
	if (!error)
		return qp;
	kfree(qp);
	return ERR_PTR(error);
}

static inline void compat_free_qp(struct ib_qp *qp)
{
	kfree(qp);
}

#endif

#endif
