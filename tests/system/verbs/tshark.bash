# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Reads captures of RoCE with tshark.

# tshark would take any payload for one of the protocols that run over RDMA.
decode() {
	tshark -r "$1" --disable-protocol rpcordma --disable-protocol smc --disable-protocol nvme-rdma \
		--disable-heuristic mellanox_eoib --disable-heuristic eth_over_ib "${@:2}" 2>/dev/null
}

has_disconnect() {
	[[ -n $(decode "$SHARED/cable.pcap" -Y 'infiniband.mad.attributeid == 0x15') ]]
}
