"""Reading a planner's plan, which may build on the steps that the run has finished."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from deputize.schemas.base import Schema
from deputize.schemas.plan import Plan, Step

MAX_PARTIAL_PLANS = 5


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
