"""An agent on a real socket that says exactly what a test tells it to, however wrong."""

import asyncio
import inspect
import json
from collections import defaultdict
from contextlib import asynccontextmanager

from aiohttp import web

CUT = object()
"""In a stream: drop the connection."""
HANG = object()
"""In a stream: stay open and silent."""


def card(url, name="Mock", *, streaming=True, **fields):
    interface = {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    return {
        "name": name,
        "description": "Stands in for an agent.",
        "version": "1.0.0",
        "supportedInterfaces": [interface],
        "capabilities": {"streaming": streaming},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "mock", "name": "Mock", "description": "Pretends.", "tags": ["test"]}],
        **fields,
    }


def said(text, id=None, role="ROLE_AGENT"):
    return {"messageId": id or f"m-{text}", "role": role, "parts": [{"text": text}]}


def status(state, message=None, **fields):
    message = said(message) if isinstance(message, str) else message
    found = {"state": f"TASK_STATE_{state.upper()}", **fields}
    return found | ({"message": message} if message else {})


def task(state, message=None, *, id="t1", output=None, **fields):
    if output is not None:
        fields["artifacts"] = [{"artifactId": "a", "parts": [{"text": output}]}]
    return {"id": id, "contextId": "c1", "status": status(state, message), **fields}


def update(state, message=None):
    return {"statusUpdate": {"taskId": "t1", "contextId": "c1", "status": status(state, message)}}


def chunk(text, id="a", **fields):
    artifact = {"artifactId": id, "parts": [{"text": text}]}
    return {"artifactUpdate": {"taskId": "t1", "contextId": "c1", "artifact": artifact, **fields}}


def error(code, message="no"):
    return {"error": {"code": code, "message": message}}


def http(status, body="", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda _: web.Response(status=status, body=body, headers=headers)


class MockAgent:
    """`on(method, *answers)` gives the answers in turn, and the last one from then on.

    A dict is a result or an error, a list is a stream of them, and a function gets the request.
    """

    def __init__(self):
        self.url = ""
        self.pages = {}
        """What a GET of each path returns: JSON, or a function of the request."""
        self.requests = []
        self.calls = defaultdict(list)
        """The params of each method's calls."""
        self._answers = {}
        self._runner = None

    def on(self, method, *answers):
        self._answers[method] = list(answers)
        return self

    def publish(self, document=None, path="/.well-known/agent-card.json", **fields):
        self.pages[path] = document or card(self.url, **fields)
        return self.pages[path]

    def completes(self, text):
        done = {"task": task("completed", output=text)}
        return self.on("SendMessage", done).on("SendStreamingMessage", [done])

    @property
    def sends(self):
        return len(self.calls["SendMessage"]) + len(self.calls["SendStreamingMessage"])

    async def start(self, port=0):
        server = web.Server(self._serve, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port, reuse_address=True).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"

    async def stop(self):
        await self._runner.cleanup()

    async def _serve(self, request):
        self.requests.append(request)
        if request.path in self.pages:
            page = self.pages[request.path]
            return await _called(page, request) if callable(page) else web.json_response(page)
        if request.method != "POST":
            return web.Response(status=404)
        body = await request.json()
        self.calls[body["method"]].append(body["params"])
        answers = self._answers.get(body["method"], [error(-32601)])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = await _called(answer, request) if callable(answer) else answer
        if isinstance(answer, dict):
            return web.json_response(_envelope(answer))
        return await _stream(request, answer) if isinstance(answer, list) else answer


@asynccontextmanager
async def mock_agent():
    agent = MockAgent()
    await agent.start()
    agent.publish()
    try:
        yield agent
    finally:
        await agent.stop()


async def _called(function, request):
    result = function(request)
    return await result if inspect.isawaitable(result) else result


def _envelope(answer):
    return {"jsonrpc": "2.0", "id": 1, **(answer if "error" in answer else {"result": answer})}


async def _stream(request, events):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for event in events:
        if event is CUT:
            request.transport.close()
        elif event is HANG:
            await asyncio.Event().wait()
        elif callable(event):
            await _called(event, request)
        elif isinstance(event, bytes):
            await response.write(event)
        else:
            await response.write(f"data: {json.dumps(_envelope(event))}\n\n".encode())
    return response
