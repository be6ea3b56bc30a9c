"""Large contents, each stored once under its SHA-256, apart from the events and step results.

In an event, a large part becomes a part whose `url` is a reference. In a result, a large string
becomes the reference itself. Whatever merely looks like a reference is stored apart too, however
short, so nobody can write one. References never leave this package.
"""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError

from deputize.protocol import JSON, reply_in, to_dict
from deputize.protocol.events import REPLY_KEY
from deputize.storage import upsert
from deputize.tasks.tables import large_part_uses as uses
from deputize.tasks.tables import large_parts, tasks

LARGE_BYTES = 64 * 1024

_PREFIX = "deputize-large-part:"
_MARK = _PREFIX.encode()
_REFERENCE = re.compile(
    _PREFIX + r"(?P<kind>text|raw|data|url):(?P<size>\d{1,12}):(?P<digest>[0-9a-f]{64})"
)

# On PostgreSQL, the lock keeps the row from being deleted until its new use is committed.
_HOLD = (
    sa.select(large_parts.c.digest)
    .where(large_parts.c.digest == sa.bindparam("digest"))
    .with_for_update(read=True, key_share=True)
)
_CONTENT = (
    sa.select(large_parts.c.content)
    .join_from(uses, large_parts)
    .where(uses.c.task_id == sa.bindparam("task_id"), uses.c.digest == sa.bindparam("digest"))
)


class LargeParts:
    """One task's. It can read only what that task has stored."""

    def __init__(self, connection: sa.Connection, task_id: str) -> None:
        self._connection, self._task_id = connection, task_id

    def store_event(self, payload: bytes) -> bytes:
        """A serialized event, with references for its large parts."""
        if len(payload) < LARGE_BYTES and _MARK not in payload:
            return payload
        return _rewrite(payload, self._store_parts)

    def read_event(self, payload: bytes) -> bytes:
        return _rewrite(payload, self.fill) if _MARK in payload else payload

    def store_results(self, results: str) -> str:
        """A JSON document, with references for its large strings."""
        if len(results) < LARGE_BYTES and _PREFIX not in results:
            return results
        stored = _map_strings(json.loads(results), self._store_string)
        return json.dumps(stored, separators=(",", ":"))

    def read_results(self, stored: str) -> Any:
        results = json.loads(stored)
        return _map_strings(results, self._read_string) if _PREFIX in stored else results

    def fill(self, parts: Iterable[pb.Part]) -> None:
        """Give the parts that are references their contents."""
        for part in (part for part in parts if part.url):
            match self._read(part.url):
                case "raw", content:
                    part.raw = content
                case "data", content:
                    part.data.SetInParent()
                    part.data.MergeFromString(content)
                case kind, content:
                    setattr(part, kind, content.decode())

    def start_of_text(self, parts: Iterable[pb.Part], characters: int) -> str:
        """The first characters of these parts' text."""
        texts = []
        for part in parts:
            if _kind(part) == "text" and (found := self._read(part.url, 4 * characters)):
                texts.append(found[1].decode(errors="ignore"))
            elif part.text:
                texts.append(part.text[:characters])
        return "\n\n".join(texts)[:characters]

    def _store_parts(self, parts: Iterable[pb.Part]) -> None:
        for part in parts:
            content = content_of(part)
            if len(content) >= LARGE_BYTES or part.url.startswith(_PREFIX):
                part.url = self._store(part.WhichOneof("content") or "", content)

    def _store_string(self, text: str) -> str:
        if len(text) < LARGE_BYTES and not text.startswith(_PREFIX):
            return text
        # JSON holds bytes as base64. Decoded, they are the same content as their part's.
        if (raw := _from_base64(text)) is not None:
            return self._store("raw", raw)
        return self._store("text", text.encode(errors="surrogatepass"))

    def _read_string(self, text: str) -> str:
        match self._read(text):
            case "raw", content:
                return base64.b64encode(content).decode()
            case _, content:
                return content.decode(errors="surrogatepass")
        return text

    def _store(self, kind: str, content: bytes) -> str:
        connection, digest = self._connection, hashlib.sha256(content).hexdigest()
        while not connection.scalar(_HOLD, {"digest": digest}):
            row = {"digest": digest, "content": content}
            connection.execute(upsert(connection, large_parts).on_conflict_do_nothing(), row)
        use = {"task_id": self._task_id, "digest": digest}
        connection.execute(upsert(connection, uses).on_conflict_do_nothing(), use)
        return f"{_PREFIX}{kind}:{len(content)}:{digest}"

    def _read(self, text: str, most: int | None = None) -> tuple[str, bytes] | None:
        if not (reference := _REFERENCE.fullmatch(text)):
            return None
        use = {"task_id": self._task_id, "digest": reference["digest"]}
        start = sa.func.substr(large_parts.c.content, 1, most, type_=sa.LargeBinary)
        query = _CONTENT if most is None else _CONTENT.with_only_columns(start)
        if (content := self._connection.scalar(query, use)) is not None:
            return reference["kind"], content
        if not self._connection.scalar(sa.select(tasks.c.id).where(tasks.c.id == self._task_id)):
            raise TaskNotFoundError  # It has expired since its events were read.
        return None  # It was written before there were references, and is only text.


def content_of(part: pb.Part) -> bytes:
    """A part's text, bytes, data or address, as it stands in the serialized part."""
    if part.HasField("data"):
        return part.data.SerializeToString(deterministic=True)
    return part.raw or (part.text or part.url).encode()


def split_at_large(serialized: bytes, parts: Iterable[pb.Part]) -> list[bytes]:
    """Cut a serialized message so that the content of each of its large parts is one piece.

    In a step's result, such a piece is stored as the same large part that an event refers to.
    """
    pieces, done = [], 0
    for content in map(content_of, parts):
        if len(content) >= LARGE_BYTES and (start := serialized.find(content, done)) >= 0:
            pieces += [serialized[done:start], content]
            done = start + len(content)
    return [*pieces, serialized[done:]]


def parts_of(task: pb.Task) -> Iterator[pb.Part]:
    holders: list[pb.Message | pb.Artifact] = [*task.history, task.status.message, *task.artifacts]
    return (part for holder in holders for part in holder.parts)


def is_file(part: pb.Part) -> bool:
    """Whether a part is a reference to a file's bytes. JSON without a name is data."""
    return _kind(part) == "raw" and bool(part.filename or part.media_type != JSON)


def size_when_filled(task: pb.Task) -> int:
    references = (_REFERENCE.fullmatch(part.url) for part in parts_of(task))
    return task.ByteSize() + sum(int(each["size"]) for each in references if each)


def used_by(connection: sa.Connection, task_ids: Sequence[str]) -> list[str]:
    """The digests of these tasks' large parts. Their rows are locked against new uses."""
    used = sa.select(uses.c.digest).where(uses.c.task_id.in_(task_ids))
    query = sa.select(large_parts.c.digest).where(large_parts.c.digest.in_(used))
    return list(connection.scalars(query.order_by(large_parts.c.digest).with_for_update()))


def delete_unused(connection: sa.Connection, digests: Sequence[str]) -> None:
    """Delete those of the parts from `used_by` that no task has any longer."""
    if digests:
        unused = ~sa.exists().where(uses.c.digest == large_parts.c.digest)
        delete = large_parts.delete().where(large_parts.c.digest == sa.bindparam("each"), unused)
        connection.execute(delete, [{"each": digest} for digest in digests])


def _kind(part: pb.Part) -> str:
    return reference["kind"] if (reference := _REFERENCE.fullmatch(part.url)) else ""


def _rewrite(payload: bytes, change: Callable[[Iterable[pb.Part]], None]) -> bytes:
    event = pb.StreamResponse.FromString(payload)
    update = event.status_update
    change(parts_of(event.task))
    for holder in (event.message, update.status.message, event.artifact_update.artifact):
        change(holder.parts)
    if (reply := reply_in(update)) is not None:
        change(reply.parts)
        update.metadata[REPLY_KEY] = to_dict(reply)
    return event.SerializeToString()


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case str():
            return change(value)
        case list():
            return [_map_strings(item, change) for item in value]
        case dict():
            return {key: _map_strings(item, change) for key, item in value.items()}
    return value


def _from_base64(text: str) -> bytes | None:
    """The bytes that are written as exactly this text, if there are any."""
    try:
        raw = base64.b64decode(text, validate=True)
    except ValueError:
        return None
    exact = len(text) == (len(raw) + 2) // 3 * 4
    last = base64.b64encode(raw[(len(raw) - 1) // 3 * 3 :]).decode()
    return raw if exact and text.endswith(last) else None
