"""The addresses in a card: making them whole, and choosing the one to call."""

from importlib.util import find_spec
from urllib.parse import SplitResult, urlsplit

import httpx
from a2a.types import a2a_pb2 as pb

from deputize.auth.addresses import authority
from deputize.remote.errors import CardError
from deputize.remote.guard import may_be_loopback
from deputize.remote.outbound import origin_of

_WILDCARDS = ("0.0.0.0", "::", "0")
_SCHEMES = {"http": "http", "https": "https", "grpc": "http", "grpcs": "https"}


def settle(interface: pb.AgentInterface, address: str | None, warnings: list[str]) -> None:
    """Make an interface's URL one that can be called. `address` is where the card was found."""
    advertised = interface.url = interface.url.strip()
    home = urlsplit(address) if address else None
    grpc = interface.protocol_binding == "GRPC"
    if home and advertised.startswith("/"):
        interface.url = f"{home.scheme}://{home.netloc}{advertised}"
    elif "://" not in advertised and not (grpc and home is None):
        local = may_be_loopback(_split(f"http://{advertised}").hostname or "")
        interface.url = f"{home.scheme if home else 'http' if local else 'https'}://{advertised}"
    url = _split(interface.url if "://" in interface.url else f"grpc://{interface.url}")
    if url.scheme not in (_SCHEMES if grpc else ("http", "https")):
        raise CardError(f"url must start with http:// or https://, not {url.scheme[:20]}://")
    if url.username is not None:
        raise CardError("url must not hold a user name or a password")
    host = url.hostname or ""
    elsewhere = home is not None and not may_be_loopback(home.hostname or "")
    if host not in _WILDCARDS and not (elsewhere and may_be_loopback(host)):
        if home and not grpc and may_be_loopback(host) and url.port != home.port:
            # It may be right, but more often it is a framework's default that nobody changed.
            warnings.append(
                f"It was found at {home.netloc}, and asks to be called at {url.netloc}."
            )
        return
    if home is None:
        warnings.append(f"It advertises {advertised}, which nobody can call. Register it by URL.")
        return
    interface.url = _on_host_of(home, url) if grpc else under(home.geturl(), interface.url)
    warnings.append(f"It advertises {advertised}, which cannot be its own; using {interface.url}.")


def choose(card: pb.AgentCard) -> pb.AgentInterface | None:
    """The interface to call, its version being the one on the wire: `1.0` or `0.3`.

    It is the card's first that we speak (specification, 8.3.2), in 1.0 if it offers that.
    """
    spoken = [each for each in card.supported_interfaces if obstacle(each) is None]
    if not spoken:
        return None
    best = min(spoken, key=lambda each: not each.protocol_version.startswith("1."))
    return pb.AgentInterface(
        url=_http_url(best.url),
        protocol_binding=best.protocol_binding,
        protocol_version="1.0" if best.protocol_version.startswith("1.") else "0.3",
        tenant=best.tenant,
    )


def keep_to(card: pb.AgentCard, address: str) -> bool:
    """Drop a card's interfaces at other origins than an address's, unless that leaves none."""
    origin = origin_of(httpx.URL(address))
    kept = [
        each
        for each in card.supported_interfaces
        if obstacle(each) is None and origin_of(httpx.URL(_http_url(each.url))) == origin
    ]
    if kept:
        del card.supported_interfaces[:]
        card.supported_interfaces.extend(kept)
    return bool(kept)


def obstacle(interface: pb.AgentInterface) -> str | None:
    """What keeps us from calling an interface."""
    binding, version = interface.protocol_binding, interface.protocol_version
    if binding not in ("JSONRPC", "HTTP+JSON", "GRPC"):
        return f"we do not speak the transport {binding[:60]!r}"
    if not version.startswith(("1.", "0.1", "0.2", "0.3")):
        return f"we do not speak A2A {version}"
    if binding == "GRPC" and find_spec("grpc") is None:
        return "gRPC needs Deputize's `grpc` extra"
    return None


def _http_url(url: str) -> str:
    """gRPC's addresses may be `host:port` or `grpc://`; this scheme says whether to use TLS."""
    if "://" not in url:
        local = may_be_loopback(urlsplit(f"//{url}").hostname or "")
        return ("http://" if local else "https://") + url
    scheme, _, rest = url.partition("://")
    return f"{_SCHEMES[scheme.lower()]}://{rest}"


def _split(text: str) -> SplitResult:
    try:
        url = urlsplit(text)
        if url.hostname and url.port != 0 and "%" not in httpx.URL(text).host:
            return url
    except (ValueError, httpx.InvalidURL):
        pass
    raise CardError(f"url is not a valid address: {text.rpartition('@')[2][:80]!r}")


def _on_host_of(home: SplitResult, url: SplitResult) -> str:
    return f"{url.scheme}://{authority(home.hostname or '', url.port or 443)}"


def under(address: str, advertised: str) -> str:
    """Join the registered address, which may have a proxy's prefix, and the agent's own path."""
    home, path = urlsplit(address), urlsplit(advertised).path
    prefix = home.path.rstrip("/")
    if path.startswith(prefix + "/") or path == prefix:
        prefix = ""
    else:
        prefix = prefix.removesuffix(path.rstrip("/"))
    return f"{home.scheme}://{home.netloc}{prefix}{path}"
