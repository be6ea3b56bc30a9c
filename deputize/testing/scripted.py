"""A model that gives the replies of a script."""

import asyncio
import json
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from deputize.errors import ModelError
from deputize.models.messages import (
    Backend,
    Completion,
    Report,
    Request,
    ToolCall,
)
from deputize.models.replies import Visible
from deputize.schemas.usage import Usage
from deputize.testing.chat_api import serve_chat


class ScriptedModel(Backend):
    """Gives its `replies` in order, and then, if there is one, what `then` makes of a `Request`.

    A reply is text, a dict (sent as JSON), a `ToolCall` or a list of them, an exception to raise,
    or a function from the `Request` to any of those. `requests` holds what the model was asked.

    A reply that is a generator is streamed. It yields pieces of text and then any `ToolCall`s, and
    runs in a thread, so between pieces it may sleep, wait for a `threading.Event`, or raise.
    """

    name = "The scripted model"

    def __init__(self, *replies: Any, then: Any = None) -> None:
        self._replies = deque(replies)
        self._then = then
        self.requests: list[Request] = []

    def takes(self, media_type: str) -> bool:
        return not self.local

    async def complete(self, request: Request, report: Report) -> Completion:
        reply = self._next(request)
        streamed = isinstance(reply, Iterator)
        pieces = _pieces(request, reply)
        visible = request.on_text and Visible(request.on_text)
        text = ""
        while True:
            piece = await asyncio.to_thread(next, pieces) if streamed else next(pieces)
            if isinstance(piece, Completion):
                return piece
            text += piece
            if visible:
                await visible.so_far(text)

    @contextmanager
    def serve(self) -> Iterator[dict[str, str]]:
        """Serve the script on loopback as OpenAI's chat API, and give the variables to use it."""
        with serve_chat(lambda request: _pieces(request, self._next(request))) as url:
            yield {"DEPUTIZE_MODEL": "scripted", "DEPUTIZE_MODEL_URL": url}

    def _next(self, request: Request) -> Any:
        self.requests.append(request)
        try:
            reply = self._replies.popleft()
        except IndexError:
            reply = self._then
        if callable(reply):
            reply = reply(request)
        if reply is None:
            raise ModelError(f"The script has no reply for request {len(self.requests)}.")
        return reply


def _pieces(request: Request, reply: Any) -> Iterator[str | Completion]:
    """Each piece of a reply's text, and last the whole reply."""
    match reply:
        case Exception():
            raise reply
        case Completion():
            yield from (reply.text, reply)
            return
        case str() | ToolCall():
            reply = [reply]
        case [ToolCall(), *_] | Iterator():
            pass
        case _:
            reply = [json.dumps(reply)]
    text, calls = "", []
    for piece in reply:
        if isinstance(piece, ToolCall):
            calls.append(piece)
        else:
            text += piece
            yield piece
    # A word stands for a token, so that budgets can be tested.
    read = sum(len(message.text.split()) for message in request.messages)
    usage = Usage(model_calls=1, input_tokens=read, output_tokens=len(text.split()) + len(calls))
    yield Completion(text=text, calls=calls, usage=usage)
