"""Finds out whether the other end of a loopback TCP connection belongs to this process's user."""

import os
import socket
import struct
import sys
from contextlib import suppress

import psutil

Address = tuple[str, int]

# From linux/netlink.h, sock_diag.h and inet_diag.h.
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_TCP_LISTEN = 10
_ANY = 0xFFFFFFFF
_HEADER = struct.Struct("=IHHII")
_STATE_UID_INODE = struct.Struct("=xB62xII")

_last_pid = 0


def is_same_user(peer: Address, own: Address) -> bool:
    """Whether this user owns the socket that is connected from `peer` to `own`. It may block."""
    if sys.platform == "linux":
        with suppress(OSError):  # Sandboxes such as gVisor have no socket diagnostics.
            return _ask_linux(peer, own)
    return _search_own_processes(peer, own)


def _ask_linux(peer: Address, own: Address) -> bool:
    family = socket.AF_INET6 if ":" in own[0] else socket.AF_INET
    ends = struct.pack("!HH16s16s", peer[1], own[1], *(socket.inet_pton(family, end[0]) for end in (peer, own)))
    query = struct.pack("=BBxxI", family, socket.IPPROTO_TCP, _ANY) + ends + struct.pack("=III", 0, _ANY, _ANY)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(_HEADER.pack(_HEADER.size + len(query), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, 0, 0) + query)
        answer = kernel.recv(4096)
    if _HEADER.unpack_from(answer)[1] != _SOCK_DIAG_BY_FAMILY:
        raise OSError("Linux did not report the socket.")
    state, uid, inode = _STATE_UID_INODE.unpack_from(answer, _HEADER.size)
    # A closed socket has no inode and reports root. Without a connected socket, Linux reports a listener on the port.
    return bool(inode) and state != _TCP_LISTEN and uid == os.geteuid()


def _search_own_processes(peer: Address, own: Address) -> bool:
    """macOS lists sockets by process. The last match is tried first, since a client connects many times."""
    global _last_pid
    for pid in sorted(psutil.pids(), key=lambda pid: pid != _last_pid):
        with suppress(psutil.Error):  # It has ended, or is another user's.
            process = psutil.Process(pid)
            sockets = process.net_connections("tcp") if process.uids().effective == os.geteuid() else []
            if any((_plain(each.laddr), _plain(each.raddr)) == (peer, own) for each in sockets if each.raddr):
                _last_pid = pid
                return True
    return False


def _plain(address: Address) -> Address:
    """A dual-stack client shows an IPv4 address in IPv6 form."""
    return address[0].removeprefix("::ffff:"), address[1]
