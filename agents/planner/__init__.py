"""The planner: a goal and a shortlist of skills become a plan."""

import re
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from deputize import Agent, Model, Skill, TaskContext
from deputize.errors import RejectedError, explain
from deputize.schemas.plan import Plan
from deputize.schemas.planning import PlanRequest

from .guided import guided_plan

_PROMPT = Path(__file__).parent / "prompts" / "plan.txt"


class DraftStep(BaseModel):
    id: str
    agent: str
    input: str
    needs: list[str] = []


class Draft(BaseModel):
    """The part of a plan that a model may write."""

    steps: list[DraftStep] = Field(min_length=1, max_length=50)


def create() -> Agent:
    skill = Skill(
        id="plan",
        name="Plan",
        description="Turns a PlanRequest, sent as a data part, into a plan of steps.",
        tags=["planning"],
    )
    return Agent(
        plan,
        name="planner",
        description="Splits a goal into steps for the agents on a shortlist.",
        skills=[skill],
        input_modes=["application/json"],
        output_modes=["application/json"],
    )


async def plan(task: TaskContext) -> object:
    try:
        request = PlanRequest.model_validate(next(iter(task.data), {}))
    except ValidationError as error:
        raise RejectedError(f"The planner takes a PlanRequest as data: {explain(error)}.") from None
    if not request.goal.strip():
        raise RejectedError("The goal is empty.")
    if not request.shortlist:
        raise RejectedError("No agent is registered that could work on the goal.")
    model = Model(task)
    if model.small:
        made = await guided_plan(model, request)
    else:
        draft = await model.extract(
            _PROMPT,
            request.model_dump_json(exclude_defaults=True),
            Draft,
            check=lambda draft: _validate(draft, request),
        )
        made = _validate(draft, request)
    return made.model_dump(mode="json", exclude_defaults=True, by_alias=True)


def _validate(draft: Draft, request: PlanRequest) -> Plan:
    agents = sorted({each.agent for each in request.shortlist})
    for step in draft.steps:
        if step.agent not in agents:
            raise ValueError(f"there is no agent {step.agent!r}; choose from {', '.join(agents)}")
        if not step.input.strip():
            raise ValueError(f"step {step.id!r} has no input")
        for inside in re.findall(r"\{\{(.*?)\}\}", step.input):
            if not re.fullmatch(r"goal|steps\.[\w-]+\.\w+", inside.strip()):
                raise ValueError(f"{{{{{inside}}}}} is neither the goal nor a step's text")
    return Plan.model_validate(draft.model_dump(exclude_defaults=True))
