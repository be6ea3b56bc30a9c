"""For testing agents: a scripted model in place of a real one, and a process to run them in.

    model = ScriptedModel(ToolCall(name="calculator", arguments={"expression": "6*7"}), "42")
    agent = Agent(name="sums", instructions="...", tools=[calculator], model=model)

`async with served("module:agent", model=model) as client:` runs an agent in a process of its own.
For processes that you start, `with model.serve() as env:` gives the variables to start them with.
"""

import asyncio
import base64
import json
import os
import socket
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from deputize.client import Client
from deputize.errors import ConfigError, ModelError
from deputize.models.messages import (
    Backend,
    Completion,
    Message,
    Report,
    Request,
    ToolCall,
    ToolSpec,
)
from deputize.models.replies import Visible, find_object
from deputize.protocol import File
from deputize.schemas.usage import Usage
from deputize.settings import Settings
from deputize.supervisor.child import Child, until_ready
from deputize.supervisor.forks import ForkServer
from deputize.supervisor.launch import LOOPBACK
from deputize.telemetry.export import wanted_exporters

__all__ = ["Request", "ScriptedModel", "ToolCall", "served"]

_DEPLOYMENT = (
    "DATABASE_URL",
    "GRPC_PORT",
    "ISSUER",
    "OIDC_ISSUER",
    "PUBLIC_URL",
    "TLS_CERT",
    "TLS_KEY",
    "SECRET_KEY",
)
_STOP_SECONDS = 10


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
        server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield {
                "DEPUTIZE_MODEL": "scripted",
                "DEPUTIZE_MODEL_URL": f"http://127.0.0.1:{server.server_port}/v1",
            }
        finally:
            server.shutdown()
            server.server_close()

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


@asynccontextmanager
async def served(
    target: str | os.PathLike[str],
    *,
    model: ScriptedModel | None = None,
    cwd: str | os.PathLike[str] = ".",
    env: Mapping[str, str] | None = None,
) -> AsyncIterator[Client]:
    """Run `deputize serve TARGET` in a scratch home, and yield a client that is signed in to it.

    It sees no `DEPUTIZE_*` variable but those in `env`. `model` stands in for the configured one.
    """
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deputize-")))
        variables = {k: v for k, v in os.environ.items() if not k.startswith("DEPUTIZE_")}
        # A deputize.yaml beside the agent may describe its deployment, which a test must not touch.
        variables |= {f"DEPUTIZE_{name}": "null" for name in _DEPLOYMENT}
        # Its author needs the errors' messages. The same setting would put prompts in a trace.
        if not wanted_exporters(variables):
            variables["DEPUTIZE_RECORD_CONTENT"] = "true"
        variables |= {"DEPUTIZE_HOME": str(home), "DEPUTIZE_HOST": LOOPBACK, **(env or {})}
        if model:
            variables |= stack.enter_context(model.serve())
        listener = stack.enter_context(socket.create_server((LOOPBACK, 0)))
        port = listener.getsockname()[1]
        log = home / "logs" / "agent.log"
        forks = stack.enter_context(closing(ForkServer()))
        child = await Child.start(
            forks, os.fspath(target), listener, variables, os.fspath(cwd), log
        )
        stack.push_async_callback(child.stop, _STOP_SECONDS)
        # Pytest shows this when a test fails, and with it the traceback of a fault in the agent.
        stack.callback(lambda: print(log.read_text(errors="replace"), end=""))
        waits: list[asyncio.Future[Any]] = [
            asyncio.create_task(until_ready(LOOPBACK, port)),
            asyncio.shield(child.ended),
        ]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if child.ended.done():
            raise ConfigError(child.complaint() or f"{target} did not start. See its output.")
        settings = Settings.model_construct(home=home)
        yield await stack.enter_async_context(
            Client(f"http://{LOOPBACK}:{port}", settings=settings)
        )


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def __init__(self, model: ScriptedModel, *args: Any) -> None:
        self._model = model
        super().__init__(*args)

    def do_POST(self) -> None:
        self._streaming = False
        with suppress(ConnectionError):  # A test may have killed the caller.
            try:
                self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            except Exception as error:  # A failed assertion in a script should reach its test.
                self._send({"error": {"message": f"{type(error).__name__}: {error}"}}, 418)

    def _answer(self, body: dict[str, Any]) -> None:
        request = _chat_request(body)
        for piece in _pieces(request, self._model._next(request)):
            if body.get("stream") and not self._streaming:
                self._streaming = True
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
            if isinstance(piece, Completion):
                self._send(_chat_reply(piece, streamed=self._streaming))
            elif self._streaming:
                self._send(_chat({"delta": {"role": "assistant", "content": piece}}))
        if self._streaming:
            self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, reply: dict[str, Any], status: int = 200) -> None:
        content = json.dumps(reply).encode()
        if self._streaming:
            content = b"data: %s\n\n" % content
        else:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _chat_request(body: dict[str, Any]) -> Request:
    made: dict[str, ToolCall] = {}
    messages = []
    for each in body["messages"]:
        calls = [
            ToolCall(
                id=call["id"],
                name=call["function"]["name"],
                arguments=find_object(call["function"]["arguments"]),
            )
            for call in each.get("tool_calls") or ()
        ]
        made |= {call.id: call for call in calls}
        if each["role"] == "tool":
            calls = [made[each["tool_call_id"]]]
        text, files = _content(each.get("content") or "")
        messages.append(Message(role=each["role"], text=text, calls=calls, files=files))
    return Request(
        messages=messages,
        tools=[ToolSpec(**{"description": ""} | t["function"]) for t in body.get("tools") or ()],
        json_schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
        temperature=body.get("temperature"),
        max_tokens=body.get("max_tokens") or body.get("max_completion_tokens"),
        thinking="off" if (effort := body.get("reasoning_effort")) == "none" else effort,
    )


def _content(content: str | list[dict[str, Any]]) -> tuple[str, list[File]]:
    texts, files = [], []
    for part in [{"text": content}] if isinstance(content, str) else content:
        match part:
            case {"image_url": {"url": data}} | {"file": {"file_data": data}}:
                media_type, _, encoded = data.removeprefix("data:").partition(";base64,")
                files.append(File("", base64.b64decode(encoded), media_type))
            case {"text": text}:
                texts.append(text)
    return "\n".join(texts), files


def _chat_reply(reply: Completion, *, streamed: bool) -> dict[str, Any]:
    calls = [
        {
            "index": index,
            "id": call.id or f"call_{uuid.uuid4().hex[:12]}",
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
        }
        for index, call in enumerate(reply.calls)
    ]
    text = None if streamed else reply.text
    message = {"role": "assistant", "content": text, "tool_calls": calls or None}
    reason = "length" if reply.cut_off else "tool_calls" if calls else "stop"
    usage = {
        "prompt_tokens": reply.usage.input_tokens,
        "completion_tokens": reply.usage.output_tokens,
        "total_tokens": reply.usage.tokens,
    }
    choice = {"delta" if streamed else "message": message, "finish_reason": reason}
    return _chat(choice) | {"usage": usage}


def _chat(choice: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": "scripted",
        "object": "chat.completion.chunk" if "delta" in choice else "chat.completion",
        "created": 0,
        "model": "scripted",
        "provider": "scripted",  # For an agent whose model is OpenRouter's.
        "choices": [{"index": 0, "finish_reason": None} | choice],
    }
