"""Checks, before a service listens, that the way it is reached keeps tokens private."""

import ipaddress
import ssl
from typing import Any

from deputize.auth.addresses import authority, is_local, is_loopback
from deputize.auth.caller import SCOPES
from deputize.auth.discovery import require_private
from deputize.errors import ConfigError
from deputize.files import suggest
from deputize.settings import Settings


def check_exposure(settings: Settings) -> None:
    public = settings.public_url
    if settings.no_auth and not (is_loopback(settings.host) and is_local(public or "//localhost")):
        where = public if is_loopback(settings.host) else settings.host
        raise ConfigError(f"--no-auth works on loopback only, and {where} is not loopback.")
    _check_certificate(settings)
    behind_tls = settings.tls_cert or (public or "").startswith("https://")
    if not (is_loopback(settings.host) or behind_tls or settings.allow_http):
        raise ConfigError(
            f"Plain HTTP on {settings.host} would show tokens to the network. Set "
            "DEPUTIZE_TLS_CERT and DEPUTIZE_TLS_KEY, give the https:// address of a proxy as "
            "--public-url, or set DEPUTIZE_ALLOW_HTTP=true."
        )
    for url in filter(None, (public, settings.issuer, settings.oidc_issuer)):
        require_private(settings, url)
    for proxy in settings.trusted_proxies:
        _check_proxy(proxy)
    for scopes in settings.oidc_scopes.values():
        for scope in set(scopes) - SCOPES.keys():
            raise ConfigError(
                f"Bad setting oidc_scopes: no scope {scope!r}{suggest(scope, SCOPES)}."
            )


def scheme(settings: Settings) -> str:
    return "https" if settings.tls_cert else "http"


def local_url(settings: Settings) -> str:
    """Where a command on this machine finds the service."""
    host = "localhost" if settings.host.strip("[]") in ("0.0.0.0", "::") else settings.host
    return f"{scheme(settings)}://{authority(host, settings.port)}"


def uvicorn_options(settings: Settings) -> dict[str, Any]:
    return {
        "ssl_certfile": settings.tls_cert,
        "ssl_keyfile": settings.tls_key,
        "proxy_headers": bool(settings.trusted_proxies),
        "forwarded_allow_ips": list(settings.trusted_proxies),
        "server_header": False,
    }


def _check_certificate(settings: Settings) -> None:
    certificate, key = settings.tls_cert, settings.tls_key
    if certificate is None:
        if key:
            raise ConfigError("DEPUTIZE_TLS_KEY needs DEPUTIZE_TLS_CERT.")
        return
    files = " and ".join(str(path) for path in (certificate, key) if path)
    try:
        # With a password given, OpenSSL fails on an encrypted key instead of asking for one.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except ssl.SSLError as error:
        raise ConfigError(
            f"Cannot serve TLS with {files}: expected a PEM certificate and its unencrypted key."
        ) from error
    except OSError as error:
        raise ConfigError(f"Cannot read {files}: {error.strerror}.") from error


def _check_proxy(proxy: str) -> None:
    try:
        if proxy != "*":
            ipaddress.ip_network(proxy)
    except ValueError as error:
        raise ConfigError(
            f"Bad setting trusted_proxies: {proxy!r} is not an IP address or a network."
        ) from error
