"""The content of messages and artifacts, between A2A's protobuf parts and plain Python."""

import json
import math
import mimetypes
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from a2a.types import a2a_pb2 as pb
from google.protobuf.struct_pb2 import Struct, Value
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from deputize.schemas.progress import PROGRESS, Progress
from deputize.schemas.questions import Question

JSON = "application/json"
_EXACT_INTEGERS = 2**53
# Protobuf parses 100 levels, and a JSON object takes three of them.
_MAX_DEPTH = 24


@dataclass(frozen=True)
class File:
    """A file: its bytes, or the address that they are at."""

    name: str
    content: bytes | None = None
    media_type: str = ""
    url: str | None = None


@dataclass(frozen=True)
class Part:
    """Text, a `File` or JSON data, with the label that says what it is to the receiver.

    The orchestrator labels a needed step's output `step:ID`, and a reviewer's words `feedback`.
    """

    content: Any
    label: str = ""


def to_part(content: Any) -> pb.Part:
    """Make text of a string, a file of a `File`, and data of any other JSON value or model."""
    match content:
        case pb.Part():
            return content
        case Part():
            part = pb.Part()
            part.CopyFrom(to_part(content.content))
            if content.label:
                part.metadata["label"] = content.label
            return part
        case str():
            return pb.Part(text=valid_text(content))
        case File(name, raw, media_type, url):
            media_type = media_type or mimetypes.guess_type(name)[0] or "application/octet-stream"
            return pb.Part(raw=raw, url=url, filename=name, media_type=media_type)
    data = to_jsonable_python(content, by_alias=True)
    part = pb.Part()
    try:
        _fill(part.data, data, _MAX_DEPTH)
    except OverflowError:
        # A data part would round this value or be unreadable, so it travels as JSON bytes.
        return pb.Part(raw=json.dumps(data).encode(), media_type=JSON)
    return part


def label_of(part: pb.Part) -> str:
    return part.metadata.fields["label"].string_value if "label" in part.metadata.fields else ""


def from_part(part: pb.Part) -> Part:
    label = label_of(part)
    match part.WhichOneof("content"):
        case "data":
            return Part(from_value(part.data), label)
        case "url":
            return Part(File(part.filename, None, part.media_type, part.url), label)
        case "raw":
            if part.media_type == JSON and not part.filename:
                try:
                    return Part(json.loads(part.raw), label)
                except (ValueError, RecursionError):
                    pass
            return Part(File(part.filename, part.raw, part.media_type), label)
    return Part(part.text, label)


def text_of(parts: Iterable[pb.Part], separator: str = "\n\n") -> str:
    """A text that already ends with the separator is not given a second."""
    *others, last = [part.text for part in parts if part.text] or [""]
    return separator.join([*(text.removesuffix(separator) for text in others), last])


def data_of(parts: Iterable[pb.Part]) -> list[Any]:
    contents = (from_part(part).content for part in parts if not part.HasField("text"))
    return [content for content in contents if not isinstance(content, File)]


def files_of(parts: Iterable[pb.Part]) -> list[File]:
    files = (part for part in parts if part.WhichOneof("content") in ("raw", "url"))
    contents = (from_part(part).content for part in files)
    return [content for content in contents if isinstance(content, File)]


def progress_of(message: pb.Message) -> Progress | None:
    """The progress event in a status message, if it holds one that this version knows."""
    try:
        return PROGRESS.validate_python(_field_of(message, "progress"))
    except ValidationError:
        return None


def questions_of(message: pb.Message) -> list[Question]:
    """The open questions in the status message of a waiting task on one of our agents."""
    try:
        return [Question.model_validate(each) for each in _field_of(message, "questions")]
    except (ValidationError, TypeError):
        return []


def _field_of(message: pb.Message, name: str) -> Any:
    holders = (data for data in data_of(message.parts) if isinstance(data, dict) and name in data)
    return next((data[name] for data in holders), None)


def valid_text(text: str) -> str:
    """Replace the lone surrogates that protobuf refuses, as in a badly encoded file name."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def from_struct(struct: Struct) -> dict[str, Any]:
    fields = struct.fields
    # Protobuf maps have no order; sorting gives every process the same one.
    return {key: from_value(fields[key]) for key in sorted(fields)}


def from_value(value: Value) -> Any:
    """Read a protobuf value. It holds every number as a double, so whole ones become `int`."""
    match value.WhichOneof("kind"):
        case "string_value":
            return value.string_value
        case "number_value":
            number = value.number_value
            return int(number) if number.is_integer() and abs(number) <= _EXACT_INTEGERS else number
        case "struct_value":
            return from_struct(value.struct_value)
        case "list_value":
            return [from_value(item) for item in value.list_value.values]
        case "bool_value":
            return value.bool_value
    return None


def _fill(value: Value, data: Any, depth: int) -> None:
    if depth < 0:
        raise OverflowError
    if isinstance(data, str):
        value.string_value = valid_text(data)
    elif isinstance(data, dict):
        value.struct_value.SetInParent()
        fields = value.struct_value.fields
        for key, item in data.items():
            _fill(fields[key], item, depth - 1)
    elif isinstance(data, list):
        value.list_value.SetInParent()
        values = value.list_value.values
        for item in data:
            _fill(values.add(), item, depth - 1)
    elif isinstance(data, bool):
        value.bool_value = data
    elif data is None:
        value.null_value = "NULL_VALUE"  # type: ignore[assignment]
    elif abs(data) <= _EXACT_INTEGERS or (isinstance(data, float) and math.isfinite(data)):
        value.number_value = data
    else:
        raise OverflowError  # A double cannot hold it, or JSON cannot.
