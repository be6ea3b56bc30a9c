"""The planner: a goal and a shortlist of skills become a plan."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from deputize import Agent, Model, Skill, TaskContext
from deputize.errors import ModelError, RejectedError, explain
from deputize.schemas.planning import PlanRequest

from .drafts import Draft, PlainDraft, as_plan
from .routing import WORKER, choose_agent

_PROMPTS = Path(__file__).parent / "prompts"
_MAX_QUESTIONS = 2
_WORKER_SECONDS = 4 * 3600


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
        return await _plan_briefly(model, request)
    while True:
        draft = await _draft(model, request)
        if draft.steps or not draft.question:
            return as_plan(draft, request)
        reply = await task.ask(draft.question)
        said = f"The caller was asked: {draft.question}\nThe reply: {reply.text or reply.data}"
        request = request.model_copy(update={"clarifications": [*request.clarifications, said]})


async def _draft(model: Model, request: PlanRequest) -> Draft:
    """Steps, or a question for the caller."""

    def check(draft: Draft) -> None:
        if draft.steps or not draft.question:
            as_plan(draft, request)
        elif len(request.clarifications) >= _MAX_QUESTIONS:
            raise ValueError("the caller may be asked nothing more, so plan with what you know")

    asked = request.model_dump_json(exclude_defaults=True)
    return await model.extract(_PROMPTS / "plan.txt", asked, Draft, check=check)


async def _plan_briefly(model: Model, request: PlanRequest) -> dict[str, Any]:
    """A small model gives the whole goal to one agent, unless it takes several."""
    agent = await choose_agent(model, request)
    if agent is None:
        # The steps get the earlier turns themselves, so only the last is worth reading here.
        recent = request.model_copy(update={"earlier": request.earlier[-1:]})
        try:
            draft = await model.extract(
                _PROMPTS / "split.txt",
                recent.model_dump_json(exclude_defaults=True),
                PlainDraft,
                check=lambda draft: as_plan(draft, request),
            )
        except ModelError:
            if not any(each.agent == WORKER for each in request.shortlist):
                raise
        else:
            return as_plan(draft, request)
    step = {"id": "work", "agent": agent or WORKER, "input": "{{ goal }}"}
    # A small model takes half a minute to read a page, and the goal may be about a long file.
    return {"steps": [step | {"timeout": _WORKER_SECONDS} if step["agent"] == WORKER else step]}
