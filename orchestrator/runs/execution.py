"""Carrying out a plan: each step starts the moment that the scheduler lets it."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.parts import Part, to_part
from deputize.schemas.plan import Plan, Step
from deputize.schemas.review import StepReport
from deputize.schemas.template import sole_reference

from .desk import Desk
from .errors import StepError
from .output import Output
from .reuse import Shelf
from .scheduler import Graph, State, advance
from .scope import Scope
from .step import Result, StepRun


class Execution:
    """One plan, and how far it has got. `run` may be called again after `reject`."""

    def __init__(
        self,
        desk: Desk,
        plan: Plan,
        *,
        goal: str,
        inputs: Mapping[str, Any],
        attachments: Sequence[pb.Part],
        planned: bool,
    ) -> None:
        self.plan = plan
        self.results: dict[str, Result] = {}
        self.errors: dict[str, StepError] = {}
        self._desk = desk
        self._steps = {step.id: step for step in plan.steps}
        self._graph = Graph.of(plan)
        self._states: dict[str, State] = {}
        self._outputs: dict[str, Output] = {}
        self._scope = Scope(goal, inputs, self._outputs)
        self._attachments, self._planned = attachments, planned
        self._feedback: Mapping[str, str] = {}

    async def run(self, round_: int, shelf: Shelf) -> None:
        """Return when every step has ended. A failure stops only the steps that need it."""

        def schedule(after: str | None) -> None:
            decided = advance(self._graph, self._states, after)
            self._states.update(decided)
            for step, state in decided.items():
                if state is State.RUNNING:
                    group.create_task(run_step(self._steps[step]))
                else:
                    why = "failed" if state is State.BLOCKED else "was skipped"
                    self._desk.announce(
                        f"{round_}:{step}", step, "skipped", f"What it needs {why}."
                    )

        async def run_step(step: Step) -> None:
            self._states[step.id] = await self._run_step(step, round_, shelf)
            schedule(step.id)

        async with asyncio.TaskGroup() as group:
            schedule(None)
        # A group takes a step that paused the turn for one that ended.
        self._desk.turn.check_running()

    def reject(self, feedback: Mapping[str, str]) -> set[str]:
        """Forget the rejected steps and those that depend on them, and say which they are."""
        again = self._graph.downstream(feedback)
        for step in again:
            for known in (self._states, self._outputs, self.results):
                known.pop(step, None)
        self._feedback = feedback
        return again

    @property
    def running(self) -> list[str]:
        return [step for step, state in self._states.items() if state is State.RUNNING]

    @property
    def failure(self) -> StepError | None:
        failed = [(step, self.errors[step]) for step in self._steps if step in self.errors]
        if not failed:
            return None
        reasons = " ".join(f"Step {step} failed: {error}" for step, error in failed[:5])
        return StepError(reasons, final=any(error.final for _, error in failed))

    @property
    def answer_step(self) -> str:
        match sole_reference(self.plan.answer or ""):
            case ("steps", step, *_):
                return step
        ran = (step for step in reversed(self._steps) if step in self.results)
        return next(ran, self.plan.steps[-1].id)

    def answer(self) -> Output:
        if self.plan.answer is not None:
            return Output([to_part(self._scope.evaluate(self.plan.answer))])
        return self._outputs.get(self.answer_step, Output())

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

    async def _run_step(self, step: Step, round_: int, shelf: Shelf) -> State:
        desk, key = self._desk, f"{round_}:{step.id}"
        run = StepRun(desk, step, round_, self._further(step), shelf, self._planned)
        try:
            if step.when is not None and not self._scope.holds(step.when):
                desk.announce(key, step.id, "skipped", "Its condition is false.")
                return State.UNNEEDED
            result = await run.run(self._scope)
        except StepError as error:
            self.errors[step.id] = error
            desk.announce(key, step.id, "failed", str(error))
            return State.FAILED
        self.results[step.id], self._outputs[step.id] = result, result.output
        desk.attach(f"{key} output", step.id, result.output.parts)
        text, agent = result.output.text, result.agent
        desk.announce(key, step.id, "completed", text, agent=agent, usage=result.usage)
        return State.COMPLETED

    def _further(self, step: Step) -> list[pb.Part]:
        # A planner cannot know which step will need the goal's files. A plan's author can say.
        quotes_goal = any(reference == ("goal",) for _, reference in step.references())
        parts = (
            list(self._attachments) if self._planned or quotes_goal or not step.dependencies else []
        )
        if step.id in self._feedback:
            parts.append(to_part(Part(self._feedback[step.id], "feedback")))
        return parts
