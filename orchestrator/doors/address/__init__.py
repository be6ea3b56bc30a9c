"""Each registered agent's address on the network, and the catalog that lists them.

Hosting serves the routes under `/agents/NAME/`, and `runs/forward.py` does the tasks sent there.
"""

import asyncio

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from deputize.hosting import WebHost, private_json
from deputize.remote.cards.catalog import PATHS

from ...registry import Registry, check_may_list
from .cards import AddressCards
from .catalog import catalog_for


def open_addresses(host: WebHost, registry: Registry) -> None:
    host.addresses = AddressCards(host, registry).of

    async def catalog(request: Request) -> Response:
        # The gate opens all of `/.well-known/`, but what is listed depends on who asks.
        caller = await host.admission.admit(request.headers.get("authorization"))
        check_may_list(caller)
        await registry.store.sync()
        listed = await asyncio.to_thread(catalog_for, host, registry, caller)
        return await asyncio.to_thread(private_json, listed)

    host.app.routes.extend(Route(path, catalog) for path in PATHS)
