"""The HTTP client under a provider's SDK, which mends the habits of servers and gateways."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

_CONNECT_SECONDS = 10
_FAILED_DEPENDENCY = 424
# How a whole stream ends in OpenAI's chat API, Anthropic's, Gemini's and OpenAI's Responses API.
_ENDED = re.compile(
    rb'data: ?\[DONE\]|"(finish_reason|stop_reason|finishReason|blockReason)": ?"'
    rb'|"type": ?"response\.(completed|incomplete|failed)"'
)


class ProviderClient(httpx2.AsyncClient):
    def __init__(self, **options: Any) -> None:
        limits = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)
        super().__init__(limits=limits, timeout=600, **options)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # An SDK allows as long to connect as to reply.
        timeouts = {**request.extensions.get("timeout", {}), "connect": _CONNECT_SECONDS}
        request.extensions = {**request.extensions, "timeout": timeouts}
        if options.get("stream"):  # Or its end could not be seen.
            request.headers["Accept-Encoding"] = "identity"
        response = await super().send(request, **options)
        if response.status_code != 200:
            return response
        # A simple server labels its JSON as text, or not at all.
        if "event-stream" not in response.headers.get("Content-Type", ""):
            await response.aread()
            return _mended(response, streamed=bool(options.get("stream")))
        plain = "Content-Encoding" not in response.headers
        if plain and isinstance(response.stream, httpx2.AsyncByteStream):
            response.stream = _Whole(response.stream)
        return response


def _mended(response: httpx2.Response, *, streamed: bool) -> httpx2.Response:
    try:
        body = response.json()
    except ValueError:
        if not response.text.lstrip().startswith("<"):
            return response
        body = {"error": response.text}  # A proxy's sign-in page, or the server's own front page.
    match body:
        # A gateway that has sent 200 before its model fails puts the error in the body.
        case {"choices": [{"error": error}, *_]} | {"error": error} if error:
            code = error.get("code") if isinstance(error, dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else _FAILED_DEPENDENCY
            return httpx2.Response(status, json={"error": error}, request=response.request)
        case {"choices": [{"message": dict()}, *_]} if streamed:
            headers = {"Content-Type": "text/event-stream"}
            events = f"data: {json.dumps(_as_chunk(body))}\n\ndata: [DONE]\n\n"
            return httpx2.Response(200, headers=headers, text=events, request=response.request)
        case dict() if streamed:  # The SDK would find no events in it, and so an empty reply.
            refusal = {"error": {"message": "The server does not stream."}}
            return httpx2.Response(400, json=refusal, request=response.request)
    return response


def _as_chunk(completion: dict[str, Any]) -> dict[str, Any]:
    """For a server that was asked for a stream, and gave the whole reply."""
    choice = completion["choices"][0]
    calls = [{"index": at} | c for at, c in enumerate(choice["message"].get("tool_calls") or ())]
    delta = choice["message"] | {"tool_calls": calls or None}
    only = {"index": 0, "delta": delta, "finish_reason": choice.get("finish_reason") or "stop"}
    return completion | {"object": "chat.completion.chunk", "choices": [only]}


class _Whole(httpx2.AsyncByteStream):
    """A stream that fails if it stops short. An SDK would take half a reply for the whole."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        ended, recent = False, b""
        async for chunk in self._stream:
            recent = recent[-40:] + chunk
            ended = ended or bool(_ENDED.search(recent))
            yield chunk
        if not ended:
            raise httpx2.RemoteProtocolError("The stream ended before the reply did")

    async def aclose(self) -> None:
        await self._stream.aclose()
