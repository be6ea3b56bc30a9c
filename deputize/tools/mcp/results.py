"""What a server answers, made readable. A tool that ran is never failed for its result's form."""

import base64
import json
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from mcp import types
from pydantic import TypeAdapter, ValidationError

from deputize.models.pictures import viewable
from deputize.protocol import File

log = logging.getLogger(__name__)

_BLOCK: TypeAdapter[types.ContentBlock] = TypeAdapter(types.ContentBlock)
_USED = ("type", "text", "data", "mimeType", "resource", "uri", "name")


async def tolerate(message: Any, send: Callable[[Any], Awaitable[dict[str, Any]]]) -> Any:
    """The client's middleware. It sees a result before the SDK refuses the whole for one part."""
    result = await send(message)
    if message.method == "tools/list" and isinstance(result.get("tools"), list):
        return result | {"tools": list(filter(None, map(_listed, result["tools"])))}
    if message.method == "tools/call" and result.get("resultType") != "input_required":
        failed = result.get("isError") is True
        readable = {"resultType": "complete", "content": _content(result), "isError": failed}
        data = result.get("structuredContent")
        return readable | ({"structuredContent": data} if isinstance(data, dict) else {})
    return result


def as_text(contents: Iterable[Any]) -> str:
    return "\n".join(filter(None, map(_piece, contents)))


def as_result(contents: Iterable[Any]) -> str | list[str | File]:
    """Text, or a list of texts and files if any is a picture or a PDF."""
    pieces = [piece for each in contents if (piece := _file(each) or _piece(each))]
    texts = [each for each in pieces if isinstance(each, str)]
    return "\n".join(texts) if texts == pieces else pieces


def as_data(result: types.CallToolResult) -> Any:
    """For a plan's step. In the text, a list of one item would look like that item alone."""
    shown, data = as_result(result.content), result.structured_content
    if data is None or not isinstance(shown, str):
        return shown or None
    return data["result"] if list(data) == ["result"] else data


def _file(content: Any) -> File | None:
    with suppress(ValueError):  # It is not base64.
        match content:
            case types.ImageContent():
                return viewable(File("picture", base64.b64decode(content.data)))
            case types.BlobResourceContents():
                name = str(content.uri).rpartition("/")[2]
                return viewable(File(name, base64.b64decode(content.blob)))
            case types.EmbeddedResource():
                return _file(content.resource)
    return None


def _listed(tool: Any) -> dict[str, Any] | None:
    """Results are not held to their `outputSchema`, so a broken one need not cost the tool."""
    try:
        kept = {key: value for key, value in tool.items() if value is not None}
        kept.pop("outputSchema", None)
        kept["inputSchema"] = {"type": "object"} | kept.get("inputSchema", {})
        types.Tool.model_validate(kept, by_name=False)
    except (AttributeError, TypeError, ValidationError):
        log.warning("An MCP server lists a tool that cannot be read: %.200r", tool)
        return None
    return kept


def _content(result: dict[str, Any]) -> list[dict[str, Any]]:
    given = result.get("content") or []
    blocks = [_block(each) for each in (given if isinstance(given, list) else [given])]
    texts = [each["text"] for each in blocks if each["type"] == "text"]
    data = result.get("structuredContent")
    return blocks if data is None or _is_said(data, texts) else [*blocks, _text_block(data)]


def _block(given: Any) -> dict[str, Any]:
    try:
        used = {key: given[key] for key in _USED if key in given}
        block = _BLOCK.validate_python(used, by_name=False)
    except (TypeError, ValidationError):
        return _text_block(given)
    return block.model_dump(by_alias=True, mode="json", exclude_none=True)


def _text_block(value: Any) -> dict[str, Any]:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return {"type": "text", "text": text}


def _is_said(data: Any, texts: list[str]) -> bool:
    """Servers are told to repeat the data as text. The SDKs wrap what is no object in `result`."""
    values = list(map(_parsed, texts))
    forms = (
        [data, data["result"]] if isinstance(data, dict) and list(data) == ["result"] else [data]
    )
    return bool(texts) and any(each in (*texts, *values, texts, values) for each in forms)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _piece(content: Any) -> str:
    match content:
        case types.TextContent() | types.TextResourceContents():
            return content.text
        case types.EmbeddedResource():
            return _piece(content.resource)
        case types.ResourceLink():
            return f"[resource {content.uri}]"
    return f"[{getattr(content, 'mime_type', None) or 'binary'} content, not shown]"
