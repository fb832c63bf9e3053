"""Stands in for DNS in a test's hub, so that no lookup leaves the machine. Names under `.test` are at 127.0.0.1."""

import socket

_getaddrinfo = socket.getaddrinfo


def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
    host = "127.0.0.1" if host == "localhost" or str(host).endswith(".test") else host
    return _getaddrinfo(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)


socket.getaddrinfo = getaddrinfo
