import socket
from types import SimpleNamespace

import pytest
from fastapi import Request

from terralabel.app.core.settings import Settings
from terralabel.app.core.web import public_address as addresses

INTERFACES = {
    "lo": ["127.0.0.1", "::1"],
    "docker0": ["172.17.0.1"],
    "unplugged": ["192.0.2.9"],
    "eth0": ["169.254.3.4", "fe80::1%eth0", "192.0.2.5", "2001:db8::5"],
}


def pretend(monkeypatch, interfaces):
    def entry(address):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return SimpleNamespace(family=family, address=address)

    listed = {name: list(map(entry, each)) for name, each in interfaces.items()}
    states = {name: SimpleNamespace(isup=name != "unplugged") for name in interfaces}
    monkeypatch.setattr(addresses.psutil, "net_if_addrs", lambda: listed)
    monkeypatch.setattr(addresses.psutil, "net_if_stats", lambda: states)


def address(listening_on, host, public_url="", **headers):
    workspace = SimpleNamespace(settings=Settings(public_url=public_url))
    sent = {"host": host, **{name.replace("_", "-"): value for name, value in headers.items()}}
    scope = {
        "type": "http",
        "path": "/",
        "query_string": b"",
        "server": ("127.0.0.1", 8123),
        "listening_on": listening_on,
        "headers": [(name.encode(), value.encode()) for name, value in sent.items()],
        "app": SimpleNamespace(state=SimpleNamespace(workspace=workspace)),
    }
    return addresses.public_address(Request(scope))


@pytest.mark.parametrize(
    ("listening_on", "host", "expected"),
    [
        ("0.0.0.0", "127.0.0.1:8123", "http://192.0.2.5:8123"),
        ("0.0.0.0", "localhost:9000", "http://192.0.2.5:8123"),
        ("0.0.0.0", "0.0.0.0:8123", "http://192.0.2.5:8123"),
        ("0.0.0.0", "lab:8123", "http://lab:8123"),
        ("::", "[::1]:8123", "http://[2001:db8::5]:8123"),
        ("::", "[::ffff:127.0.0.1]:8123", "http://[2001:db8::5]:8123"),
        ("192.0.2.7", "localhost:9000", "http://192.0.2.7:8123"),
        ("127.0.0.1", "192.0.2.1", "http://192.0.2.1"),
    ],
)
def test_it_is_one_that_the_network_reaches(monkeypatch, listening_on, host, expected):
    pretend(monkeypatch, INTERFACES)
    assert address(listening_on, host).url == expected


def test_behind_a_proxy_it_is_the_proxys():
    known = address("127.0.0.1", "127.0.0.1:8123", "https://example.org/label/")
    assert (known.url, known.caveat) == ("https://example.org/label", None)
    hidden = address("127.0.0.1", "127.0.0.1:8123", x_forwarded_host="example.org, inner")
    assert hidden.url == "http://example.org"
    assert "TERRALABEL_PUBLIC_URL" in hidden.caveat


def test_without_a_network_the_link_says_that_it_is_local(idle_api, monkeypatch):
    assert "only on the server's own computer" in idle_api.post("invitations", {})["caveat"]
    pretend(monkeypatch, {"lo": INTERFACES["lo"]})
    assert "only on the server's own computer" in address("0.0.0.0", "localhost").caveat
