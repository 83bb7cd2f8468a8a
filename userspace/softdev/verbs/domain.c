// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Protection, parent, thread and XRC domains. */
#include "userspace/softdev/verbs/objects.h"
#include "userspace/softdev/verbs/verbs.h"
#include "userspace/softdev/verbs/xrc_relay.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_ALIGNMENT 64
/* The upper 32 bits of a resource type name the driver, and 0 is RDMA_DRIVER_UNKNOWN. */
#define BUFFER_RESOURCE_TYPE 0

/*
 * The processes that have a file's XRC domain open each bind one of this many socket names, and the
 * domain exists while any name is bound. There are more names than slots, because a child inherits
 * its parent's name.
 */
#define DOMAIN_NAMES (2 * SLOT_LIMIT)
#define DOMAIN_LOCK_TRIES 20000
#define DOMAIN_LOCK_RETRY_US 500

static struct list xrc_domains = LIST_EMPTY(xrc_domains);

static void release_pd(struct object *object)
{
	struct soft_pd *pd = container_of(object, struct soft_pd, object);

	if (pd->protection != pd)
		pd->protection->object.users--;
	if (pd->parent.td)
		TO(td, pd->parent.td)->object.users--;
	free(pd);
}

static struct soft_pd *new_pd(struct ibv_context *context)
{
	static u32 handles;
	struct soft_pd *pd = OBJECT_NEW(context, OBJECT_PD, struct soft_pd, release_pd);

	if (pd) {
		pd->pd = (struct ibv_pd){ context, ++handles };
		pd->protection = pd;
	}
	return pd;
}

struct ibv_pd *soft_alloc_pd(struct ibv_context *context)
{
	ENGINE_LOCKED;

	return (struct ibv_pd *)new_pd(context);
}

struct ibv_pd *soft_alloc_parent_domain(struct ibv_context *context,
					struct ibv_parent_domain_init_attr *attr)
{
	ENGINE_LOCKED;
	const u32 known =
		IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT;
	struct soft_pd *pd;

	if (attr->comp_mask & ~known)
		return refuse_null(EINVAL, "ibv_alloc_parent_domain: comp_mask has unknown bits");
	if (!attr->pd || attr->pd->context != context || (attr->td && attr->td->context != context))
		return refuse_null(EINVAL,
				   "ibv_alloc_parent_domain: pd or td is not of this context");
	pd = new_pd(context);
	if (!pd)
		return NULL;
	pd->protection = TO(pd, attr->pd)->protection;
	pd->protection->object.users++;
	pd->parent.td = attr->td;
	if (attr->td)
		TO(td, attr->td)->object.users++;
	if (attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS) {
		pd->parent.alloc = attr->alloc;
		pd->parent.free = attr->free;
	}
	if (attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)
		pd->parent.pd_context = attr->pd_context;
	return &pd->pd;
}

int soft_dealloc_pd(struct ibv_pd *pd)
{
	return object_destroy(&TO(pd, pd)->object, "ibv_dealloc_pd");
}

bool buffer_allocate(struct queue_buffer *buffer, struct soft_pd *pd, size_t size)
{
	*buffer = (struct queue_buffer){ IBV_ALLOCATOR_USE_DEFAULT, pd };
	if (pd && pd->parent.alloc && pd->parent.free)
		buffer->bytes = pd->parent.alloc(&pd->pd, pd->parent.pd_context, size,
						 BUFFER_ALIGNMENT, BUFFER_RESOURCE_TYPE);
	if (buffer->bytes == IBV_ALLOCATOR_USE_DEFAULT)
		*buffer = (struct queue_buffer){ aligned_alloc(BUFFER_ALIGNMENT,
							       (size + BUFFER_ALIGNMENT - 1) &
								       -(size_t)BUFFER_ALIGNMENT),
						 NULL };
	if (!buffer->bytes)
		errno = ENOMEM;
	return buffer->bytes;
}

void buffer_free(struct queue_buffer *buffer)
{
	struct soft_pd *pd = buffer->supplier;

	if (pd && buffer->bytes)
		pd->parent.free(&pd->pd, pd->parent.pd_context, buffer->bytes,
				BUFFER_RESOURCE_TYPE);
	else
		free(buffer->bytes);
	buffer->bytes = NULL;
}

static void release_td(struct object *object)
{
	free(container_of(object, struct soft_td, object));
}

/* A thread domain promises that only one thread uses some objects. We take their lock anyway. */
struct ibv_td *soft_alloc_td(struct ibv_context *context, struct ibv_td_init_attr *attr)
{
	ENGINE_LOCKED;
	struct soft_td *td;

	if (attr->comp_mask)
		return refuse_null(EINVAL, "ibv_alloc_td: comp_mask is not 0");
	td = OBJECT_NEW(context, OBJECT_TD, struct soft_td, release_td);
	if (td)
		td->td.context = context;
	return (struct ibv_td *)td;
}

int soft_dealloc_td(struct ibv_td *td)
{
	return object_destroy(&TO(td, td)->object, "ibv_dealloc_td");
}

void xrc_domain_put(struct xrc_domain *domain)
{
	if (--domain->handles)
		return;
	xrc_relay_close_domain(domain);
	if (domain->name_fd >= 0)
		close(domain->name_fd);
	if (domain->file >= 0)
		close(domain->file);
	list_remove(&domain->link);
	free(domain);
}

/* The name with index DOMAIN_NAMES is a lock, which lets one process at a time test the others. */
static struct string domain_name(const struct xrc_domain *domain, u32 index)
{
	return string_format("xrcd/%llx/%llx/%u", (unsigned long long)domain->device,
			     (unsigned long long)domain->inode, index);
}

static int lock_domain(const struct xrc_domain *domain)
{
	for (u32 tries = 0; tries < DOMAIN_LOCK_TRIES; tries++, usleep(DOMAIN_LOCK_RETRY_US)) {
		int lock = rendezvous_take_name(scope_of_user(softdev.user),
						domain_name(domain, DOMAIN_NAMES).text);

		if (lock != -EADDRINUSE)
			return lock;
		engine_progress_while_waiting();
	}
	return -ETIMEDOUT;
}

/* The errors are those of the kernel's ib_uverbs_open_xrcd(). Returns 0 or an errno value. */
static int check_oflags(int flags, bool exists)
{
	if (exists && flags & O_EXCL)
		return refuse(EINVAL, "ibv_open_xrcd: oflags has O_EXCL, but the domain exists");
	if (!exists && !(flags & O_CREAT))
		return refuse(EAGAIN,
			      "ibv_open_xrcd: oflags lacks O_CREAT, and there is no domain");
	return 0;
}

/* Returns 0 or an errno value. */
static int join_file(struct xrc_domain *domain, int fd, int flags)
{
	int lock = engine_start() ?: lock_domain(domain), error;
	bool exists = false;

	if (lock < 0)
		return refuse(-lock, "ibv_open_xrcd: cannot ask the other processes: %s",
			      strerror(-lock));
	for (u32 i = 0; i < DOMAIN_NAMES && !exists; i++)
		exists = rendezvous_name_is_taken(lock, scope_of_user(softdev.user),
						  domain_name(domain, i).text);
	error = check_oflags(flags, exists);
	domain->name_fd = -EADDRINUSE;
	for (u32 i = 0; i < DOMAIN_NAMES && !error && domain->name_fd == -EADDRINUSE; i++)
		domain->name_fd = rendezvous_take_name(scope_of_user(softdev.user),
						       domain_name(domain, i).text);
	close(lock);
	if (error || domain->name_fd < 0)
		return error ?: -domain->name_fd;
	domain->file = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return domain->file < 0 ? errno : 0;
}

static struct xrc_domain *get_domain(u64 rdma_device, int fd, int flags)
{
	struct xrc_domain *domain;
	struct stat file = { 0 };
	int error;

	if (fd != -1 && fstat(fd, &file))
		return refuse_null(EBADF, "ibv_open_xrcd: fd %d is not open", fd);
	file.st_dev ^= rdma_device << 56;
	list_for_each(link, &xrc_domains) {
		domain = container_of(link, struct xrc_domain, link);
		if (fd == -1 || domain->device != file.st_dev || domain->inode != file.st_ino)
			continue;
		if (check_oflags(flags, true))
			return NULL;
		domain->handles++;
		return domain;
	}
	if (fd == -1 && !(flags & O_CREAT))
		return refuse_null(EINVAL, "ibv_open_xrcd: fd is -1, but oflags lacks O_CREAT");
	domain = malloc(sizeof(*domain));
	if (!domain)
		return NULL;
	*domain = (struct xrc_domain){
		.device = file.st_dev, .inode = file.st_ino, .file = -1, .name_fd = -1, .handles = 1
	};
	list_append(&xrc_domains, &domain->link);
	error = fd == -1 ? 0 : join_file(domain, fd, flags);
	if (!error)
		return domain;
	xrc_domain_put(domain);
	errno = error;
	return NULL;
}

static void release_xrcd(struct object *object)
{
	struct soft_xrcd *xrcd = container_of(object, struct soft_xrcd, object);

	xrc_domain_put(xrcd->domain);
	free(xrcd);
}

struct ibv_xrcd *soft_open_xrcd(struct ibv_context *context, struct ibv_xrcd_init_attr *attr)
{
	ENGINE_LOCKED;
	struct xrc_domain *domain;
	struct soft_xrcd *xrcd;

	if (attr->comp_mask >= IBV_XRCD_INIT_ATTR_RESERVED)
		return refuse_null(EOPNOTSUPP, "ibv_open_xrcd: comp_mask has unknown bits");
	if (attr->comp_mask != (IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS))
		return refuse_null(EINVAL, "ibv_open_xrcd: comp_mask must name fd and oflags");
	domain = get_domain(device_of(context), attr->fd, attr->oflags);
	if (!domain)
		return NULL;
	xrcd = OBJECT_NEW(context, OBJECT_XRCD, struct soft_xrcd, release_xrcd);
	if (!xrcd) {
		xrc_domain_put(domain);
		return NULL;
	}
	xrcd->xrcd.context = context;
	xrcd->domain = domain;
	return &xrcd->xrcd;
}

int soft_close_xrcd(struct ibv_xrcd *xrcd)
{
	return object_destroy(&TO(xrcd, xrcd)->object, "ibv_close_xrcd");
}
