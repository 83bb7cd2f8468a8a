/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What all links share: the description of a frame that leaves or arrives, and the operations of
 * a link. A link only carries frames. It decodes no packet, and never calls the layers above it.
 *
 * A frame is what RoCE carries after its headers: a packet from BTH to ICRC. In shared memory the
 * ICRC is usually left out, and there are more forms. "Local" means that a frame travels through
 * shared memory.
 */
#ifndef TUSSAH_SOFTDEV_LINK_COMMON_FRAME_H
#define TUSSAH_SOFTDEV_LINK_COMMON_FRAME_H

#include "userspace/softdev/base/softdev.h"
#include "userspace/softdev/base/watch.h"

/* The most packets that a sender has in flight to one worker, on a link that may lose them. */
#define MAX_WINDOW_PACKETS 1024

/* An address vector. */
struct soft_av {
	u8 gid[GID_SIZE];
	u8 device, source_index;
	u8 peer_device; /* gid_to_local_device() of `gid` */
	u8 port_offset; /* is added to the UDP source port; see verbs/infiniband.h */
	u8 traffic_class;
	u8 hop_limit;
	bool local, is_v1;
};

static inline const struct softdev_port *av_port(const struct soft_av *av)
{
	return &softdev.ports[av->device];
}

static inline const u8 *av_source(const struct soft_av *av)
{
	return av_port(av)->gids[av->source_index].raw;
}

/* link/forms.h has the layouts of the short form and of a burst. Only local frames have these. */
enum frame_form {
	FORM_PACKET,
	FORM_SHORT,
	FORM_BURST,
	FORM_XRC_RELAY,
	/* A packet from another host that another worker of this process has received and checked.
	 */
	FORM_FORWARDED,
	FORM_REFUSED, /* its sender may not use the form that it named */
};

/* Says where one frame goes, and in what form. */
struct link_envelope {
	struct roce_path path;
	u32 endpoint; /* the process and the worker of the destination QP */
	u8 device, source_index, peer_device;
	u8 form;
	bool local, has_icrc;
	bool has_path;	 /* the receiver of a local frame needs `path` */
	bool is_ack;	 /* a message often follows at once */
	bool is_stream;	 /* more frames follow, so throughput matters more than latency */
	bool is_damaged; /* --fault has corrupted it, so its ICRC must not be computed again */
	bool is_sealed;	 /* the link's `place` has given `ip_id`, and the frame has its ICRC */
	u16 ip_id;
	/* Set for a connection request to another host; see udp/request_socket.h. */
	void (*on_refusal)(const u8 *frame);
};

/* A frame that has arrived. It is valid until the link's next receive(). */
struct link_arrival {
	const struct roce_path *path; /* NULL for a local frame that was sent without has_path */
	const u8 *headers; /* those between Ethernet's and the BTH, if the link sees them */
	const u8 *frame;
	u32 length;
	u32 slot;	/* the sender's slot, for a local frame */
	u32 capture_id; /* the sender's capture_id, for a local frame */
	u16 ip_id;	/* a guess at the IPv4 ID, which link_check_frame() corrects */
	u8 device; /* the device whose socket received it, or the peer_device of a local frame */
	u8 form;
	bool local, has_icrc;
	bool is_stream;	  /* as in its envelope */
	bool unconfirmed; /* link_check_frame() wants to see it a second time; see ip_id.h */
};

/* Each operation needs the worker's lock. `open` and `close` need the engine's. */
struct link_ops {
	/* Returns 0 or -errno, and logs the cause of a failure. `close` follows even then. */
	int (*open)(struct worker *worker);
	void (*close)(struct worker *worker);
	/*
	 * Finds room for a frame of up to `length` bytes. Returns 0, -EAGAIN if there is no room
	 * now, or -EHOSTUNREACH. The caller may leave the room unused.
	 */
	int (*reserve)(struct worker *worker, const struct link_envelope *envelope, u32 length,
		       u8 **frame);
	/* Queues that frame. A link that needs an ICRC writes it into the last four bytes. */
	void (*commit)(struct worker *worker, const struct link_envelope *envelope, u32 length);
	void (*flush)(struct worker *worker);
	/*
	 * Gives the next frame. It returns false when there is none, and also after each batch, so
	 * that a flood cannot keep the caller. `polling` means that the caller returns very soon.
	 */
	bool (*receive)(struct worker *worker, bool polling, struct link_arrival *arrival);
	/*
	 * Only the wire has this. After `reserve`, it gives what the frame's ICRC depends on: it
	 * sets the source port, and returns the IPv4 ID.
	 */
	u16 (*place)(struct worker *worker, struct roce_path *path, u32 endpoint, u32 length);
};

#endif
