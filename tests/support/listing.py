"""The four built-in services, each with one more route that lists all the routes of its app."""

import dataclasses
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import entry_points

from fastapi.routing import iter_route_contexts

ROUTES = "/routes"
BUILT_IN = entry_points(group="deputize.services")


def __getattr__(name):
    if name not in BUILT_IN.names:
        raise AttributeError(name)
    created = BUILT_IN[name].load()()
    service = created._service() if hasattr(created, "_service") else created

    @asynccontextmanager
    async def lifespan(host):
        def routes():
            # A mounted app has no methods of its own, and takes any.
            return [
                (method, route.path)
                for route in iter_route_contexts(host.app.routes)
                for method in sorted(getattr(route, "methods", None) or ("GET", "POST"))
                if route.path != ROUTES
            ]

        host.app.add_api_route(ROUTES, routes)
        async with AsyncExitStack() as stack:
            if service.lifespan:
                await stack.enter_async_context(service.lifespan(host))
            yield

    return lambda: dataclasses.replace(service, lifespan=lifespan)
