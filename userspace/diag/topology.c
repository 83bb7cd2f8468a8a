// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah diag topology`: writes the cabling for other programs. */
#include <inttypes.h>

#include "userspace/diag/csv.h"
#include "userspace/diag/slurm.h"
#include "userspace/diag/source.h"
#include "userspace/diag/subcommands.h"
#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/messages.h"

static const char topology_help[] =
	"usage: tussah diag topology --slurm|--csv|--dot [OPTION]...\n"
	"\n"
	"Prints the fabric's cabling. Exits with 3 if the result may lack something.\n"
	"\n"
	"      --slurm               as Slurm's topology.conf\n"
	"      --hosts NODESET       with --slurm, list only these hosts\n"
	"      --csv                 as a table of cables, which tussah diag --expect reads\n"
	"      --dot                 as a graph for Graphviz\n" DIAG_SOURCE_HELP "\n"
	"Examples:\n"
	"  tussah diag topology --slurm --hosts \"$(sinfo -ho %N)\" >topology.conf\n"
	"  tussah diag topology --csv >plan.csv\n"
	"  tussah diag topology --dot --from fabric.txt | dot -Tpdf >fabric.pdf\n";

static bool leads_a_cable(const struct fabric_port *port)
{
	return fabric_port_leads_link(port) && !fabric_node_is_aggregation(port->peer->node);
}

static void put_csv_port(const struct fabric_port *port)
{
	csv_write_text(stdout, fabric_node_description(port->node).text);
	printf(",%u,%s,", port->number, fabric_guid_text(port->node->guid).text);
}

static void print_cables_as_csv(const struct fabric *fabric)
{
	puts("from_node,from_port,from_guid,to_node,to_port,to_guid,link");
	fabric_for_all_ports(port, fabric) {
		if (!leads_a_cable(port))
			continue;
		put_csv_port(port);
		put_csv_port(port->peer);
		puts(fabric_mode_name(fabric_port_mode(port)).text);
	}
}

/* Graphviz reads backslash escapes and HTML entities in a label. */
static void put_dot_node(const struct fabric_node *node)
{
	struct string name = fabric_node_description(node);

	printf("\t\"0x%016" PRIx64 "\" [shape=%s, label=\"", node->guid,
	       fabric_is_switch(node) ? "box" : "ellipse");
	for (const char *at = name.text; *at; at++)
		if (*at == '&')
			fputs("&amp;", stdout);
		else
			printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	puts("\"];");
}

static void print_graph(const struct fabric *fabric)
{
	puts("graph fabric {\n\trankdir=LR;\n\tranksep=2;\n\tedge [fontsize=8];");
	fabric_for_each_node(node, fabric)
		if (!fabric_node_is_aggregation(node))
			put_dot_node(node);
	fabric_for_all_ports(port, fabric)
		if (leads_a_cable(port))
			printf("\t\"0x%016" PRIx64 "\" -- \"0x%016" PRIx64
			       "\" [taillabel=%u, headlabel=%u, tooltip=\"%s\"];\n",
			       port->node->guid, port->peer->node->guid, port->number,
			       port->peer->number, fabric_mode_name(fabric_port_mode(port)).text);
	puts("}");
}

int diag_topology_command(int argc, char **argv)
{
	struct diag_source source = { 0 };
	struct nodeset wanted = { 0 };
	struct survey survey;
	const char *hosts = NULL;
	bool slurm = false, csv = false, dot = false;
	const struct argument_syntax syntax = {
		.command = "tussah diag topology",
		.usage = topology_help,
		.options = { { "slurm", .flag = &slurm },
			     { "csv", .flag = &csv },
			     { "dot", .flag = &dot },
			     { "hosts", .value = &hosts },
			     DIAG_SOURCE_OPTIONS(&source) },
	};
	int status;

	arguments_parse(&syntax, argc, argv);
	if (slurm + csv + dot != 1)
		return message_usage("give one of --slurm, --csv and --dot");
	if (hosts && !slurm)
		return message_usage("--hosts goes with --slurm");
	if (hosts && nodeset_expand(&wanted, hosts))
		return message_usage("--hosts: %s", wanted.error);
	status = diag_read(&source, (struct survey_scope){ 0 }, &survey);
	if (!status) {
		if (!slurm)
			(csv ? print_cables_as_csv : print_graph)(survey.fabric);
		else if (slurm_write_topology(stdout, survey.fabric, hosts ? &wanted : NULL))
			status = DIAG_EXIT_UNKNOWN;
		if (survey_is_partial(&survey))
			status = message_error(
				DIAG_EXIT_UNKNOWN,
				"a part of the fabric could not be seen; tussah diag says which");
	}
	nodeset_free(&wanted);
	survey_free(&survey);
	return status;
}
