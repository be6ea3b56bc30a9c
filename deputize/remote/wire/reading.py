"""Reading tasks and events from JSON, in whichever version and spelling an agent wrote them.

a2a-sdk's parsers refuse a whole answer over a timestamp with no zone or a missing id. Here only
what decides the outcome must be right, and the rest is read as far as it can be.
"""

import base64
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from a2a.types import a2a_pb2 as pb
from google.protobuf.struct_pb2 import Struct

from deputize.protocol import to_part, valid_text

Json = dict[str, Any]

_STATES = {name.removeprefix("TASK_STATE_"): value for name, value in pb.TaskState.items()}
_STATES["CANCELLED"] = pb.TASK_STATE_CANCELED
_WRAPPERS = {
    "task": "task",
    "message": "message",
    "msg": "message",
    "statusUpdate": "status-update",
    "status_update": "status-update",
    "artifactUpdate": "artifact-update",
    "artifact_update": "artifact-update",
}


class Reader:
    """Raises ValueError for JSON that is no task, message or update.

    `boxed` is for the protobuf form of 0.3, which wraps a data part's value once more.
    """

    def __init__(self, *, boxed: bool = False) -> None:
        self._boxed = boxed

    def event(self, data: Any) -> pb.StreamResponse:
        kind, body = _unwrap(data)
        event = pb.StreamResponse()
        if kind == "task":
            self._task(body, event.task)
        elif kind == "message":
            self._message(body, event.message)
        elif kind == "status-update":
            _address(body, event.status_update)
            self._status(body.get("status"), event.status_update.status)
        else:
            update = event.artifact_update
            _address(body, update)
            artifact = _object(body.get("artifact"))
            self._artifact(artifact, update.artifact)
            update.append = (body.get("append") or artifact.get("append")) in (True, "true")
            update.last_chunk = _either(body, "lastChunk", "last_chunk") in (True, "true")
        return event

    def later_event(self, data: Any) -> pb.StreamResponse | None:
        """In a stream that is under way, an event of an unknown kind is passed over."""
        try:
            _unwrap(data)
        except ValueError:
            return None
        return self.event(data)

    def tasks(self, data: Any) -> pb.ListTasksResponse:
        if not isinstance(data, dict):
            raise ValueError("it is not a list of tasks")
        page = pb.ListTasksResponse()
        page.next_page_token = _text(_either(data, "nextPageToken", "next_page_token"))
        with suppress(TypeError, ValueError):
            page.total_size = int(data.get("totalSize", 0))
        for task in _objects(data.get("tasks")):
            self._task(task, page.tasks.add())
        return page

    def _task(self, data: Json, task: pb.Task) -> None:
        task.id = _text(data.get("id") or data.get("taskId"))
        task.context_id = _text(_either(data, "contextId", "context_id"))
        self._status(data.get("status"), task.status)
        for artifact in _objects(data.get("artifacts")):
            self._artifact(artifact, task.artifacts.add())
        for message in _objects(data.get("history")):
            self._message(message, task.history.add())
        _metadata(data, task.metadata)

    def _status(self, data: Any, status: pb.TaskStatus) -> None:
        data = data if isinstance(data, dict) else {"state": data}
        state = data.get("state")
        if type(state) is not int or state not in _STATES.values():
            name = _text(state).upper().replace("-", "_").removeprefix("TASK_STATE_")
            state = _STATES.get(name, pb.TASK_STATE_UNSPECIFIED)
        status.state = state  # type: ignore[assignment]
        status.SetInParent()
        match _either(data, "message", "update"):
            case dict() as message:
                self._message(message, status.message)
            case str() as text:
                self._message({"parts": [text]}, status.message)
        if isinstance(stamp := data.get("timestamp"), str):
            with suppress(ValueError, OverflowError):
                status.timestamp.FromDatetime(datetime.fromisoformat(stamp))  # No zone means UTC.

    def _message(self, data: Json, message: pb.Message) -> None:
        message.message_id = _text(_either(data, "messageId", "message_id"))
        _address(data, message)
        user = data.get("role") in ("ROLE_USER", "user", "USER", 1)
        message.role = pb.ROLE_USER if user else pb.ROLE_AGENT
        message.parts.extend(self._parts(_either(data, "parts", "content")))
        if isinstance(extensions := data.get("extensions"), list):
            message.extensions.extend(map(_text, extensions))

    def _artifact(self, data: Json, artifact: pb.Artifact) -> None:
        artifact.artifact_id = _text(_either(data, "artifactId", "artifact_id"))
        artifact.name = _text(data.get("name"))
        artifact.description = _text(data.get("description"))
        artifact.parts.extend(self._parts(data.get("parts")))
        _metadata(data, artifact.metadata)

    def _parts(self, items: Any) -> Iterable[pb.Part]:
        for item in items if isinstance(items, list) else [items]:
            data = {"text": item} if isinstance(item, str) else _object(item)
            data = _object(data.get("root")) or data  # A pydantic root model, dumped as it is.
            if part := self._part(data):
                _metadata(data, part.metadata)
                yield part

    def _part(self, data: Json) -> pb.Part | None:
        file = _object(data.get("file")) or data
        if data.get("data") is not None:
            part = self._data(data)
        elif isinstance(url := file.get("url") or _either(file, "uri", "fileWithUri"), str):
            part = pb.Part(url=valid_text(url))
        elif isinstance(raw := _either(file, "raw", "bytes"), str):
            part = pb.Part(raw=_decode(raw))
        elif isinstance(raw := file.get("fileWithBytes"), str):
            part = pb.Part(raw=_decode(raw))
            with suppress(ValueError):  # a2a-sdk 0.3 puts base64 text in this bytes field.
                part.raw = base64.b64decode(part.raw, validate=True)
        elif data.get("text") is not None:
            part = pb.Part(text=_text(data["text"]))
        else:
            return None
        if len(file) > 1:
            media_type = _either(file, "mediaType", "media_type") or file.get("mimeType")
            part.media_type = part.media_type or _text(media_type or file.get("mime_type"))
            part.filename = _text(_either(file, "filename", "name"))
        return part

    def _data(self, data: Json) -> pb.Part:
        value = _object(data["data"]).get("data", {}) if self._boxed else data["data"]
        if _object(data.get("metadata")).pop("data_part_compat", False):
            value = _object(value).get("value")  # How a2a-sdk fits a list or a scalar into 0.3.
        if isinstance(value, str):
            part = pb.Part()
            part.data.string_value = valid_text(value)
            return part
        return to_part(value)


def _unwrap(data: Any) -> tuple[str, Json]:
    if isinstance(data, dict):
        if data.get("kind") in _WRAPPERS.values() and not _object(data.get(data["kind"])):
            return data["kind"], data
        if "status" not in data:
            for key, kind in _WRAPPERS.items():
                if isinstance(data.get(key), dict):
                    return kind, data[key]
        if "artifact" in data:
            return "artifact-update", data
        if "status" in data or "artifacts" in data:
            if "id" in data or "artifacts" in data:
                return "task", data
            if "taskId" in data or "task_id" in data:
                return "status-update", data
        if "parts" in data:
            return "message", data
    raise ValueError("it is not a task, a message or an update")


def _address(
    data: Json, target: pb.Message | pb.TaskStatusUpdateEvent | pb.TaskArtifactUpdateEvent
) -> None:
    target.task_id = _text(_either(data, "taskId", "task_id"))
    target.context_id = _text(_either(data, "contextId", "context_id"))
    _metadata(data, target.metadata)


def _metadata(data: Json, metadata: Struct) -> None:
    if (value := data.get("metadata")) and isinstance(value, dict):
        metadata.MergeFrom(to_part(value).data.struct_value)


def _decode(text: str) -> bytes:
    try:
        return base64.urlsafe_b64decode(text + "==")  # It reads the standard alphabet too.
    except ValueError:
        raise ValueError("a file in it is not base64") from None


def _either(data: Json, name: str, other: str) -> Any:
    value = data.get(name)
    return data.get(other) if value is None else value


def _text(value: Any) -> str:
    if isinstance(value, str):
        return valid_text(value)
    return str(value) if isinstance(value, int | float) else ""


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
