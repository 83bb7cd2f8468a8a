// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/fdr10.h"

#include "userspace/lib/fabric/vendor.h"

static void fdr10_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct fabric_port *port = request->subject;

	/* Without an answer, the port keeps what the previous fabric knew. */
	if (reply->status >= 0)
		port->fdr10 = reply->data ? smp_get_fdr10(reply->data) : 0;
}

void fdr10_read(const struct discovery_options *options, struct fabric *fabric)
{
	u32 pending = 0;

	fabric_for_all_ports(port, fabric) {
		const struct fabric_port *old;

		if (!port->peer || fabric_port_mode(port).speed != LANE_QDR ||
		    !vendor_has_mellanox_attributes(port->node))
			continue;
		old = fabric_same_port(options->previous, port);
		port->fdr10 = old ? old->fdr10 : 0;
		if (old && old->peer && fabric_port_agent(port)->copied)
			continue;
		mad_submit(options->sender, &(struct mad_request){
						    .target = &fabric_port_agent(port)->target,
						    .done = fdr10_was_read,
						    .subject = port,
						    .pending = &pending,
						    .attribute = SMP_VENDOR_PORT_INFO,
						    .modifier = port->number,
						    .method = MAD_GET,
					    });
	}
	if (pending)
		options->wait(options->context, &pending);
}
