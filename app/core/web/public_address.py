"""The address at which other people reach this server."""

import socket
from dataclasses import dataclass
from ipaddress import ip_address

import psutil
from fastapi import Request

_SET_IT = "set TERRALABEL_PUBLIC_URL to the address that people use"
# Bridges to containers and virtual machines, and tunnels. Colleagues are seldom behind them.
_VIRTUAL = ("docker", "br-", "bridge", "veth", "virbr", "vmnet", "vbox", "tun", "utun", "tap", "wg")


@dataclass(frozen=True)
class PublicAddress:
    """`caveat` says why the address may not work for others, and what to do about it."""

    url: str
    caveat: str | None = None


def public_address(request: Request) -> PublicAddress:
    settings = request.app.state.workspace.settings
    if settings.public_url:
        return PublicAddress(settings.public_url.rstrip("/"))
    used = str(request.base_url).rstrip("/")
    if not is_local(request.url.hostname or ""):
        return PublicAddress(used)
    forwarded = request.headers.get("x-forwarded-host", "").partition(",")[0].strip()
    if forwarded and not is_local(request.url.replace(netloc=forwarded).hostname or ""):
        return PublicAddress(
            f"{request.url.scheme}://{forwarded}",
            f"The proxy hides its name from the server, so nobody can join until you {_SET_IT}.",
        )
    if url := network_url(request.scope["listening_on"], request.scope["server"][1]):
        return PublicAddress(
            url,
            f"This is the server's address on its own network. Behind a proxy or in a container, "
            f"{_SET_IT}.",
        )
    return PublicAddress(
        used,
        "This link works only on the server's own computer. For others to join, start it with "
        f"--host 0.0.0.0 on a network, or behind a proxy {_SET_IT}.",
    )


def network_url(host: str, port: int) -> str | None:
    """Where the network reaches a server that listens on `host`; None if it does not."""
    if host in ("", "0.0.0.0", "::"):
        host = _own_address(socket.AF_INET6 if host == "::" else socket.AF_INET) or host
    if is_local(host):
        return None
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_local(host: str) -> bool:
    """On any computer, it means that computer itself."""
    try:
        address = ip_address(host)
    except ValueError:
        return not host or f".{host.lower()}".endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _own_address(family: socket.AddressFamily) -> str | None:
    """From the system's list of network interfaces, so nothing is sent or looked up."""
    working = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in working and each.family == family
        if not is_local(each.address) and not ip_address(each.address).is_link_local
    ]
    return min(found, key=lambda each: each[0])[1] if found else None
