/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The protocol between the library and tussah-broker. Every message is one struct broker_message.
 */
#ifndef TUSSAH_SOFTDEV_LINK_COMMON_BROKER_PROTOCOL_H
#define TUSSAH_SOFTDEV_LINK_COMMON_BROKER_PROTOCOL_H

#include "core/cm/message.h"

/* The broker inherits its listening socket as this descriptor. */
#define BROKER_LISTENER_FD 3
/* How long a request waits for its listener. This leaves time for the REJ within 100 ms. */
#define CM_HOLD_NS 90000000
/* The broker binds a name that starts so for each listener, with its port space and its port. */
#define LISTENER_NAME "port/%u/%u/"
#define SCRATCH_TEMPLATE "tussah-sysfs.XXXXXX"

enum broker_request {
	/* The broker replies to these with the same message, with `status` filled in. */
	BROKER_HELLO,	   /* passes the socket on which the client will receive BROKER_FRAME */
	BROKER_GET_SOCKET, /* the reply passes worker `id`'s UDP socket for an address */
	BROKER_CLAIM,	   /* claims a CM port, or changes the claim with this ID */
	/* Names a directory to remove when the client exits; passes its parent. */
	BROKER_SCRATCH,

	/* These get no reply. */
	BROKER_RELEASE,
	BROKER_RETURN_SOCKETS, /* the client no longer has this address */
	BROKER_FRAME,	       /* carries a CM message for a process on this host */
	/* Stores the CM message to send for connection `id` if the client dies. */
	BROKER_SET_TEARDOWN,
	BROKER_CLEAR_TEARDOWN,
	BROKER_DELAYED_ACK, /* passes a memfd that holds worker `id`'s struct delayed_ack */
	/*
	 * Asks which process would get the request in `frame`. The answer comes among the CM
	 * messages, with the request's communication ID in `id`, and `slot`, or 0 for none.
	 */
	BROKER_LOCATE,
	BROKER_PACKET_SOCKET, /* passes a packet socket for the CM messages on interface `id` */
};

/* The ACK that a client is delaying. If the client dies or calls exec, the broker sends it. */
struct delayed_ack {
	_Atomic u32 length; /* the length of `header`, or 0 if no ACK is due */
	struct roce_path path;
	u8 header[PACKET_MAX_HEADER];
};

struct port_claim {
	u8 address[GID_SIZE];
	u16 space;
	u16 port;	 /* 0 asks for an ephemeral port */
	bool dual_stack; /* an IPv6 wildcard that takes IPv4 too */
	bool reusable;
	bool listening;
};

/*
 * A RoCEv2 message may reach the broker twice, by UDP and by a packet socket. The second copy has
 * passed the firewall by, so it is only for the clients that have --link raw.
 */
enum cm_audience {
	FOR_ALL_CLIENTS,
	FOR_RAW_CLIENTS,
	FOR_UDP_CLIENTS,
};

struct cm_frame {
	struct roce_path path;
	bool local;
	u8 audience;
	u32 capture_id;
	u32 listener; /* for a REQ or a SIDR_REQ: the ID of the claim that it matched */
	u8 bytes[CM_FRAME_SIZE];
};

struct broker_message {
	u32 request;
	s32 status; /* 0 or -errno */
	u32 id;
	union {
		u32 slot;
		struct {
			u8 gid[GID_SIZE];
			u32 ifindex;
		} address;
		struct port_claim claim;
		struct cm_frame frame;
		char directory[sizeof(SCRATCH_TEMPLATE)];
	};
};

#endif
