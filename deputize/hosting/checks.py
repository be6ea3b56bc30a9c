"""What the A2A specification has a server check in a request."""

import re

from a2a.types import a2a_pb2 as pb
from a2a.utils.constants import VERSION_HEADER
from a2a.utils.errors import (
    ContentTypeNotSupportedError,
    ExtensionSupportRequiredError,
    InvalidParamsError,
    VersionNotSupportedError,
)
from google.protobuf.json_format import MessageToDict, SerializeToJsonError
from google.protobuf.struct_pb2 import Struct
from starlette.requests import Request

from deputize.media import accepts, input_modes

_VERSION = re.compile(r"(1\.0|0\.3)(\.\d+)?")
_MAX_ID = 256
# The last two are what a client sends when nobody told it a type: nothing, or curl's default.
_JSON_BODIES = ("application/json", "application/a2a+json", "", "application/x-www-form-urlencoded")


def requested_version(request: Request) -> str:
    """It may come as a parameter in place of the header (3.6.1)."""
    return request.headers.get(VERSION_HEADER) or request.query_params.get(VERSION_HEADER, "")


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
    try:
        for struct in (holder.metadata, *metadata):
            if struct.fields:
                MessageToDict(struct)
        for part in holder.parts:
            if part.HasField("data"):
                MessageToDict(part.data)
            if part.HasField("metadata"):
                MessageToDict(part.metadata)
    except (ValueError, SerializeToJsonError):
        return False
    return True
