# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Work on whole Ethernet frames with nothing of tussah's. scapy has no ICRC for a GRH or IPv6.

check PCAP                  prints how many frames of each kind it holds, and fails on a wrong ICRC
send MAC FROM TO QPN PSN    sends that QP the frames in send(), from eth0
repeat MAC PCAP             sends the first frame that it holds, from eth0
"""
import collections
import socket
import struct
import sys
import zlib

from scapy.all import IP, UDP, Dot1Q, Ether, Raw, raw, rdpcap
from scapy.contrib.roce import BTH

# For each EtherType: its name, the size of its headers, and their bytes that count as all ones.
KINDS = {
    0x8915: ("v1", 40, [1, 2, 3, 7]),
    0x86DD: ("v2-ipv6", 48, [1, 2, 3, 7, 46, 47]),
    0x0800: ("v2-ipv4", 28, [1, 8, 10, 11, 26, 27]),
}


def icrc(ethertype, packet):
    """IBA 7.8.1: the CRC-32 of an LRH of ones and the packet, with its variant fields as ones."""
    _, size, variant = KINDS[ethertype]
    masked = bytearray(packet)
    for at in variant + [size + 4]:
        masked[at] = 0xFF
    if ethertype != 0x0800:
        masked[0] |= 0x0F
    return struct.pack("<I", zlib.crc32(b"\xff" * 8 + masked))


def check(path):
    seen = collections.Counter()
    for frame in rdpcap(path):
        tag = f"vlan{frame[Dot1Q].vlan}-" if Dot1Q in frame else ""
        ethertype, packet = frame[Dot1Q if tag else Ether].type, frame.original[18 if tag else 14:]
        if ethertype != 0x8915 and not (UDP in frame and frame[UDP].dport == 4791):
            continue
        length = frame[IP].len if ethertype == 0x0800 else 40 + struct.unpack(">H", packet[4:6])[0]
        assert icrc(ethertype, packet[:length - 4]) == packet[length - 4:length], repr(frame)
        seen[tag + KINDS[ethertype][0]] += 1
    for kind, count in sorted(seen.items()):
        print(kind, count)


def open_wire():
    wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    wire.bind(("eth0", 0))
    return wire


def repeat(mac, path):
    open_wire().send(bytes.fromhex(mac.replace(":", "")) + rdpcap(path)[0].original[6:])


def send(mac, own, target, qpn, psn):
    """Only the last frame is whole and for the QP. It is a duplicate, so it changes nothing."""
    header = BTH(opcode=0x04, dqpn=int(qpn), psn=(int(psn, 16) - 1) % 2**24)
    good = raw(IP(src=own, dst=target, id=4711, flags="DF") / UDP(sport=49152, chksum=0) / header /
               Raw(b"data"))
    # The UDP link would take this one, since it cannot see the identification.
    other_id = raw(IP(src=own, dst=target, id=7, flags="DF", proto=17) / Raw(good[20:]))
    gids = b"".join(b"\0" * 10 + b"\xff\xff" + socket.inet_aton(one) for one in (own, target))
    v1 = struct.pack(">IHBB", 6 << 28 | 0x12345, 20, 0x1B, 1) + gids + good[28:-4]
    v1 += icrc(0x8915, v1)
    frames = [(0x0800, other_id), (0x8915, v1), (0x8915, v1[:-8])]
    frames += [(0x0800, raw(IP(src=source, dst=target) / UDP(sport=49152, chksum=0) / header))
               for source in (target, "127.0.0.1")]
    right, = struct.unpack("<I", good[-4:])
    frames += [(0x0800, good[:-4] + struct.pack("<I", right ^ 1 << bit)) for bit in range(32)]
    wire = open_wire()
    ether = {"src": "02:00:00:00:00:02", "dst": mac}
    wire.send(raw(Ether(**ether) / Dot1Q(vlan=7, type=0x0800)) + good)
    wire.send(raw(Ether(src=ether["src"], dst="02:00:00:00:00:09", type=0x0800)) + good)
    for ethertype, packet in frames:
        wire.send(raw(Ether(type=ethertype, **ether)) + packet)
    wire.send(raw(Ether(**ether) / Dot1Q(vlan=0, prio=3, type=0x0800)) + good + b"padding")


if sys.argv[1] == "check":
    check(sys.argv[2])
elif sys.argv[1] == "repeat":
    repeat(*sys.argv[2:])
else:
    send(*sys.argv[2:])
