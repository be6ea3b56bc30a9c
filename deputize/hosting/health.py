"""`/healthz`, `/readyz` and `/metrics`."""

import sqlalchemy as sa
from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from deputize.errors import StorageError
from deputize.hosting.fold import state_name
from deputize.hosting.log.record import Change
from deputize.hosting.service import Host
from deputize.hosting.turns import Turns

_ACCEPTED = Counter("deputize_tasks_accepted", "Tasks that were accepted.")
_ENDED = Counter("deputize_tasks_ended", "Tasks that reached a terminal state.", ["state"])
_RUNNING = Gauge("deputize_tasks_running", "Tasks that this process is working on.")
_SECONDS = Histogram(
    "deputize_task_seconds",
    "From a task's acceptance to its end, with any wait for a person.",
    buckets=(0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800),
)


def health_routes(host: Host, turns: Turns) -> list[Route]:
    _RUNNING.set_function(turns.running)
    host.log.listeners.append(_count)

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


def _count(change: Change) -> None:
    record = change.record
    if change.new:
        _ACCEPTED.inc()
    elif change.entries and record.ended:
        _ENDED.labels(state_name(record.state)).inc()
        _SECONDS.observe((record.updated_at - record.created_at) / 1000)
