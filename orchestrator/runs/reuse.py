"""Finished work, and how the next plan or a retry of the task builds on it."""

import base64
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from a2a.types import a2a_pb2 as pb
from pydantic import Field

from deputize.runtime import Ended, Host, Sent, Turn, entries
from deputize.schemas.base import Schema
from deputize.schemas.plan import Plan, Step
from deputize.tasks import TaskRecord, split_at_large

from .actions import Action, actions_in
from .request import RunRequest
from .retries import tried_before

MAX_PARTIAL_PLANS = 5
_INHERITANCE = "inheritance"


class Round(Schema):
    """What a retry needs to know of one round. The ledger has it under this class's name."""

    plan: Plan | None = None
    """The planner's, if it made one for this round."""
    clarifications: list[str] = []
    rejected: list[str] = []
    plan_rejected: bool = False


class FinishedCall(Schema):
    part: str
    """The label of the call: a step's id, or a part of the step such as `ID[0]`."""
    signature: str
    agent: str
    ended: Ended

    @property
    def step(self) -> str:
        return self.part.partition("[")[0]


def finished_in(results: Mapping[str, Any], round_: int) -> Iterator[FinishedCall]:
    """The calls that completed in one round, from a task's journal."""
    endings = dict(entries(results, Ended))
    for key, sent in entries(results, Sent):
        number, _, part = (sent.step_call or "").partition(":")
        if number == str(round_):
            ended = endings.get(key)
            if ended and ended.state == "completed":
                if sent.done:
                    evidence = [*sent.done, *(ended.evidence or ())]
                    ended = ended.model_copy(update={"evidence": evidence})
                yield FinishedCall(
                    part=part, signature=sent.signature, agent=sent.agent, ended=ended
                )


class FinishedCalls:
    """The calls that a new plan, or a retry of the task, need not make again."""

    def __init__(self, calls: Iterable[FinishedCall] = ()) -> None:
        self._calls: dict[str, dict[str, FinishedCall]] = {}
        self.add(calls)

    def __iter__(self) -> Iterator[FinishedCall]:
        return (call for parts in self._calls.values() for call in parts.values())

    @property
    def signatures(self) -> Collection[str]:
        return self._calls.keys()

    def add(self, calls: Iterable[FinishedCall]) -> None:
        for call in calls:
            self._calls.setdefault(call.signature, {})[call.part] = call

    def discard(self, steps: Collection[str]) -> None:
        """Forget these steps' work, under whichever ids it was done."""
        for signature in {call.signature for call in self if call.step in steps}:
            del self._calls[signature]

    def find(self, signature: str, part: str, *, renamed: bool) -> FinishedCall | None:
        """A planner may give the same work another id; in a given plan, each step is its own."""
        parts = self._calls.get(signature, {})
        if renamed and parts and part not in parts:
            parts[part] = parts[min(parts)].model_copy(update={"part": part})
        return parts.get(part)


class _NewSteps(Schema):
    steps: list[Step] = Field(min_length=1)


@dataclass(frozen=True)
class FinishedSteps:
    """What the last plan leaves to the next."""

    steps: Mapping[str, Step] = field(default_factory=dict)
    """The steps that finished, or were skipped for their condition."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    """Their inputs as the planner is shown them, with the templates filled in."""
    kept: Collection[str] = ()
    """The steps of partial plans, which stay in the run whether or not a new step needs them."""
    partial_plans: int = 0

    def read(self, answer: Any) -> tuple[Plan, set[str]]:
        """The plan with the finished steps that it builds on, and their ids.

        ValueError says why the answer is no plan.
        """
        if isinstance(answer, dict) and answer.keys() == {"plan"}:
            answer = answer["plan"]
        if not isinstance(answer, dict):
            raise ValueError("it is not a JSON object")
        new = _NewSteps.model_validate(answer).steps
        ids = {step.id for step in new}
        needed = {need for step in new for need in step.dependencies} - ids
        done = self._with_needs({*self.kept, *needed})
        for step in new:
            # After a spared failure, the next plan could go round a denial or repeat an action.
            # A tool call would let one agent's model act without the instructions of another.
            if step.on_error != "fail" or step.tool:
                key = "tool" if step.tool else "on_error"
                raise ValueError(f"step {step.id!r} has {key}, which only a given plan may use")
            if step.id in done and not self._repeats(step):
                raise ValueError(f"step {step.id!r} has finished, so a new step needs another id")
        steps = [step for step in self.steps.values() if step.id in done - ids]
        steps += [self.steps[step.id] if step.id in done else step for step in new]
        plan = Plan.model_validate(answer | {"steps": steps})
        if plan.partial and self.partial_plans >= MAX_PARTIAL_PLANS:
            raise ValueError(f"after {MAX_PARTIAL_PLANS} partial plans, it must be the whole plan")
        return plan, done

    def _with_needs(self, ids: set[str]) -> set[str]:
        found: set[str] = set()
        while ids := (ids & self.steps.keys()) - found:
            found |= ids
            ids = {need for each in ids for need in self.steps[each].dependencies}
        return found

    def _repeats(self, step: Step) -> bool:
        old = self.steps[step.id]
        same_agent = (step.agent, step.skill) == (old.agent, old.skill)
        return same_agent and step.input in (old.input, self.inputs.get(step.id))


class Inheritance(Schema):
    """Copied into the new task's journal, so that it outlives the old task."""

    request: str | list[str]
    """The request that first asked for the work, serialized, as pieces of base64."""
    plan: Plan | None = None
    finished: list[FinishedCall] = []
    actions: list[Action] = []
    clarifications: list[str] = []

    @property
    def original(self) -> pb.SendMessageRequest:
        pieces = [self.request] if isinstance(self.request, str) else self.request
        return pb.SendMessageRequest.FromString(b"".join(map(base64.b64decode, pieces)))


async def inherit(turn: Turn, task_id: str) -> Inheritance:
    if _INHERITANCE not in turn.journal.results:
        inheritance = await _read_inheritance(turn.host, turn.record, task_id)
        turn.journal.put(_INHERITANCE, inheritance.model_dump(mode="json", exclude_defaults=True))
    return Inheritance.model_validate(turn.journal.results[_INHERITANCE])


async def _read_inheritance(host: Host, retry: TaskRecord, named: str) -> Inheritance:
    task_id = await tried_before(host, retry, named)
    request = (await host.log.received(task_id))[0].request
    results = await host.log.results(task_id)
    if _INHERITANCE in results:
        before = Inheritance.model_validate(results[_INHERITANCE])
    elif earlier := RunRequest.read(request).options.retry:
        # That was a retry too, and was canceled before it began.
        return await _read_inheritance(host, await host.log.record(task_id, retry.owner), earlier)
    else:
        pieces = split_at_large(
            request.SerializeToString(deterministic=True), request.message.parts
        )
        before = Inheritance(request=[base64.b64encode(each).decode() for each in pieces])
    plan, clarifications = before.plan, before.clarifications
    finished = FinishedCalls(before.finished)
    actions, ran = list(before.actions), None
    for number, round_ in entries(results, Round):
        ran = round_.plan or ran
        actions += actions_in(results, int(number), ran)
        plan = None if round_.plan_rejected else round_.plan or plan
        clarifications = round_.clarifications or clarifications
        finished.add(finished_in(results, int(number)))
        finished.discard(round_.rejected)
    return Inheritance(
        request=before.request,
        plan=plan,
        finished=list(finished),
        actions=actions,
        clarifications=clarifications,
    )
