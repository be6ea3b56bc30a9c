"""Comparing the addresses that name issuers and audiences."""

import ipaddress
from urllib.parse import urlsplit

_PORTS = {"http": 80, "https": 443}
_THIS_MACHINE = ("127.0.0.1", "::1", "localhost")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def authority(host: str, port: int | None) -> str:
    """`host:port`, with an IPv6 address in brackets whether or not it came in them."""
    host = host.strip("[]")
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def is_private(url: str) -> bool:
    """Whether what is sent to `url` is hidden from the network."""
    return url.lower().startswith("https://") or is_local(url)


def is_resource(url: str) -> bool:
    """Whether `url` can be an audience: absolute, with no fragment (RFC 8707, 2)."""
    try:
        parts = urlsplit(url)
        located = parts.scheme in _PORTS and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    plain = len(url) <= 2000 and url.isprintable() and " " not in url and "#" not in url
    return located and plain and parts.username is None


def canonical(url: str) -> str:
    """One spelling for the addresses that reach one service. Any other name is left alone."""
    if not is_resource(url):
        return url
    parts = urlsplit(url)
    host = "localhost" if parts.hostname in _THIS_MACHINE else parts.hostname
    query = f"?{parts.query}" if parts.query else ""
    port = parts.port or _PORTS[parts.scheme]
    return f"{parts.scheme}://{host}:{port}{parts.path.rstrip('/')}{query}"


def same_address(one: str, other: str) -> bool:
    return one == other or canonical(one) == canonical(other)
