"""Replies in each model provider's wire format, and a local server that gives them."""

import base64
import io
import json
from contextlib import contextmanager
from types import SimpleNamespace

import pypdf

from deputize import File
from support.canned import canned

KEY = "secret-key-123"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
SUM = {"expression": "6*7"}


def scan(pages=1):
    writer, made = pypdf.PdfWriter(), io.BytesIO()
    for _ in range(pages):
        writer.add_blank_page(10, 10)
    writer.write(made)
    return File("scan.pdf", made.getvalue())


def chat(text=None, finish="stop"):
    function = {"name": "calculator", "arguments": json.dumps(SUM)}
    calls = [{"id": "c1", "type": "function", "function": function}] if text is None else None
    message = {"role": "assistant", "content": text, "tool_calls": calls}
    return {
        "id": "r",
        "object": "chat.completion",
        "created": 1,
        "model": "served",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def responses(text=None):
    item = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "calculator"}
    item["arguments"] = json.dumps(SUM)
    if text is not None:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "gpt-4o",
        "status": "completed",
        "output": [item | {"status": "completed"}],
        "tools": [],
        "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    }


def anthropic(text=None, **counts):
    """Anthropic is asked to stream, since it refuses to make a long reply in one piece."""
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk"}
    call = {"type": "tool_use", "id": "c1", "name": "calculator", "input": SUM}
    usage = {"input_tokens": 100, "output_tokens": 10} | counts
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "usage": usage}
    events = [("message_start", {"message": message | {"model": "claude-sonnet-5-5"}})]
    for at, block in enumerate(
        [thinking, call] if text is None else [{"type": "text", "text": text}]
    ):
        events.append(("content_block_start", {"index": at, "content_block": block}))
        events.append(("content_block_stop", {"index": at}))
    reason = "tool_use" if text is None else "end_turn"
    events += [
        ("message_delta", {"delta": {"stop_reason": reason}, "usage": usage}),
        ("message_stop", {}),
    ]
    body = "".join(f"event: {k}\ndata: {json.dumps({'type': k} | data)}\n\n" for k, data in events)
    return 200, {"Content-Type": "text/event-stream"}, body.encode()


def gemini(text=None):
    call = {"functionCall": {"name": "calculator", "args": SUM}, "thoughtSignature": "c2lnbmVk"}
    content = {"role": "model", "parts": [call if text is None else {"text": text}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "modelVersion": "gemini-3.5-flash",
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10},
    }


def refusal(status, message, **headers):
    return status, headers, {"error": {"message": message, "type": "error", "code": status}}


def events(*chunks):
    body = "".join(f"data: {c if isinstance(c, str) else json.dumps(c)}\n\n" for c in chunks)
    return 200, {"Content-Type": "text/event-stream"}, body.encode()


@contextmanager
def answering(reply, pages=None):
    """`reply(request)` answers each POST, and `requests` holds those. `pages` are for a GET."""
    requests = []

    def answer(request):
        if request.method == "GET":
            return (
                (200, {}, pages[request.path]) if request.path in (pages or ()) else (404, {}, {})
            )
        requests.append(request)
        made = reply(request)
        return made if isinstance(made, tuple) else (200, {}, made)

    with canned(answer) as server:
        yield SimpleNamespace(url=server.url, requests=requests)


def in_turn(*replies, pages=None):
    waiting = list(replies)
    return answering(lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0], pages)
