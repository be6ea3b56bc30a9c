"""Asking the planner for a plan and the reviewer for a verdict. Any A2A agent can be either."""

from functools import partial
from typing import Any

from pydantic import ValidationError

from deputize.errors import DeputizeError, StorageError, TaskError, explain
from deputize.parts import to_part
from deputize.schemas.base import Schema
from deputize.schemas.plan import Plan
from deputize.schemas.planning import PlanRequest
from deputize.schemas.progress import Note
from deputize.schemas.review import ReviewRequest, Verdict

from .delegate import delegate
from .desk import Call, Desk
from .directory import Directory
from .errors import StepError

_TIMEOUT_SECONDS = 900
_PLAN_TRIES = 3


async def check_agents(plan: Plan, directory: Directory) -> None:
    """Raise ValueError for a step whose agent is unknown, ambiguous or not the caller's to use."""
    targets = {
        target: step.id
        for step in reversed(plan.steps)
        for target in [*((agent, None) for agent in step.agents), (None, step.skill)]
        if any(target)
    }
    for (agent, skill), step in reversed(targets.items()):
        try:
            await directory.candidates(agent, skill)
        except StorageError:
            raise
        except DeputizeError as error:
            raise ValueError(f"step {step!r}: {str(error).rstrip('.')}") from error


async def make_plan(desk: Desk, round_: int, request: PlanRequest) -> Plan:
    """An invalid plan goes back with the reason, a bounded number of times."""
    desk.report(f"{round_} planning", Note(text="Planning" if round_ == 1 else "Planning again"))
    feedback = request.feedback
    for number in range(1, _PLAN_TRIES + 1):
        answer = await _ask(desk, f"plan {round_}.{number}", "planner", request)
        fault = await desk.once(f"fault {round_}.{number}", partial(_fault, desk, answer))
        if fault is None:
            return _read_plan(answer)
        invalid = f"{feedback} The last plan was invalid: {fault}.".strip()
        request = request.model_copy(update={"feedback": invalid})
    raise TaskError(f"The planner made no valid plan in {_PLAN_TRIES} tries: {fault}.")


async def review(desk: Desk, round_: int, request: ReviewRequest) -> Verdict:
    desk.report(f"{round_} reviewing", Note(text="Reviewing"))
    try:
        return Verdict.model_validate(await _ask(desk, f"review {round_}", "reviewer", request))
    except ValidationError as error:
        raise TaskError(f"The reviewer's answer is not a verdict: {explain(error)}.") from None


async def _ask(desk: Desk, key: str, role: str, request: Schema) -> Any:
    call = Call(
        key=key,
        label=None,
        agent=getattr(desk.settings, role),
        parts=[to_part(request)],
        timeout=_TIMEOUT_SECONDS,
        idempotent=True,
    )
    try:
        output = (await delegate(desk, call)).output
    except StepError as error:
        raise TaskError(f"The {role} failed: {error}") from error
    try:
        return output.data
    except ValueError:
        return output.text


def _read_plan(answer: Any) -> Plan:
    wrapped = isinstance(answer, dict) and answer.keys() == {"plan"}
    return Plan.model_validate(answer["plan"] if wrapped else answer)


async def _fault(desk: Desk, answer: Any) -> str | None:
    try:
        plan = _read_plan(answer)
        if len(plan.steps) > desk.settings.max_plan_steps:
            return f"it has more than {desk.settings.max_plan_steps} steps"
        if plan.inputs:
            return "it declares inputs, which nobody can give"
        await check_agents(plan, desk.directory)
    except ValidationError as error:
        return explain(error)
    except ValueError as error:
        return str(error)
    return None
