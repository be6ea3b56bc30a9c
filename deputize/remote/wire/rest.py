"""The HTTP+JSON binding (specification, section 11)."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any
from urllib.parse import quote

import httpx
from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import MessageToDict

from deputize.remote.errors import TaskLostError, UnsupportedError
from deputize.remote.wire import STREAMING, Operation, Request
from deputize.remote.wire.http import Http
from deputize.remote.wire.reading import Reader

# Servers disagree on the method that subscribes, as two parts of the specification once did.
_ROUTES = {
    "SendMessage": ("/message:send", ["POST"]),
    "SendStreamingMessage": ("/message:stream", ["POST"]),
    "SubscribeToTask": ("/tasks/{}:subscribe", ["POST", "GET"]),
    "GetTask": ("/tasks/{}", ["GET"]),
    "CancelTask": ("/tasks/{}:cancel", ["POST"]),
}


class Rest:
    def __init__(self, interface: pb.AgentInterface, http: Http) -> None:
        self._http = http
        self._version = interface.protocol_version
        self._reader = Reader(boxed=self._version != "1.0")
        self._base = interface.url.rstrip("/")
        if self._version != "1.0":
            self._base += "/v1"
        elif interface.tenant:
            self._base += "/" + quote(interface.tenant, safe="")

    async def call(
        self, operation: Operation, request: Request
    ) -> AsyncGenerator[pb.StreamResponse]:
        path, methods = _ROUTES[operation]
        if isinstance(request, pb.SendMessageRequest):
            body = self._body(request)
        else:
            # Dots are escaped so that an id of `..` stays one segment of the path.
            path, body = path.format(quote(request.id, safe="").replace(".", "%2E")), {}
        for method in methods:
            values = self._http.exchange(
                method,
                httpx.URL(self._base + path),
                body if method == "POST" else None,
                version=self._version,
                stream=operation in STREAMING,
                patient=operation not in ("GetTask", "CancelTask"),
            )
            try:
                async with aclosing(values):
                    yield self._http.read(await anext(values), self._reader.event)
                    async for value in values:
                        if event := self._http.read(value, self._reader.later_event):
                            yield event
                return
            except UnsupportedError as error:
                if operation == "GetTask" and error.reason == "METHOD_NOT_FOUND":
                    # Before 1.0, a bare 404 was the way to say so.
                    raise TaskLostError(f"{self._http.agent} does not know the task.") from error
                if method == methods[-1] or error.reason != "METHOD_NOT_FOUND":
                    raise

    async def list(self, request: pb.ListTasksRequest) -> pb.ListTasksResponse:
        if self._version != "1.0":
            raise UnsupportedError(f"{self._http.agent} speaks A2A 0.3, which has no task list.")
        query = {key: value for key, value in MessageToDict(request).items() if key != "tenant"}
        url = httpx.URL(self._base + "/tasks", params=query)
        answer = self._http.exchange("GET", url, None, version="1.0", stream=False, patient=False)
        async with aclosing(answer):
            return self._http.read(await anext(answer), self._reader.tasks)

    def _body(self, request: pb.SendMessageRequest) -> dict[str, Any]:
        if self._version == "1.0":
            return MessageToDict(request)
        from deputize.remote.wire import legacy

        return MessageToDict(legacy.as_proto(request))
