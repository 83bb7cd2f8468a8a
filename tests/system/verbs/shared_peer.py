# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Make each request of the first process of a shared group, and say which it granted."""
import fcntl
import mmap
import os
import random
import select
import socket
import struct
import sys

# The layouts are those of link/shm/ring.h, lib/softdev/report.h and broker_protocol.h.
RING_HEAD = 128
RING = RING_HEAD + (256 << 10)
ACCEPTS_ALL_FORMS = 68
PEER, REPORT = 0, 1


def connect(slot):
    door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    door.settimeout(1)
    door.connect(f"\0tussah/1/g{sys.argv[1]}/{slot}")
    return door


def send(door, message, passed):
    """Return the reply, which is empty if the other end closes or stays silent."""
    try:
        socket.send_fds(door, [message], [passed])
        return door.recv(4096)
    except OSError:
        return b""


def gives_report():
    memory = os.memfd_create("report")
    with connect(1) as door:
        send(door, struct.pack("III", REPORT, 0, 0), memory)
    return os.fstat(memory).st_size > 0


def takes_rings(seals):
    """The ring is filled with random records of every form."""
    memory = os.memfd_create("rings", os.MFD_ALLOW_SEALING)
    os.ftruncate(memory, 2 * RING)
    fcntl.fcntl(memory, fcntl.F_ADD_SEALS, seals)
    rings = mmap.mmap(memory, 2 * RING)
    noise = random.Random(1)
    for position in range(0, 128 << 10, 256):
        flags = noise.randrange(8) << 8 | noise.randrange(4) << 2
        record = struct.pack("IHH", position | 1, noise.randrange(185, 249), flags)
        rings[RING_HEAD + position:RING_HEAD + position + 256] = record + noise.randbytes(248)
    with connect(1) as door:
        door.settimeout(0.3)
        send(door, struct.pack("III", PEER, 1, 0), memory)
    return rings[ACCEPTS_ALL_FORMS] != 0


def gives_slot():
    """The broker ignores a message of any other size than its own, so this tries each."""
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with connect(0) as door, ours, theirs:
        try:
            for size in range(16, 1024, 4):
                hello = struct.pack("IiII", 0, 0, 0, 1).ljust(size, b"\0")
                socket.send_fds(door, [hello], [theirs.fileno()])
                if select.select([door], [], [], 0.005)[0]:
                    break
            return struct.unpack_from("Ii", door.recv(4096))[1] == 0
        except (ConnectionError, struct.error):
            return False


ALL_SEALS = fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL
results = {
    "report": gives_report(),
    "rings": takes_rings(ALL_SEALS),
    "rings that can shrink": takes_rings(0),
    "its slot at the broker": gives_slot(),
}
print("; ".join(f"{name}: {'yes' if granted else 'no'}" for name, granted in results.items()))
