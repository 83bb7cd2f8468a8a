/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The state of the software device that all of its layers and workers share. It changes only under
 * the engine's lock (engine/engine.h), so any worker's lock is enough to read it.
 */
#ifndef TUSSAH_SOFTDEV_BASE_SOFTDEV_H
#define TUSSAH_SOFTDEV_BASE_SOFTDEV_H

#include "userspace/softdev/base/worker.h"

#define CHANGED_USER \
	"the program has changed its user since it opened the device, and can reach no new peer"

/* A preloaded library can use the initial-exec TLS model, which avoids __tls_get_addr(). */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/*
 * Marks the entry of a hot path: every function that it calls is inlined into it. Without
 * `hot`, GCC takes the code after a dozen checks to be cold, and compiles it for size.
 */
#define HOT __attribute__((flatten, hot))
/* Keeps a function from being inlined into a hot path. */
#define RARE __attribute__((noinline))

/* Lets a module release its own state. Hooks run newest first, and either may be NULL. */
struct softdev_hooks {
	void (*in_child)(void);	     /* runs after fork(), once the child's links are closed */
	void (*at_last_close)(void); /* runs after the progress thread ends, with the links open */
	struct softdev_hooks *next;
	bool added;
};

struct softdev {
	bool started;
	uid_t user;	    /* the effective user at the start */
	struct scope scope; /* with whom we share the slots and the broker */
	u32 slot;	    /* see lib/softdev/rendezvous.h */
	bool has_netdev;    /* either every device has an interface, or none has */
	bool is_infiniband; /* the ports have LIDs; see verbs/infiniband.h */
	bool force_wire;   /* --link udp or raw: shared memory is not used between such processes */
	bool has_raw_link; /* the raw link takes the UDP link's place */
	bool cm_prefers_v1; /* `tussah run --roce-version 1` */
	bool no_userfaultfd;
	bool has_one_peer; /* `tussah run --peer`: packets on the wire are accepted only from `peer`
			    */
	u8 peer[GID_SIZE];
	_Atomic u32 ports_forced_down; /* a bit for each device; any worker may change it */
	struct softdev_hooks *hooks;
	u32 random_left; /* the unused words in the pool of softdev_random() */
	/* Each device has one port. The devices share all else: the slot, workers and QP numbers.
	 */
	u32 device_count;
	struct softdev_port ports[SOFT_MAX_DEVICES];
};

extern struct softdev softdev;

/* Adding the same hooks again does nothing. */
void softdev_add_hooks(struct softdev_hooks *hooks);

/*
 * Returns 32 bits from getrandom(), which are unpredictable enough for an rkey. It needs the lock
 * of worker 0.
 */
u32 softdev_random(void);

/* Returns the device that has this address, or else device 0. */
u32 softdev_device_for(const u8 gid[GID_SIZE]);

static inline bool softdev_accepts_from(const u8 source[GID_SIZE])
{
	return !softdev.has_one_peer || !memcmp(source, softdev.peer, GID_SIZE);
}

/*
 * With the raw link, programs see each address of a port twice, as on an adapter: as RoCE v1 at an
 * even GID index, and as v2 at the next. These convert between that and the port's own index.
 */
static inline u32 gid_index_of(u32 address_index, bool is_v1)
{
	return softdev.has_raw_link ? 2 * address_index + !is_v1 : address_index;
}

static inline u32 gid_index_to_address(u32 gid_index)
{
	return gid_index >> softdev.has_raw_link;
}

static inline bool gid_index_is_v1(u32 gid_index)
{
	return softdev.has_raw_link && !(gid_index & 1);
}

#endif
