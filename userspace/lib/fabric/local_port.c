// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/local_port.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "core/wire/smp.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/memory.h"

/* A signal does not interrupt a poll under ibsim, so no poll may last longer than this. */
#define LONGEST_POLL_MS 250
/*
 * Waking a thread costs more than handling a response. So while many requests are unanswered, we
 * sleep for a moment and then take the responses as a batch.
 */
#define BATCH_FROM_UNANSWERED 32
#define BATCH_US 100
#define SEGMENT_RETRIES 3 /* how often the kernel resends an RMPP segment */
#define LONG_BITS (CHAR_BIT * sizeof(long))
#define SA_GET_TRACE_TABLE 0x13

static const struct {
	u8 mgmt_class, version, rmpp;
	u8 methods[6]; /* the requests that an SM receives */
} classes[] = {
	{ MAD_CLASS_SM_DIRECTED, SMP_CLASS_VERSION, 0, { MAD_GET, MAD_SET } },
	{ MAD_CLASS_SM, SMP_CLASS_VERSION, 0, { MAD_GET, MAD_SET, MAD_TRAP } },
	{ MAD_CLASS_SA,
	  SA_CLASS_VERSION,
	  1,
	  { MAD_GET, MAD_SET, MAD_GET_TABLE, MAD_DELETE, SA_GET_TRACE_TABLE, MAD_GET_MULTI } },
	{ MAD_CLASS_PERFORMANCE, 1, 0, { 0 } },
	{ MAD_CLASS_CONGESTION, MAD_CONGESTION_CLASS_VERSION, 0, { 0 } },
	{ MAD_CLASS_MELLANOX, 1, 0, { 0 } },
};

struct umad_transport {
	struct mad_transport transport;
	int ports[2]; /* the first carries SMPs, and the last the other classes */
	u32 port_count, turn;
	u32 unanswered; /* the kernel returns each request that gets no response */
	int issm;
	int agents[ARRAY_SIZE(classes)];
	struct ib_user_mad *buffer;
};

static bool is_smp_class(u8 mgmt_class)
{
	return mgmt_class == MAD_CLASS_SM || mgmt_class == MAD_CLASS_SM_DIRECTED;
}

static int port_for(const struct umad_transport *self, u8 mgmt_class)
{
	return self->ports[is_smp_class(mgmt_class) ? 0 : self->port_count - 1];
}

static void set_address(struct ib_user_mad *umad, const struct mad_address *to)
{
	memset(umad, 0, sizeof(*umad));
	umad_set_addr(umad, to->lid, (int)to->qpn, to->sl, to->qpn ? (int)MAD_GSI_QKEY : 0);
	umad_set_pkey(umad, to->pkey_index);
	umad->addr.path_bits = to->path_bits;
	if (!to->global)
		return;
	umad->addr.grh_present = 1;
	umad->addr.gid_index = to->gid_index;
	umad->addr.hop_limit = 0xff;
	umad->addr.traffic_class = to->traffic_class;
	umad->addr.flow_label = htobe32(to->flow_label);
	memcpy(umad->addr.gid, to->gid, GID_SIZE);
}

static int send_mad(struct mad_transport *transport, const struct mad_address *to, const u8 *mad,
		    size_t length, u32 timeout_ms)
{
	struct umad_transport *self = container_of(transport, struct umad_transport, transport);
	struct ib_user_mad *umad =
		length > MAD_SIZE ? memory_alloc(1, sizeof(*umad) + length) : self->buffer;
	int error = -EINVAL;

	set_address(umad, to);
	memcpy(umad_get_mad(umad), mad, length);
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (classes[i].mgmt_class == mad[MAD_CLASS_BYTE])
			error = umad_send(port_for(self, classes[i].mgmt_class), self->agents[i],
					  umad, (int)length, (int)timeout_ms,
					  length > MAD_SIZE ? SEGMENT_RETRIES : 0);
	if (umad != self->buffer)
		free(umad);
	self->unanswered += !error && timeout_ms && !(mad[MAD_METHOD_BYTE] & MAD_RESPONSE);
	return error;
}

static void unpack(struct ib_user_mad *umad, int length, struct mad_incoming *incoming)
{
	size_t size = min_u32(length, MAD_SIZE);

	memcpy(incoming->mad, umad_get_mad(umad), size);
	memset(incoming->mad + size, 0, MAD_SIZE - size);
	incoming->undelivered = umad_status(umad) != 0;
	incoming->from = (struct mad_address){
		.qpn = be32toh(umad->addr.qpn),
		.lid = be16toh(umad->addr.lid),
		.pkey_index = umad_get_pkey(umad),
		.sl = umad->addr.sl,
		.path_bits = umad->addr.path_bits,
		.global = umad->addr.grh_present,
		.gid_index = umad->addr.gid_index,
		.traffic_class = umad->addr.traffic_class,
		.flow_label = be32toh(umad->addr.flow_label),
	};
	memcpy(incoming->from.gid, umad->addr.gid, GID_SIZE);
}

/* An RMPP request blocks the queue until it is read whole. We use only its first MAD. */
static int receive_long(int port, int length, struct mad_incoming *incoming)
{
	struct ib_user_mad *umad = memory_alloc(1, sizeof(*umad) + length);
	int received = umad_recv(port, umad, &length, 0) >= 0;

	if (received)
		unpack(umad, length, incoming);
	free(umad);
	return received;
}

/* Returns 1, or 0 if the port has nothing, or -errno if it is gone. */
static int receive_from(struct umad_transport *self, int port, struct mad_incoming *incoming)
{
	int length = MAD_SIZE, result = umad_recv(port, self->buffer, &length, 0);

	if (result >= 0) {
		unpack(self->buffer, length, incoming);
		return 1;
	}
	if (result == -ENOSPC)
		return receive_long(port, length, incoming);
	return result == -EIO || result == -ENODEV ? result : 0;
}

/* The ports take turns, so that a flood of SA requests cannot hold up SMPs. */
static int receive_any(struct umad_transport *self, struct mad_incoming *incoming)
{
	int result = 0;

	for (u32 i = 0; i < self->port_count && !result; i++)
		result = receive_from(self, self->ports[self->turn++ % self->port_count], incoming);
	if (result > 0 && self->unanswered &&
	    (incoming->undelivered || incoming->mad[MAD_METHOD_BYTE] & MAD_RESPONSE))
		self->unanswered--;
	return result;
}

static int receive_mad(struct mad_transport *transport, struct mad_incoming *incoming,
		       u32 timeout_ms)
{
	struct umad_transport *self = container_of(transport, struct umad_transport, transport);
	struct pollfd fds[ARRAY_SIZE(self->ports)];

	if (timeout_ms && self->unanswered >= BATCH_FROM_UNANSWERED) {
		int result = receive_any(self, incoming);

		if (result)
			return result;
		usleep(BATCH_US);
	}
	for (u32 i = 0; i < self->port_count; i++)
		fds[i] = (struct pollfd){ .fd = umad_get_fd(self->ports[i]), .events = POLLIN };
	if (timeout_ms &&
	    poll(fds, self->port_count, (int)min_u32(timeout_ms, LONGEST_POLL_MS)) <= 0)
		return 0;
	return receive_any(self, incoming);
}

static u64 now_ms(struct mad_transport *transport)
{
	(void)transport;
	return clock_ms();
}

static int register_agents(struct umad_transport *self, bool as_sm)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		unsigned long mask[16 / sizeof(long)] = { 0 };

		for (size_t m = 0; m < sizeof(classes[i].methods) && classes[i].methods[m]; m++)
			mask[classes[i].methods[m] / LONG_BITS] |=
				1ul << classes[i].methods[m] % LONG_BITS;
		self->agents[i] =
			umad_register(port_for(self, classes[i].mgmt_class), classes[i].mgmt_class,
				      classes[i].version, classes[i].rmpp,
				      as_sm && classes[i].methods[0] ? (long *)mask : NULL);
		if (self->agents[i] < 0)
			return self->agents[i];
	}
	return 0;
}

/* The port has the IsSM capability for as long as its issm device is open. */
static int announce(struct umad_transport *self, const struct local_port *choice)
{
	char path[PATH_MAX];
	int error = umad_get_issm_path(choice->device, choice->port, path, sizeof(path));

	if (error)
		return error;
	self->issm = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return self->issm < 0 ? -errno : 0;
}

int local_port_open(const struct local_port *choice, bool as_sm, struct mad_transport **transport)
{
	struct umad_transport *self = memory_alloc(1, sizeof(*self));
	int error = 0;

	self->transport = (struct mad_transport){ send_mad, receive_mad, now_ms, false };
	self->buffer = memory_alloc(1, sizeof(*self->buffer) + MAD_SIZE);
	self->issm = -1;
	self->ports[self->port_count++] = umad_open_port(choice->device, choice->port);
	if (strcmp(choice->gsi.device, choice->device) != 0)
		self->ports[self->port_count++] =
			umad_open_port(choice->gsi.device, choice->gsi.port);
	if (self->ports[0] < 0 || self->ports[self->port_count - 1] < 0)
		error = -EACCES;
	else if (register_agents(self, as_sm) || (as_sm && announce(self, choice)))
		error = -EBUSY;
	if (error)
		local_port_close(&self->transport);
	else
		*transport = &self->transport;
	return error;
}

void local_port_close(struct mad_transport *transport)
{
	struct umad_transport *self = container_of(transport, struct umad_transport, transport);

	if (self->issm >= 0)
		close(self->issm);
	/*
	 * The port itself stays open until exit, which comes next: ibsim's library crashes if a MAD
	 * arrives for a closed one.
	 */
	free(self->buffer);
	free(self);
}
