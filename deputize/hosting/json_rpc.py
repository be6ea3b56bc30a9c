"""The JSON-RPC methods of A2A 1.0 that answer with a task or its events.

a2a-sdk serves these too, and spends about twice as long on writing each answer. It is left every
request that is not well formed, and so words the error.
"""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

from a2a.server.context import ServerCallContext
from a2a.server.events.event_queue import Event
from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import A2AError
from google.protobuf.json_format import ParseDict
from pydantic_core import to_json
from starlette.responses import JSONResponse, Response

from deputize.hosting.handler import Handler
from deputize.hosting.streams import EventStream
from deputize.protocol import JSON, to_dict

_REQUESTS: dict[str, Any] = {
    "SendMessage": pb.SendMessageRequest,
    "SendStreamingMessage": pb.SendMessageRequest,
    "SubscribeToTask": pb.SubscribeToTaskRequest,
    "GetTask": pb.GetTaskRequest,
}
_PAYLOAD_NAMES = {
    field.message_type: field.json_name for field in pb.StreamResponse.DESCRIPTOR.fields
}


async def answer(
    handler: Handler, envelope: dict[str, Any], context: ServerCallContext
) -> Response | None:
    """None if the request is for the SDK."""
    if (params := _params_in(envelope)) is None:
        return None
    method, request_id = envelope["method"], envelope["id"]
    start = b'{"jsonrpc":"2.0","id":%b,"result":' % json.dumps(request_id).encode()
    try:
        if method == "GetTask":
            result = to_dict(await handler.on_get_task(params, context))
        elif method == "SendMessage":
            result = _named(await handler.on_message_send(params, context))
        else:
            sends = method == "SendStreamingMessage"
            stream = handler.on_message_send_stream if sends else handler.on_subscribe_to_task
            events = _frames(stream(params, context), start, request_id)
            return await EventStream.once_begun(events)
    except A2AError as error:
        return JSONResponse(build_error_response(request_id, error))
    return Response(b"%b%b}" % (start, to_json(result)), media_type=JSON)


def _params_in(envelope: dict[str, Any]) -> Any:
    match envelope:
        case {"jsonrpc": "2.0", "id": given_id, "method": str(method), "params": dict(params)}:
            if method in _REQUESTS and type(given_id) in (int, str) and len(envelope) == 4:
                with suppress(Exception):  # Protobuf lets many kinds out.
                    return ParseDict(params, _REQUESTS[method](), ignore_unknown_fields=True)
    return None


async def _frames(
    events: AsyncGenerator[Event], start: bytes, request_id: str | int
) -> AsyncGenerator[bytes]:
    """An error before the first event is raised, and a later one ends the stream."""
    begun = False
    try:
        async with aclosing(events):
            async for event in events:
                begun = True
                yield b"data: %b%b}\r\n\r\n" % (start, to_json(_named(event)))
    except A2AError as error:
        if not begun:
            raise
        failure = json.dumps(build_error_response(request_id, error))
        yield f"event: error\r\ndata: {failure}\r\n\r\n".encode()


def _named(payload: Event) -> dict[str, Any]:
    return {_PAYLOAD_NAMES[payload.DESCRIPTOR]: to_dict(payload)}
