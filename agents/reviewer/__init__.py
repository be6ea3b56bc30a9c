"""The reviewer: code rejects what it can prove wrong, and the model judges the rest."""

from pydantic import ValidationError

from deputize import Agent, Model, Skill, TaskContext
from deputize.errors import RejectedError, explain
from deputize.schemas.review import Check, ReviewRequest, Verdict

from .acceptance import check_acceptance
from .judgement import judge
from .proofs import check_calculation, check_finished, check_quotations
from .short_questions import ask_about_steps
from .verdict import decide


def create() -> Agent:
    skill = Skill(
        id="review",
        name="Review",
        description="Turns a ReviewRequest, sent as a data part, into a verdict.",
        tags=["review"],
    )
    return Agent(
        review,
        name="reviewer",
        description="Checks a run's answer against its evidence.",
        skills=[skill],
        input_modes=["application/json"],
        output_modes=["application/json"],
    )


async def review(task: TaskContext) -> Verdict:
    try:
        request = ReviewRequest.model_validate(next(iter(task.data), {}))
    except ValidationError as error:
        cause = explain(error)
        raise RejectedError(f"The reviewer takes a ReviewRequest as data: {cause}.") from None
    if all(step.id != request.answer_step for step in request.steps):
        raise RejectedError(f"The answer's step {request.answer_step!r} is not among the steps.")
    # It is the answer that the caller will read, so that is what is checked.
    said = {request.answer_step: {"output": request.answer}}
    steps = [step.model_copy(update=said.get(step.id)) for step in request.steps]
    request = request.model_copy(update={"steps": steps})
    checks = check_finished(request)
    for step in (each for each in steps if each.finished):
        if step.evidence is None:
            detail = f"{step.agent} gave no evidence, so this is its word: {step.output[:200]}"
            checks.append(Check(name="evidence", outcome="unverified", detail=detail, step=step.id))
        checks += [*check_quotations(step), *check_calculation(step, request)]
    checks += await check_acceptance(request)
    if all(check.outcome != "failed" for check in checks):
        model = await Model(task).ready()
        checks += await (ask_about_steps if model.small else judge)(model, request)
    return decide(checks)
