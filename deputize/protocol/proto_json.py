"""A2A's messages in their JSON form, which is ProtoJSON.

Protobuf's `MessageToDict` works out each field's kind again for every value, in Python, which
takes twice as long. Here each field is looked at once.
"""

import base64
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from a2a.types import a2a_pb2 as pb
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from deputize.protocol.parts import from_struct, from_value

_Convert = Callable[[Any], Any]

_HISTORY = pb.Task.DESCRIPTOR.fields_by_name["history"]
_REMEMBERED_BYTES = 2048
_WELL_KNOWN: dict[str, _Convert] = {
    "google.protobuf.Struct": from_struct,
    "google.protobuf.Value": from_value,
    "google.protobuf.Timestamp": Timestamp.ToJsonString,
}


def to_dict(message: Message) -> dict[str, Any]:
    """A task, an event or a request, but no card, which has maps. Do not change the result."""
    written = {}
    for field, value in message.ListFields():
        name, convert = _json_form(field)
        written[name] = convert(value) if convert else value
    return written


@cache
def _json_form(field: FieldDescriptor) -> tuple[str, _Convert | None]:
    convert = _converter(field)
    if isinstance(field.default_value, list):  # Protobuf 5 has no `is_repeated`, and 7 no `label`.
        return field.json_name, (lambda items: list(map(convert, items))) if convert else list
    return field.json_name, convert


def _converter(field: FieldDescriptor) -> _Convert | None:
    """None for text, a boolean or a 32-bit integer, which A2A's other fields all are."""
    if field is _HISTORY:
        return _earlier_message
    if field.message_type:
        return _WELL_KNOWN.get(field.message_type.full_name, to_dict)
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)
    if field.type == FieldDescriptor.TYPE_BYTES:
        return lambda content: base64.b64encode(content).decode()
    return None


def _earlier_message(message: pb.Message) -> dict[str, Any]:
    """Every poll of a task and every reply to it is answered with the same history again."""
    if message.ByteSize() > _REMEMBERED_BYTES:
        return to_dict(message)
    return _remembered(message.SerializeToString(deterministic=True))


@lru_cache(maxsize=1024)
def _remembered(serialized: bytes) -> dict[str, Any]:
    return to_dict(pb.Message.FromString(serialized))
