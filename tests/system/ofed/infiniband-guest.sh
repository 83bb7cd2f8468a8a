#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs in the guest of infiniband.bats, and saves each run's output and status in directory $1.
set -eu
# shellcheck source=tests/system/cli/guest.bash
. "${0%/*}/../cli/guest.bash"
cd "$1"

tussah fabric up
printf '%s\n' SET_IPOIB_CM=yes IPOIB_MTU=32768 >/run/openib.conf
record start env OPENIBD_CONFIG=/run/openib.conf openibd start
record no-sm tussah check --json

opensm --daemon --log_file /run/opensm.log
for n in 0 1; do
	wait_until file_has "/sys/class/infiniband/tib$n/ports/1/state" '4: ACTIVE'
done
ip address add 10.1.0.1/24 dev ib0
ip link set ib0 up
wait_until file_has /sys/class/net/ib0/carrier 1
record check tussah check --json
record cm tussah check --json --rdma-cm --device tib0
record no-traffic tussah check --json --no-traffic
tussah snapshot -o snapshot.tar.gz
record ibdev2netdev ibdev2netdev

# What udev would run for a partition's child, when its parent appears and when it changes.
perl "-I${0%/*}/../../../installer" "-I${0%/*}/../../../userspace/lib/perl" \
	-MTussah::Installer::Ipoib::Files=render_interface -e \
	'print render_interface(udev => {qw(name ib1.8001 parent ib1 pkey 8001 mode connected onboot 1)})' |
	sed -n 's/.*RUN+="\(.*\)"$/\1/p' >/run/rule
record child sh -ec '. /run/rule; . /run/rule; cd /sys/class/net; cat ib1.8001/pkey ib1.8001/mode; ip link show up dev ib1'
record stop openibd stop
