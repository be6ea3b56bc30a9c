"""Proxies for what the operator chose, such as a model or an MCP server.

Those requests do not pass the guard, so they may follow `HTTP_PROXY` and `HTTPS_PROXY`.
"""

import os
from typing import Any

import httpx

from deputize.remote.guard import Guard, may_be_loopback
from deputize.settings import Settings


def proxy_options(settings: Settings, url: str) -> dict[str, Any]:
    """The arguments for an httpx or httpx2 client that is to call `url`."""
    address = httpx.URL(url)
    host, secure = address.raw_host.decode(), address.scheme == "https"
    # Servers print 0.0.0.0 as their address, and to connect to it is to connect to loopback.
    if not may_be_loopback(host) and host not in ("0.0.0.0", "::"):
        if settings.outbound_proxy is None:
            return {}
        guard = Guard(settings.outbound_allow, loopback=False)
        if guard.is_outside(host, address.port or (443 if secure else 80), []):
            return {"proxy": settings.outbound_proxy.get_secret_value()}
    # A client that ignores the variables for proxies also ignores those for certificates.
    if secure and (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        return {"trust_env": False, "verify": httpx.create_ssl_context()}
    return {"trust_env": False}


def exempt_loopback() -> None:
    """Keep every library of this process, such as a trace exporter, from proxying loopback."""
    variables = {name.lower(): value for name, value in sorted(os.environ.items()) if value}
    listed = variables.get("no_proxy", "")
    if listed != "*" and variables.keys() & {"http_proxy", "https_proxy", "all_proxy"}:
        hosts = dict.fromkeys(filter(None, [*listed.split(","), "localhost", "127.0.0.1", "::1"]))
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(hosts)
