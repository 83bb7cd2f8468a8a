#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs in the guest of rxe.bats, and saves each run's output and status in directory $1.
set -eu
# shellcheck source=tests/system/cli/guest.bash
. "${0%/*}/guest.bash"
cd "$1"

ip link add d0 type dummy
echo 1 >/proc/sys/net/ipv6/conf/d0/disable_ipv6
rdma link add rxe0 type rxe netdev d0
record down tussah check --json
ip link set d0 up
record no-address tussah check --json
echo 0 >/proc/sys/net/ipv6/conf/d0/disable_ipv6
wait_until eval 'ip -6 address show dev d0 scope link -tentative | grep .'
record link-local tussah check --json
ip address add 192.0.2.1/24 dev d0
ulimit -l unlimited

record plain tussah check --json
cat /sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts >packets
record text tussah check
record cm tussah check --json --rdma-cm
record status tussah status --json
record no-traffic tussah check --json --no-traffic
tussah snapshot -o snapshot.tar.gz
tussah perf write-bw --device rxe0 --size 64K -n 16 --json=perf.json
cp /sys/class/infiniband/rxe0/ports/1/rate rate
record user prlimit --memlock=65536 setpriv --reuid 65534 --regid 65534 --clear-groups tussah check --json
record no-memlock prlimit --memlock=0 setpriv --reuid 65534 --regid 65534 --clear-groups tussah check --json
record decoy env "LD_PRELOAD=$1/faults.so" FAULT=decoy tussah check --json
record crash env "LD_PRELOAD=$1/faults.so" FAULT=crash tussah check --json
record hang env "LD_PRELOAD=$1/faults.so" FAULT=hang tussah check --json --timeout 2 &
wait_until pgrep -r RSD check-traffic
ip link set d0 carrier off
ip link set d0 carrier on
wait $!
# The test fails if a process is still listed.
WAIT=10 wait_until eval '! pgrep -r RSD check-traffic >leftovers' || :

ip link add bond0 type bond mode active-backup miimon 10
for member in m0 m1; do
	ip link add "$member" type dummy
	ip link set "$member" master bond0
done
ip link set bond0 up
rdma link add rxe1 type rxe netdev bond0
ip link set m1 carrier off
wait_until grep -x 1 /sys/class/net/bond0/carrier
record bond tussah check --json --no-traffic --device rxe1 --expect 2
tussah snapshot -o bond.tar.gz
