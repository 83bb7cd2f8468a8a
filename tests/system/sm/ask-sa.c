// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Sends the SA the request on each line of standard input, and prints the answer. It uses only
 * rdma-core's structures. Ports are named by GUID.
 *
 *   path FROM TO [class=N] [sl=N] [pkey=N] [service=N]
 *   join PORT MGID
 *   leave PORT MGID
 *   alias LID GUID
 */
#include <arpa/inet.h>
#include <endian.h>
#include <infiniband/sa.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sa_mcm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void put_gid(void *gid, const char *guid)
{
	uint64_t halves[] = { htobe64(0xfe80ull << 48), htobe64(strtoull(guid, NULL, 0)) };

	memcpy(gid, halves, sizeof(halves));
}

static uint64_t fill_path(struct ibv_path_record *path, const char *from, const char *to,
			  char *rest)
{
	uint64_t mask = 1 << 2 | 1 << 3 | 1 << 12;

	put_gid(&path->sgid, from);
	put_gid(&path->dgid, to);
	path->reversible_numpath = 1;
	for (char *word = strtok(rest, " "); word; word = strtok(NULL, " ")) {
		uint64_t value = strtoull(strchr(word, '=') + 1, NULL, 0);

		if (!strncmp(word, "service=", 8)) {
			path->service_id = htobe64(value);
			mask |= 1 << 0 | 1 << 1;
		} else if (!strncmp(word, "pkey=", 5)) {
			path->pkey = htobe16(value);
			mask |= 1 << 13;
		} else {
			path->qosclass_sl |= htobe16(*word == 'c' ? value << 4 : value);
			mask |= *word == 'c' ? 1 << 14 : 1 << 15;
		}
	}
	return mask;
}

static uint64_t fill_member(struct umad_sa_mcmember_record *member, const char *port,
			    const char *mgid)
{
	put_gid(member->portgid, port);
	inet_pton(AF_INET6, mgid, member->mgid);
	memcpy(&member->pkey, member->mgid + 4, 2);
	member->qkey = htobe32(0xb1b);
	member->scope_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER;
	return UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID |
	       UMAD_SA_MCM_COMP_MASK_PKEY | UMAD_SA_MCM_COMP_MASK_JOIN_STATE |
	       UMAD_SA_MCM_COMP_MASK_QKEY | UMAD_SA_MCM_COMP_MASK_SL |
	       UMAD_SA_MCM_COMP_MASK_TCLASS | UMAD_SA_MCM_COMP_MASK_FLOW_LABEL;
}

/* A GUIDInfoRecord for the second GUID of the port. rdma-core has no structure for it. */
static uint64_t fill_alias(uint8_t *record, const char *lid, const char *guid)
{
	uint16_t wire_lid = htobe16(strtoul(lid, NULL, 0));
	uint64_t wire_guid = htobe64(strtoull(guid, NULL, 0));

	memcpy(record, &wire_lid, sizeof(wire_lid));
	memcpy(record + 16, &wire_guid, sizeof(wire_guid));
	return 1 << 0 | 1 << 1 | 1 << 5;
}

int main(void)
{
	int port = umad_open_port(NULL, 0), size = sizeof(struct umad_sa_packet), rest;
	int agent = umad_register(port, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, NULL);
	void *umad = calloc(1, umad_size() + size);
	struct umad_sa_packet *packet = umad_get_mad(umad);
	struct umad_sa_mcmember_record *member = (void *)packet->data;
	struct ibv_path_record *path = (void *)packet->data;
	char line[256], verb[8], first[64], second[64];
	umad_port_t local;

	if (agent < 0 || umad_get_port(NULL, 0, &local))
		exit(1);
	for (uint64_t tid = 1; fgets(line, sizeof(line), stdin); tid++) {
		line[strcspn(line, "\n")] = 0;
		if (sscanf(line, "%7s %63s %63s%n", verb, first, second, &rest) != 3)
			exit(2);
		printf("%s -> ", line);
		memset(umad, 0, umad_size() + size);
		packet->mad_hdr = (struct umad_hdr){
			UMAD_BASE_VERSION,
			UMAD_CLASS_SUBN_ADM,
			UMAD_SA_CLASS_VERSION,
			*verb == 'p' ? UMAD_METHOD_GET :
			*verb != 'l' ? UMAD_METHOD_SET :
				       UMAD_SA_METHOD_DELETE,
			.tid = htobe64(tid),
			.attr_id = htobe16(*verb == 'p' ? UMAD_SA_ATTR_PATH_REC :
					   *verb == 'a' ? UMAD_SA_ATTR_GUID_INFO_REC :
							  UMAD_SA_ATTR_MCMEMBER_REC),
		};
		packet->comp_mask =
			htobe64(*verb == 'p' ? fill_path(path, first, second, line + rest) :
				*verb == 'a' ? fill_alias(packet->data, first, second) :
					       fill_member(member, first, second));
		umad_set_addr(umad, (int)local.sm_lid, 1, 0, UMAD_QKEY);
		if (umad_send(port, agent, umad, size, 30000, 0) ||
		    umad_recv(port, umad, &(int){ size }, 30000) < 0 || umad_status(umad))
			exit(1);
		if (packet->mad_hdr.status)
			printf("status 0x%x\n", be16toh(packet->mad_hdr.status));
		else if (*verb == 'a' || *verb == 'l')
			puts("done");
		else if (*verb == 'p')
			printf("sl %d pkey 0x%x mtu %d rate %d life %d\n",
			       be16toh(path->qosclass_sl) & 15, be16toh(path->pkey), path->mtu & 63,
			       path->rate & 63, path->packetlifetime & 63);
		else
			printf("mlid 0x%x\n", be16toh(member->mlid));
	}
	free(umad);
	return umad_close_port(port) != 0;
}
