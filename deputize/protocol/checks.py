"""What the A2A specification has a server check in a request."""

import math
import re
from functools import cache
from typing import Any

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import (
    ContentTypeNotSupportedError,
    ExtensionSupportRequiredError,
    InvalidParamsError,
    VersionNotSupportedError,
)
from a2a.utils.proto_utils import validate_proto_required_fields
from google.api.field_behavior_pb2 import REQUIRED, field_behavior  # type: ignore[import-untyped]
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct

from deputize.protocol.media import accepts, input_modes

_VERSION = re.compile(r"(1\.0|0\.3)(\.\d+)?")
_MAX_ID = 256
# The last two are what a client sends when nobody told it a type: nothing, or curl's default.
_JSON_BODIES = ("application/json", "application/a2a+json", "", "application/x-www-form-urlencoded")


def protocol_version(requested: str) -> str:
    """No version means 0.3, and a patch number does not count (3.6)."""
    match = _VERSION.fullmatch(requested.strip() or "0.3")
    if match is None:
        raise VersionNotSupportedError(
            f"A2A version {requested[:20]!r} is not supported. This agent speaks 1.0 and 0.3."
        )
    return match[1]


def check_content_type(header: str) -> None:
    if header.partition(";")[0].strip().lower() not in _JSON_BODIES:
        raise ContentTypeNotSupportedError(
            f"The request's Content-Type is {header[:100]!r}. Send application/json."
        )


def check_state_name(name: str) -> None:
    names = pb.TaskState.keys()
    if name and name not in names and not name.isdecimal():
        raise InvalidParamsError(f"status must be one of {', '.join(names[1:])}.")


def check_extensions(card: pb.AgentCard, requested: set[str]) -> None:
    extensions = card.capabilities.extensions
    if missing := [each.uri for each in extensions if each.required and each.uri not in requested]:
        raise ExtensionSupportRequiredError(
            f"This agent requires {', '.join(missing)}. Name it in the A2A-Extensions header."
        )


def check_id(value: str, field: str) -> None:
    if len(value) > _MAX_ID or not value.isprintable():
        raise InvalidParamsError(f"{field} must be at most {_MAX_ID} printable characters.")


def check_message(card: pb.AgentCard, request: pb.SendMessageRequest) -> None:
    message = request.message
    check_id(message.message_id, "messageId")
    check_id(message.context_id, "contextId")
    modes = input_modes(card)
    for index, part in enumerate(message.parts):
        if part.WhichOneof("content") is None:
            raise InvalidParamsError(f"parts[{index}] has no text, raw, url or data.")
        if part.media_type and not accepts(modes, part.media_type):
            raise ContentTypeNotSupportedError(
                f"This agent does not take {part.media_type[:100]}. It takes {', '.join(modes)}."
            )
    if not is_json(message):
        raise InvalidParamsError("The message holds a number that JSON cannot: NaN or infinity.")


def is_json(holder: pb.Message | pb.Artifact, *metadata: Struct) -> bool:
    """Whether JSON can say all of it. If not, no client could read the task that held it."""
    values = [part.data for part in holder.parts if part.HasField("data")]
    for struct in (holder.metadata, *metadata, *(part.metadata for part in holder.parts)):
        values += struct.fields.values()
    while values:
        match (value := values.pop()).WhichOneof("kind"):
            case "number_value" if not math.isfinite(value.number_value):
                return False
            case "struct_value":
                values += value.struct_value.fields.values()
            case "list_value":
                values += value.list_value.values
    return True


def check_required(request: Message) -> None:
    """The SDK words the error. It is not asked first, since it walks every value of a data part."""
    if not _has_required(request):
        validate_proto_required_fields(request)


def _has_required(message: Message) -> bool:
    present = dict(message.ListFields())
    if not _required(message.DESCRIPTOR) <= present.keys():
        return False
    return all(
        _has_required(item)
        for field, value in present.items()
        if field.message_type and field.message_type.file is pb.DESCRIPTOR
        for item in ([value] if isinstance(value, Message) else value)
    )


@cache
def _required(descriptor: Any) -> frozenset[Any]:
    return frozenset(
        field
        for field in descriptor.fields
        if REQUIRED in field.GetOptions().Extensions[field_behavior]
    )
