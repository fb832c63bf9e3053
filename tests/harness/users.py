"""A socket that belongs to another user of the machine."""

import os
import socket
import sys

import pytest

NOBODY = 65534
needs_root = pytest.mark.skipif(
    os.geteuid() != 0 or sys.platform != "linux", reason="it gives a socket to another user"
)


def socket_of_another_user():
    link = socket.socket()
    link.settimeout(30)
    os.fchown(link.fileno(), NOBODY, NOBODY)
    return link
