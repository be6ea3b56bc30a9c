"""Taking up the trace that a request belongs to."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from deputize.telemetry import tracing


class ContinueTrace:
    """ASGI middleware. It makes no span, so probes and polls leave nothing in a trace."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with tracing.continuing(Headers(scope=scope) if scope["type"] == "http" else {}):
            await self._app(scope, receive, send)
