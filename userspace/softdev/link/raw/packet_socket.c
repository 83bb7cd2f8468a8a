// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * One socket receives from all interfaces, and its filter chooses among them. It so serves all
 * three EtherTypes, several devices, and the peers on this host, with a single ring.
 */
#include "userspace/softdev/link/raw/packet_socket.h"

#include <linux/filter.h>
#include <linux/if_ether.h>

/* Newer than Linux 4.18. The filter drops outgoing frames too, but only after they were cloned. */
#ifndef PACKET_IGNORE_OUTGOING
#define PACKET_IGNORE_OUTGOING 23
#endif

/* The kernel limits this to net.core.rmem_max and wmem_max. */
#define SOCKET_BUFFER_SIZE (4 << 20)
#define VLAN_ID_MASK 0xfff
#define BTH_QPN_WORD 4
#define MAX_FILTER_STEPS 64

struct filter_program {
	struct sock_filter steps[MAX_FILTER_STEPS];
	u16 length;
};

int packet_socket_open(void)
{
	int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ SOCKET_BUFFER_SIZE }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BUFFER_SIZE }, sizeof(int));
	setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &(int){ 1 }, sizeof(int));
	return fd;
}

static void emit(struct filter_program *program, u16 code, u32 value)
{
	program->steps[program->length++] = (struct sock_filter)BPF_STMT(code, value);
}

/* Skips `if_equal` or `if_not` steps. */
static void compare(struct filter_program *program, u32 value, u8 if_equal, u8 if_not)
{
	program->steps[program->length++] =
		(struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, if_equal, if_not);
}

/* These two take two steps each. */
static void drop_unless(struct filter_program *program, u32 value)
{
	compare(program, value, 1, 0);
	emit(program, BPF_RET | BPF_K, 0);
}

static void accept_if(struct filter_program *program, u32 value)
{
	compare(program, value, 0, 1);
	emit(program, BPF_RET | BPF_K, ~0u);
}

static void load_metadata(struct filter_program *program, u32 which)
{
	emit(program, BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + which);
}

/*
 * A frame with a VLAN ID belongs to that VLAN's interface, where we see it again without its tag.
 * A tag with the ID 0 only carries a priority.
 */
static void require_interface(struct filter_program *program, const struct frame_filter *wanted)
{
	load_metadata(program, SKF_AD_IFINDEX);
	for (u32 i = 0; i < wanted->interface_count; i++)
		compare(program, wanted->ifindexes[i], wanted->interface_count - i + 1, 0);
	drop_unless(program, LOOPBACK_IFINDEX);
	load_metadata(program, SKF_AD_PKTTYPE);
	compare(program, PACKET_HOST, 2, 0);
	drop_unless(program, PACKET_MULTICAST);
	load_metadata(program, SKF_AD_VLAN_TAG_PRESENT);
	compare(program, 0, 4, 0);
	load_metadata(program, SKF_AD_VLAN_TAG);
	emit(program, BPF_ALU | BPF_AND | BPF_K, VLAN_ID_MASK);
	drop_unless(program, 0);
}

#define REQUIRE_UDP_STEPS 7

static void require_udp(struct filter_program *program, u32 protocol_offset, u32 ip_size)
{
	emit(program, BPF_LD | BPF_B | BPF_ABS, ETHERNET_HEADER_SIZE + protocol_offset);
	drop_unless(program, ROCE_NEXT_HEADER_UDP);
	emit(program, BPF_LD | BPF_H | BPF_ABS, ETHERNET_HEADER_SIZE + ip_size + 2);
	drop_unless(program, ROCE_PORT);
	emit(program, BPF_LDX | BPF_IMM, ip_size + ROCE_UDP_SIZE);
}

/* Leaves the size of the headers between Ethernet's and the BTH in the index register. */
static void require_roce(struct filter_program *program)
{
	emit(program, BPF_LDX | BPF_IMM, PACKET_GRH_SIZE);
	emit(program, BPF_LD | BPF_H | BPF_ABS, ETHERNET_TYPE_OFFSET);
	compare(program, ETHERNET_TYPE_ROCE, 2 * (REQUIRE_UDP_STEPS + 2), 0);
	compare(program, ETHERNET_TYPE_IPV4, 0, REQUIRE_UDP_STEPS + 1);
	require_udp(program, 9, ROCE_IPV4_SIZE);
	emit(program, BPF_JMP | BPF_JA, REQUIRE_UDP_STEPS + 2);
	drop_unless(program, ETHERNET_TYPE_IPV6);
	require_udp(program, 6, PACKET_GRH_SIZE);
}

int packet_socket_listen(int fd, const struct frame_filter *wanted)
{
	struct sockaddr_ll all = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL) };
	struct filter_program program = { 0 };
	struct sock_fprog filter = { 0 };

	require_interface(&program, wanted);
	require_roce(&program);
	emit(&program, BPF_LD | BPF_W | BPF_IND, ETHERNET_HEADER_SIZE + BTH_QPN_WORD);
	emit(&program, BPF_ALU | BPF_AND | BPF_K, PACKET_24_BITS);
	if (wanted->takes_multicast)
		accept_if(&program, PACKET_MULTICAST_QPN);
	emit(&program, BPF_ALU | BPF_AND | BPF_K, wanted->qpn_mask);
	accept_if(&program, wanted->qpn);
	emit(&program, BPF_RET | BPF_K, 0);
	filter.len = program.length;
	filter.filter = program.steps;
	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ||
	    bind(fd, (struct sockaddr *)&all, sizeof(all)))
		return -errno;
	return 0;
}
