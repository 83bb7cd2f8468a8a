#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `tussah diag topology`, checked with Slurm, Graphviz and Python's csv module.

load cables

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# Two rails, a host on a spine, an aggregation node, and an adapter without a host name.
	dump_of >rails.topo <<-'END'
		MF0;leaf a1:MQM8700/U1|1|gpu01 mlx5_0|1
		MF0;leaf a1:MQM8700/U1|2|gpu02.example.org HCA-1|1
		MF0;leaf a1:MQM8700/U1|3|gpu03 mlx5_0|1
		MF0;leaf a1:MQM8700/U1|36|Mellanox Technologies Aggregation Node|1
		leaf-a2|1|gpu01 mlx5_1|1
		leaf-a2|2|gpu02.example.org HCA-2|1
		leaf-a2|3|gpu04 mlx5_1|1
		leaf-b|1|cpu9 mlx5_0|1
		leaf-b|2|cpu10 mlx5_0|1
		leaf-b|3|cpu11 mlx5_0|1
		leaf-b|4|cpu12 mlx5_0|1
		leaf-b|5|MT4123 ConnectX6   Mellanox Technologies|1
		spine|1|MF0;leaf a1:MQM8700/U1|20
		spine|2|leaf-a2|20
		spine|3|leaf-b|20
		spine|4|admin mlx5_0|1
	END
	small_tree | sed 's/^leaf1/=cmd(leaf, 1)/; s/^leaf2/-leaf\\N \&amp; <b>/' | dump_of >odd.topo
	printf '%s "@top"\n' "$(guid_of spine1)" >names
}

@test "Slurm: each host is listed once, and what is no host is left out" {
	tussah diag topology --slurm --from rails.topo 2>errors | grep -v '^#' >topology.conf
	diff - topology.conf <<-'END'
		SwitchName=leaf-a2 Nodes=gpu[01-04]
		SwitchName=leaf-b Nodes=cpu[9-12]
		SwitchName=spine-hosts Nodes=admin
		SwitchName=spine Switches=leaf-a2,leaf-b,spine-hosts
	END
	grep '1 adapter ports are left out' errors
	printf '%s "cpu13 mlx5_0"\n' "$(guid_of 'MT4123 ConnectX6   Mellanox Technologies')" >names
	run -0 tussah diag topology --slurm --from rails.topo --node-name-map names --hosts 'cpu[10-13]'
	[ "${lines[1]}" = 'SwitchName=leaf-b Nodes=cpu[10-13]' ]
	run -3 tussah diag topology --slurm --from rails.topo --hosts 'cpu[9-14]'
	[[ $output == *'not in the fabric: cpu[13-14]'* ]]
}

# slurm_reads DUMP HOSTS: slurmctld starts with the file, in a network namespace of its own, and has
# every host below its top switch.
slurm_reads() {
	mkdir -p state
	tussah diag topology --slurm --from "$1" >topology.conf
	cat >slurm.conf <<-END
		ClusterName=test
		SlurmctldHost=localhost
		SlurmUser=root
		AuthType=auth/none
		CredType=cred/none
		MailProg=/bin/true
		StateSaveLocation=$PWD/state
		SlurmctldPidFile=$PWD/pid
		TopologyPlugin=topology/tree
		NodeName=$2 NodeAddr=$(nodeset -e "$2" | sed 's/[^ ]*/127.0.0.1/g; s/ /,/g') State=DOWN
		PartitionName=all Nodes=ALL
	END
	# shellcheck disable=SC2016 # for the inner shell
	SLURM_CONF=$PWD/slurm.conf unshare --net --pid --fork bash -ec '
		ip link set lo up
		# getaddrinfo() gives no IPv4 address to a host that has only 127.0.0.1.
		ip address add 127.0.0.2/8 dev lo
		slurmctld -D -c -i >slurmctld.log 2>&1 &
		timeout 30 scontrol show topology >shown' 3>&- || { cat slurmctld.log && return 1; }
	run ! grep -iE 'fatal|(error|warning).*(switch|topology)' slurmctld.log
	[ "$(grep -c ^SwitchName shown)" = "$(grep -c ^SwitchName topology.conf)" ]
	[ "$(tail -1 shown | sed 's/.* Nodes=\([^ ]*\).*/\1/' | nodeset -f)" = "$(nodeset -f "$2")" ]
}

# bats test_tags=all
@test "Slurm: slurmctld accepts the files for rails, odd names, a tree of three levels and a torus" {
	((EUID == 0)) || skip 'slurmctld needs root'
	needs_peers slurm
	slurm_reads rails.topo 'admin,cpu[9-12],gpu[01-04]'
	slurm_reads odd.topo 'n[1-6]'
	mkfabric fattree 128 --radix 8 >tree.topo
	slurm_reads tree.topo 'H[0-127]'
	[ "$(grep -c Level=1 shown)" = 8 ]
	mkfabric torus 3 3 3 >torus.topo
	slurm_reads torus.topo 'H[0-26]'
}

@test "CSV: a name is never a formula, and --expect reads it back" {
	tussah diag topology --csv --from odd.topo --node-name-map names >cables.csv
	python3 - <<-'END'
		import csv
		rows = list(csv.DictReader(open("cables.csv")))
		names = {row[end] for row in rows for end in ("from_node", "to_node")}
		assert len(rows) == 12 and {"'=cmd(leaf, 1)", "'@top", "spine2"} < names, names
		assert not any(name[0] in "=+-@" for name in names)
		columns = ["from_node", "from_port", "to_node", "to_port"]
		with open("no-guids.csv", "w") as out:
		    csv.writer(out).writerows([columns] + [[row[c] for c in columns] for row in rows])
	END
	tussah diag --from odd.topo --expect cables.csv
	tussah diag --from odd.topo --expect no-guids.csv --node-name-map names
	run -1 tussah diag --from odd.topo --expect no-guids.csv
	[ "$(tussah diag topology --csv --from rails.topo | wc -l)" = 16 ]
}

# bats test_tags=all
@test "Graphviz: dot draws every node and cable, and a name stays text" {
	needs_peers graphviz
	tussah diag topology --dot --from odd.topo --node-name-map names >fabric.dot
	run -0 dot -Tjson fabric.dot
	holds '(.objects | length) == 11 and (.edges | length) == 12'
	holds '[.objects[]._ldraw_[].text] | index("-leaf\\N &amp; <b>") and index("@top")'
}
