"""The network's OAuth2 authorization server."""

import asyncio

from deputize.auth.exposure import local_url
from deputize.auth.store import Store
from deputize.hosting import WebHost, open_path

from .admin import admin_routes
from .issuer import Issuer
from .oauth import oauth_routes
from .trust import network_verifier

__all__ = ["Issuer", "open_issuer"]


async def open_issuer(host: WebHost) -> Issuer:
    """Make the keys if there are none, serve the issuer, and make the host accept its tokens."""
    store = Store(host.settings)
    address = local_url(host.settings) if host.settings.port else host.url
    records = await asyncio.to_thread(
        store.change, lambda records: records.with_address(address, host.url)
    )
    issuer = Issuer(host.settings, host.url, store, records)
    host.admission.verifier = network_verifier(host.settings, host.url, store, records.network)
    host.network, host.approvals.issuer = records.network, issuer
    host.app.include_router(oauth_routes(host, issuer))
    host.app.include_router(admin_routes(host, store))
    open_path(host.app, "/oauth")
    return issuer
