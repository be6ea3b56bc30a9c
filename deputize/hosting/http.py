"""The JSON-RPC and HTTP+JSON bindings, for A2A 1.0 and 0.3."""

import json
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from typing import Any

from a2a.extensions.common import HTTP_EXTENSION_HEADER, get_requested_extensions
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.server.routes import ServerCallContextBuilder, create_jsonrpc_routes, create_rest_routes
from a2a.utils.constants import VERSION_HEADER
from a2a.utils.error_handlers import build_rest_error_payload
from a2a.utils.errors import A2A_REASON_TO_ERROR, InternalError, InvalidParamsError
from sse_starlette.sse import EventSourceResponse
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from deputize.hosting.handler import Call, Handler

Endpoint = Callable[[Request], Awaitable[Response]]


def a2a_routes(handler: Handler) -> list[Route]:
    builder = _ContextBuilder()
    routes = [
        *create_jsonrpc_routes(handler, "/", builder, enable_v0_3_compat=True),
        *create_rest_routes(handler, builder, enable_v0_3_compat=True),
    ]
    # The one that is not a Route mounts the rest under /{tenant}, and our cards name no tenant.
    return [
        Route(route.path, _refusing(route.endpoint), methods=route.methods, name="a2a")
        for route in routes
        if isinstance(route, Route)
    ]


class _ContextBuilder(ServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        call: Call = request.scope["call"]
        extensions = get_requested_extensions(request.headers.getlist(HTTP_EXTENSION_HEADER))
        state = {"call": call, "headers": {VERSION_HEADER: call.version}}
        return ServerCallContext(state=state, requested_extensions=extensions)


def _refusing(endpoint: Endpoint) -> Endpoint:
    """Let a refusal reach the gate, which the SDK would report as an internal error."""

    async def serve(request: Request) -> Response:
        # The version may come as a parameter in place of the header (3.6.1).
        version = request.headers.get(VERSION_HEADER) or request.query_params.get(VERSION_HEADER)
        call = request.scope["call"] = Call(request.scope["caller"], version or "")
        response = await endpoint(request)
        first = None
        if isinstance(response, EventSourceResponse):
            # The SDK's 0.3 layer would send its 200 before it had called the handler at all.
            first, response.body_iterator = await _started(response.body_iterator)
        if call.refusal is not None:
            raise call.refusal
        if not call.understood:
            response = _blame_request(response, first["data"] if first else response.body)
        if response.status_code >= 400 and request.scope["path"].startswith("/v1/"):
            return _legacy_error(response)
        return response

    return serve


def _blame_request(response: Response, body: Any) -> Response:
    """The SDK calls some requests that it cannot read an internal error, in Python's words."""
    answer = json.loads(body)
    error = InvalidParamsError("The request is not valid A2A: a field has the wrong form.")
    match answer.get("error", {}).get("code"):
        # 0.3 has no code for an unsupported version, so the SDK gives it this one too.
        case -32603 if "A2A version" not in answer["error"]["message"]:
            return JSONResponse(build_error_response(answer.get("id"), error))
        case 500:
            return JSONResponse(build_rest_error_payload(error), 400)
    return response


def _legacy_error(response: Response) -> Response:
    """A 0.3 client reads `type` and `message`, which the SDK's server no longer writes."""
    error = json.loads(bytes(response.body))["error"]
    reasons = (detail.get("reason") for detail in error.get("details", []))
    kind = A2A_REASON_TO_ERROR.get(next(reasons, None) or "", InternalError)
    body = {"error": error, "type": kind.__name__, "message": error["message"]}
    return JSONResponse(body, response.status_code)


async def _started(stream: AsyncIterable[Any]) -> tuple[Any, AsyncIterator[Any]]:
    """A stream's first item, and the whole stream."""
    items = aiter(stream)
    first = await anext(items, None)

    async def whole() -> AsyncIterator[Any]:
        if first is not None:
            yield first
        async for item in items:
            yield item

    return first, whole()
