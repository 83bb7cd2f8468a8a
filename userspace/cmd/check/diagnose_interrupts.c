// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds an adapter whose interrupts are handled by the CPUs of another NUMA node. */
#include <sched.h>

#include "userspace/cmd/check/diagnose.h"

#define NUMA_NODES "/sys/devices/system/node"
#define MAX_CPUS 8192
#define MAX_CPU_LIST_BYTES (8 * MAX_CPUS)

struct cpu_list {
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

/* Reads a list such as "0-15,32-47", and returns how many CPUs it has. */
static int read_cpus(const char *path, struct cpu_list *cpus)
{
	unsigned long next = 0;
	struct text text;

	*cpus = (struct cpu_list){ 0 };
	sysfs_open(&text, path, MAX_CPU_LIST_BYTES);
	for (char *at = text_line(&text); at && *at >= '0' && *at <= '9'; at += *at == ',') {
		unsigned long first = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;

		/* The kernel's ranges ascend. */
		for (next = first > next ? first : next; next <= last && next < MAX_CPUS; next++)
			CPU_SET_S(next, sizeof(*cpus), cpus->sets);
	}
	text_close(&text);
	return CPU_COUNT_S(sizeof(*cpus), cpus->sets);
}

/* Not every kernel says which of the allowed CPUs takes an interrupt. */
static int read_affinity(const char *irq, struct cpu_list *cpus)
{
	return read_cpus(string_format("/proc/irq/%s/effective_affinity_list", irq).text, cpus) ?:
		       read_cpus(string_format("/proc/irq/%s/smp_affinity_list", irq).text, cpus);
}

void diagnose_interrupts(struct findings *findings, const struct host_adapter *adapter)
{
	struct finding_subject subject =
		finding_subject(findings, string_or(adapter->device, adapter->address));
	int node = adapter->numa_node, node_cpus, total = 0, local = 0;
	struct cpu_list near, cpus;
	glob_t irqs;

	if (node < 0 || !*string_or(adapter->device, adapter->bond_device) ||
	    sysfs_count(NUMA_NODES, "node[0-9]*") < 2)
		return;
	node_cpus = read_cpus(string_format(NUMA_NODES "/node%d/cpulist", node).text, &near);
	irqs = sysfs_list(string_format(SYSFS_PCI_DEVICES "/%s", adapter->address).text,
			  "msi_irqs/*");
	for (size_t i = 0; i < irqs.gl_pathc; i++) {
		total += !!read_affinity(basename(irqs.gl_pathv[i]), &cpus);
		CPU_AND_S(sizeof(cpus), cpus.sets, cpus.sets, near.sets);
		local += !!CPU_COUNT_S(sizeof(cpus), cpus.sets);
	}
	globfree(&irqs);
	if (!total || !node_cpus) {
		finding_add(&subject, "numa", FINDING_SKIP, "it is on NUMA node %d, %s", node,
			    node_cpus ? "and the CPUs of its interrupts are unknown" :
					"which has no CPU");
		return;
	}
	/*
	 * A driver gives each CPU one interrupt, starting with its own node. So only as many can be
	 * expected there as that node has CPUs, and it is a fault if under half of those are.
	 */
	if (2 * local >= (int)min_u32(total, node_cpus))
		finding_add(&subject, "numa", FINDING_OK,
			    "it is on NUMA node %d, with %d of its %d interrupts", node, local,
			    total);
	else
		finding_fix(
			finding_add(
				&subject, "numa", FINDING_WARN,
				"it is on NUMA node %d, but %d of its %d interrupts are on another node",
				node, total - local, total),
			"run irqbalance, or write " NUMA_NODES "/node%d/cpulist into "
			"/proc/irq/N/smp_affinity_list for each N in " SYSFS_PCI_DEVICES
			"/%s/msi_irqs",
			node, adapter->address);
}
