"""OpenAI's chat API on loopback, through which another process reaches a scripted model."""

import base64
import json
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from deputize.models.messages import (
    Completion,
    Message,
    Request,
    ToolCall,
    ToolSpec,
)
from deputize.models.replies import find_object
from deputize.protocol import File

Respond = Callable[[Request], Iterator[str | Completion]]
"""Gives each piece of a reply's text, and last the whole reply."""


@contextmanager
def serve_chat(respond: Respond) -> Iterator[str]:
    """Serve from a thread, and give the address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(respond, *args))
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/v1"
    finally:
        server.shutdown()
        server.server_close()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def __init__(self, respond: Respond, *args: Any) -> None:
        self._respond = respond
        super().__init__(*args)

    def do_POST(self) -> None:
        self._streaming = False
        with suppress(ConnectionError):  # A test may have killed the caller.
            try:
                self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            except Exception as error:  # A failed assertion in a script should reach its test.
                self._send({"error": {"message": f"{type(error).__name__}: {error}"}}, 418)

    def _answer(self, body: dict[str, Any]) -> None:
        for piece in self._respond(_chat_request(body)):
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
