"""What an AG-UI run asks for, as an A2A message. ValueError says what is wrong with it."""

import base64
import json
import mimetypes
import uuid
from collections.abc import Sequence
from typing import Any

from a2a.types import a2a_pb2 as pb
from ag_ui import core
from pydantic import ValidationError

from deputize.errors import explain
from deputize.protocol import File, Part, to_part

from ...runs.request import Options

_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:deputize:ag-ui")
_REPLY_FIELDS = {"approved": "approve", "text": "text", "data": "data"}


def context_of(run: core.RunAgentInput, owner: str) -> str:
    """Clients choose their threads' ids, and two callers may well both choose `thread-1`."""
    return _derive(owner, run.thread_id)


def interrupt_id(task_id: str, question_id: str) -> str:
    return f"{task_id}:{question_id}"


def task_resumed(entries: Sequence[core.ResumeEntry]) -> str:
    task_id, *others = {entry.interrupt_id.partition(":")[0] for entry in entries}
    if others or not task_id or not all(":" in entry.interrupt_id for entry in entries):
        raise ValueError("resume must name the interrupts that one run of this thread ended with")
    return task_id


def goal_of(run: core.RunAgentInput, context_id: str) -> pb.Message | None:
    """The newest message is the goal. The server keeps the thread's earlier goals and answers."""
    last = run.messages[-1] if run.messages else None
    asked = last if isinstance(last, core.UserMessage) else None
    options = _options(run.forwarded_props)
    if asked is None and not options.keys() & {"plan", "retry"}:
        return None
    contents: list[Any] = [options] if options else []
    if asked is not None and isinstance(asked.content, str):
        contents.insert(0, asked.content)
    elif asked is not None:
        contents[:0] = [_content(part, number) for number, part in enumerate(asked.content, 1)]
    if run.context:
        contents.append(Part([each.model_dump() for each in run.context], "context"))
    return _message(run, context_id, contents)


def reply_of(run: core.RunAgentInput, context_id: str) -> pb.Message:
    entries = run.resume or []
    replies = [
        {"question": entry.interrupt_id.partition(":")[2], **_reply_fields(entry.payload)}
        for entry in entries
    ]
    return _message(run, context_id, replies, task_resumed(entries))


def _reply_fields(payload: Any) -> dict[str, Any]:
    match payload:
        case None:
            return {}
        case bool():
            return {"approve": payload, "text": "yes" if payload else ""}
        case str():
            return {"text": payload}
        case dict() if payload.keys() <= _REPLY_FIELDS.keys():
            return {_REPLY_FIELDS[name]: v for name, v in payload.items() if v is not None}
        case {"editedArgs": _}:
            # Dropping the edit would run the very call that the person wanted changed.
            raise ValueError("an approval cannot edit the arguments. Deny it, and say why in text")
        case {"approved": bool(approved)}:
            return {"approve": approved, "data": payload}
    return {"text": json.dumps(payload, ensure_ascii=False), "data": payload}


def _options(forwarded: Any) -> dict[str, Any]:
    """Frameworks forward properties of their own, so ours are under one key."""
    given = forwarded.get("deputize") if isinstance(forwarded, dict) else None
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise ValueError("forwardedProps.deputize must be an object")
    try:
        # The run checks the values. An unknown name would make them all a mere attachment.
        Options.model_validate({name: None for name in given if name not in Options.model_fields})
    except ValidationError as error:
        raise ValueError(f"forwardedProps.deputize.{explain(error)}") from None
    return given


def _content(part: Any, number: int) -> str | File:
    if isinstance(part, core.TextPart):
        return part.text
    source, about = part.source, part.metadata if isinstance(part.metadata, dict) else {}
    media_type = source.mime_type or ""
    name = about.get("filename") or about.get("name")
    if not isinstance(name, str):
        name = f"{part.type}-{number}{mimetypes.guess_extension(media_type) or ''}"
    if isinstance(source, core.UrlSource):
        return File(name, None, media_type, source.value)
    if not isinstance(source, core.DataSource):
        raise ValueError(f"part {number} is held by a provider. Send its data or its URL")
    try:
        return File(
            name, base64.b64decode("".join(source.value.split()), validate=True), media_type
        )
    except ValueError:
        raise ValueError(f"the data of part {number} is not base64") from None


def _message(
    run: core.RunAgentInput, context_id: str, contents: Sequence[Any], task_id: str = ""
) -> pb.Message:
    """The same run sent again makes the same message, which the task log knows for a repeat."""
    return pb.Message(
        message_id=_derive(context_id, run.run_id),
        context_id=context_id,
        task_id=task_id,
        role=pb.ROLE_USER,
        parts=map(to_part, contents),
    )


def _derive(*names: str) -> str:
    return str(uuid.uuid5(_NAMESPACE, json.dumps(names)))
