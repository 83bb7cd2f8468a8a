# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Recompute each packet's ICRC with scapy, and check that packets fill the MTU."""
import sys

from scapy.all import IP, raw, rdpcap
from scapy.contrib.roce import BTH

# The size of the extended headers, for the opcodes that do not end a message.
NOT_LAST = {0x00: 0, 0x01: 0, 0x06: 16, 0x07: 0, 0x0D: 4, 0x0E: 0}

checked = filled = 0
for packet in rdpcap(sys.argv[1]):
    if IP not in packet or BTH not in packet:
        continue
    frame = raw(packet[BTH])
    packet[BTH].icrc = None
    assert raw(packet[IP])[-4:] == frame[-4:], f"wrong ICRC in {packet!r}"
    checked += 1
    if frame[0] in NOT_LAST:
        assert len(frame) - 16 - NOT_LAST[frame[0]] == int(sys.argv[2]), f"not full: {packet!r}"
        filled += 1
assert checked > 20 and filled > 10, f"only {checked} packets, {filled} of them full"
