#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs in the guest of openibd.bats: boots systemd with our units, and has it run the steps below.
# usage: systemd-guest.sh boot PREFIX RESULTS STEPS [LINE OF openib.conf]...
set -eu
# shellcheck source=tests/system/cli/guest.bash
. "${0%/*}/../cli/guest.bash"
units=/etc/systemd/system
conf=/etc/infiniband/openib.conf
nvmet=/sys/kernel/config/nvmet

# systemd is process 1 of a namespace, so that the guest's own init can still report.
boot() {
	local prefix=$1 out=$2 steps=$3 dir unit
	for dir in $units /lib/systemd/system-generators /lib/systemd/system/{multi-user,sysinit,sockets,timers}.target.wants \
		/etc/infiniband /etc/init.d; do
		mkdir -p "$dir"
		mount -t tmpfs -o mode=755 none "$dir"
	done
	rm -f /.dockerenv /etc/fstab
	cp -r "$prefix"/lib/systemd/system/* $units
	cp "$prefix/etc/init.d/opensmd" /run
	# shellcheck disable=SC2016 # for openibd
	printf '%s\n' 'NODE_DESC=$(hostname -s)' NFSRDMA_LOAD=yes IPATH_LOAD=yes "${@:4}" >$conf
	printf '[Service]\nExecStart=/bin/true\nLimitMEMLOCK=65536\n' >$units/slurmd.service
	printf '[Unit]\nDefaultDependencies=no\nRequires=shutdown.target\nAfter=shutdown.target\n' >$units/down.target
	cat >$units/steps.service <<-END
		[Unit]
		DefaultDependencies=no
		After=multi-user.target
		Wants=multi-user.target systemd-journald.service
		[Service]
		Environment="PATH=$PATH"
		ExecStart="$0" as_service "$out" $steps
		StandardOutput=file:$out/steps.log
	END
	# A template has no state of its own.
	for unit in "$prefix"/lib/systemd/system/*[^@].service; do
		systemctl --root / is-enabled "${unit##*/}" || :
	done >"$out/enabled"
	systemctl --quiet --root / enable openibd
	mkfifo /run/finished
	unshare --pid --mount-proc --fork --kill-child /lib/systemd/systemd --unit=steps.service &
	cat /run/finished
}

modules() {
	cut -d' ' -f1 /proc/modules
}

nvme_up() {
	modprobe -a nvmet_rdma nvme_rdma
	truncate -s 8M /run/disk
	mkdir -p $nvmet/subsystems/nqn.test/namespaces/1 $nvmet/ports/1
	echo 1 >$nvmet/subsystems/nqn.test/attr_allow_any_host
	echo -n /run/disk >$nvmet/subsystems/nqn.test/namespaces/1/device_path
	echo 1 >$nvmet/subsystems/nqn.test/namespaces/1/buffered_io
	echo 1 >$nvmet/subsystems/nqn.test/namespaces/1/enable
	echo rdma >$nvmet/ports/1/addr_trtype
	echo ipv4 >$nvmet/ports/1/addr_adrfam
	echo 192.0.2.1 >$nvmet/ports/1/addr_traddr
	echo 4420 >$nvmet/ports/1/addr_trsvcid
	ln -s $nvmet/subsystems/nqn.test $nvmet/ports/1/subsystems
	echo transport=rdma,traddr=192.0.2.1,trsvcid=4420,nqn=nqn.test,queue_size=16 >/dev/nvme-fabrics
}

nvme_down() {
	echo 1 >/sys/class/nvme/nvme0/delete_controller
	rm $nvmet/ports/1/subsystems/nqn.test
}

refusals() {
	nvme_up
	record storage openibd force-stop
	record storage-state cat /sys/class/nvme/nvme0/state
	nvme_down
	record process bash -c 'exec 5</dev/infiniband/rdma_cm; openibd restart 5<&-; exit'
	echo ALLOW_STOP=no >>$conf
	record forbidden openibd stop
	record user setpriv --reuid 65534 openibd start
}

cycle() {
	local hook
	for hook in {pre,post}-{start,stop}; do
		printf '#!/bin/sh\necho hook %s\n' "$hook" >"/etc/infiniband/$hook-hook.sh"
		chmod +x "/etc/infiniband/$hook-hook.sh"
	done
	record stop openibd force-stop
	record stop-modules modules
	record stop-status openibd status
	record start openibd start
	record start-modules modules
	record start-status openibd status --json
	record start-check tussah check --json
	rm /etc/infiniband/*-hook.sh $conf
}

opensm_pids() {
	grep -lsx opensm /proc/[0-9]*/comm | cut -d/ -f3
}

# Debian's own units, around a stand-in for the daemon, since rxe has no subnet to manage.
opensm_by_ofeds_name() {
	local stray
	cp /bin/sleep /run/opensm
	echo PORTS=0x1 >/etc/default/opensm
	mkdir $units/opensm@.service.d
	printf '[Service]\nType=exec\nExecStart=\nExecStart=/run/opensm infinity\n' >$units/opensm@.service.d/stand-in.conf
	systemctl daemon-reload
	record sm-off /run/opensmd status
	systemctl start opensm
	record sm-first opensm_pids
	systemctl start opensmd
	/run/opensmd start
	record sm-again opensm_pids
	record sm-status /run/opensmd status
	/run/opensmd restart
	record sm-script-restart opensm_pids
	systemctl restart opensmd
	record sm-unit-restart opensm_pids
	systemctl stop opensmd
	systemctl start opensmd
	record sm-unit-start opensm_pids
	/run/opensmd stop
	record sm-stopped systemctl is-active opensm opensmd
	/run/opensm infinity &
	stray=$!
	wait_until eval "[[ \$(opensm_pids) == $stray ]]"
	record sm-stray /run/opensmd restart
	/run/opensmd start
	record sm-stray-alone test "$(opensm_pids)" = $stray
	kill $stray
}

everything() {
	ip link add d0 type dummy
	ip address add 192.0.2.1/24 dev d0
	ip link set d0 up
	rdma link add rxe0 type rxe netdev d0
	record ibdev2netdev ibdev2netdev
	record self-test hca_self_test.ofed
	echo '<3>rxe0: made-up fault' >/dev/kmsg
	record self-test-log hca_self_test.ofed
	opensm_by_ofeds_name
	refusals
	cycle
	record node-desc cat /sys/class/infiniband/rxe0/node_desc

	record unit-stop systemctl stop openibd
	record unit-stop-modules modules
	record unit-start systemctl start openibd
	record shutdown systemctl start down.target
	record shutdown-unit systemctl is-active openibd
	record shutdown-modules modules
}

rare_cases() {
	systemctl restart openibd
	record restart-modules modules
	mkdir /run/faulty
	# shellcheck disable=SC2016 # for the stand-in
	printf '#!/bin/sh\n[ "$1" != ib_uverbs ] || { echo it is busy; exit 1; }\nexec /sbin/rmmod "$1"\n' >/run/faulty/rmmod
	chmod +x /run/faulty/rmmod
	record stuck env "PATH=/run/faulty:$PATH" openibd stop
	record stuck-modules modules
}

as_service() {
	trap 'echo >/run/finished' EXIT
	cd "$1"
	systemctl is-system-running --wait || :
	record boot systemctl is-active openibd
	record boot-modules modules
	record boot-log journalctl -u openibd -o cat
	"$2"
	touch complete
}

"$@"
