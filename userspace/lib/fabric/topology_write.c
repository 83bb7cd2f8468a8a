// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Writes the format that topology_parse.c reads, with the spacing of ibnetdiscover. */
#include "userspace/lib/fabric/topology.h"

#include <inttypes.h>

static const struct {
	const char *word, *guid_name;
	char letter;
} written_types[] = {
	[SMP_ADAPTER] = { "Ca", "caguid", 'H' },
	[SMP_SWITCH] = { "Switch", "switchguid", 'S' },
	[SMP_ROUTER] = { "Rt", "rtguid", 'R' },
};

static void write_id(FILE *stream, const struct topology_node *node)
{
	fprintf(stream, "\"%c-%016" PRIx64 "\"", written_types[node->type].letter, node->guid);
}

/* A control character would end the line, so it becomes a space, as in ibnetdiscover. */
static void write_description(FILE *stream, const struct topology_node *node)
{
	fputc('"', stream);
	for (const char *at = node->description; *at; at++)
		fputc((u8)*at < ' ' || *at == 0x7f ? ' ' : *at, stream);
	fputc('"', stream);
}

static void write_port_number(FILE *stream, const struct topology_node *node, u32 number)
{
	fprintf(stream, "[%u]", number);
	if (node->type != SMP_SWITCH)
		fprintf(stream, "(%" PRIx64 ") ", node->ports[number].guid);
}

static void write_cable(FILE *stream, const struct topology_node *node, u32 number)
{
	const struct topology_port *port = &node->ports[number];
	const struct topology_node *peer = port->peer;

	write_port_number(stream, node, number);
	fputc('\t', stream);
	write_id(stream, peer);
	write_port_number(stream, peer, port->peer_port);
	fputs("\t\t# ", stream);
	if (node->type != SMP_SWITCH)
		fprintf(stream, "lid %u lmc %u ", port->lid, port->lmc);
	write_description(stream, peer);
	fprintf(stream, " lid %u %ux%s\n",
		peer->ports[peer->type == SMP_SWITCH ? 0 : port->peer_port].lid, port->mode.lanes,
		smp_speed_name(port->mode.speed));
}

static void write_record(FILE *stream, const struct topology_node *node)
{
	fprintf(stream, "\nvendid=0x%x\ndevid=0x%x\nsysimgguid=0x%" PRIx64 "\n%s=0x%" PRIx64,
		node->vendor_id, node->device_id, node->system_guid,
		written_types[node->type].guid_name, node->guid);
	if (node->type == SMP_SWITCH)
		fprintf(stream, "(%" PRIx64 ")", node->ports[0].guid);
	fprintf(stream, "\n%s\t%u ", written_types[node->type].word, node->port_count);
	write_id(stream, node);
	fputs("\t\t# ", stream);
	write_description(stream, node);
	if (node->type == SMP_SWITCH)
		fprintf(stream, " base port 0 lid %u lmc %u", node->ports[0].lid,
			node->ports[0].lmc);
	fputc('\n', stream);
	for (u32 number = 1; number <= node->port_count; number++)
		if (node->ports[number].peer)
			write_cable(stream, node, number);
}

void topology_write(const struct topology *topology, FILE *stream)
{
	fputs("#\n# Topology file: written by tussah\n#\n", stream);
	for (u32 i = 0; i < topology->count; i++)
		write_record(stream, topology->nodes[i]);
}
