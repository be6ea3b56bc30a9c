"""The messages that a caller sends: a goal, and a reply to a question."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from a2a.types import a2a_pb2 as pb
from pydantic import BaseModel, ValidationError

from deputize.client.task import Task
from deputize.errors import ConfigError, explain
from deputize.protocol import File, to_part
from deputize.schemas.questions import Question
from deputize.schemas.usage import Budget


def goal_message(
    goal: str, files: Iterable[File], context: str | None, options: Mapping[str, Any]
) -> pb.Message:
    data = {name: _plain(value) for name, value in options.items() if value is not None}
    contents = [*([goal] if goal else []), *([data] if data else []), *files]
    # An agent may answer an empty message with its opening line.
    return _message(contents or [""], context_id=context)


def budget_metadata(budget: Budget | Mapping[str, float] | None) -> dict[str, Any]:
    """A lone agent reads its budget from the request's metadata only, and a network does too."""
    if budget is None:
        return {}
    try:
        return {"budget": Budget.model_validate(budget).model_dump(exclude_none=True)}
    except ValidationError as error:
        raise ConfigError(f"Bad budget: {explain(error)}.") from error


def reply_message(task: Task, question: str | None, fields: Mapping[str, Any]) -> pb.Message:
    given = {name: value for name, value in fields.items() if value is not None and value != ""}
    question = question or choose_question(task, approval="approve" in given).id
    if question:
        return _message([{"question": question, **given}], task_id=task.id)
    contents = [given[name] for name in ("text", "data") if name in given]
    return _message(contents or [""], task_id=task.id)


def choose_question(task: Task, *, approval: bool) -> Question:
    """Text answers the oldest question. A decision is never applied to one of several by guess."""
    if task.ended:
        raise ConfigError(f"Task {task.id} is {task.state}, so it takes no reply.")
    if not task.questions:
        raise ConfigError(f"Task {task.id} is {task.state}, and has no open question.")
    own = [each for each in task.questions if not each.approver]
    if not own:
        role = task.questions[0].approver
        raise ConfigError(f"Task {task.id} waits for the role {role}. You cannot decide for it.")
    fitting = [each for each in own if (each.kind == "approval") == approval]
    if not fitting:
        wants = "an answer, not an approval" if approval else "an approval: approve or deny it"
        raise ConfigError(f"Task {task.id} waits for {wants}.")
    if approval and len(fitting) > 1:
        names = ", ".join(f"{each.id} ({each.step or 'the task'})" for each in fitting)
        raise ConfigError(
            f"Task {task.id} waits for several approvals. Name the question: {names}."
        )
    return fitting[0]


def _message(contents: Iterable[Any], **ids: Any) -> pb.Message:
    parts = map(to_part, contents)
    return pb.Message(message_id=str(uuid.uuid4()), role=pb.ROLE_USER, parts=parts, **ids)


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return [_plain(item) for item in value] if isinstance(value, list) else value
