/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The verbs of tussah0. Each keeps the conventions of the libibverbs call that it is named for. */
#ifndef TUSSAH_SOFTDEV_VERBS_VERBS_H
#define TUSSAH_SOFTDEV_VERBS_VERBS_H

#include "userspace/lib/softdev/port.h"

#include <infiniband/verbs.h>
#include <stdbool.h>

struct soft_device {
	struct ibv_device device;
	uint8_t private_part[256]; /* providers and librdmacm read past a real device */
};

extern struct soft_device soft_devices[SOFT_MAX_DEVICES];

static inline bool soft_owns(const struct ibv_device *device)
{
	return (uintptr_t)device - (uintptr_t)soft_devices < sizeof(soft_devices);
}

static inline uint32_t soft_device_index(const struct ibv_device *device)
{
	return (const struct soft_device *)device - soft_devices;
}

/* Reads the settings on the first call. Returns how many devices can be offered. */
uint32_t soft_configure(void);
__be64 soft_guid(uint32_t device);

/* context.c */
struct ibv_context *soft_open_device(struct ibv_device *device);
int soft_close_device(struct ibv_context *context);
int soft_get_async_event(struct ibv_context *context, struct ibv_async_event *event);

/* query.c */
int soft_query_device(struct ibv_context *context, struct ibv_device_attr *attr);
int soft_query_device_ex(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			 struct ibv_device_attr_ex *attr, size_t size);
int soft_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
		    size_t size);
int soft_query_old_port(struct ibv_context *context, uint8_t port,
			struct _compat_ibv_port_attr *attr);
int soft_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid);
int soft_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
		      struct ibv_gid_entry *entry, uint32_t flags, size_t size);
ssize_t soft_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries,
			     size_t room, uint32_t flags, size_t size);
int soft_query_gid_type(struct ibv_context *context, uint8_t port, unsigned int index, int *type);
int soft_query_pkey(uint8_t port, int index, __be16 *pkey);
int soft_get_pkey_index(uint8_t port, __be16 pkey);
int soft_query_rt_values(struct ibv_context *context, struct ibv_values_ex *values);

/* port_events.c. The caller holds the engine's lock. */
void port_events_start(void);
/* Raises an event for each port whose state has changed. */
void port_events_update(void);
/* Brings the ports up to date with their interfaces, and raises the events. */
void port_events_catch_up(void);
bool port_events_is_up(uint32_t device);

/* domain.c */
struct ibv_pd *soft_alloc_pd(struct ibv_context *context);
struct ibv_pd *soft_alloc_parent_domain(struct ibv_context *context,
					struct ibv_parent_domain_init_attr *attr);
int soft_dealloc_pd(struct ibv_pd *pd);
struct ibv_td *soft_alloc_td(struct ibv_context *context, struct ibv_td_init_attr *attr);
int soft_dealloc_td(struct ibv_td *td);
struct ibv_xrcd *soft_open_xrcd(struct ibv_context *context, struct ibv_xrcd_init_attr *attr);
int soft_close_xrcd(struct ibv_xrcd *xrcd);

/* memory.c */
struct ibv_mr *soft_reg_mr(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
			   unsigned int access);
int soft_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *address, size_t length,
		  int access);
int soft_dereg_mr(struct ibv_mr *mr);
int soft_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		   struct ibv_sge *list, uint32_t count);
struct ibv_mw *soft_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
int soft_dealloc_mw(struct ibv_mw *mw);

/* buffers.c */
void *soft_alloc_buf(struct ibv_pd *pd, size_t size, void **handle);
bool soft_owns_buf(const void *handle);
void soft_free_buf(void *handle);
struct ibv_mr *soft_reg_buf_mr(struct ibv_pd *pd, void *handle, void *address, size_t length,
			       int access);
struct ibv_mr *soft_reg_mr_ex(struct ibv_pd *pd, const void *attr);

/* cq.c and channel.c */
struct ibv_cq_ex *soft_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr);
struct ibv_cq *soft_create_cq(struct ibv_context *context, int size, void *cq_context,
			      struct ibv_comp_channel *channel, int vector);
int soft_resize_cq(struct ibv_cq *cq, int size);
int soft_destroy_cq(struct ibv_cq *cq);
int soft_poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *wc);
int soft_req_notify_cq(struct ibv_cq *cq, int solicited_only);
struct ibv_comp_channel *soft_create_comp_channel(struct ibv_context *context);
int soft_destroy_comp_channel(struct ibv_comp_channel *channel);
int soft_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context);

/* srq.c */
struct ibv_srq *soft_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr);
struct ibv_srq *soft_create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr);
int soft_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask);
int soft_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr);
int soft_get_srq_num(struct ibv_srq *srq, uint32_t *number);
int soft_destroy_srq(struct ibv_srq *srq);
int soft_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/* qp.c, qp_modify.c, post_send.c and receive_queue.c */
struct ibv_qp *soft_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *soft_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr);
struct ibv_qp *soft_open_qp(struct ibv_context *context, struct ibv_qp_open_attr *attr);
struct ibv_qp_ex *soft_qp_to_qp_ex(struct ibv_qp *qp);
int soft_destroy_qp(struct ibv_qp *qp);
int soft_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask);
int soft_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, struct ibv_qp_init_attr *init);
int soft_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int soft_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind);
int soft_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/* address.c and multicast.c */
struct ibv_ah *soft_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int soft_init_ah_from_wc(struct ibv_context *context, uint8_t port, const struct ibv_wc *wc,
			 const struct ibv_grh *grh, struct ibv_ah_attr *attr);
struct ibv_ah *soft_create_ah_from_wc(struct ibv_pd *pd, struct ibv_wc *wc, struct ibv_grh *grh,
				      uint8_t port);
int soft_destroy_ah(struct ibv_ah *ah);
int soft_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid);
int soft_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid);

#endif
