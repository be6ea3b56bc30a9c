"""The JSON-RPC and HTTP+JSON bindings, for A2A 1.0 and 0.3."""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any, cast

from a2a.extensions.common import HTTP_EXTENSION_HEADER, get_requested_extensions
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.server.routes import ServerCallContextBuilder, create_jsonrpc_routes, create_rest_routes
from a2a.utils.constants import VERSION_HEADER
from a2a.utils.error_handlers import build_rest_error_payload
from a2a.utils.errors import A2A_REASON_TO_ERROR, A2AError, InternalError, InvalidParamsError
from sse_starlette.sse import EventSourceResponse
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from deputize.hosting import json_rpc
from deputize.hosting.addresses import PREFIX, local_path
from deputize.hosting.card import requested_version
from deputize.hosting.handler import CallState, Handler
from deputize.hosting.streams import EventStream
from deputize.protocol import checks

Endpoint = Callable[[Request], Awaitable[Response]]

_A2A_JSON = "application/a2a+json"


def a2a_routes(handler: Handler) -> list[Route]:
    builder = _ContextBuilder()
    routes = [
        *create_jsonrpc_routes(handler, "/", builder, enable_v0_3_compat=True),
        *create_rest_routes(handler, builder, enable_v0_3_compat=True),
    ]
    # The one that is not a Route mounts the rest under /{tenant}, and our cards name no tenant.
    return [
        Route(route.path, _refusing(route.endpoint, handler), methods=route.methods, name="a2a")
        for route in routes
        if isinstance(route, Route)
    ]


def at_addresses(routes: list[Route]) -> list[Route]:
    """The same endpoints under `/agents/NAME`. JSON-RPC is there with or without the slash."""
    return [
        Route(path, route.endpoint, methods=route.methods, name="a2a")
        for route in routes
        for path in ([f"{PREFIX}/", PREFIX] if route.path == "/" else [PREFIX + route.path])
    ]


class _ContextBuilder(ServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        call: CallState = request.scope["call"]
        extensions = get_requested_extensions(request.headers.getlist(HTTP_EXTENSION_HEADER))
        state = {"call": call, "headers": {VERSION_HEADER: call.version}}
        return ServerCallContext(state=state, requested_extensions=extensions)


def _refusing(endpoint: Endpoint, handler: Handler) -> Endpoint:
    """Let a refusal reach the gate, which the SDK would report as an internal error."""

    async def serve(request: Request) -> Response:
        version = requested_version(request)
        call = request.scope["call"] = CallState(request.scope["caller"], version)
        call.address = request.path_params.get("address")
        envelope, response = await _rpc_envelope(request), None
        try:
            await _check_what_the_sdk_ignores(request, envelope)
        except A2AError as error:
            response = _error_response(request, error, envelope.get("id"))
        if response is None and version == "1.0":
            response = await json_rpc.answer(handler, envelope, _ContextBuilder().build(request))
        response = response or await endpoint(request)
        if isinstance(response, EventSourceResponse):
            # The SDK's 0.3 layer would send its 200 before it had called the handler at all.
            events = cast(AsyncGenerator[Any], response.body_iterator)
            response = await EventStream.once_begun(events)
        if call.refusal is not None:
            raise call.refusal
        if not call.understood:
            response = _blame_request(request, response)
        if response.status_code >= 400 and _path(request).startswith("/v1/"):
            return _legacy_error(response)
        if _path(request) != "/" and not isinstance(response, EventStream):
            response.headers["Content-Type"] = _media_type(request)
        return response

    return serve


def _path(request: Request) -> str:
    return local_path(request.scope["path"])


async def _check_what_the_sdk_ignores(request: Request, envelope: dict[str, Any]) -> None:
    if await request.body():
        checks.check_content_type(request.headers.get("content-type", ""))
    # The SDK reads a state that it does not know as none, which would list every task.
    match _path(request), envelope:
        case "/", {"method": "ListTasks", "params": {"status": str(status)}}:
            checks.check_state_name(status)
        case "/tasks", _:
            checks.check_state_name(request.query_params.get("status", ""))


async def _rpc_envelope(request: Request) -> dict[str, Any]:
    """A JSON-RPC request's object, if it is one. Starlette keeps it for the SDK to read."""
    try:
        envelope = await request.json() if _path(request) == "/" else None
    except (ValueError, RecursionError):
        return {}
    return envelope if isinstance(envelope, dict) else {}


def _media_type(request: Request) -> str:
    """A2A's own (11.1) for a client that names it. Many others know only plain JSON."""
    named = f"{request.headers.get('accept')} {request.headers.get('content-type')}"
    return _A2A_JSON if _A2A_JSON in named.lower() else "application/json"


def _error_response(request: Request, error: A2AError, request_id: Any) -> Response:
    if _path(request) == "/":
        known = request_id if type(request_id) in (int, str) else None
        return JSONResponse(build_error_response(known, error))
    payload = build_rest_error_payload(error)
    return JSONResponse(payload, payload["error"]["code"])


def _blame_request(request: Request, response: Response) -> Response:
    """The SDK calls some requests that it cannot read an internal error, in Python's words."""
    body = response.first["data"] if isinstance(response, EventStream) else bytes(response.body)
    answer = json.loads(body)
    given = answer.get("error", {})
    # 0.3 has no code for an unsupported version, so the SDK calls that an internal error too.
    if given.get("code") not in (-32603, 500) or "A2A version" in given["message"]:
        return response
    error = InvalidParamsError("The request is not valid A2A: a field has the wrong form.")
    return _error_response(request, error, answer.get("id"))


def _legacy_error(response: Response) -> Response:
    """A 0.3 client reads `type` and `message`, which the SDK's server no longer writes."""
    error = json.loads(bytes(response.body))["error"]
    reasons = (detail.get("reason") for detail in error.get("details", []))
    kind = A2A_REASON_TO_ERROR.get(next(reasons, None) or "", InternalError)
    body = {"error": error, "type": kind.__name__, "message": error["message"]}
    return JSONResponse(body, response.status_code)
