# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Gives a guest the device rxe0, at 192.0.2.1.
# This is rxe's fastest case: traffic to a local address bypasses the network, and the MTU is the largest.
modprobe rdma_rxe
ip link add near mtu 9000 type veth peer name other mtu 9000
ip addr add 192.0.2.1/24 dev near
ip link set near up
ip link set other up
rdma link add rxe0 type rxe netdev near
