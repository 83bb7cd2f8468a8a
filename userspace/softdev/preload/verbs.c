// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Wraps every function of libibverbs that takes a verbs object. Calls on tussah0's objects go to
 * the software device, and all others to the real library. Posting and polling need no wrapper,
 * because programs reach them through the function table in each context.
 */
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/preload/next.h"
#include "userspace/softdev/preload/sysfs.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>
#include <sys/stat.h>

#define REAL(name) NEXT(next_in_verbs, our_##name, #name)

/* Defines a wrapper. If `context` is one of tussah0's, it returns the expression `soft`. */
#define VERB(result, name, parameters, arguments, context, soft)                   \
	EXPORT(result, name, parameters)                                           \
	{                                                                          \
		return soft_owns((context)->device) ? soft : REAL(name) arguments; \
	}

#define LACKING(name) refuse(EOPNOTSUPP, #name ": tussah0 does not have this")
#define LACKING_NULL(name) (LACKING(name), NULL)

/*
 * Our list is one allocation, since qperf passes it to free(). The real library's list is stored
 * after the NULL that ends it.
 */
EXPORT(void, ibv_free_device_list, (struct ibv_device * *devices))
{
	struct ibv_device **end = devices;

	if (!devices)
		return;
	while (*end)
		end++;
	if (end[1])
		REAL(ibv_free_device_list)((struct ibv_device **)end[1]);
	free(devices);
}

/* Our devices are listed first, because programs take the first device by default. */
EXPORT(struct ibv_device **, ibv_get_device_list, (int *count))
{
	__typeof__(our_ibv_get_device_list) *real_list = REAL(ibv_get_device_list);
	int others = 0, ours = (int)soft_configure();
	struct ibv_device **real, **list;

	sysfs_hides_uverbs = true;
	real = real_list ? real_list(&others) : NULL;
	sysfs_hides_uverbs = false;
	others = real ? others : 0;
	list = calloc(ours + others + 2, sizeof(struct ibv_device *));
	if (count)
		*count = list ? ours + others : 0;
	if (!list) {
		if (real)
			REAL(ibv_free_device_list)(real);
		errno = ENOMEM;
		return NULL;
	}
	list[ours + others + 1] = (struct ibv_device *)real;
	for (int i = 0; i < ours; i++)
		list[i] = &soft_devices[i].device;
	for (int i = 0; i < others; i++)
		list[ours + i] = real[i];
	return list;
}

EXPORT(__be64, ibv_get_device_guid, (struct ibv_device * device))
{
	return soft_owns(device) ? soft_guid(soft_device_index(device)) :
				   REAL(ibv_get_device_guid)(device);
}

EXPORT(int, ibv_get_device_index, (struct ibv_device * device))
{
	return soft_owns(device) ? -1 : REAL(ibv_get_device_index)(device);
}

EXPORT(struct ibv_context *, ibv_open_device, (struct ibv_device * device))
{
	return soft_owns(device) ? soft_open_device(device) : REAL(ibv_open_device)(device);
}

/* The cmd_fd of a software device is a socket, and that of a kernel device never is. */
EXPORT(struct ibv_context *, ibv_import_device, (int cmd_fd))
{
	struct stat file;

	if (!fstat(cmd_fd, &file) && S_ISSOCK(file.st_mode))
		return LACKING_NULL(ibv_import_device);
	return REAL(ibv_import_device)(cmd_fd);
}

EXPORT(void, ibv_free_buf, (void *buffer))
{
	(soft_owns_buf(buffer) ? soft_free_buf : REAL(ibv_free_buf))(buffer);
}

EXPORT(int, ibv_export_buf_dmabuf_fd, (void *buffer))
{
	if (!soft_owns_buf(buffer))
		return REAL(ibv_export_buf_dmabuf_fd)(buffer);
	refuse(ENODATA, "ibv_export_buf_dmabuf_fd: no buffer of tussah0 is a dma-buf");
	return -1;
}

/* clang-format off */
VERB(int, ibv_close_device, (struct ibv_context *context),
     (context), context, soft_close_device(context))
VERB(int, ibv_get_async_event, (struct ibv_context *context, struct ibv_async_event *event),
     (context, event), context, soft_get_async_event(context, event))
VERB(int, ibv_query_device, (struct ibv_context *context, struct ibv_device_attr *attr),
     (context, attr), context, soft_query_device(context, attr))
VERB(int, ibv_query_port,
     (struct ibv_context *context, u8 port, struct _compat_ibv_port_attr *attr),
     (context, port, attr), context, soft_query_old_port(context, port, attr))
VERB(int, ibv_query_gid, (struct ibv_context *context, u8 port, int index, union ibv_gid *gid),
     (context, port, index, gid), context, soft_query_gid(context, port, index, gid))
VERB(int, _ibv_query_gid_ex,
     (struct ibv_context *context, u32 port, u32 index, struct ibv_gid_entry *entry, u32 flags,
      size_t size),
     (context, port, index, entry, flags, size), context,
     soft_query_gid_ex(context, port, index, entry, flags, size))
VERB(ssize_t, _ibv_query_gid_table,
     (struct ibv_context *context, struct ibv_gid_entry *entries, size_t room, u32 flags,
      size_t size),
     (context, entries, room, flags, size), context,
     soft_query_gid_table(context, entries, room, flags, size))
VERB(int, ibv_query_gid_type,
     (struct ibv_context *context, u8 port, unsigned int index, int *type),
     (context, port, index, type), context, soft_query_gid_type(context, port, index, type))
VERB(int, ibv_query_pkey, (struct ibv_context *context, u8 port, int index, __be16 *pkey),
     (context, port, index, pkey), context, soft_query_pkey(port, index, pkey))
VERB(int, ibv_get_pkey_index, (struct ibv_context *context, u8 port, __be16 pkey),
     (context, port, pkey), context, soft_get_pkey_index(port, pkey))
VERB(struct ibv_pd *, ibv_alloc_pd, (struct ibv_context *context),
     (context), context, soft_alloc_pd(context))
VERB(int, ibv_dealloc_pd, (struct ibv_pd *pd),
     (pd), pd->context, soft_dealloc_pd(pd))
VERB(struct ibv_mr *, ibv_reg_mr, (struct ibv_pd *pd, void *address, size_t length, int access),
     (pd, address, length, access), pd->context,
     soft_reg_mr(pd, address, length, (uintptr_t)address, access))
VERB(struct ibv_mr *, ibv_reg_mr_iova,
     (struct ibv_pd *pd, void *address, size_t length, u64 iova, int access),
     (pd, address, length, iova, access), pd->context,
     soft_reg_mr(pd, address, length, iova, access))
VERB(struct ibv_mr *, ibv_reg_mr_iova2,
     (struct ibv_pd *pd, void *address, size_t length, u64 iova, unsigned int access),
     (pd, address, length, iova, access), pd->context,
     soft_reg_mr(pd, address, length, iova, access))
VERB(int, ibv_rereg_mr,
     (struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *address, size_t length, int access),
     (mr, flags, pd, address, length, access), mr->context,
     soft_rereg_mr(mr, flags, pd, address, length, access))
VERB(int, ibv_dereg_mr, (struct ibv_mr *mr),
     (mr), mr->context, soft_dereg_mr(mr))
VERB(struct ibv_comp_channel *, ibv_create_comp_channel, (struct ibv_context *context),
     (context), context, soft_create_comp_channel(context))
VERB(int, ibv_destroy_comp_channel, (struct ibv_comp_channel *channel),
     (channel), channel->context, soft_destroy_comp_channel(channel))
VERB(struct ibv_cq *, ibv_create_cq,
     (struct ibv_context *context, int size, void *cq_context, struct ibv_comp_channel *channel,
      int vector),
     (context, size, cq_context, channel, vector), context,
     soft_create_cq(context, size, cq_context, channel, vector))
VERB(int, ibv_resize_cq, (struct ibv_cq *cq, int size),
     (cq, size), cq->context, soft_resize_cq(cq, size))
VERB(int, ibv_destroy_cq, (struct ibv_cq *cq),
     (cq), cq->context, soft_destroy_cq(cq))
VERB(int, ibv_get_cq_event,
     (struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context),
     (channel, cq, cq_context), channel->context, soft_get_cq_event(channel, cq, cq_context))
VERB(struct ibv_srq *, ibv_create_srq, (struct ibv_pd *pd, struct ibv_srq_init_attr *attr),
     (pd, attr), pd->context, soft_create_srq(pd, attr))
VERB(int, ibv_modify_srq, (struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask),
     (srq, attr, mask), srq->context, soft_modify_srq(srq, attr, mask))
VERB(int, ibv_query_srq, (struct ibv_srq *srq, struct ibv_srq_attr *attr),
     (srq, attr), srq->context, soft_query_srq(srq, attr))
VERB(int, ibv_destroy_srq, (struct ibv_srq *srq),
     (srq), srq->context, soft_destroy_srq(srq))
VERB(struct ibv_qp *, ibv_create_qp, (struct ibv_pd *pd, struct ibv_qp_init_attr *attr),
     (pd, attr), pd->context, soft_create_qp(pd, attr))
VERB(struct ibv_qp_ex *, ibv_qp_to_qp_ex, (struct ibv_qp *qp),
     (qp), qp->context, soft_qp_to_qp_ex(qp))
VERB(int, ibv_modify_qp, (struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask),
     (qp, attr, mask), qp->context, soft_modify_qp(qp, attr, mask))
VERB(int, ibv_query_qp,
     (struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init),
     (qp, attr, mask, init), qp->context, soft_query_qp(qp, attr, init))
VERB(int, ibv_destroy_qp, (struct ibv_qp *qp),
     (qp), qp->context, soft_destroy_qp(qp))
VERB(struct ibv_ah *, ibv_create_ah, (struct ibv_pd *pd, struct ibv_ah_attr *attr),
     (pd, attr), pd->context, soft_create_ah(pd, attr))
VERB(int, ibv_init_ah_from_wc,
     (struct ibv_context *context, u8 port, struct ibv_wc *wc, struct ibv_grh *grh,
      struct ibv_ah_attr *attr),
     (context, port, wc, grh, attr), context, soft_init_ah_from_wc(context, port, wc, grh, attr))
VERB(struct ibv_ah *, ibv_create_ah_from_wc,
     (struct ibv_pd *pd, struct ibv_wc *wc, struct ibv_grh *grh, u8 port),
     (pd, wc, grh, port), pd->context, soft_create_ah_from_wc(pd, wc, grh, port))
VERB(int, ibv_destroy_ah, (struct ibv_ah *ah),
     (ah), ah->context, soft_destroy_ah(ah))
VERB(int, ibv_attach_mcast, (struct ibv_qp *qp, const union ibv_gid *gid, u16 lid),
     (qp, gid, lid), qp->context, soft_attach_mcast(qp, gid))
VERB(int, ibv_detach_mcast, (struct ibv_qp *qp, const union ibv_gid *gid, u16 lid),
     (qp, gid, lid), qp->context, soft_detach_mcast(qp, gid))

/* Only a message's last byte is sure to be written last, so we promise no order. */
VERB(int, ibv_query_qp_data_in_order, (struct ibv_qp *qp, int opcode, u32 flags),
     (qp, opcode, flags), qp->context, 0)
VERB(int, ibv_query_ece, (struct ibv_qp *qp, void *ece),
     (qp, ece), qp->context, EOPNOTSUPP)
VERB(int, ibv_set_ece, (struct ibv_qp *qp, void *ece),
     (qp, ece), qp->context, (errno = EOPNOTSUPP))

/* Some of these are newer than our headers, hence the untyped pointers. */
VERB(int, ibv_resolve_eth_l2_from_gid,
     (struct ibv_context *context, void *attr, u8 *mac, u16 *vlan),
     (context, attr, mac, vlan), context, -LACKING(ibv_resolve_eth_l2_from_gid))
VERB(void *, ibv_import_pd, (struct ibv_context *context, u32 handle),
     (context, handle), context, LACKING_NULL(ibv_import_pd))
VERB(void *, ibv_import_mr, (struct ibv_pd *pd, u32 handle),
     (pd, handle), pd->context, LACKING_NULL(ibv_import_mr))
VERB(void *, ibv_import_dm, (struct ibv_context *context, u32 handle),
     (context, handle), context, LACKING_NULL(ibv_import_dm))
VERB(void, ibv_unimport_pd, (struct ibv_pd *pd),
     (pd), pd->context, (void)LACKING(ibv_unimport_pd))
VERB(void, ibv_unimport_mr, (struct ibv_mr *mr),
     (mr), mr->context, (void)LACKING(ibv_unimport_mr))
VERB(void *, ibv_reg_dmabuf_mr,
     (struct ibv_pd *pd, u64 offset, size_t length, u64 iova, int fd, int access),
     (pd, offset, length, iova, fd, access), pd->context, LACKING_NULL(ibv_reg_dmabuf_mr))
VERB(void *, ibv_reg_mr_ex, (struct ibv_pd *pd, void *attr),
     (pd, attr), pd->context, (void *)soft_reg_mr_ex(pd, attr))
VERB(void *, ibv_alloc_dmah, (struct ibv_context *context, void *attr),
     (context, attr), context, LACKING_NULL(ibv_alloc_dmah))
VERB(int, ibv_query_port_speed, (struct ibv_context *context, u32 port, u64 *speed),
     (context, port, speed), context, LACKING(ibv_query_port_speed))
VERB(void *, ibv_alloc_buf, (struct ibv_pd *pd, size_t size, void *buffer),
     (pd, size, buffer), pd->context, soft_alloc_buf(pd, size, buffer))
VERB(void *, ibv_reg_buf_mr,
     (struct ibv_pd *pd, void *buffer, void *address, size_t length, int access),
     (pd, buffer, address, length, access), pd->context,
     (void *)soft_reg_buf_mr(pd, buffer, address, length, access))
VERB(int, _ibv_query_comp_cntr_caps, (struct ibv_context *context, void *caps, size_t size),
     (context, caps, size), context,
     (memset(caps, 0, size), LACKING(_ibv_query_comp_cntr_caps)))
VERB(void *, ibv_create_comp_cntr, (struct ibv_context *context, void *attr),
     (context, attr), context, LACKING_NULL(ibv_create_comp_cntr))
VERB(int, ibv_qp_attach_comp_cntr, (struct ibv_qp *qp, void *counter, void *attr),
     (qp, counter, attr), qp->context, LACKING(ibv_qp_attach_comp_cntr))
/* clang-format on */
