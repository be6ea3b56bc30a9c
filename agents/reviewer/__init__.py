"""The reviewer: checks in code first, and the model's judgement second."""

from pydantic import ValidationError

from deputize import Agent, Model, Skill, TaskContext
from deputize.errors import RejectedError, explain
from deputize.schemas.review import Check, ReviewRequest, Verdict

from .acceptance import check_acceptance
from .actions import check_actions
from .figures import check_figures
from .guided import guided_review
from .judgement import judge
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
        raise RejectedError(
            f"The reviewer takes a ReviewRequest as data: {explain(error)}."
        ) from None
    if all(step.id != request.answer_step for step in request.steps):
        raise RejectedError(f"The answer's step {request.answer_step!r} is not among the steps.")
    # It is the answer that the caller will read, so that is what is checked.
    steps = [
        step.model_copy(update={"output": request.answer})
        if step.id == request.answer_step
        else step
        for step in request.steps
    ]
    request = request.model_copy(update={"steps": steps})
    checks = [
        *_check_finished(request),
        *check_figures(request),
        *check_actions(request),
        *await check_acceptance(request),
    ]
    if all(check.outcome != "failed" for check in checks):
        model = Model(task)
        checks += await (guided_review if model.small else judge)(model, request)
    return decide(checks)


def _check_finished(request: ReviewRequest) -> list[Check]:
    problems = {step.id: "It did not finish." for step in request.steps if not step.finished}
    if not request.answer.strip():
        problems.setdefault(request.answer_step, "The answer is empty.")
    failed = [
        Check(name="finished", outcome="failed", detail=d, step=s) for s, d in problems.items()
    ]
    return failed or [Check(name="finished", outcome="passed", detail="Every step finished.")]
