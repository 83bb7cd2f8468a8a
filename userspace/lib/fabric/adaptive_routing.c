// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/adaptive_routing.h"

#include "userspace/lib/fabric/vendor.h"

static void adaptive_routing_was_read(const struct mad_request *request,
				      const struct mad_reply *reply)
{
	enum adaptive_routing *state = request->subject;

	if (reply->data && mad_get(reply->data, ADAPTIVE_ROUTING_INFO_ENABLED))
		*state = ADAPTIVE_ROUTING_ON;
	else if (reply->data || reply->status == MAD_BAD_ATTRIBUTE)
		*state = ADAPTIVE_ROUTING_OFF;
}

void adaptive_routing_read(struct mad_sender *sender, struct fabric_node *switch_node,
			   enum adaptive_routing *state, u32 *pending)
{
	*state = ADAPTIVE_ROUTING_UNKNOWN;
	if (vendor_has_mellanox_attributes(switch_node))
		mad_submit(sender, &(struct mad_request){
					   .target = &switch_node->ports[0].end->target,
					   .done = adaptive_routing_was_read,
					   .subject = state,
					   .pending = pending,
					   .attribute = SMP_ADAPTIVE_ROUTING_INFO,
					   .method = MAD_GET,
				   });
}
