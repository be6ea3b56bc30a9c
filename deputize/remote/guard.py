"""Which addresses a service may connect to. This decides; `outbound` enforces."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from deputize.errors import ConfigError
from deputize.remote.errors import BlockedError

Address = IPv4Address | IPv6Address

# The metadata services of clouds that are not on a link-local address.
_METADATA = {ip_address(each) for each in ("fd00:ec2::254", "100.100.100.200", "168.63.129.16")}
# IPv6 ranges whose last 32 bits are the IPv4 address that the packet ends up at.
_EMBEDDING = [ip_network(each) for each in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]
# Names under these mean something only on a private network (RFC 6761, 6762 and 8375, and ICANN).
_PRIVATE_DOMAINS = (".localhost", ".localdomain", ".local", ".home.arpa", ".internal", ".svc")


class Guard:
    """Lets through public addresses, those on the allow-list and, if asked, loopback.

    An entry of the allow-list is an address, a network, a host name, `*.domain`, or one of these
    with a port, which a URL implies.
    """

    def __init__(self, allow: Iterable[str], *, loopback: bool) -> None:
        self._loopback = loopback
        self._networks = []
        self._names: set[tuple[str, int | None]] = set()
        for entry in allow:
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                self._names.add(_name_and_port(entry))

    def admit(self, host: str, port: int, addresses: Sequence[str]) -> list[str]:
        """Keep those of a host's addresses that may be called, and refuse it if there are none."""
        refusals = {each: self._refusal(host, port, _unwrap(each)) for each in addresses}
        if admitted := [each for each, refusal in refusals.items() if refusal is None]:
            return admitted
        address, refusal = next(iter(refusals.items()))
        place = host if host == address else f"{host} ({address})"
        raise BlockedError(f"Refusing to call {place}: {refusal}.")

    def is_outside(self, host: str, port: int, addresses: Sequence[str]) -> bool:
        """Whether a host is one for the proxy: public, and not on the allow-list.

        Behind a proxy, outside names often have no addresses, and then only the name is judged.
        """
        with suppress(ValueError):
            addresses = [str(_unwrap(host))]
        if addresses:
            known = map(_unwrap, addresses)
            return all(_is_public(each) and not self._lists(host, port, each) for each in known)
        name = host.lower().rstrip(".")
        domain, _, top = name.rpartition(".")
        public = bool(domain) and top[:1].isalpha() and not name.endswith(_PRIVATE_DOMAINS)
        return public and not self._lists(host, port, None)

    def _refusal(self, host: str, port: int, address: Address) -> str | None:
        if address.is_link_local or address in _METADATA:
            return "link-local and cloud metadata addresses are never called"
        if address.is_unspecified or address.is_multicast:
            return "that is not the address of one machine"
        if _is_public(address):
            return None
        if (address.is_loopback and self._loopback) or self._lists(host, port, address):
            return None
        kind = "loopback" if address.is_loopback else "private"
        return f"it is a {kind} address. To allow it, add it to DEPUTIZE_OUTBOUND_ALLOW"

    def _lists(self, host: str, port: int, address: Address | None) -> bool:
        labels = host.lower().rstrip(".").split(".")
        names = [".".join(labels), str(address or "")]
        names += [".".join(["*", *labels[start:]]) for start in range(1, len(labels))]
        return any(address and address in network for network in self._networks) or any(
            (name, each) in self._names for name in names for each in (port, None)
        )


def may_be_loopback(host: str) -> bool:
    """Wider than `auth.addresses.is_loopback`, which must be sure, since it lets secrets pass."""
    name = host.lower().strip("[]").rstrip(".")
    try:
        return _unwrap(name).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")


def _is_public(address: Address) -> bool:
    special = address in _METADATA or address.is_multicast
    return address.is_global and not special and not getattr(address, "is_site_local", False)


def _unwrap(text: str) -> Address:
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv4Address) or address.is_loopback:
        return address
    if any(address in network for network in _EMBEDDING):
        return IPv4Address(address.packed[-4:])
    return address.sixtofour or address


def _name_and_port(entry: str) -> tuple[str, int | None]:
    try:
        url = urlsplit(entry if "://" in entry else f"//{entry}")
        if url.hostname and url.hostname != "*" and (url.scheme or not url.path):
            port = url.port or {"http": 80, "https": 443}.get(url.scheme)
            return url.hostname.rstrip("."), port
    except ValueError:
        pass
    raise ConfigError(
        f"Bad setting outbound_allow: {entry!r} is not a host, an address or a network "
        "such as 10.0.0.0/8."
    )
