# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# QoS policy files and shared IPv6 groups, compared with OpenSM on ibsim.
# shellcheck disable=SC2154 # helpers.bash sets those variables
bats_require_minimum_version 1.5.0
load helpers

POLICY=$BATS_TEST_DIRNAME/../../fuzz/corpus/qos_policy/everything

setup_file() {
	cc -O1 -o "$BATS_FILE_TMPDIR/ask-sa" "$BATS_TEST_DIRNAME/ask-sa.c" -libumad
}

small_fabric() {
	cat >"$BATS_TEST_TMPDIR/small.net" <<-'END'
		caguid=0x100
		Hca 1 "H0"
		[1] "S0"[1]

		caguid=0x200
		Hca 1 "H1"
		[1] "S0"[2]

		caguid=0x300
		Hca 1 "H2"
		[1] "S1"[2]

		rtguid=0x400
		Rt 1 "R0"
		[1] "S1"[3]

		switchguid=0x1000
		Switch 3 "S0"
		[1] "H0"[1]
		[2] "H1"[1]
		[3] "S1"[1]

		switchguid=0x2000
		Switch 3 "S1"
		[1] "S0"[3]
		[2] "H2"[1]
		[3] "R0"[1]
	END
	fabric "$BATS_TEST_TMPDIR/small.net"
}

# under SM SETTINGS PARTITIONS COMMAND...: runs the command on a new fabric that this SM manages.
under() {
	small_fabric
	printf '%s\n' "$2" 'force_log_flush TRUE' 'sweep_interval 0' >sm.conf
	echo "$3" >open.conf
	start H0 "$1" -F sm.conf
	wait_until grep -q 'SUBNET UP\|The subnet is up' H0.log
	"${@:4}" >"$1.found"
	end_fabric
}

ask_for_paths() {
	local from to extra
	for from in 0x101 0x201 0x301 0x401; do
		for to in 0x101 0x201 0x301 0x401 0x2000; do
			for extra in '' class=8 class=10 sl=1 sl=3 pkey=0xffff pkey=0x8012 pkey=0x8013 \
				service={0x17530,0x10096,0x10001,0x10648ca,0x1060384,0x1060cbc,0x6234,22} \
				'service=22 pkey=0xffff' 'service=0x6234 class=11'; do
				echo "path $from $to $extra"
			done
		done
	done | on H0 "$BATS_FILE_TMPDIR/ask-sa" |
		# Unless the request or the level says which, each SM takes any shared partition.
		sed '/pkey=\|-> sl 3 /!s/ pkey 0x[0-9a-f]*/ pkey any/'
}

@test "a QoS policy gives the SLs, P_Keys and limits that OpenSM gives" {
	local sm
	for sm in tussah-sm opensm; do
		under "$sm" "qos TRUE
qos_policy_file $POLICY
qos_sl2vl 0,1,2,3,4,5,6,7,0,1,2,3,4,5,15,7" \
			'Default : ALL=full ; storage=0x12, sl=6 : 0x201=full, 0x301=full ;
			other=0x13 : ALL_CAS=full ; third=0x14 : 0x301=full ;' ask_for_paths
	done
	# OpenSM gives a level's P_Key as a limited member's, although both ports are full members.
	# Two limited members cannot talk (IBA 10.9.3), so ours is the one in the source port's table.
	sed 's/-> sl 3 pkey 0x12 /-> sl 3 pkey 0x8012 /' opensm.found | diff - tussah-sm.found
	grep '^path 0x201 0x301  -> sl 3 pkey 0x8012 ' tussah-sm.found
	# Every level and ULP was reached, but for the SL that is mapped to VL 15.
	[ "$(grep -o -- '-> sl [0-9]*' tussah-sm.found | sort -u | wc -l)" -ge 13 ]
	grep -x 'path 0x201 0x101 service=22 pkey=0xffff -> status 0x300' tussah-sm.found
	grep 'path 0x201 0x101 class=8 -> sl 2 .* mtu 2 rate 5 life 12' tussah-sm.found
}

ask_for_sls() {
	printf 'path %s 0x101\n' 0x201 0x301 0x401 | on H0 "$BATS_FILE_TMPDIR/ask-sa" |
		awk '{ print $6 }' | xargs
}

@test "a QoS policy's port-name is the name in the node name map, as under OpenSM" {
	local sm
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' '0x200 "storage"' '0x300 "login"' >names
	printf '%s\n' port-groups port-group 'name: g' 'port-name: storage/P1, H2/P1, R0/P1' \
		end-port-group end-port-groups \
		qos-levels qos-level 'name: default' 'sl: 0' end-qos-level \
		qos-level 'name: l' 'sl: 2' end-qos-level end-qos-levels \
		qos-match-rules qos-match-rule 'source: g' 'qos-level-name: l' end-qos-match-rule \
		end-qos-match-rules >q.conf
	for sm in opensm tussah-sm; do
		under "$sm" "qos TRUE
qos_policy_file $PWD/q.conf
node_name_map_name $PWD/names" 'Default : ALL=full ;' ask_for_sls
		diff - "$sm.found" <<<'2 0 2'
	done
}

# Prints each answer, with MLIDs numbered in the order in which they appear, and then
# waits until the first MLID is forwarded as given.
join_solicited_groups() {
	local join
	for join in 'H1 join 0x201 ff12:601b:ffff::1:ff00:201' 'H2 join 0x301 ff12:601b:ffff::1:ff00:301' \
		'H2 join 0x301 ff12:601b:ffff::1:ff00:777' 'H2 join 0x301 ff12:601b:8012::1:ff00:301' \
		'H1 join 0x201 ff12:601b:ffff::1:fe00:201' \
		'H0 join 0x101 ff12:601b:ffff::1:ff00:101' 'H0 leave 0x101 ff12:601b:ffff::1:ff00:101' \
		'H2 leave 0x301 ff12:601b:ffff::1:ff00:301'; do
		on "${join%% *}" "$BATS_FILE_TMPDIR/ask-sa" <<<"${join#* }"
	done >answers
	awk '/mlid/ { if (!($NF in seen)) seen[$NF] = ++count; $NF = seen[$NF] } 1' answers
	WAIT=10 wait_until forwards "$(awk '{ print $NF; exit }' answers)" "$1"
}

# forwards MLID PORTS: the masks of the ports of S0 and of S1 to which that MLID is sent.
forwards() {
	local route found=''
	# Each is block 0 of the MFT, with 16 bits for each MLID.
	for route in 0,1 0,1,3; do
		found+=/$(on H0 smpdump -D "$route" 0x1b 0 | xargs | cut -d ' ' -f $(($1 - 0xc000 + 1)))
	done
	echo "$found" >forwarded.log
	[ "$found" = "$2" ]
}

dry_run_beside_the_master() {
	on H1 tussah-sm "${isolated[@]}" --dry-run --json >plan
	on H1 tussah-sm "${isolated[@]}" --dry-run --lmc 1
}

@test "IPv6 solicited-node groups share the MLIDs that they share under OpenSM" {
	local sm partitions='Default, ipoib : ALL=full ; b=0x12, ipoib : ALL=full ;'
	for sm in tussah-sm opensm; do
		under "$sm" 'consolidate_ipv6_snm_req TRUE' "$partitions" \
			join_solicited_groups /000c/0006
	done
	diff opensm.found tussah-sm.found
	[ "$(awk '{ print $NF }' tussah-sm.found | xargs)" = '1 1 1 2 3 1 done done' ]
	under tussah-sm '' "$partitions" join_solicited_groups /0004/0000
	[ "$(awk '{ print $NF }' tussah-sm.found | xargs)" = '1 2 3 4 5 6 done done' ]
}

@test "--dry-run finds the master, leads with a summary, and says what it cannot read" {
	under opensm '' 'Default : ALL=full ;' dry_run_beside_the_master
	head -n 1 opensm.found | grep -E '^[0-9]+ changes; [0-9]+ running ports? would get another LID'
	grep -x '  LMC: 4 ports' opensm.found
	grep -x 'Unknown: adaptive routing could not be read from 2 switches.' opensm.found
	jq -e '.master_answers and (.refused | not) and all(.features[]; .in_use == 0)' plan
}

@test "a vendor's files start, with one line for the ignored keys" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' 'virt_enabled 2' 'ar_sl_mask 0xffff' 'aguid_inout_notice FALSE' 'sharp_enabled 2' \
		'qos_policy_file /etc/opensm/qos-policy.conf' 'qos TRUE' 'lmc 1' >site.conf
	echo 'management=0x7fff, ipoib, sl=0, defmember=full : ALL, ALL_SWITCHES=full, ALL_VCAS=full, SELF=full ;' >p.conf
	run -0 tussah-sm -F site.conf -P p.conf -c out.conf
	[ "${#lines[@]}" -eq 1 ]
	[[ $output == 'site.conf: ignoring 4 keys'*'and 1 more'*'virtual functions stay down.' ]]
	run -0 tussah-sm -F site.conf -P p.conf -c out.conf --verbose
	[[ $output == *'site.conf:4: ignoring sharp_enabled.'* ]]
}

@test "what OpenSM would misread in its own files is refused" {
	cd "$BATS_TEST_TMPDIR"
	mkdir opensm
	printf 'Default, ipoib,\n mtu=5, rate=100G : ALL=full ;\n' | tee p.conf >opensm/partitions.conf
	run -2 tussah-sm -F /dev/null -P ./opensm/partitions.conf -c out.conf
	[[ $output == './opensm/partitions.conf:2: write rate=16, since OpenSM'* ]]
	run -0 tussah-sm -F /dev/null -P p.conf -c out.conf
	[[ $output == 'p.conf:2: write rate=16'*'only if OpenSM reads the file too.' ]]
	echo 'Default, ipoib, mtu=4096 : ALL=full ;' >p.conf
	echo 'partition_config_file p.conf' >opensm.conf
	run -2 tussah-sm -F opensm.conf -c out.conf
	[[ $output == 'p.conf:1: write mtu=5'* ]]
	echo 'qos=TRUE' >opensm.conf
	run -2 tussah-sm -F opensm.conf -c out.conf
	[[ $output == 'opensm.conf:1: write qos in lower case and with a blank'* ]]
}

@test "a policy with a mistake is refused with its line, and is no output" {
	local case
	cd "$BATS_TEST_TMPDIR"
	for case in '2: the SL must be|qos-ulps\ndefault : 16' '2: end-qos-ulps is missing|qos-ulps\ndefault : 1' \
		'3: the policy needs|qos-ulps\nsdp : 1\nend-qos-ulps' '2: "srp" is not a rule|qos-ulps\nsrp : 1' \
		'2: pkey takes numbers|qos-ulps\nipoib, pkey 0012 : 1' '1: "qos-ulp" is not a section|qos-ulp' \
		'4: this qos-level has no sl|qos-levels\nqos-level\nname: a\nend-qos-level' \
		'3: there is no qos-level named "x"|qos-match-rules\nqos-match-rule\nqos-level-name: x\nend-qos-match-rule\nend-qos-match-rules'; do
		printf '%b\n' "${case#*|}" >q.conf
		run -2 tussah-sm -F /dev/null -P /dev/null -Q -Y q.conf -c out.conf
		[[ ${lines[-1]} == "q.conf:${case%%|*}"* ]]
	done
	run -2 tussah-sm -F /dev/null -P /dev/null -Q -Y missing.conf -c out.conf
	cp "$POLICY" q.conf
	run -2 tussah-sm -F /dev/null -P /dev/null -Q -Y q.conf -c q.conf
	cmp "$POLICY" q.conf
}
