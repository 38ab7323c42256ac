"""Loaded into Label Studio, where no setting stops the server from fetching its tips of the day."""

import socket

_resolve = socket.getaddrinfo


def _loopback_only(host, *arguments, **options):
    if host not in ("127.0.0.1", "localhost"):
        raise socket.gaierror(f"The benchmark does not let Label Studio reach {host}")
    return _resolve(host, *arguments, **options)


socket.getaddrinfo = _loopback_only
