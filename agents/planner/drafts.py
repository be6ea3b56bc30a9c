"""The part of the plan language that a model may write, and the checks on what it wrote."""

import re
from typing import Any

from pydantic import BaseModel, Field

from deputize.schemas.plan import Condition, Plan
from deputize.schemas.planning import PlanRequest
from deputize.schemas.template import sole_reference


class PlainStep(BaseModel):
    id: str
    agent: str
    input: str


class PlainDraft(BaseModel):
    steps: list[PlainStep] = Field(min_length=1, max_length=6)


class DraftStep(PlainStep):
    needs: list[str] = []
    for_each: str | None = None
    when: Condition | None = None
    approve: bool = False


class Draft(BaseModel):
    steps: list[DraftStep] = Field([], max_length=50)
    partial: bool = False
    question: str | None = None


def as_plan(draft: PlainDraft | Draft, request: PlanRequest) -> dict[str, Any]:
    """A draft as a plan's JSON. ValueError says what is wrong with it."""
    if not draft.steps:
        raise ValueError("it has no steps")
    agents = sorted({each.agent for each in request.shortlist})
    for step in draft.steps:
        if step.agent not in agents:
            raise ValueError(f"there is no agent {step.agent!r}; choose from {', '.join(agents)}")
        if not step.input.strip():
            raise ValueError(f"step {step.id!r} has no input")
        for braces in re.findall(r"\{\{.*?\}\}", step.input):
            if sole_reference(braces) is None:
                raise ValueError(f"{braces} is neither the goal nor a step's output")
    plan = draft.model_dump(mode="json", exclude_defaults=True, exclude={"question"})
    # The orchestrator adds the finished steps that a plan refers to. These stand in for them.
    finished = {each.id for each in request.finished} - {step.id for step in draft.steps}
    others = [{"id": each, "agent": agents[0], "input": ""} for each in sorted(finished)]
    Plan.model_validate(plan | {"steps": [*plan["steps"], *others]})
    return plan
