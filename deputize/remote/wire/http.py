"""The two A2A bindings that run over HTTP."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any, TypeVar
from urllib.parse import quote as escape

import httpx
from a2a.types import a2a_pb2 as pb
from pydantic_core import to_json

from deputize.protocol import to_dict
from deputize.remote.errors import (
    BrokenAnswerError,
    CredentialError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
    TaskLostError,
    TooLargeError,
    UnsupportedError,
)
from deputize.remote.outbound import Outbound, origin_of, read_body, release
from deputize.remote.wire import STREAMING, Operation, Request
from deputize.remote.wire.faults import declined, quote, read_error, read_retry_after
from deputize.remote.wire.reading import Reader
from deputize.remote.wire.sse import EventParser
from deputize.telemetry.tracing import TRACE_HEADERS, trace_headers

T = TypeVar("T")
# An agent may think for hours before its first byte; the caller's own timeout bounds that.
_PATIENT = {"timeout": {"connect": 10, "read": None}}
_PROMPT = {"timeout": {"connect": 10, "read": 30}}
_ERROR_BYTES = 64 * 1024
_READER = Reader()


class _Http:
    """Makes one request, and gives the JSON values of its answer or the error that fits."""

    def __init__(self, agent: str, outbound: Outbound, auth: httpx.Auth | None) -> None:
        self.agent = agent
        self._outbound = outbound
        self._auth = auth

    async def _request(
        self,
        method: str,
        url: httpx.URL,
        body: bytes | None,
        *,
        version: str,
        stream: bool,
        patient: bool,
    ) -> AsyncGenerator[Any]:
        """Yield each event of a stream, or the one value of a plain answer."""
        headers = {
            "A2A-Version": version,
            "Accept": "text/event-stream, application/json" if stream else "application/json",
            "User-Agent": "deputize",
            **trace_headers(),
        }
        if body is not None:
            headers["Content-Type"] = "application/json"
        extensions = _PATIENT if patient else _PROMPT
        request = httpx.Request(method, url, headers=headers, content=body, extensions=extensions)
        try:
            response = await self._send(request)
            try:
                if not response.is_success:
                    raise await self._refusal(response)
                if "event-stream" not in response.headers.get("content-type", ""):
                    whole = await self._whole(response)
                    mislabelled = whole.startswith((b"data:", b"event:"))
                    events = EventParser().feed(whole + b"\n\n") if mislabelled else []
                    for data in events or [whole]:
                        yield self._parse(data, response)
                    return
                parser, answered = EventParser(), False
                async for chunk in response.aiter_raw():
                    for data in parser.feed(chunk):
                        answered = True
                        yield self._parse(data, response)
                    if parser.pending > self._outbound.max_task_bytes:
                        raise TooLargeError.of(self.agent, self._outbound.max_task_bytes)
                for data in parser.feed(b"\n\n"):
                    # The last event may lack its blank line, or a proxy may have cut it short.
                    if not answered or _is_json(data):
                        answered = True
                        yield self._parse(data, response)
                if not answered:
                    raise BrokenAnswerError(f"{self.agent} closed its stream without an event.")
            finally:
                await release(response)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.LocalProtocolError) as error:
            place = url.netloc.decode()
            named = place if self.agent == place else f"{self.agent} at {place}"
            raise NotDeliveredError(f"Cannot reach {named}: {error}.") from error
        except httpx.RemoteProtocolError as error:
            raise BrokenAnswerError(f"{self.agent} cannot be understood: {error}.") from error
        except httpx.HTTPError as error:
            raise OutcomeUnknownError(f"Lost contact with {self.agent}: {error}.") from error

    def _read(self, value: Any, read: Callable[[Any], T]) -> T:
        """Read a value of an answer, from within its JSON-RPC envelope if it has one."""
        try:
            return read(value.get("result", value) if isinstance(value, dict) else value)
        except ValueError as error:
            raise BrokenAnswerError(f"{self.agent}'s answer is not A2A: {error}.") from None

    async def _send(self, request: httpx.Request) -> httpx.Response:
        for _ in range(3):
            response = await self._outbound.client.send(request, auth=self._auth, stream=True)
            moved = response.next_request
            if moved is None or response.status_code not in (307, 308):
                break
            # Credentials are for one origin. Within it, `/a2a` often redirects to `/a2a/`.
            await release(response)
            if origin_of(moved.url) != origin_of(request.url):
                raise DeclinedError(
                    f"{self.agent} redirects to {quote(moved.url.netloc.decode())}, another "
                    "origin, where calls do not follow. Register it at its new address."
                )
            request = moved
        return response

    async def _whole(self, response: httpx.Response) -> bytes:
        if "html" in response.headers.get("content-type", ""):
            # Some frameworks label any string as HTML, so the body decides.
            limit = min(self._outbound.max_task_bytes, 1024 * 1024)
        else:
            limit = self._outbound.max_task_bytes
        try:
            return await read_body(response, limit)
        except BrokenAnswerError:
            raise TooLargeError.of(self.agent, limit) from None

    def _parse(self, data: bytes, response: httpx.Response) -> Any:
        try:
            value = json.loads(data, strict=False)
        except (ValueError, RecursionError):
            start = data.lstrip()[:1]
            what = {b"<": "HTML", b"": "an empty body"}.get(start, "broken JSON")
            raise BrokenAnswerError(f"{self.agent} answered with {what}, not A2A.") from None
        if isinstance(value, dict) and value.get("error"):
            reason, words = read_error(value)
            raise declined(self.agent, reason, quote(words, _secrets(response)))
        return value

    async def _refusal(self, response: httpx.Response) -> Exception:
        status = response.status_code
        try:
            reason, words = read_error(json.loads(await read_body(response, _ERROR_BYTES)))
        except (ValueError, RecursionError, BrokenAnswerError, httpx.HTTPError):
            reason = words = ""
        words = quote(words, _secrets(response))
        html = " with HTML" if "html" in response.headers.get("content-type", "") else ""
        detail = f"(HTTP {status}{html})" + (f": {words}" if words else ".")
        if status in (401, 403):
            problem = "refused our credentials" if self._auth else "wants credentials"
            return CredentialError(f"{self.agent} {problem} {detail}", forbidden=status == 403)
        if status in (429, 503):
            wait = read_retry_after(response.headers.get("retry-after"))
            return NotDeliveredError(f"{self.agent} is busy {detail}", busy=True, retry_after=wait)
        if reason:
            return declined(self.agent, reason, words)
        if status == 504:
            return OutcomeUnknownError(f"A proxy gave up waiting for {self.agent} {detail}")
        if status >= 500:
            return BrokenAnswerError(f"{self.agent} failed to answer {detail}", status=status)
        if status in (404, 405):
            return declined(self.agent, "METHOD_NOT_FOUND", f"no A2A at that address {detail}")
        return DeclinedError(f"{self.agent} refused the request {detail}")


class JsonRpc(_Http):
    """The JSON-RPC binding (specification, section 9)."""

    def __init__(
        self, interface: pb.AgentInterface, agent: str, outbound: Outbound, auth: httpx.Auth | None
    ) -> None:
        super().__init__(agent, outbound, auth)
        self._url = httpx.URL(interface.url)
        # Cards are often wrong about the version. An unknown method has no effect, so until the
        # agent has answered once, the other version's name for it may be tried.
        declared = interface.protocol_version
        self._versions = [declared, "0.3" if declared == "1.0" else "1.0"]

    async def call(
        self, operation: Operation, request: Request
    ) -> AsyncGenerator[pb.StreamResponse]:
        refusals = []
        for version in self._versions:
            if version == "1.0":
                method, params = str(operation), to_dict(request)
            else:
                from deputize.remote.wire import legacy

                method, params = legacy.METHODS[operation], legacy.as_params(request)
            stream, patient = operation in STREAMING, operation not in ("GetTask", "CancelTask")
            answered = False
            try:
                values = self._post(method, params, version, stream, patient)
                del params  # It is a copy of the message, and the answer may take hours.
                async with aclosing(values):
                    async for value in values:
                        read = _READER.later_event if answered else _READER.event
                        answered, self._versions = True, [version]
                        if event := self._read(value, read):
                            yield event
                return
            except UnsupportedError as error:
                if answered or error.reason == "UNSUPPORTED_OPERATION":
                    raise
                refusals.append(error)
        raise refusals[0]

    async def list(self, request: pb.ListTasksRequest) -> pb.ListTasksResponse:
        if self._versions[0] != "1.0":
            raise UnsupportedError(f"{self.agent} speaks A2A 0.3, which has no task list.")
        answer = self._post("ListTasks", to_dict(request), "1.0", False, False)
        async with aclosing(answer):
            return self._read(await anext(answer), _READER.tasks)

    def _post(
        self, method: str, params: Any, version: str, stream: bool, patient: bool
    ) -> AsyncGenerator[Any]:
        body = to_json({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return self._request(
            "POST", self._url, body, version=version, stream=stream, patient=patient
        )


# Servers disagree on the method that subscribes, as two parts of the specification once did.
_ROUTES = {
    "SendMessage": ("/message:send", ["POST"]),
    "SendStreamingMessage": ("/message:stream", ["POST"]),
    "SubscribeToTask": ("/tasks/{}:subscribe", ["POST", "GET"]),
    "GetTask": ("/tasks/{}", ["GET"]),
    "CancelTask": ("/tasks/{}:cancel", ["POST"]),
}


class Rest(_Http):
    """The HTTP+JSON binding (specification, section 11)."""

    def __init__(
        self, interface: pb.AgentInterface, agent: str, outbound: Outbound, auth: httpx.Auth | None
    ) -> None:
        super().__init__(agent, outbound, auth)
        self._version = interface.protocol_version
        self._reader = Reader(boxed=self._version != "1.0")
        self._base = interface.url.rstrip("/")
        if self._version != "1.0":
            self._base += "/v1"
        elif interface.tenant:
            self._base += "/" + escape(interface.tenant, safe="")

    async def call(
        self, operation: Operation, request: Request
    ) -> AsyncGenerator[pb.StreamResponse]:
        path, methods = _ROUTES[operation]
        if isinstance(request, pb.SendMessageRequest):
            body = to_json(self._body(request))
        else:
            # Dots are escaped so that an id of `..` stays one segment of the path.
            path, body = path.format(escape(request.id, safe="").replace(".", "%2E")), b"{}"
        if isinstance(request, pb.GetTaskRequest) and request.history_length:
            path += f"?historyLength={request.history_length}"
        for method in methods:
            values = self._request(
                method,
                httpx.URL(self._base + path),
                body if method == "POST" else None,
                version=self._version,
                stream=operation in STREAMING,
                patient=operation not in ("GetTask", "CancelTask"),
            )
            try:
                async with aclosing(values):
                    yield self._read(await anext(values), self._reader.event)
                    async for value in values:
                        if event := self._read(value, self._reader.later_event):
                            yield event
                return
            except UnsupportedError as error:
                if operation == "GetTask" and error.reason == "METHOD_NOT_FOUND":
                    # Before 1.0, a bare 404 was the way to say so.
                    raise TaskLostError(f"{self.agent} does not know the task.") from error
                if method == methods[-1] or error.reason != "METHOD_NOT_FOUND":
                    raise

    async def list(self, request: pb.ListTasksRequest) -> pb.ListTasksResponse:
        if self._version != "1.0":
            raise UnsupportedError(f"{self.agent} speaks A2A 0.3, which has no task list.")
        query = {key: value for key, value in to_dict(request).items() if key != "tenant"}
        url = httpx.URL(self._base + "/tasks", params=query)
        answer = self._request("GET", url, None, version="1.0", stream=False, patient=False)
        async with aclosing(answer):
            return self._read(await anext(answer), self._reader.tasks)

    def _body(self, request: pb.SendMessageRequest) -> dict[str, Any]:
        if self._version == "1.0":
            return to_dict(request)
        from deputize.remote.wire import legacy

        return to_dict(legacy.as_proto(request))


def _is_json(data: bytes) -> bool:
    try:
        json.loads(data, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _secrets(response: httpx.Response) -> list[str]:
    plain = ("host", "a2a-version", "accept", "user-agent", "content-type", "content-length")
    return [
        value
        for name, value in response.request.headers.items()
        if name not in (*plain, *TRACE_HEADERS)
    ]
