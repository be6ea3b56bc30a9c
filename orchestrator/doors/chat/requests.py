"""What a chat client sent: the whole conversation, of which only the last message is new."""

import base64
import hashlib
import json
import mimetypes
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self
from urllib.parse import unquote_to_bytes

from pydantic import BaseModel, Field, ValidationError

from deputize.errors import explain
from deputize.protocol import File, Part
from deputize.schemas.planning import Result

from ...runs.request import HISTORY, INSTRUCTIONS
from .errors import ChatError

NETWORK = "deputize"
# With one key for all their users, clients say in these who is talking, and in which chat.
_WHOSE = ("x-openwebui-user-id", "x-openwebui-chat-id", "x-chat-id")
# Clients show reasoning as part of the message, and some send it back so.
_REASONING = re.compile(r'\s*(<think>.*?</think>|<details type="reasoning".*?</details>)', re.S)
_INLINE_FILE = re.compile(r"\(data:[^()\s]*\)")


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Body(BaseModel):
    """The rest, such as `temperature` and `tools`, is for a model and not for an agent."""

    model: str
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None
    user: Any = None


@dataclass(frozen=True)
class Said:
    """A message of the user's or of the assistant's."""

    by_user: bool
    text: str
    files: tuple[File, ...] = ()

    @classmethod
    def by_assistant(cls, text: str) -> Self:
        """As it is however a client has kept it."""
        if reasoning := _REASONING.match(text):
            text = text[reasoning.end() :]
        return cls(False, _INLINE_FILE.sub("()", text).strip())

    @property
    def digest(self) -> str:
        files = [each.url or hashlib.sha256(each.content or b"").hexdigest() for each in self.files]
        return _digest(self.by_user, self.text.strip(), files)


@dataclass(frozen=True)
class ChatRequest:
    model: str
    system: str
    earlier: list[Said]
    last: Said
    stream: bool
    wants_usage: bool
    whose: str
    """Tells apart the conversations of two callers, and of two users where the client says."""
    idempotency_key: str
    is_retry: bool
    chore: str | None
    """The client's own reason for asking, such as a title. Empty for a user's message."""

    @classmethod
    def read(cls, content: bytes, headers: Mapping[str, str], owner: str) -> Self:
        try:
            body = _Body.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            field = next(map(str, error.errors()[0]["loc"]), None)
            problem = f"This is not a chat completion request: {explain(error)}."
            raise ChatError(problem, param=field) from None
        system, said, files = [], [], 0
        for place, message in enumerate(body.messages):
            try:
                if message.role in ("system", "developer"):
                    system.append(_text_in(message))
                elif message.role == "assistant":
                    said.append(Said.by_assistant(_text_in(message)))
                elif message.role == "user":
                    said.append(Said(True, _text_in(message), _files_in(message, files)))
                    files += len(said[-1].files)
            except ValueError as error:
                raise ChatError(f"messages[{place}]: {error}.", param="messages") from None
        if not (said and said[-1].by_user and (said[-1].text.strip() or said[-1].files)):
            raise ChatError("The last message must be the user's, and not empty.", param="messages")
        return cls(
            model=body.model,
            system="\n\n".join(system).strip(),
            earlier=said[:-1],
            last=said[-1],
            stream=bool(body.stream),
            wants_usage=bool(body.stream_options and body.stream_options.include_usage),
            whose=_digest(owner, body.model, body.user, [headers.get(name) for name in _WHOSE]),
            idempotency_key=headers.get("idempotency-key", ""),
            is_retry=headers.get("x-stainless-retry-count", "0") != "0",
            chore=headers.get("x-chat-task"),
        )

    @property
    def is_housekeeping(self) -> bool:
        """Open WebUI asks the chat's model for a title, tags, follow-ups and search queries.

        Each such prompt quotes the chat, so an agent that was sent it might do the work again.
        Unless it is set up to say which these are, only the tag around the chat gives them away.
        """
        if self.chore is not None:
            return bool(self.chore)
        return "\n</chat_history>" in self.last.text and not (self.earlier or self.stream)

    @cached_property
    def before(self) -> str:
        """Names the conversation up to the last message.

        System messages are left out, since clients put the time or retrieved passages in them.
        """
        name = self.whose
        for each in self.earlier:
            name = _digest(name, each.digest)
        return name

    @cached_property
    def digest(self) -> str:
        return _digest(self.before, self.last.digest, self.system, self.idempotency_key)

    @property
    def system_digest(self) -> str:
        return _digest(self.system)

    def after(self, content: str) -> str:
        """What `before` will be for the next request, if this one is answered so."""
        return _digest(_digest(self.before, self.last.digest), Said.by_assistant(content).digest)

    def as_goal(self) -> list[Any]:
        """The contents of a message that starts a task."""
        contents: list[Any] = [self.last.text, *self.last.files]
        if self.model != NETWORK:
            contents.append({"agent": self.model})
        if self.system:
            contents.append(Part({"text": self.system}, INSTRUCTIONS))
        if self.earlier:
            contents.append(Part(self._history(), HISTORY))
        files = {file.name: file for each in self.earlier for file in each.files}
        for file in self.last.files:
            files.pop(file.name, None)
        return [*filter(None, contents), *(Part(file, "conversation") for file in files.values())]

    def as_reply(self, question: str) -> list[Any]:
        """It has no `approve`, so whatever it says, it approves nothing."""
        return [{"question": question, "text": self.last.text}, *self.last.files]

    def _history(self) -> list[Result]:
        turns: list[tuple[str, list[str]]] = []
        for each in self.earlier:
            if each.by_user:
                turns.append((each.text, []))
            elif turns:
                turns[-1][1].append(each.text)
            else:
                turns.append(("", [each.text]))
        return [
            Result(id=f"turn-{number}", input=asked, output="\n\n".join(answers))
            for number, (asked, answers) in enumerate(turns, 1)
        ]


def _text_in(message: _Message) -> str:
    if not isinstance(message.content, list):
        return message.content or ""
    texts = [part.get("text") for part in message.content if part.get("type") == "text"]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("a part of the type text needs a string as its `text`")
    return "\n\n".join(map(str, texts))


def _files_in(message: _Message, before: int) -> tuple[File, ...]:
    """Those with no name are numbered through the conversation, so each keeps its name."""
    parts = message.content if isinstance(message.content, list) else []
    others = (part for part in parts if part.get("type") != "text")
    return tuple(_file(part, number) for number, part in enumerate(others, before + 1))


def _file(part: dict[str, Any], number: int) -> File:
    match part:
        case {"type": "image_url", "image_url": {"url": str(source)} | str(source)}:
            kind, name, media_type = "image", None, ""
            if source.startswith(("http://", "https://")):
                media_type = mimetypes.guess_type(source.partition("?")[0])[0] or "image/*"
                return File(_name(kind, number, media_type), None, media_type, source)
        case {"type": "file", "file": {"file_data": str(source)} as file}:
            kind, name, media_type = "file", file.get("filename"), ""
        case {"type": "input_audio", "input_audio": {"data": str(source), "format": str(form)}}:
            kind, name, media_type = "audio", None, f"audio/{'mpeg' if form == 'mp3' else form}"
        case {"type": "file", "file": {"file_id": _}}:
            raise ValueError("no uploads are kept here, so send `file_data` and not `file_id`")
        case _:
            given = str(part.get("type"))[:40]
            raise ValueError(f"expected text, image_url, file or input_audio, whole, not {given}")
    try:
        if source.startswith("data:"):  # RFC 2397
            header, source = source.removeprefix("data:").split(",", 1)
            media_type = header.partition(";")[0]
            content = _decoded(source) if header.endswith(";base64") else unquote_to_bytes(source)
        else:
            content = _decoded(source)
    except ValueError:
        raise ValueError(f"the {kind} is neither base64 nor a data URL") from None
    name = name if name and isinstance(name, str) else _name(kind, number, media_type)
    return File(name, content, media_type)


def _decoded(text: str) -> bytes:
    return base64.b64decode("".join(text.split()), validate=True)


def _name(kind: str, number: int, media_type: str) -> str:
    return f"{kind}-{number}{mimetypes.guess_extension(media_type) or ''}"


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
