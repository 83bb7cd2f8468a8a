# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Send one GSO batch that mixes packets for four QPs, and wait for the ACKs of the RC ones.

The far end is tests/conformance/mixed_batch.c. The arguments are our address, its address, and
its QPs.
"""
import socket
import struct
import sys

from scapy.all import IP, UDP, Raw, raw
from scapy.contrib.roce import BTH

own, target = sys.argv[1:3]
qpns = [int(word) for word in sys.argv[3:]]
RC_SEND_ONLY, RC_ACK, UD_SEND_ONLY = 0x04, 0x11, 0x64
MESSAGES, FIRST_PSN, PEER_QPN, QKEY = 6, 0xFFFFF0, 0x100, 0x1234
PORT, HEADERS = 4791, 28
IP_MTU_DISCOVER, IP_PMTUDISC_DO, UDP_SEGMENT = 10, 2, 103

assert len({qpn >> 12 for qpn in qpns}) == 4, "the QPs must belong to different workers"


def frame(identification, index, message):
    fill = bytes([16 * index + message])
    body = struct.pack(">II", QKEY, PEER_QPN) + fill * 64 if index % 2 else fill * 72
    header = BTH(opcode=UD_SEND_ONLY if index % 2 else RC_SEND_ONLY, dqpn=qpns[index],
                 psn=FIRST_PSN + message, ackreq=1 - index % 2)
    return raw(IP(src=own, dst=target, id=identification, flags="DF") /
               UDP(sport=PORT, dport=PORT) /
               header / Raw(body))[HEADERS:]


# The first packet steers the whole batch, here to the worker of QP 1.
frames = [frame(at, (at + 1) % 4, at // 4) for at in range(4 * MESSAGES)]
wire = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
wire.setsockopt(socket.IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO)
wire.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, len(frames[0]))
wire.bind((own, PORT))
wire.settimeout(30)
wire.sendto(b"".join(frames), (target, PORT))

unacknowledged = {PEER_QPN, PEER_QPN + 2}
while unacknowledged:
    reply = BTH(wire.recv(100))
    assert reply.opcode == RC_ACK and reply.syndrome < 0x20, repr(reply)
    if reply.psn == FIRST_PSN + MESSAGES - 1:
        unacknowledged.discard(reply.dqpn)
