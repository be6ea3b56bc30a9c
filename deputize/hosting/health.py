"""`/healthz`, `/readyz` and `/metrics`."""

import sqlalchemy as sa
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from deputize.errors import StorageError
from deputize.hosting.service import Host
from deputize.hosting.turns import Turns
from deputize.telemetry.metrics import RUNNING, STREAMS


def health_routes(host: Host, turns: Turns) -> list[Route]:
    RUNNING.set_function(turns.running)
    STREAMS.set_function(host.tasks.open_streams)

    async def alive(_request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(_request: Request) -> Response:
        try:
            await host.database.read(lambda connection: connection.scalar(sa.select(1)))
        except StorageError:
            return JSONResponse({"status": "the database cannot be used"}, 503)
        if turns.draining:
            return JSONResponse({"status": "stopping"}, 503)
        return JSONResponse({"status": "ok"})

    async def metrics(_request: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", metrics)]
