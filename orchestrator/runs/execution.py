"""Carrying out a plan: `advance` decides which steps may start, and `Execution` starts them."""

import asyncio
import enum
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from a2a.types import a2a_pb2 as pb

from deputize.protocol import Part, to_part
from deputize.runtime import announce
from deputize.schemas.plan import Plan, Step
from deputize.schemas.progress import Note
from deputize.schemas.review import StepReport
from deputize.schemas.template import references, sole_reference

from .context import RunContext, StepError
from .results import StepResult
from .reuse import FinishedCalls
from .step import StepRun
from .values import Output, Values, bind_inputs


class State(enum.Enum):
    RUNNING = enum.auto()
    COMPLETED = enum.auto()
    """Later steps may start. With `on_error: continue`, that is so after a failure too."""
    FAILED = enum.auto()
    BLOCKED = enum.auto()
    """Skipped, because a step that it needs failed or was blocked."""
    UNNEEDED = enum.auto()
    """Skipped, because its condition was false or every step that it needs was unneeded."""


@dataclass(frozen=True)
class Graph:
    needs: Mapping[str, list[str]]
    dependents: Mapping[str, list[str]]

    @classmethod
    def of(cls, plan: Plan) -> Self:
        needs = {step.id: step.dependencies for step in plan.steps}
        dependents: dict[str, list[str]] = {step: [] for step in needs}
        for step, needed in needs.items():
            for each in needed:
                dependents[each].append(step)
        return cls(needs, dependents)

    def downstream(self, steps: Iterable[str]) -> set[str]:
        """These steps, and all that depend on them."""
        found, unvisited = set(), [step for step in steps if step in self.needs]
        while unvisited:
            if (step := unvisited.pop()) not in found:
                found.add(step)
                unvisited += self.dependents[step]
        return found


def advance(graph: Graph, states: Mapping[str, State], after: str | None) -> dict[str, State]:
    """The steps to start or to skip now that `after` has ended, or at the outset if it is None.

    It is a pure function. A step that has no state yet is waiting, and only those that `after`
    can affect are looked at.
    """
    decided: dict[str, State] = {}
    candidates = list(graph.needs if after is None else graph.dependents[after])
    for step in candidates:
        if step in states or step in decided:
            continue
        needed = {states.get(need) or decided.get(need) for need in graph.needs[step]}
        if needed & {State.FAILED, State.BLOCKED}:
            decided[step] = State.BLOCKED
        elif needed == {State.UNNEEDED}:
            decided[step] = State.UNNEEDED
        elif needed <= {State.COMPLETED, State.UNNEEDED}:
            decided[step] = State.RUNNING
            continue
        else:
            continue
        candidates += graph.dependents[step]
    return decided


class Execution:
    """One plan, and how far it has got. `run` may be called again after `reject`."""

    def __init__(self, context: RunContext, plan: Plan, attachments: Sequence[pb.Part]) -> None:
        request = context.request
        self.plan = plan
        self.results: dict[str, StepResult] = {}
        self.errors: dict[str, StepError] = {}
        self._context, self._turn = context, context.turn
        self._steps = {step.id: step for step in plan.steps}
        self._graph = Graph.of(plan)
        quoted = {ref[1] for ref in references(plan.answer or "") if ref[0] == "steps"}
        self._answering = {plan.steps[-1].id} if plan.answer is None else quoted
        self._states: dict[str, State] = {}
        self._outputs: dict[str, Output] = {}
        inputs = bind_inputs(plan, request.options.inputs, request.goal)
        self._values = Values(request.goal, inputs, self._outputs, context.settings.max_body_bytes)
        self._attachments, self._planned = attachments, request.planned
        self._revisions: dict[str, list[Part]] = {}

    def take_over(self, last: "Execution", steps: Collection[str], round_: int) -> None:
        """Count these steps, which this plan shares with the last one, as they ended there."""
        for step in filter(steps.__contains__, self._steps):
            self._states[step] = last._states[step]
            key = f"{round_}:{step}"
            if result := last.results.get(step):
                self.results[step], self._outputs[step] = result, result.output
                announce(self._turn, key, step, "completed", result.output.text, agent=result.agent)
            else:
                announce(self._turn, key, step, "skipped", "It was skipped in the last plan.")

    async def run(self, round_: int, finished_calls: FinishedCalls) -> None:
        """Return when every step has ended. A failure stops only the steps that need it."""

        def schedule(after: str | None) -> None:
            decided = advance(self._graph, self._states, after)
            self._states.update(decided)
            for step, state in decided.items():
                if state is State.RUNNING:
                    group.create_task(run_step(self._steps[step]))
                else:
                    why = "failed" if state is State.BLOCKED else "was skipped"
                    announce(
                        self._turn, f"{round_}:{step}", step, "skipped", f"What it needs {why}."
                    )

        async def run_step(step: Step) -> None:
            self._states[step.id] = await self._run_step(step, round_, finished_calls)
            schedule(step.id)

        async with asyncio.TaskGroup() as group:
            schedule(None)
        # A group takes a step that paused the turn for one that ended.
        self._turn.check_running()

    def reject(self, feedback: Mapping[str, str]) -> set[str]:
        """Forget the rejected steps and those that depend on them, and say which they are."""
        again = self._graph.downstream(feedback)
        self._revisions = {step: [Part(text, "feedback")] for step, text in feedback.items()}
        for step, parts in self._revisions.items():
            if rejected := self._outputs.get(step, Output()).text:
                parts.insert(0, Part(rejected, "rejected"))
        for step in again:
            for known in (self._states, self._outputs, self.results):
                known.pop(step, None)
        return again

    @property
    def running(self) -> list[str]:
        return [step for step, state in self._states.items() if state is State.RUNNING]

    @property
    def finished(self) -> dict[str, Step]:
        """The steps that completed, or that were not needed."""
        ended = State.COMPLETED, State.UNNEEDED
        return {step.id: step for step in self.plan.steps if self._states.get(step.id) in ended}

    @property
    def failure(self) -> StepError | None:
        failed = [(step, self.errors[step]) for step in self._steps if step in self.errors]
        if not failed:
            return None
        reasons = " ".join(f"Step {step} failed: {error}" for step, error in failed[:5])
        final, denied = any(e.final for _, e in failed), all(e.denied for _, e in failed)
        return StepError(reasons, final=final, denied=denied)

    @property
    def answer_step(self) -> str:
        match sole_reference(self.plan.answer or ""):
            case ("steps", step, *_):
                return step
        ran = (step for step in reversed(self._steps) if step in self.results)
        return next(ran, self.plan.steps[-1].id)

    def answer(self) -> Output:
        if self.plan.answer is not None:
            return Output([to_part(self._values.evaluate(self.plan.answer))])
        return Output(self._outputs.get(self.answer_step, Output()).shown)

    def reports(self) -> list[StepReport]:
        return [
            StepReport(
                id=step.id,
                agent=result.agent,
                input=result.input,
                needs=[need for need in step.dependencies if need in self.results],
                output=result.output.text,
                evidence=result.output.evidence,
            )
            for step in self.plan.steps
            if (result := self.results.get(step.id))
        ]

    async def _run_step(self, step: Step, round_: int, finished_calls: FinishedCalls) -> State:
        context, key = self._context, f"{round_}:{step.id}"
        feeds_step = bool(self._graph.dependents[step.id]) and step.id not in self._answering
        room = context.settings.max_body_bytes // len(self._steps)
        run = StepRun(context, step, round_, self._further(step), finished_calls, feeds_step, room)
        try:
            if not run.is_wanted(self._values):
                announce(context.turn, key, step.id, "skipped", "Its condition is false.")
                return State.UNNEEDED
            result = await run.run(self._values)
        except StepError as error:
            announce(context.turn, key, step.id, "failed", str(error))
            if step.on_error == "fail":
                self.errors[step.id] = error
                return State.FAILED
            self._keep(key, step, StepResult.spared(step.id, error))
            return State.COMPLETED
        self._keep(key, step, result)
        if errors := result.output.errors:
            count = len(errors) + len(result.output.results)
            note = Note(step=step.id, text=f"{len(errors)} of {count} items failed or were denied.")
            context.turn.report(note, f"{key} errors")
        text, agent = result.output.text, result.agent
        announce(context.turn, key, step.id, "completed", text, agent=agent, usage=result.usage)
        return State.COMPLETED

    def _keep(self, key: str, step: Step, result: StepResult) -> None:
        self.results[step.id], self._outputs[step.id] = result, result.output
        self._context.attach(f"{key} output", step.id, result.output.shown)

    def _further(self, step: Step) -> list[pb.Part]:
        # A planner cannot know which step will need the goal's files. A plan's author can say.
        quotes_goal = any(reference == ("goal",) for _, reference in step.references)
        parts = (
            list(self._attachments) if self._planned or quotes_goal or not step.dependencies else []
        )
        return [*parts, *map(to_part, self._revisions.get(step.id, []))]
