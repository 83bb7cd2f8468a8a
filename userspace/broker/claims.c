// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The CM's port numbers, with the rules of bind(2). */
#include "userspace/broker/broker.h"
#include "userspace/lib/soft/port.h"

#include <stdlib.h>

#define FIRST_EPHEMERAL 32768
#define EPHEMERAL_COUNT 28232

struct claim {
	struct claim *next; /* on the same port */
	struct client *client;
	u32 id;
	struct port_claim terms;
};

/* By service ID, which is the port space and then the port. */
static struct table ports;

static u64 service_of(const struct port_claim *terms)
{
	return (u64)terms->space << 16 | terms->port;
}

static bool covers(const struct port_claim *terms, const u8 gid[GID_SIZE])
{
	if (!gid_is_wildcard(terms->address))
		return !memcmp(terms->address, gid, GID_SIZE);
	return terms->dual_stack || roce_is_ipv4(terms->address) == roce_is_ipv4(gid);
}

static bool conflicts(const struct port_claim *wanted, const struct claim *self)
{
	for (const struct claim *other = table_find(&ports, service_of(wanted)); other;
	     other = other->next) {
		const struct port_claim *held = &other->terms;

		if (other == self ||
		    (held->reusable && wanted->reusable && !held->listening && !wanted->listening))
			continue;
		if (covers(held, wanted->address) || covers(wanted, held->address))
			return true;
	}
	return false;
}

static int pick_port(struct port_claim *terms)
{
	static u32 turn;

	for (u32 tries = 0; tries < EPHEMERAL_COUNT; tries++) {
		terms->port = FIRST_EPHEMERAL + turn++ % EPHEMERAL_COUNT;
		if (!table_find(&ports, service_of(terms)))
			return 0;
	}
	return -EADDRNOTAVAIL;
}

static void unlink_claim(struct claim *claim)
{
	u64 service = service_of(&claim->terms);
	struct claim *first = table_find(&ports, service), **at = &first;

	while (*at && *at != claim)
		at = &(*at)->next;
	if (*at)
		*at = claim->next;
	if (first)
		table_put(&ports, service, first);
	else
		table_remove(&ports, service);
	free(claim);
}

void claim_release(struct client *client, u32 id)
{
	struct claim *claim = table_find(&client->claims, id);

	table_remove(&client->claims, id);
	if (claim)
		unlink_claim(claim);
}

void claims_release_all(struct client *client)
{
	struct claim *claim;

	for (u32 at = 0; (claim = table_next(&client->claims, &at));)
		unlink_claim(claim);
	table_clear(&client->claims);
}

int claim_make(struct client *client, u32 id, struct port_claim *terms)
{
	struct claim *claim;

	if (!terms->port && pick_port(terms))
		return -EADDRNOTAVAIL;
	if (conflicts(terms, table_find(&client->claims, id)))
		return -EADDRINUSE;
	claim_release(client, id);
	claim = malloc(sizeof(*claim));
	if (!claim)
		return -ENOMEM;
	*claim = (struct claim){ table_find(&ports, service_of(terms)), client, id, *terms };
	if (table_put(&ports, service_of(terms), claim) || table_put(&client->claims, id, claim)) {
		unlink_claim(claim);
		return -ENOMEM;
	}
	return 0;
}

struct client *claim_listener(u64 service_id, const u8 gid[GID_SIZE], u32 *id)
{
	for (const struct claim *claim = table_find(&ports, service_id); claim; claim = claim->next) {
		if (claim->terms.listening && covers(&claim->terms, gid)) {
			*id = claim->id;
			return claim->client;
		}
	}
	return NULL;
}
