"""For testing agents: a scripted model in place of a real one, and a process to run them in.

    model = ScriptedModel(ToolCall(name="calculator", arguments={"expression": "6*7"}), "42")
    agent = Agent(name="sums", instructions="...", tools=[calculator], model=model)

`async with served("module:agent", model=model) as client:` runs an agent in a process of its own.
For processes that you start, `with model.serve() as env:` gives the variables to start them with.
"""

import asyncio
import json
import os
import socket
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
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
from deputize.models.replies import find_object
from deputize.schemas.usage import Usage
from deputize.settings import Settings
from deputize.supervisor.child import Child, until_ready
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
    """

    name = "The scripted model"

    def __init__(self, *replies: Any, then: Any = None) -> None:
        self._replies = deque(replies)
        self._then = then
        self.requests: list[Request] = []

    async def complete(self, request: Request, report: Report) -> Completion:
        return self._reply(request)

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

    def _reply(self, request: Request) -> Completion:
        self.requests.append(request)
        try:
            reply = self._replies.popleft()
        except IndexError:
            reply = self._then
        if callable(reply):
            reply = reply(request)
        match reply:
            case None:
                raise ModelError(f"The script has no reply for request {len(self.requests)}.")
            case Exception():
                raise reply
            case Completion():
                return reply
            case ToolCall() | [ToolCall(), *_]:
                text, calls = "", [reply] if isinstance(reply, ToolCall) else list(reply)
            case _:
                text, calls = reply if isinstance(reply, str) else json.dumps(reply), []
        # A word stands for a token, so that budgets can be tested.
        read = sum(len(message.text.split()) for message in request.messages)
        usage = Usage(
            model_calls=1, input_tokens=read, output_tokens=len(text.split()) + len(calls)
        )
        return Completion(text=text, calls=calls, usage=usage)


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
        child = await Child.start(os.fspath(target), listener, variables, os.fspath(cwd), log)
        stack.push_async_callback(child.stop, _STOP_SECONDS)
        # Pytest shows this when a test fails, and with it the traceback of a fault in the agent.
        stack.callback(lambda: print(log.read_text(errors="replace"), end=""))
        waits = [
            asyncio.create_task(until_ready(LOOPBACK, port)),
            asyncio.create_task(child.process.wait()),
        ]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if child.process.returncode is not None:
            raise ConfigError(child.complaint() or f"{target} did not start. See its output.")
        settings = Settings.model_construct(home=home)
        yield await stack.enter_async_context(
            Client(f"http://{LOOPBACK}:{port}", settings=settings)
        )


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, model: ScriptedModel, *args: Any) -> None:
        self._model = model
        super().__init__(*args)

    def do_POST(self) -> None:
        try:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply = 200, _chat_reply(self._model._reply(_chat_request(body)))
        except Exception as error:  # A failed assertion in a script should reach its test.
            status, reply = 418, {"error": {"message": f"{type(error).__name__}: {error}"}}
        content = json.dumps(reply).encode()
        with suppress(ConnectionError):  # A test may have killed the caller.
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
        messages.append(Message(role=each["role"], text=each.get("content") or "", calls=calls))
    return Request(
        messages=messages,
        tools=[ToolSpec(**{"description": ""} | t["function"]) for t in body.get("tools") or ()],
        json_schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
        temperature=body.get("temperature"),
        max_tokens=body.get("max_tokens"),
    )


def _chat_reply(reply: Completion) -> dict[str, Any]:
    calls = [
        {
            "id": call.id or f"call_{uuid.uuid4().hex[:12]}",
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
        }
        for call in reply.calls
    ]
    message = {"role": "assistant", "content": reply.text, "tool_calls": calls or None}
    reason = "length" if reply.cut_off else "tool_calls" if calls else "stop"
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": reply.usage.input_tokens,
            "completion_tokens": reply.usage.output_tokens,
            "total_tokens": reply.usage.tokens,
        },
    }
