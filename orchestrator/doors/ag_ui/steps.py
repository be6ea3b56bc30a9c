"""A task's progress as AG-UI's steps, sub-agents and tool calls.

Every id follows from the task's events alone, so a run that resumes a task, in whichever process,
goes on with the ids of the run before it.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from ag_ui import core

from deputize.schemas.progress import StepChanged, ToolCalled, ToolReturned
from deputize.schemas.questions import Question

from .requests import interrupt_id

Events = Iterator[core.BaseEvent]


@dataclass
class _Step:
    """A step that has begun and not ended."""

    subagent: core.SubagentStartedEvent | None = None
    calls: dict[str, str] = field(default_factory=dict)
    """Its tool calls that have no result yet: our id by the agent's."""

    @property
    def owner(self) -> str | None:
        return self.subagent.subagent_run_id if self.subagent else None


class Steps:
    def __init__(self, task_id: str) -> None:
        self._task_id = task_id
        self._open: dict[str, _Step] = {}
        self._unplanned = _Step()
        """Holds the calls of the planner and the reviewer, which work on no step."""
        self._numbers = count(1)

    def changed(self, change: StepChanged) -> Events:
        name = change.step or ""
        if name not in self._open:
            if change.state in ("skipped", "canceled"):
                return
            self._open[name] = _Step()
            yield core.StepStartedEvent(step_name=name)
        step = self._open[name]
        if change.state == "running":
            if step.subagent and step.subagent.name != change.agent:
                yield from _end(step, "replaced", f"The step went to {change.agent}.")
            if step.subagent is None:
                step.subagent = core.SubagentStartedEvent(
                    subagent_run_id=self._new_id("agent"),
                    name=change.agent,
                    description=change.detail,
                    metadata={"step": name},
                )
                yield step.subagent
        elif change.state != "waiting":
            yield from _end(self._open.pop(name), change.state, change.detail)
            yield core.StepFinishedEvent(step_name=name)

    def called(self, call: ToolCalled) -> Events:
        step = self._step(call.step)
        if call.call in step.calls:  # The agent's task was begun again.
            yield _result(step, call.call, "The call was cut short.")
        call_id = step.calls[call.call] = self._new_id("call")
        owner, arguments = step.owner, json.dumps(call.arguments, ensure_ascii=False)
        yield core.ToolCallStartEvent(
            tool_call_id=call_id, tool_call_name=call.tool, subagent_run_id=owner
        )
        yield core.ToolCallArgsEvent(tool_call_id=call_id, delta=arguments, subagent_run_id=owner)
        yield core.ToolCallEndEvent(tool_call_id=call_id, subagent_run_id=owner)

    def returned(self, returned: ToolReturned) -> Events:
        step = self._step(returned.step)
        if returned.call in step.calls:
            evidence = returned.evidence
            yield _result(step, returned.call, evidence.result, failed=evidence.failed)

    def owner(self, step: str | None) -> str | None:
        return self._step(step).owner

    def call_awaiting(self, question: Question) -> str | None:
        """The tool call that a question asks approval for."""
        match question.data:
            case [{"call": str(call)}, *_]:
                return self._step(question.step).calls.get(call.rpartition(".")[0])
        return None

    def reopen(self) -> Events:
        for name, step in self._open.items():
            yield core.StepStartedEvent(step_name=name)
            if step.subagent:
                yield step.subagent

    def suspend(self, questions: Sequence[Question]) -> Events:
        """A run may not finish with anything open, though the task will go on."""
        for name, step in self._open.items():
            if step.owner:
                asked = [interrupt_id(self._task_id, q.id) for q in questions if q.step == name]
                outcome = core.SubagentFinishedSuspendedOutcome(interrupt_ids=asked)
                yield core.SubagentFinishedEvent(subagent_run_id=step.owner, outcome=outcome)
            yield core.StepFinishedEvent(step_name=name)

    def stop(self) -> Events:
        for name in list(self._open):
            yield from self.changed(StepChanged(step=name, state="canceled"))
        yield from _end(self._unplanned, "canceled", "")

    def _step(self, name: str | None) -> _Step:
        return self._open.get(name or "", self._unplanned)

    def _new_id(self, kind: str) -> str:
        return f"{self._task_id}:{kind}-{next(self._numbers)}"


def _end(step: _Step, state: str, detail: str) -> Events:
    # A client takes a call without a result for one that it should carry out itself.
    for call in list(step.calls):
        yield _result(step, call, "The call was cut short.")
    if step.owner and state == "completed":
        yield core.SubagentFinishedEvent(subagent_run_id=step.owner, result=detail)
    elif step.owner:
        message = detail or f"The step was {state}."
        yield core.SubagentErrorEvent(subagent_run_id=step.owner, message=message, code=state)
    step.subagent = None


def _result(step: _Step, call: str, content: str, *, failed: bool = True) -> core.BaseEvent:
    call_id = step.calls.pop(call)
    return core.ToolCallResultEvent(
        message_id=f"{call_id}:result",
        tool_call_id=call_id,
        content=content,
        role="tool",
        subagent_run_id=step.owner,
        metadata={"failed": True} if failed else None,
    )
