"""What a task that delegates tells and asks its caller, and what it passes on to the agent."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.files import decode
from deputize.protocol import (
    JSON,
    File,
    Part,
    accepts,
    data_of,
    files_of,
    from_part,
    progress_of,
    questions_of,
    text_of,
    to_part,
)
from deputize.remote.frameworks import is_partial, without_thoughts
from deputize.remote.interrupts import interrupts_in
from deputize.runtime.ledger import Ended
from deputize.runtime.turn import Turn
from deputize.schemas.progress import (
    Asked,
    Loading,
    Note,
    Progress,
    StepChanged,
    StepState,
    ToolCalled,
    ToolReturned,
)
from deputize.schemas.questions import Question, Reply
from deputize.schemas.usage import Usage

_MAX_QUESTIONS = 1000
_MAX_NOTE = 4000
_MAX_DETAIL = 2000


@dataclass(frozen=True)
class Relayed:
    """An agent's question, as it is put to our caller."""

    question: Question
    attachments: list[pb.Part]
    """The agent's data and files, which reach the caller as the parts that they were."""
    remote_id: str | None = None
    """The question's id at the agent, if it is one of ours and can have several."""
    respond: Callable[[Reply], pb.Part] | None = None
    """Makes the reply, if the agent's framework takes one in a form of its own."""

    @property
    def takes_data(self) -> bool:
        """An agent that asks with data takes data back, whatever its card says."""
        return self.remote_id is not None or bool(self.respond or self.question.data)

    def answer(self, reply: Reply, message: pb.Message) -> list[pb.Part]:
        """The reply as the agent takes it. The files of `message`, which held it, go with it."""
        if self.respond is not None:
            return [self.respond(reply)]
        files = [part for part in message.parts if files_of([part])]
        if self.remote_id is not None:
            renamed = reply.model_copy(update={"question": self.remote_id})
            return [to_part(renamed.model_dump(exclude_defaults=True)), *files]
        holder = next((part for part in message.parts if _holds(part, reply)), None)
        if holder is None and reply.approve is None:
            return list(message.parts)  # The whole message is the reply.
        text = reply.text or {True: "yes", False: "no", None: ""}[reply.approve]
        contents = [text] if text or (reply.data is None and not files) else []
        data = [] if reply.data is None else [to_part(reply.data)]
        if data and holder is not None and holder.metadata.fields:
            data[0].metadata.CopyFrom(holder.metadata)
        return [*map(to_part, contents), *data, *files]


def _holds(part: pb.Part, reply: Reply) -> bool:
    return any(isinstance(d, dict) and d.get("question") == reply.question for d in data_of([part]))


def questions_in(waiting: Ended, agent: str) -> list[Relayed]:
    """What a waiting task asks. Each question has yet to be given an id of ours."""
    parts = without_thoughts(waiting.unpacked)
    if asked := questions_of(pb.Message(parts=parts))[:_MAX_QUESTIONS]:
        # Our agents' waiting status is the text, then the questions, then what came with them.
        return [Relayed(each, parts[2:] if each is asked[0] else [], each.id) for each in asked]
    attachments = [part for part in parts if not part.HasField("text")]
    if interrupts := list(islice(interrupts_in(parts), _MAX_QUESTIONS)):
        return [
            Relayed(
                Question(id="", text=each.text, kind=each.kind, data=[each.data]),
                attachments if each is interrupts[0] else [],
                respond=each.respond,
            )
            for each in interrupts
        ]
    wanted = "authorization" if waiting.auth else "more input"
    question = Question(
        id="",
        text=text_of(parts).strip() or f"{agent} needs {wanted}.",
        kind="auth" if waiting.auth else "input",
        data=data_of(parts),
    )
    return [Relayed(question, attachments)]


def progress_in(message: pb.Message) -> Progress | None:
    """An agent speaks for its own step only: another network's plan or verdict becomes a note."""
    match progress := progress_of(message):
        case Asked():
            return None  # It cannot be answered through us until that task waits.
        case ToolCalled() | ToolReturned() | Loading():
            return progress
    if questions_of(message):
        return None  # After a reply, the task's history still has the question.
    if is_partial(message):
        return None
    text = str(progress) if progress else text_of(without_thoughts(message.parts))
    return Note(text=text[:_MAX_NOTE]) if text.strip() else None


def fit(parts: Sequence[pb.Part], modes: Sequence[str]) -> tuple[list[pb.Part], list[str]]:
    """Parts as an agent with these input modes takes them, and the names of those that it cannot.

    Data and text files go as text to an agent that takes only text. Nothing else is converted.
    """
    fitted, refused = [], []
    for part in parts:
        if part.HasField("text"):
            plain = accepts(modes, part.media_type or "text/plain")
            fitted.append(part if plain else to_part(from_part(part)))
            continue
        read = from_part(part)
        file = read.content if isinstance(read.content, File) else None
        media_type = part.media_type or ("application/octet-stream" if file else JSON)
        if accepts(modes, media_type):
            fitted.append(part)
        elif file is None:
            fitted.append(to_part(Part(as_text(read.content), read.label)))
        elif file.content is not None and (media_type.startswith("text/") or media_type == JSON):
            fitted.append(to_part(Part(decode(file.content), read.label)))
        else:
            refused.append(f"{file.name or 'a file'} ({media_type})")
    return fitted, refused


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def announce(
    turn: Turn,
    key: str,
    step: str | None,
    state: StepState,
    detail: str = "",
    *,
    agent: str = "",
    usage: Usage | None = None,
) -> None:
    """Stream a step's new state, once for each key. Work that is not a step has no state."""
    if step is not None:
        detail = detail[:_MAX_DETAIL]
        changed = StepChanged(
            step=step, state=state, agent=agent, detail=detail, usage=usage, at=time.time()
        )
        turn.report(changed, f"{key} {state}")


def question_id(key: str) -> str:
    return "q" + hashlib.sha256(key.encode()).hexdigest()[:7]
