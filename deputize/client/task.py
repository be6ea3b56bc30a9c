"""A task as a caller sees it."""

import json
from datetime import UTC, datetime
from functools import cached_property
from itertools import filterfalse
from typing import Any, Literal

from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import MessageToDict
from pydantic import TypeAdapter, ValidationError

from deputize.protocol import (
    File,
    data_of,
    from_part,
    from_struct,
    is_draft,
    progress_of,
    questions_of,
    text_of,
)
from deputize.protocol.events import ADDRESS_KEY
from deputize.schemas.evidence import Citation, Evidence, citations
from deputize.schemas.progress import Asked, Progress, StepChanged
from deputize.schemas.questions import Question
from deputize.schemas.review import Outcome, Verdict
from deputize.schemas.usage import Usage

State = Literal[
    "submitted",
    "working",
    "input-required",
    "auth-required",
    "completed",
    "failed",
    "canceled",
    "rejected",
]
STATES: dict[State, pb.TaskState] = {
    "submitted": pb.TASK_STATE_SUBMITTED,
    "working": pb.TASK_STATE_WORKING,
    "input-required": pb.TASK_STATE_INPUT_REQUIRED,
    "auth-required": pb.TASK_STATE_AUTH_REQUIRED,
    "completed": pb.TASK_STATE_COMPLETED,
    "failed": pb.TASK_STATE_FAILED,
    "canceled": pb.TASK_STATE_CANCELED,
    "rejected": pb.TASK_STATE_REJECTED,
}
_NAMES = {number: name for name, number in STATES.items()}
_EVIDENCE = TypeAdapter(list[Evidence])


class Task:
    """A task at the moment that it was read."""

    def __init__(self, task: pb.Task) -> None:
        self._task = task

    def __repr__(self) -> str:
        return f"<Task {self.id} {self.state}>"

    @property
    def id(self) -> str:
        return self._task.id

    @property
    def context_id(self) -> str:
        """Pass it as `context` to follow up on this task."""
        return self._task.context_id

    @property
    def state(self) -> State:
        return _NAMES.get(self._task.status.state, "submitted")

    @property
    def waiting(self) -> bool:
        """It can go no further without a reply."""
        return self.state in ("input-required", "auth-required")

    @property
    def ended(self) -> bool:
        return self.state in ("completed", "failed", "canceled", "rejected")

    @property
    def denied(self) -> bool:
        """It failed only because an approval was denied or expired."""
        return self.state == "failed" and from_struct(self._task.metadata).get("denied") is True

    @property
    def updated(self) -> datetime:
        return self._task.status.timestamp.ToDatetime(UTC)

    @property
    def goal(self) -> str:
        if not self._task.history:  # It is from a list.
            return str(from_struct(self._task.metadata).get("goal", ""))
        asked = (message for message in self._task.history if message.role == pb.ROLE_USER)
        return text_of(next(asked, pb.Message()).parts)

    @property
    def reason(self) -> str:
        """What the agent said with its latest state: why it failed, or what it waits for."""
        return text_of(self._task.status.message.parts)

    @property
    def answer(self) -> str:
        """The result as text, with any data as JSON. A failed task may hold its best attempt."""
        if self.state == "completed" and not self.artifacts:  # A bare message.
            return self.reason
        contents = (each for each in self.artifacts.get("answer", []) if not isinstance(each, File))
        return "\n\n".join(
            each if isinstance(each, str) else json.dumps(each, indent=2, ensure_ascii=False)
            for each in contents
        )

    @cached_property
    def artifacts(self) -> dict[str, list[Any]]:
        """Each artifact's text, data and `File`s, by name: `answer`, `review` and steps' ids."""
        artifacts: dict[str, list[Any]] = {}
        for artifact in filterfalse(is_draft, self._task.artifacts):
            contents = artifacts.setdefault(artifact.name or artifact.artifact_id, [])
            for part in artifact.parts:
                # Streamed text arrives in chunks.
                if part.HasField("text") and contents and isinstance(contents[-1], str):
                    contents[-1] += part.text
                else:
                    contents.append(from_part(part).content)
        return artifacts

    @property
    def review(self) -> Verdict | None:
        # At an agent's address every artifact is the agent's, which cannot vouch for itself.
        if ADDRESS_KEY in self._task.metadata:
            return None
        try:
            return Verdict.model_validate(self.artifacts["review"][0])
        except (LookupError, ValidationError):
            return None

    @property
    def outcome(self) -> Outcome | None:
        """How the review left the answer. None until the task ends, or if no reviewer saw it."""
        return self.review.outcome if self.review and self.ended else None

    @property
    def citations(self) -> list[Citation]:
        """The passages behind the answer, each with a quotation that was found in it."""
        try:
            return citations(_EVIDENCE.validate_python(self.artifacts["evidence"][0]["evidence"]))
        except (LookupError, TypeError, ValidationError):
            return []

    @property
    def usage(self) -> Usage:
        try:
            return Usage.model_validate(from_struct(self._task.metadata)["usage"])
        except (KeyError, ValidationError):
            return Usage()

    @property
    def questions(self) -> list[Question]:
        """The open questions, oldest first. A task may ask while its other steps still run."""
        if not self.waiting:
            return [] if self.ended else _unanswered(self._messages())
        message = self._task.status.message
        # An agent that is not ours has one question at a time, which needs no id.
        kind: Literal["auth", "input"] = "auth" if self.state == "auth-required" else "input"
        plain = Question(id="", text=self.reason, kind=kind, data=data_of(message.parts))
        return questions_of(message) or [plain]

    @property
    def progress(self) -> list[Progress]:
        """The events that it has reported so far."""
        reports = (message for message in self._messages() if message.role == pb.ROLE_AGENT)
        return [event for event in map(progress_of, reports) if event]

    def to_json(self) -> dict[str, Any]:
        """The A2A Task, in its JSON form."""
        return MessageToDict(self._task)

    def _messages(self) -> list[pb.Message]:
        return [*self._task.history, self._task.status.message]


def _unanswered(messages: list[pb.Message]) -> list[Question]:
    asked: list[Question] = []
    for message in messages:
        if message.role == pb.ROLE_USER:
            named = [
                each.get("question") for each in data_of(message.parts) if isinstance(each, dict)
            ]
            oldest = [each.id for each in asked if each.kind != "approval"][:1]
            asked = [each for each in asked if each.id not in (named if any(named) else oldest)]
            continue
        match progress_of(message):
            case Asked(question=question):
                asked.append(question)
            case StepChanged(step=step, state=state) if state != "waiting":
                asked = [each for each in asked if each.step != step]
    return asked
