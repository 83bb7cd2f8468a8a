#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # inner shells; variables of bats and hosts.bash
bats_require_minimum_version 1.5.0

setup() {
	load helpers
	one_host
}

teardown() {
	remove_hosts
}

@test "with no adapter, write-bw sweeps the software device and says so" {
	run -0 --separate-stderr perf a write-bw -D 0.01 --json run.json
	[[ $stderr == *'no RDMA device, so the software device tussah0 is used'* ]]
	[[ $output == *'median us'*'p99 us'*'p99.9 us'*MiB/s*messages/s*CPU%*' 2 B '*' 1 MiB '* ]]
	holds '.format == 1 and .host.name == "a" and .far_host == .host and .host.cpus > 0'
	holds ".host.kernel == \"$(uname -r)\" and .results[0].device.name == \"tussah0\""
	holds '[.results[0].rows[].size] == [range(1; 21) | pow(2; .)]'
	holds '.results[0].rows | all((.bytes_per_second / .messages_per_second / .size - 1 | fabs) < 0.01)'
	figures_are_consistent
}

@test "every test runs on every transport that has it, plain and verified" {
	local -A has=([UD]='send-lat send-bw')
	has[UC]="${has[UD]} write-lat write-bw"
	has[RC]="${has[UC]} read-lat read-bw atomic-lat atomic-bw"
	for transport in RC UC UD; do
		saved a verbs -t "$transport" -s 1,4001 -n 40
		tests_are "${has[$transport]}"
		figures_are_consistent
		saved a verbs -t "${transport,,}" -s 1,4001 -n 40 --verify
		holds ".results | all(.verified and .transport == \"$transport\")"
		holds '.results | all(.rows[].messages == if .latency == "half_round_trip" then 80 else 40 end)'
	done
	saved a verbs --rdma-cm -s 300K -n 10 --verify
	tests_are "${has[RC]}"
}

@test "the device's counters confirm the messages that were reported" {
	# Each size is preceded by a warm-up of a tenth of its messages, plus one.
	soft a --stats tussah perf write-bw -s 1000 -n 1234 --json=run.json 2>"$SHARED/client.log"
	holds '.results[0].rows[0].messages == 1234'
	(($(counter bytes_completed) == (1234 + 124) * 1000))
}

@test "UD's sweep ends at the MTU, and a larger size is refused" {
	saved a send-bw -t ud -n 10
	holds '.results[0] | .rows[-1].size == .device.mtu'
	run -1 perf a send-bw -t ud -s 8K
	[[ $output == *'send-bw of 8 KiB: a UD message'*'4 KiB'* ]]
}

@test "--verify finds one wrong bit in each kind of test" {
	local shim test
	shim=$(build_shim faulty_io cc)
	spoiled() {
		soft a sh -c 'LD_PRELOAD=$0:$LD_PRELOAD exec tussah perf "$@"' "$shim" "$@" -s 1000 -n 60
	}
	for test in {send,write,read}-{lat,bw} stream rr; do
		run -1 spoiled "$test" --verify --json=run.json
		[[ $output == *'verification failed: byte 500 of message 49 '* ]]
	done
	# The far end's error is named even if it takes much longer to arrive than the data does.
	cat >"$SHARED/slow-ssh" <<-'END'
		sh -c "$2" | while read -r line; do
			case $line in *verification*) sleep 0.8 ;; esac
			printf '%s\n' "$line"
		done
	END
	run -1 spoiled rr 127.0.0.1 --ssh "sh $SHARED/slow-ssh" --verify
	[[ $output == *'verification failed: byte 500 of message 49 '* ]]
	run -1 spoiled atomic-bw --verify
	[[ $output == *'verification failed: fetch-and-add 50 returned 51'* ]]
	[[ ! -e $SHARED/run.json ]]
	spoiled write-bw
}

@test "mistakes on the command line name their cause" {
	local status_wanted arguments wanted
	while IFS='|' read -r status_wanted arguments wanted; do
		# shellcheck disable=SC2086 # several words
		run "-$status_wanted" perf a $arguments </dev/null
		[[ $output == *"$wanted"* ]]
	done <<-'END'
		2||name a test
		2|write-bw,wrte-lat|no test `wrte-lat`
		2|read-bw -t uc|UC has only sends and writes
		2|send-bw -t xrc|expected RC, UC or UD
		2|send-bw -s 0|--size 0: expected
		2|send-bw -s 2G|--size 2G: expected
		2|send-bw -s 8,|--size 8,: expected
		2|send-bw -s 1M:8|--size 1M:8: expected
		2|send-bw -D nan|--duration nan: expected
		2|send-bw -D 1 -n 5|not both
		2|send-bw -n -5|--iterations -5: expected
		2|send-bw --write|--write does not go with send-bw
		2|send-bw a b|unexpected argument b
		2|stream -d mlx5_0|uses no verbs device
		2|--listen -s 8|give it at the other end
		2|mpi --only Scatter|no benchmark `Scatter`
		2|report|report needs a run
		1|send-bw 198.51.100.9|there is no route to 198.51.100.9
		1|send-bw -d mlx5_0|there is no RDMA device mlx5_0
		1|send-bw -d tussah0:2|tussah0 has no such port
		1|send-bw -x 200|has no GID 200
		1|send-bw --json=/missing/run.json|cannot write /missing/run.json
		0|rds --help|rds-stress
		0|--help|Examples:
	END
}

PALLAS=(mpi-{pingpong,pingping,sendrecv,exchange,bcast,reduce,allreduce,allgather,alltoall,barrier})

@test "mpi starts Open MPI, and runs the whole set" {
	saved a mpi --mpirun 'mpirun.openmpi --oversubscribe' -s 6,40K -n 5 --verify
	tests_are "${PALLAS[*]}"
	holds '.results | all(.device.description | startswith("Open MPI"))'
	holds '.results[5].rows | map(.size) == [8, 40960]'
	figures_are_consistent
}

@test "mpi runs under MPICH's launcher, over the software device" {
	soft a --require-traffic=100K mpirun.mpich -n 3 tussah perf mpi -s 4K -D 0.005 --json=run.json
	tests_are "${PALLAS[*]}"
	holds '.results | all(.device.description | startswith("MPICH")) and .[0].ranks == 2 and .[9].ranks == 3'
}

@test "mpi takes the library from beside a site's launcher" {
	mkdir -p "$SHARED"/site/{bin,lib}
	cp -L "$(command -v mpiexec.hydra)" "$(command -v hydra_pmi_proxy)" "$SHARED/site/bin"
	cp -L "$(cc -print-file-name=libmpich.so.12)" "$SHARED/site/lib/libmpi.so.12"
	saved a mpi --mpirun "$SHARED/site/bin/mpiexec.hydra" --only barrier -n 2
	holds ".results[0].device.name == \"$SHARED/site/lib/libmpi.so.12\""
}

wrong_results_fail() {
	local library benchmark
	library=$(build_shim faulty_mpi mpicc.mpich)
	for benchmark; do
		run ! perf a mpi --mpirun mpirun.mpich --mpi-library "$library" --only "$benchmark" -s 8 -n 1
		[[ $output == *"$benchmark of "*'verification failed'* ]]
	done
}

@test "mpi finds a wrong sum" {
	wrong_results_fail Allreduce
}

# bats test_tags=all
@test "mpi finds a wrong result in every benchmark" {
	wrong_results_fail PingPong PingPing Sendrecv Exchange Bcast Reduce Allgather Alltoall Barrier
}

# bats test_tags=all
@test "RDS and verbs run on kernel rxe" {
	on a vm --timeout 900 --share "$SHARED" -- bash -ec '
		ip link set lo up
		ip link add d0 up type dummy && ip address add 192.0.2.2/24 dev d0
		modprobe -a rdma_rxe rds_rdma && rdma link add rxe0 type rxe netdev d0
		tussah perf verbs,rds --address 192.0.2.2 -s 1000,64K -n 10 --verify --timeout 60 --json=run.json'
	holds '.results | length == 12 and (.[:8] | all(.device | .name == "rxe0" and .address == "::ffff:192.0.2.2"))'
	holds '.results[8:] | all(.transport == "RDS/RDMA") and (.[1:] | all(.verified))'
	figures_are_consistent
}
