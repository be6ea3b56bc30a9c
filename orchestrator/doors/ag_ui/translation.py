"""A task's events as one AG-UI run. There is no I/O here."""

import base64
import copy
from collections.abc import Iterator
from typing import Any

from a2a.types import a2a_pb2 as pb
from ag_ui import core

from deputize.client.task import Task
from deputize.protocol import File, Fold, is_draft, progress_of, text_of
from deputize.schemas.progress import (
    Loading,
    Note,
    Planned,
    Reviewed,
    StepChanged,
    ToolCalled,
    ToolReturned,
)
from deputize.schemas.questions import Question

from .requests import interrupt_id
from .steps import Events, Steps

_REASONS = {"input": "input_required", "approval": "confirmation", "auth": "auth_required"}


_ANSWER_SCHEMA = {
    "type": "object",
    "properties": {"text": {"type": "string"}, "data": {}},
}
_SHOWN = {"step", "data", "approver", "expires"}
_APPROVAL_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "text": {"type": "string"}},
    "required": ["approved"],
}


class Translation:
    def __init__(self, run: core.RunAgentInput, task: pb.Task) -> None:
        self._run = run
        self._fold = Fold(task)
        self._steps = Steps(task.id)
        self._state = _SharedState(task.id, task.context_id)
        # A client appends to a message that it has already, so it is not sent that one again.
        self._shown = {message.id for message in run.messages}

    def begin(self, after: str | None) -> Events:
        """Tell what has happened since the message with the id `after`, or from the start."""
        run, task = self._run, self._fold.task
        messages = [*task.history, task.status.message]
        ids = [each.message_id for each in messages]
        seen = ids.index(after) if after in ids else 0
        for message in messages[:seen]:
            list(self._progress(message))
        yield core.RunStartedEvent(
            thread_id=run.thread_id, run_id=run.run_id, protocol_version=core.PROTOCOL_VERSION
        )
        yield self._state.snapshot()
        yield from self._steps.reopen()
        for message in messages[seen:]:
            yield from self._unshown(self._progress(message))
        for draft in filter(is_draft, task.artifacts):
            yield from self._state.drafted(draft, append=False)

    def take(self, event: pb.StreamResponse) -> Events:
        self._fold.apply(event)
        if is_draft((update := event.artifact_update).artifact):
            return self._state.drafted(update.artifact, append=update.append)
        return self._unshown(self._progress(event.status_update.status.message))

    def finish(self) -> Events:
        return self._unshown(self._finish(Task(self._fold.task)))

    def _progress(self, message: pb.Message) -> Events:
        match progress := progress_of(message) if message.role == pb.ROLE_AGENT else None:
            case Planned():
                yield self._state.planned(progress)
            case StepChanged():
                yield self._state.changed(progress)
                yield from self._steps.changed(progress)
            case ToolCalled():
                yield from self._steps.called(progress)
            case ToolReturned():
                yield from self._steps.returned(progress)
            case Reviewed(verdict=verdict):
                yield self._state.put("review", value=verdict.model_dump(mode="json"))
            case Note() | Loading():
                yield core.CustomEvent(
                    name=f"deputize.{progress.kind}",
                    value=progress.model_dump(exclude={"kind"}, exclude_none=True),
                    subagent_run_id=self._steps.owner(progress.step),
                )

    def _finish(self, task: Task) -> Events:
        if not (task.ended or task.waiting):
            text = "The service is stopping. The task will go on: send this run again to follow it."
            yield core.RunErrorEvent(message=text, code="unavailable")
            return
        yield from self._steps.suspend(task.questions) if task.waiting else self._steps.stop()
        yield self._state.put("usage", value=task.usage.model_dump())
        yield self._state.put("task", "state", value=task.state)
        result = None
        outcome: core.RunFinishedOutcome
        if task.waiting:
            interrupts = [self._interrupt(task.id, question) for question in task.questions]
            outcome = core.RunFinishedInterruptOutcome(interrupts=interrupts)
        elif task.state == "canceled":
            outcome = core.RunFinishedCancelledOutcome()
        elif task.state == "completed":
            yield from _say(f"{task.id}:answer", task.answer)
            outcome, result = core.RunFinishedSuccessOutcome(), _result(task)
        else:
            if task.answer:  # The reviewer rejected it, so it is not said as if it were right.
                yield self._state.put("bestAttempt", value=task.answer)
            yield core.RunErrorEvent(message=task.reason or task.state, code=task.state)
            return
        yield core.RunFinishedEvent(
            thread_id=self._run.thread_id, run_id=self._run.run_id, outcome=outcome, result=result
        )

    def _interrupt(self, task_id: str, question: Question) -> core.Interrupt:
        call = self._steps.call_awaiting(question)
        return core.Interrupt(
            id=interrupt_id(task_id, question.id),
            reason="tool_call" if call else _REASONS[question.kind],
            message=question.text,
            tool_call_id=call,
            subagent_run_id=self._steps.owner(question.step),
            response_schema=_APPROVAL_SCHEMA if question.kind == "approval" else _ANSWER_SCHEMA,
            metadata=question.model_dump(mode="json", include=_SHOWN, exclude_defaults=True)
            or None,
        )

    def _unshown(self, events: Events) -> Events:
        for event in events:
            # A tool call with no parent is a message of its own, under the call's id.
            message = getattr(event, "message_id", None) or getattr(event, "tool_call_id", None)
            if message not in self._shown:
                yield event


def _say(message_id: str, text: str) -> Iterator[core.BaseEvent]:
    if text:
        yield core.TextMessageStartEvent(message_id=message_id, role="assistant")
        yield core.TextMessageContentEvent(message_id=message_id, delta=text)
        yield core.TextMessageEndEvent(message_id=message_id)


def _result(task: Task) -> dict[str, Any]:
    contents = task.artifacts.get("answer", [])
    return {
        "text": task.answer,
        "data": [each for each in contents if not isinstance(each, str | File)],
        "files": [_file(each) for each in contents if isinstance(each, File)],
    }


def _file(file: File) -> dict[str, Any]:
    about = {"name": file.name, "mimeType": file.media_type}
    if file.content is None:
        return about | {"url": file.url}
    return about | {"data": base64.b64encode(file.content).decode()}


class _SharedState:
    """The plan, its steps and the verdict, as the run shares them with its user interface.

    Each change is made here, and returned as the event that makes it in the client.
    """

    def __init__(self, task_id: str, context_id: str) -> None:
        self._state: dict[str, Any] = {
            "task": {"id": task_id, "contextId": context_id, "state": "working"},
            "steps": {},
        }

    def snapshot(self) -> core.BaseEvent:
        return core.StateSnapshotEvent(snapshot=copy.deepcopy(self._state))

    def planned(self, plan: Planned) -> core.BaseEvent:
        steps = {step.id: step.model_dump() | {"state": "pending"} for step in plan.steps}
        return self.put("steps", value=steps)

    def changed(self, change: StepChanged) -> core.BaseEvent:
        name = change.step or ""
        step = self._state["steps"].get(name, {"id": name}) | {"state": change.state}
        step["detail"] = change.detail
        step.pop("draft", None)
        if change.agent:
            step["agent"] = change.agent
        if change.usage:
            step["usage"] = change.usage.model_dump()
        return self.put("steps", name, value=step)

    def drafted(self, draft: pb.Artifact, *, append: bool) -> Events:
        """A draft is state and not a message, since a message's text cannot be taken back.

        It is a list of pieces, since JSON Patch can add to a list and not to a string.
        """
        name, text = draft.artifact_id, text_of(draft.parts, "")
        step = self._state["steps"].get(name)
        if step and append and "draft" in step:
            yield _addition(("steps", name, "draft", "-"), text)
        elif step:
            yield self.put("steps", name, "draft", value=[text])

    def put(self, *path: str, value: Any) -> core.BaseEvent:
        holder = self._state
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = copy.deepcopy(value)
        return _addition(path, value)


def _addition(path: tuple[str, ...], value: Any) -> core.BaseEvent:
    pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
    change = {"op": "add", "path": pointer, "value": value}
    return core.StateDeltaEvent.model_validate({"delta": [change]})
