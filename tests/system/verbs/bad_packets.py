# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Send the QP at the far end of the test's cable one packet of each wrong kind."""
import struct
import sys

from scapy.all import IP, UDP, L3RawSocket, Raw, raw
from scapy.contrib.roce import BTH

own, target = sys.argv[1:3]
qpn, psn = int(sys.argv[3]), int(sys.argv[4], 16)
WRITE_ONLY = 0x0A
WRITE = struct.pack(">QII", 0x1000, 0x12345678, 4) + b"data"


def packet(body=WRITE, source=own, **fields):
    header = BTH(**{"opcode": WRITE_ONLY, "dqpn": qpn, "psn": psn, **fields})
    return IP(src=source, dst=target, id=4711, flags="DF") / UDP(sport=49152, chksum=0) / header / \
        Raw(body)


damaged = bytearray(raw(packet()))
damaged[-6] ^= 1
wire = L3RawSocket()
for bad in (IP(bytes(damaged)), packet(body=b"half"), packet(opcode=0x1F), packet(dqpn=qpn ^ 1),
            packet(pkey=0x8001), packet(source="198.51.100.3"), packet(opcode=0x2A),
            packet(psn=(psn + 5) % 2**24), packet()):
    wire.send(bad)
