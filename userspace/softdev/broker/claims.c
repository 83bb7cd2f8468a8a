// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Allocates the CM's port numbers, by the rules of bind(2). */
#include "userspace/lib/softdev/port.h"
#include "userspace/softdev/broker/broker.h"

#include <stdlib.h>
#include <unistd.h>

#define FIRST_EPHEMERAL 32768
#define EPHEMERAL_COUNT 28232

struct claim {
	struct claim *next; /* the next claim on the same port */
	struct broker_client *client;
	u32 id;
	struct port_claim params;
	int name_fd; /* shows other scopes that somebody listens; negative if nobody does */
};

/* The claims by service ID, which is the port space followed by the port. */
static struct key_map ports;

static u64 service_of(const struct port_claim *params)
{
	return (u64)params->space << 16 | params->port;
}

static bool covers(const struct port_claim *params, const u8 gid[GID_SIZE])
{
	if (!gid_is_wildcard(params->address))
		return !memcmp(params->address, gid, GID_SIZE);
	return params->dual_stack || roce_is_ipv4(params->address) == roce_is_ipv4(gid);
}

static bool conflicts(const struct port_claim *wanted, const struct claim *self)
{
	for (const struct claim *other = key_map_get(&ports, service_of(wanted)); other;
	     other = other->next) {
		const struct port_claim *held = &other->params;

		if (other == self ||
		    (held->reusable && wanted->reusable && !held->listening && !wanted->listening))
			continue;
		if (covers(held, wanted->address) || covers(wanted, held->address))
			return true;
	}
	return false;
}

static int pick_port(struct port_claim *params)
{
	static u32 next_number;

	for (u32 tries = 0; tries < EPHEMERAL_COUNT; tries++) {
		params->port = FIRST_EPHEMERAL + next_number++ % EPHEMERAL_COUNT;
		if (!key_map_get(&ports, service_of(params)))
			return 0;
	}
	return -EADDRNOTAVAIL;
}

static void unlink_claim(struct claim *claim)
{
	u64 service = service_of(&claim->params);
	struct claim *first = key_map_get(&ports, service), **at = &first;

	while (*at && *at != claim)
		at = &(*at)->next;
	if (*at)
		*at = claim->next;
	if (first)
		key_map_try_put(&ports, service, first);
	else
		key_map_remove(&ports, service);
	if (claim->name_fd >= 0)
		close(claim->name_fd);
	free(claim);
}

void claim_release(struct broker_client *client, u32 id)
{
	struct claim *claim = key_map_get(&client->claims, id);

	key_map_remove(&client->claims, id);
	if (claim)
		unlink_claim(claim);
}

void claims_release_all(struct broker_client *client)
{
	struct claim *claim;

	for (size_t at = 0; (claim = key_map_next(&client->claims, &at));)
		unlink_claim(claim);
	key_map_clear(&client->claims);
}

int claim_make(struct broker_client *client, u32 id, struct port_claim *params)
{
	struct claim *claim;

	if (!params->port && pick_port(params))
		return -EADDRNOTAVAIL;
	if (conflicts(params, key_map_get(&client->claims, id)))
		return -EADDRINUSE;
	claim_release(client, id);
	claim = malloc(sizeof(*claim));
	if (!claim)
		return -ENOMEM;
	*claim = (struct claim){ key_map_get(&ports, service_of(params)), client, id, *params, -1 };
	if (params->listening)
		claim->name_fd = rendezvous_take_name(
			broker_scope, string_format(LISTENER_NAME "%u/%u", params->space,
						    params->port, client->slot, id)
					      .text);
	if (key_map_try_put(&ports, service_of(params), claim) ||
	    key_map_try_put(&client->claims, id, claim)) {
		unlink_claim(claim);
		return -ENOMEM;
	}
	if (params->listening)
		held_deliver(service_of(params));
	return 0;
}

/* A listener shares its address with no other claim, so the first match is the only one. */
struct broker_client *claim_holder(u64 service_id, const u8 gid[GID_SIZE], u32 *id)
{
	for (const struct claim *claim = key_map_get(&ports, service_id); claim;
	     claim = claim->next) {
		if (claim->params.listening && covers(&claim->params, gid)) {
			*id = claim->id;
			return claim->client;
		}
	}
	return NULL;
}
