"""Asking the planner for a plan and the reviewer for a verdict. Any A2A agent can be either."""

from functools import partial
from typing import Any

from pydantic import ValidationError

from deputize.errors import DeputizeError, StorageError, TaskError, explain
from deputize.protocol import to_part
from deputize.schemas.base import Schema
from deputize.schemas.plan import Plan
from deputize.schemas.planning import PlanRequest
from deputize.schemas.progress import Note
from deputize.schemas.review import ReviewRequest, Verdict

from .conversation import Conversation
from .delegate import Done, delegate
from .desk import Call, Desk
from .directory import Directory
from .errors import StepError
from .replanning import FinishedSteps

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


async def make_plan(
    desk: Desk,
    round_: int,
    request: PlanRequest,
    conversation: Conversation,
    finished: FinishedSteps,
) -> tuple[Plan, set[str]]:
    """A plan, and which of its steps have finished. `conversation` gains the caller's replies.

    An invalid plan goes back with the reason, a bounded number of times.
    """
    desk.report(f"{round_} planning", Note(text="Planning" if round_ == 1 else "Planning again"))
    feedback = request.feedback
    for number in range(1, _PLAN_TRIES + 1):
        known = {
            "files": [*request.files, *(file.name for file in conversation.files)],
            "clarifications": conversation.clarifications,
            "feedback": feedback,
        }
        # If no new plan comes, what went wrong with the last one is still the reason to give.
        done = await _ask(
            desk,
            f"plan {round_}.{number}",
            "planner",
            request.model_copy(update=known),
            trouble=request.feedback,
        )
        for question, reply in done.replied:
            conversation.clarify(question, reply, desk.turn.message_with(reply))
        answer = _content(done)
        fault = await desk.once(f"fault {round_}.{number}", partial(_fault, desk, finished, answer))
        if fault is None:
            return finished.read(answer)
        feedback = f"{request.feedback} The last plan was invalid: {fault}.".strip()
    failure = f"The planner made no valid plan in {_PLAN_TRIES} tries: {fault}."
    raise TaskError(f"{request.feedback} {failure}".strip())


async def review(desk: Desk, round_: int, request: ReviewRequest) -> Verdict:
    desk.report(f"{round_} reviewing", Note(text="Reviewing"))
    done = await _ask(desk, f"review {round_}", "reviewer", request)
    try:
        return Verdict.model_validate(_content(done))
    except ValidationError as error:
        raise TaskError(f"The reviewer's answer is not a verdict: {explain(error)}.") from None


async def _ask(desk: Desk, key: str, role: str, request: Schema, *, trouble: str = "") -> Done:
    call = Call(
        key=key,
        label=None,
        agent=getattr(desk.settings, role),
        parts=[to_part(request)],
        timeout=_TIMEOUT_SECONDS,
        idempotent=True,
    )
    try:
        return await delegate(desk, call)
    except StepError as error:
        raise TaskError(f"{trouble} The {role} failed: {error}".strip()) from error


def _content(done: Done) -> Any:
    try:
        return done.output.data
    except ValueError:
        return done.output.text


async def _fault(desk: Desk, finished: FinishedSteps, answer: Any) -> str | None:
    try:
        plan, _ = finished.read(answer)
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
